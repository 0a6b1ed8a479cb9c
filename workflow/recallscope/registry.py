"""Every experiment, in the order of the report."""

import re
import runpy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from traceback import extract_tb
from typing import Any

from recallscope.errors import RecallscopeError
from recallscope.job import Job
from recallscope.report.experiment import Experiment
from recallscope.tables.catalogue import declared
from recallscope.tables.schema import Table

PACKAGE = Path(__file__).parent
STUDIES = ("twohop", "commonsense")
BUILT_IN = (
    "twohop/bridge",
    "twohop/calibration",
    "twohop/data",
    "twohop/filter",
    "twohop/neurons",
    "twohop/scores",
    "twohop/interventions",
    "twohop/shortcuts",
    "twohop/conflicts",
    "twohop/breakdown",
    "twohop/localizers",
    "twohop/comparison",
    "commonsense/tracing",
    "commonsense/features",
    "tuning",
    "agreement",
)


@cache
def declarations(folder: Path) -> dict[str, Any]:
    """The names in a folder's experiment.py."""
    file = str(folder / "experiment.py")
    try:
        return runpy.run_path(file)
    except Exception as error:
        lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == file]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise RecallscopeError(f"{file}, line {line}: {type(error).__name__}: {error}") from None


def load_experiments(own_folders: Iterable[str] = (), studies: Sequence[str] = STUDIES) -> list[Experiment]:
    """Those that each folder's experiment.py declares: the built-in ones, then a user's own."""
    experiments = [each for name in BUILT_IN for each in _declared_in(PACKAGE / name)]
    for folder in own_folders:
        for each in _declared_in(Path(folder).resolve()):
            if fault := next(_faults(each, experiments, studies), None):
                raise RecallscopeError(f"{Path(folder, 'experiment.py')}: {fault}")
            # The report and the claims table would otherwise credit them to a paper.
            claims = [replace(claim, words=f"Your own claim: {claim.words}") for claim in each.claims]
            experiments.append(replace(each, claims=claims))
    return experiments


def job_experiments(job: Job) -> list[Experiment]:
    """With the user's own, whose declarations are the job's input `experiments`."""
    return load_experiments(str(Path(file).parent) for file in job.paths("experiments"))


def _declared_in(folder: Path) -> list[Experiment]:
    found = [replace(e, folder=folder) for e in declarations(folder).values() if isinstance(e, Experiment)]
    if not found:
        raise RecallscopeError(f"{folder / 'experiment.py'} declares no Experiment. Assign one to a name.")
    return found


def _faults(own: Experiment, others: list[Experiment], studies: Sequence[str]) -> Iterator[str]:
    if own.study not in studies:
        yield f"the study '{own.study}' is not in the setting `studies` ({', '.join(studies)})."
    names = [name for each in (*others, own) for name in _names(each)]
    for name in (name for name in _names(own) if names.count(name) > 1):
        yield f"there is {name} already. Choose another name."
    known = [*declared().values(), *(table for each in others for table in _tables(each))]
    for table in (table for table in _tables(own) if table not in known):
        for other in (*known, *_tables(own)):
            if other is not table and _pattern(other) == _pattern(table):
                yield f"the table '{table.path}' clashes with '{other.path}'. Choose another name."
    for name, table in own.final_tables.items():
        if table.path != f"tables/{name}.parquet":
            yield f"a final table's path must be tables/NAME.parquet, and '{table.path}' is not."
    for caption in (own.caption(name) for name in own.figures if not own.caption(name).is_file()):
        yield f"every figure needs a caption, and there is no {caption}."
    for name in (name for name in own.leading or () if name not in own.figures):
        yield f"`leading` names '{name}', which is none of its figures."
    for claim in own.claims:
        if claim.study != own.study:
            yield f"the claim '{claim.name}' must be of its experiment's study, '{own.study}'."
        for table in (table for table in claim.tables if "model" not in table.columns):
            yield f"the claim '{claim.name}' reads '{table.path}', which needs a column `model`."


def _names(each: Experiment) -> list[str]:
    kinds = {"an experiment": [each.name], "a table": each.final_tables, "a figure": each.figures}
    kinds["a claim"] = [claim.name for claim in each.claims]
    return [f"{kind} named '{name}'" for kind, names in kinds.items() for name in names]


def _tables(each: Experiment) -> list[Table]:
    named = [value for value in declarations(each.folder).values() if isinstance(value, Table)]
    return [*named, *each.final_tables.values(), *(table for claim in each.claims for table in claim.tables)]


def _pattern(table: Table) -> str:
    return re.sub(r"\{\w+\}", "*", table.path)
