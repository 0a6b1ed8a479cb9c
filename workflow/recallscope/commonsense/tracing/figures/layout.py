"""What the commonsense figures share: a row of panels for each model and data set, and the roles' names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report.groups import where
from recallscope.report.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    drawable,
    panels,
    say_empty,
)

ROLES = {
    "demonstrations": ("examples", GREY),
    "template": ("template", GREY),
    "question": ("question", BLACK),
    "concept": ("concept", GREEN),
    "question_end": ("question's end", PURPLE),
    "options": ("options", BLACK),
    "restated_concept": ("concept again", GREEN),
    "attribute": ("attribute", BLUE),
    "rationale": ("rationale", SKY),
    "conclusion": ("lead-in", ORANGE),
    "response": ("response", VERMILION),
}
"""In the order of a text."""


@dataclass(frozen=True)
class TracingTables:
    """All tables by file name."""

    tables: Mapping[str, pd.DataFrame]

    def runs(self) -> list[tuple[str, str]]:
        return list(
            self.tables["stages"][["model", "dataset"]].drop_duplicates().itertuples(index=False, name=None)
        )

    def grid(
        self, columns: int, width: float = 3.6, height: float = 2.9
    ) -> tuple[Figure, Iterator["PanelRow"]]:
        runs = self.runs()
        figure, axes = panels(len(runs), columns, width, height)
        for empty in [] if runs else axes.flat:
            say_empty(empty)
        return figure, (PanelRow(self, *run, list(line)) for run, line in zip(runs, axes, strict=False))


@dataclass(frozen=True)
class PanelRow:
    study: TracingTables
    model: str
    dataset: str
    axes: list[Axes]

    def table(self, name: str, **wanted: Any) -> pd.DataFrame:
        return where(self.study.tables[name], model=self.model, dataset=self.dataset, **wanted)

    def title(self, axes: Axes, what: str, n: float | None = None) -> None:
        count = "" if n is None else f" (n = {0 if pd.isna(n) else int(n)})"
        axes.set_title(f"{self.model}, {self.dataset}\n{what}{count}", pad=12, fontsize=8.5)


def blank(axes: Axes, reason: str = "no observations (n = 0)") -> None:
    axes.set_axis_off()
    say_empty(axes, reason)


def shown(token: str) -> str:
    """A token as it can be printed on one line."""
    return drawable(token.replace("\n", "↵").strip()) or "␣"


def head_name(row: Any) -> str:
    return f"{row.layer}.{row.head}"
