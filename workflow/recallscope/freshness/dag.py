"""Snakemake's DAG, told by the folder's records which jobs must run.

Snakemake goes by files' times and by notes in `.snakemake`, which a copy or a moved file defeats, and it has
no public way to overrule that. This module relies on its inner workings, so its version is pinned.
"""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import snakemake.workflow
from snakemake.dag import DAG
from snakemake.jobs import Reason
from snakemake.logging import logger

from recallscope.errors import RecallscopeError
from recallscope.freshness.leftovers import OUTDATED, aside, set_aside
from recallscope.freshness.records import JobRecord, Recipe, Stamp, bytes_digest, content_digest
from recallscope.freshness.steps import Step, Steps
from recallscope.keys import digest
from recallscope.tables.parquet import renew_provenance


def go_by_records(steps: Steps, read_whole: Collection[str]) -> None:
    """Makes the workflow that is being read use them.

    A table may only point to its job's input, as a model's pin does to a delta, so a user's file counts as
    part of the content of the tables made from it. The inputs named in `read_whole` do not.
    """
    attributes = {"steps": steps, "read_whole": read_whole}
    snakemake.workflow.DAG = type("DAG", (_RecordedDag,), attributes)


class _RecordedReason(Reason):  # type: ignore[misc]
    """Why a job must run. If it `overrules`, Snakemake's reasons from times and notes do not count."""

    def __init__(self, why: str, overrules: bool) -> None:
        super().__init__()
        self.why, self._overrules = why, overrules

    no_metadata = outdated_metadata = property(lambda self: False, lambda self, value: None)

    def __bool__(self) -> bool:
        if self.why or self.forced or self.missing_output or self.updated_input_run:
            return not self.finished
        return False if self._overrules else super().__bool__()

    def __str__(self) -> str:
        return self.why[:1].upper() + self.why[1:] or super().__str__()

    def get_names(self) -> Iterator[str]:
        yield from ["results are missing or out of date"] if self.why else super().get_names()


class _RecordedDag(DAG):  # type: ignore[misc]
    steps: Steps
    read_whole: Collection[str]
    _recording = False

    async def check_incomplete(self) -> None:
        """Snakemake calls this once it has all jobs, and before it decides which must run."""
        if not self.ignore_incomplete:
            self.forcefiles.update(await self.incomplete_files())
        self._steps = {job: step for job in self.jobs if (step := self.steps.of_job(job)).outputs}
        self._recipes: dict[Any, Recipe] = {}
        try:
            for job, step in self._steps.items():
                self._reason[job] = _RecordedReason(self._why_run(job, step), step.fully_described)
        except RecallscopeError as error:
            raise SystemExit(str(error)) from None

    async def postprocess(self, *arguments: Any, check_initial: bool = False, **options: Any) -> None:
        """`check_initial` marks the start of a run, when the folder has been locked."""
        await super().postprocess(*arguments, check_initial=check_initial, **options)
        if check_initial and not (self.workflow.dryrun or self.workflow.touch):
            self._recording = True
            self._moved = set(self._set_aside())
            await self._start_ready_jobs()
            if not len(self):
                self._tell_of_leftovers()

    async def finish(self, job: Any, **options: Any) -> Any:
        for each in job if job.is_group() else [job]:
            if each in self._recipes:
                self._record(self.steps.of_job(each), self._recipes.pop(each))
        any_ready = await super().finish(job, **options)
        if self._recording:
            await self._start_ready_jobs()
        return any_ready

    def cleanup_workdir(self) -> None:
        """The end of a run, whether or not it failed."""
        if self._recording:
            del self.steps.records  # read them again: a run with other targets may share the folder
            self._moved.update(self._set_aside())
            self._tell_of_leftovers()
        super().cleanup_workdir()

    def _why_run(self, job: Any, step: Step) -> str:
        # If a job cannot be planned but its output exists, Snakemake silently takes that output as it is.
        planned = {Path(file) for files in self._dependencies[job].values() for file in files}
        for _, path in step.inputs:
            if path not in planned and (maker := self.steps.producer(path)):
                absent = [file for _, file in maker.inputs if not file.exists()]
                raise RecallscopeError(
                    f"{path} may be out of date, and {maker.rule} cannot make it again"
                    + (f": there is no {absent[0]}." if absent else ".")
                )
        results = self.steps.results
        away = [
            name for name in step.outputs if not (results / name).exists() and aside(results, name).exists()
        ]
        return self.steps.why_stale(step) or (f"{away[0]} was set aside" if away else "")

    def _set_aside(self) -> list[str]:
        run = {step.key: step for job, step in self._steps.items() if job in self._dependencies}
        unfinished = [self._steps[job] for job in self.needrun_jobs() if job in self._steps]
        return set_aside(self.steps, run, [step.key for step in unfinished if self.steps.why_stale(step)])

    def _tell_of_leftovers(self) -> None:
        run = {name for job in self.jobs if job in self._steps for name in self._steps[job].outputs}
        if names := sorted(self._moved - run):
            logger.info(
                f"{len(names)} files, such as {names[0]}, no longer match the settings or the inputs. "
                f"They were moved to {self.steps.results / OUTDATED}."
            )

    async def _start_ready_jobs(self) -> None:
        """Notes what each is about to be given, and passes over one that has made its outputs from that."""
        while jobs := [
            each
            for job in self.ready_jobs
            for each in (job if job.is_group() else [job])
            if each in self._steps and each not in self._recipes
        ]:
            for job in jobs:
                step = self.steps.of_job(job)
                recipe = self.steps.recipe(step)
                forced = job.rule in self.forcerules or not self.forcefiles.isdisjoint(job.output)
                if forced or job not in self.ready_jobs or not self._reuse(step, recipe):
                    self._recipes[job] = recipe
                    continue
                self._record(step, recipe)
                self._running.add(job)
                self._len -= 1
                await super().finish(job, update_checkpoint_dependencies=False)
                logger.info(f"Kept the results of {step.key}: its inputs and settings are the same.")

    def _reuse(self, step: Step, recipe: Recipe) -> bool:
        """Puts the step's earlier outputs in place, if running it would make the same."""
        results, record = self.steps.results, self.steps.records.by_key.get(step.key)
        if not (record and step.fully_described and set(record.outputs) == set(step.outputs)):
            return False
        known = all(each.stamp for each in recipe.inputs)
        if not known or recipe.without_provenance() != record.recipe.without_provenance():
            return False
        tables = [results / name for name in step.outputs if name.endswith(".parquet")]
        if recipe != record.recipe and not tables:  # it may show the provenance, as the page does
            return False
        places = {
            name: results / name if (results / name).exists() else aside(results, name)
            for name in step.outputs
        }
        if any(bytes_digest(place) != record.outputs[name].file for name, place in places.items()):
            return False
        for name, place in places.items():
            (results / name).parent.mkdir(parents=True, exist_ok=True)
            place.replace(results / name)
        for table in tables if recipe != record.recipe else []:
            renew_provenance(table, [results / each.name for each in recipe.inputs if each.made], step.rule)
        return True

    def _record(self, step: Step, recipe: Recipe) -> None:
        results, records = self.steps.results, self.steps.records
        for key, earlier in list(records.by_key.items()):
            if not earlier.outputs.keys().isdisjoint(step.outputs):
                records.forget(key)
        if recipe != self.steps.recipe(step):
            logger.warning(f"An input of {step.key} changed while it ran. Run the same command again.")
            return
        own = [each.stamp for each in recipe.inputs if not each.made and each.role not in self.read_whole]
        outputs = {}
        for name in step.outputs:
            aside(results, name).unlink(missing_ok=True)
            if found := bytes_digest(results / name):
                outputs[name] = Stamp(found, digest(content_digest(results / name), own))
        if outputs:
            records.save(step.key, JobRecord(recipe=recipe, outputs=outputs))
