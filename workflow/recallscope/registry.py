"""Every experiment, in the order of the report."""

import runpy
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from recallscope.errors import RecallscopeError
from recallscope.job import Job
from recallscope.report.experiment import Experiment

PACKAGE = Path(__file__).parent
BUILT_IN = (
    "twohop/data",
    "twohop/filter",
    "twohop/neurons",
    "twohop/scores",
    "twohop/interventions",
    "twohop/shortcuts",
    "twohop/conflicts",
    "twohop/breakdown",
    "commonsense/tracing",
    "commonsense/features",
    "tuning",
    "agreement",
)


def load_experiments(own_folders: Iterable[str] = ()) -> list[Experiment]:
    """Those that each folder's experiment.py declares: the built-in ones, then a user's own."""
    experiments: list[Experiment] = []
    taken: set[str] = set()
    for folder in [*(PACKAGE / name for name in BUILT_IN), *(Path(own).resolve() for own in own_folders)]:
        declared = runpy.run_path(str(folder / "experiment.py")).values()
        found = [replace(each, folder=folder) for each in declared if isinstance(each, Experiment)]
        if not found:
            raise RecallscopeError(f"{folder / 'experiment.py'} declares no Experiment.")
        for each in found:
            names = {
                "an experiment": [each.name],
                "a table": each.final_tables,
                "a figure": each.figures,
                "a claim": [claim.name for claim in each.claims],
            }
            for name in (f"{kind} named '{name}'" for kind, own in names.items() for name in own):
                if name in taken:
                    raise RecallscopeError(f"{folder}: there is {name} already. Choose another name.")
                taken.add(name)
            for caption in (each.caption(name) for name in each.figures if not each.caption(name).is_file()):
                raise RecallscopeError(f"Every figure needs a caption, and there is no {caption}.")
        experiments += found
    return experiments


def job_experiments(job: Job) -> list[Experiment]:
    """With the user's own, whose declarations are the job's input `experiments`."""
    return load_experiments(str(Path(file).parent) for file in job.paths("experiments"))
