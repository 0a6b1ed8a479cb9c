"""What the commonsense figures share: a row of panels for each model and data set, and the roles' names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.drawing import count, span
from recallscope.report.groups import where

ROLES = {
    "demonstrations": ("examples", style.GREY),
    "template": ("template", style.GREY),
    "question": ("question", style.BLACK),
    "concept": ("concept", style.GREEN),
    "question_end": ("question's end", style.PURPLE),
    "options": ("options", style.BLACK),
    "restated_concept": ("concept again", style.GREEN),
    "attribute": ("attribute", style.BLUE),
    "rationale": ("rationale", style.SKY),
    "conclusion": ("lead-in", style.ORANGE),
    "response": ("response", style.VERMILION),
}
"""In the order of a text."""


@dataclass(frozen=True)
class TracingTables:
    """All tables by file name."""

    tables: Mapping[str, pd.DataFrame]

    def grid(self, columns: int, frame: float = 0.75, **options: Any) -> tuple[Figure, Iterator["PanelRow"]]:
        """A row is named once it is drawn, and the figure gets its height and legend after the last."""
        runs = self.tables["stages"][["model", "dataset"]].drop_duplicates()
        figure, axes = style.panels(len(runs), columns, **{"unit": "items", **options})
        for empty in axes.flat if runs.empty else []:
            style.say_empty(empty)

        def rows() -> Iterator[PanelRow]:
            for model, dataset, line in zip(runs.model, runs.dataset, axes, strict=False):
                yield PanelRow(self, model, dataset, list(line))
                style.heading(line, f"{model} on {dataset}")
            style.fit_height(figure, frame)
            style.legend(figure)

        return figure, rows()


@dataclass(frozen=True)
class PanelRow:
    study: TracingTables
    model: str
    dataset: str
    axes: list[Axes]

    def table(self, name: str, **wanted: Any) -> pd.DataFrame:
        return where(self.study.tables[name], model=self.model, dataset=self.dataset, **wanted)

    def title(self, axes: Axes, what: str, n: float | None = None) -> None:
        style.title(axes, what if n is None else f"{what} (n = {span([n])})")
        count(axes, [] if n is None else [n])


def blank(axes: Axes, reason: str = style.NOTHING) -> None:
    axes.set_axis_off()
    style.say_empty(axes, reason)


def shown(token: str) -> str:
    """A token as it can be printed on one line."""
    return style.drawable(token.replace("\n", "↵").strip()) or "␣"


def head_name(row: Any) -> str:
    return f"{row.layer}.{row.head}"
