"""What an experiment of your own is built from. docs/experiments.md has a worked example."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from recallscope.errors import RecallscopeError, suggest
from recallscope.job import start
from recallscope.report.claims.declare import Claim, Contrast, Control, at_most
from recallscope.report.experiment import Experiment
from recallscope.report.statistics import mean, rate
from recallscope.tables.catalogue import declared
from recallscope.tables.schema import INTERVAL, MODEL, Table, flag, integer, number, text

if TYPE_CHECKING:
    from recallscope.report.style import panels, save_figures

__all__ = [
    "INTERVAL",
    "MODEL",
    "Claim",
    "Contrast",
    "Control",
    "Experiment",
    "Table",
    "at_most",
    "built_in",
    "flag",
    "integer",
    "mean",
    "number",
    "panels",
    "rate",
    "save_figures",
    "start",
    "text",
]


def built_in(path: str) -> Table:
    """One of recallscope's tables, by the path that docs/tables.md gives it."""
    if path not in declared():
        raise RecallscopeError(f"There is no built-in table '{path}'. {suggest(path, declared())}")
    return declared()[path]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute {name!r}")
    return getattr(import_module("recallscope.report.style"), name)  # planning needs no matplotlib
