"""The jobs that the rules describe under today's settings, and whether the folder holds their results."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from glob import escape
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from snakemake.exceptions import InputFunctionException
from snakemake.io import is_flagged

from recallscope.freshness.records import JobRecords, Recipe, RecordedInput, Stamp, bytes_digest
from recallscope.keys import canonical
from recallscope.tables.parquet import EDITION


class Step(NamedTuple):
    """A job, which need not be in the run's DAG."""

    rule: str
    key: str
    settings: dict[str, Any]
    script: Path | None
    log: Path | None
    inputs: list[tuple[str, Path]]
    """Each with its name in the rule."""
    outputs: list[str]
    """As paths in the results folder. A protected one is the user's to edit, and is left out."""
    fully_described: bool
    """Whether nothing else decides its results, such as a shell command or further `params`."""


class Steps:
    def __init__(self, workflow: Any, results: str) -> None:
        self.results = Path(results)
        self.workflow = workflow
        self._producers: dict[Path, Step] = {}
        self._stale: dict[str, Step | None] = {}

    @cached_property
    def records(self) -> JobRecords:
        return JobRecords(self.results)

    def of_job(self, job: Any) -> Step:
        return self._describe(job.rule, job.wildcards_dict or {}, job.input, job.output)

    def producer(self, path: Path) -> Step | None:
        """The step that makes a file, if a rule does."""
        if path not in self._producers and path.is_relative_to(self.results):
            for rule in (rule for rule in self.workflow.rules if rule.is_producer(path.as_posix())):
                wildcards = rule.get_wildcards(path.as_posix())
                return self._describe(
                    rule, wildcards, rule.expand_input(wildcards)[0], rule.expand_output(wildcards)[0]
                )
        return self._producers.get(path)

    def recipe(self, step: Step) -> Recipe:
        """With its producers' records standing for the inputs that they made, which may have been deleted."""
        return Recipe(
            edition=EDITION,
            script=step.script and bytes_digest(step.script),
            settings=step.settings,
            inputs=[self._input(role, path) for role, path in step.inputs],
        )

    def why_stale(self, step: Step) -> str:
        """Empty if its record matches its settings, its inputs and those of its outputs that exist."""
        if not (record := self.records.by_key.get(step.key)):
            return "there is no record that it has run"
        if change := self.recipe(step).change_from(record.recipe):
            return change
        if set(step.outputs) != set(record.outputs):
            return "it has other output files"
        for name, stamp in record.outputs.items():
            if bytes_digest(self.results / name) not in (None, stamp.file):
                return f"{name} is not as it wrote it"
        return ""

    def are_finished(self, files: Iterable[str]) -> bool:
        """Whether these files exist, and match today's settings and inputs all the way up."""
        return all(path.exists() and not self._first_stale(path) for path in map(Path, files))

    def why_unfinished(self, files: Iterable[str]) -> str:
        """Names the step that holds them up, with the last words of its log if it failed."""
        paths = list(map(Path, files))
        absent = (self.producer(path) for path in paths if not path.exists())
        step = next(filter(None, chain(map(self._first_stale, paths), absent)))
        if step.log and step.log.is_file() and any(step.log.parent.glob(f"{escape(step.log.stem)}.failed-*")):
            last = step.log.read_text("utf-8", errors="replace").strip().rpartition("\n")[2]
            return f"The step {step.key} failed: {last.partition(f' {step.rule}: ')[2] or last}"
        return f"The step {step.key} has not run."

    def wanted(self) -> set[str]:
        """The keys of all steps that some target needs."""
        keys: set[str] = set()
        for rule in (rule for rule in self.workflow.rules if not rule.has_wildcards()):
            try:
                files = [Path(file) for file in [*rule.output, *rule.expand_input({})[0]]]
                for file in files:
                    if (step := self.producer(file)) and step.key not in keys:
                        keys.add(step.key)
                        files += [path for _, path in step.inputs]
            except (SystemExit, InputFunctionException):  # these settings rule the target out
                continue
        return keys

    def _first_stale(self, path: Path) -> Step | None:
        if not (step := self.producer(path)):
            return None
        if step.key not in self._stale:
            upstream = next(filter(None, (self._first_stale(file) for _, file in step.inputs)), None)
            self._stale[step.key] = upstream or (step if self.why_stale(step) else None)
        return self._stale[step.key]

    def _input(self, role: str, path: Path) -> RecordedInput:
        step = self.producer(path)
        if step and (name := self._name(path)) in step.outputs:
            record = self.records.by_key.get(step.key)
            return RecordedInput(role, name, True, record.outputs.get(name) if record else None)
        found = bytes_digest(path)
        return RecordedInput(role, path.name, False, Stamp(found, found) if found else None)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.results).as_posix() if path.is_relative_to(self.results) else ""

    def _describe(self, rule: Any, wildcards: Mapping[str, str], inputs: Any, outputs: Any) -> Step:
        settings = rule.params.get("settings", {})
        if callable(settings):
            settings, _ = rule.apply_input_function(settings, wildcards, input=inputs, output=outputs)
        roles = {file: role for role, files in inputs.items() for file in _listed(files)}
        names = [self._name(Path(file)) for file in outputs if not is_flagged(file, "protected")]
        script = Path(str(rule.basedir), str(rule.script)) if rule.script else None
        step = Step(
            rule=rule.name,
            key="/".join(
                [rule.name, *(f"{name}={quote(wildcards[name], '')}" for name in sorted(wildcards))]
            ),
            settings=canonical(settings),
            script=script,
            log=next(map(Path, rule.expand_log(wildcards)), None),
            inputs=[(roles.get(file, ""), Path(file)) for file in inputs],
            outputs=list(filter(None, names)),
            fully_described=bool(script and script.is_file())
            and all(names)
            and len(rule.params) == ("settings" in rule.params.keys()),  # noqa: SIM118 (it is a list)
        )
        self._producers |= {Path(file): step for file in outputs}
        return step


def _listed(files: Any) -> list[str]:
    return [files] if isinstance(files, str) else list(files)
