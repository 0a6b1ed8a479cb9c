"""Results that no longer match. They are moved into the cache, where none can pass for a result."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from recallscope.errors import RecallscopeError
from recallscope.freshness.records import JobRecord
from recallscope.freshness.steps import Step, Steps
from recallscope.tables.parquet import read_provenance

OUTDATED = "cache/outdated"
# Tuned weights stay where they are, since users load them by their paths.
_SHOWN = (".parquet", ".csv", ".md", ".tex", ".pdf", ".png", ".html")


def aside(results: Path, name: str) -> Path:
    return results / OUTDATED / f"{name}.old"


def set_aside(steps: Steps, run: Mapping[str, Step], stale: Collection[str]) -> list[str]:
    """Moves the leftovers, and returns their names. `stale` holds keys of the steps of this `run`.

    The run's settings judge the rules that it uses. Other rules' results stay while their inputs do,
    so two studies with a settings file each can share a folder.
    """
    records = steps.records.by_key
    rules = {step.rule for step in run.values()}
    siblings = {key for key in records.keys() - run.keys() if key.partition("/")[0] in rules}
    unwanted = _unwanted(steps, siblings)
    # A model's pin serves both studies, so such a first step goes only after all that read it.
    first = {key for key in unwanted if not any(each.made for each in records[key].recipe.inputs)}
    # Another rule may have made the run's files, as `read_chains` does before a change to a graph.
    made = {name for step in run.values() for name in step.outputs}
    replaced = {key for key in records.keys() - run.keys() if not made.isdisjoint(records[key].outputs)}
    gone = _with_followers(records, {*stale, *unwanted} - first | replaced)
    read = {each.name for key in records.keys() - gone for each in records[key].recipe.inputs if each.made}
    gone |= {key for key in first if read.isdisjoint(records[key].outputs)}

    names = {name for key in gone & records.keys() for name in records[key].outputs}
    names |= {name for key in gone & run.keys() for name in run[key].outputs}
    names |= set(_unrecorded(steps, run))
    names -= {name for key in run.keys() - gone for name in run[key].outputs}
    moved = sorted(name for name in names if name.endswith(_SHOWN) and (steps.results / name).is_file())
    for name in moved:
        aside(steps.results, name).parent.mkdir(parents=True, exist_ok=True)
        (steps.results / name).replace(aside(steps.results, name))
        with suppress(OSError):
            for folder in Path(name).parents[:-1]:
                (steps.results / folder).rmdir()
    return moved


def _unwanted(steps: Steps, keys: set[str]) -> set[str]:
    """Those that no target needs any longer, or that today's settings would make otherwise."""
    wanted = steps.wanted() if keys else set()

    def is_stale(key: str) -> bool:
        step = steps.producer(steps.results / next(iter(steps.records.by_key[key].outputs)))
        return not step or bool(steps.why_stale(step))

    return {key for key in keys if key not in wanted or is_stale(key)}


def _with_followers(records: Mapping[str, JobRecord], keys: set[str]) -> set[str]:
    """With every job whose inputs have been made anew since, and all that follow from any of these."""
    stamps = {name: stamp for record in records.values() for name, stamp in record.outputs.items()}
    readers, queue = defaultdict(list), list(keys)
    for key, record in records.items():
        for each in (each for each in record.recipe.inputs if each.made):
            readers[each.name].append(key)
            if stamps.get(each.name) != each.stamp:
                queue.append(key)
    found: set[str] = set()
    for key in queue:
        if key not in found and key in records:
            queue += [other for name in records[key].outputs for other in readers[name]]
        found.add(key)
    return found


def _unrecorded(steps: Steps, run: Mapping[str, Step]) -> Iterator[str]:
    """Other models' and shards' tables of the run's rules, from an earlier release or a killed job."""
    known = {name for record in steps.records.by_key.values() for name in record.outputs}
    known |= {name for step in run.values() for name in step.outputs}
    later = {step.rule for step in run.values() if any(steps.producer(path) for _, path in step.inputs)}
    outputs = (Path(file) for rule in later for file in steps.workflow.get_rule(rule).output)
    for pattern in (path for path in outputs if path.is_relative_to(steps.results)):
        # A wildcard carries its constraint, which the settings may have narrowed since.
        loose = re.sub(r"\{(?:[^{}]|\{[^{}]*\})*\}", "*", pattern.relative_to(steps.results).as_posix())
        for path in steps.results.glob(re.sub(r"\*+", "*", loose)):
            name = path.relative_to(steps.results).as_posix()
            if name not in known and path.suffix == ".parquet":
                with suppress(RecallscopeError):  # a user's own file
                    read_provenance(path)
                    yield name
