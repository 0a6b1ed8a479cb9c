"""A figure that keeps what its caption must say about this run, and writing it to files."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from recallscope.report.fonts import choose_fonts, wrapped
from recallscope.report.paging import pages, write_pages
from recallscope.tables.files import atomic

PAGE_WIDTH = 6.5  # inches of text on a paper's page, so that a figure is printed at the size it is drawn
SMALLEST_TYPE = 7  # points
DPI = 160
_CODES = "Letters that no installed font has are given as codes (U+…). Installing Noto's fonts shows them."


class ReportFigure(Figure):
    def __init__(self, height: float, width: float = PAGE_WIDTH, unit: str = "") -> None:
        super().__init__((width, height), DPI, layout="constrained")
        self.unit = unit
        """What n counts, unless a panel names its own."""
        self.counts: dict[str, set[int]] = defaultdict(set)
        self.notes: list[str] = []
        self.empty: dict[Axes, str] = {}
        """Why a panel shows nothing."""
        self.heights: dict[Axes, float] = {}
        """The inches that a panel's rows need."""
        self.labels: dict[Axes, list[str]] = {}

    def about(self) -> str:
        """The n of what is drawn, and the notes."""
        spans = [span(n) + f" {unit}".rstrip() * (n != {1}) for unit, n in self.counts.items() if n]
        sizes = [f"n = {', and '.join(spans)}."] if spans else []
        return " ".join([*sizes, *dict.fromkeys(self.notes)])

    def why_empty(self) -> str:
        """Empty if any panel shows something."""
        if self.axes and all(axes in self.empty for axes in self.axes):
            return "; ".join(dict.fromkeys(self.empty.values()))
        return ""


def span(counts: Iterable[float], between: str = " to ") -> str:
    ends = sorted({int(n) for n in counts if pd.notna(n)}) or [0]
    return between.join(f"{n:,}" for n in sorted({ends[0], ends[-1]}))


def count(axes: Axes, counts: Iterable[float], unit: str = "") -> None:
    """Gives the caption the n of what a panel draws."""
    if isinstance(figure := axes.figure, ReportFigure):
        figure.counts[unit or figure.unit] |= {int(n) for n in counts if pd.notna(n) and n}


def note(axes: Axes, sentence: str) -> None:
    """Adds to the caption what holds for this run only."""
    if isinstance(figure := axes.figure, ReportFigure):
        figure.notes.append(sentence)


def finished(figure: Figure) -> tuple[Figure, dict[str, str], bool]:
    """The figure laid out, its PNG's metadata, and whether it borrows a font. An empty one only says why."""
    metadata, borrowed = {}, choose_fonts(figure)
    if isinstance(figure, ReportFigure):
        if any(re.search(r"U\+[0-9A-F]{4}", text.get_text()) for text in figure.findobj(Text)):
            figure.notes.append(_CODES)
        metadata = {"Description": figure.about()}
        if reason := figure.why_empty():
            metadata = {"Warning": f"Nothing to draw: {reason}."}
            figure = ReportFigure(0.6)
            figure.text(0.5, 0.5, wrapped(metadata["Warning"], 100, 3), ha="center", va="center")
    if (layout := figure.get_layout_engine()) and figure.axes:
        layout.execute(figure)  # once, where saving would do it again for each format
    figure.set_layout_engine(None)
    if "Description" in metadata and (sheets := len(pages(figure))) > 1:
        metadata["Description"] = f"{metadata['Description']} The PDF has {sheets} pages.".lstrip()
    return figure, metadata, borrowed


def save_figures(paths: Sequence[str], drawings: Mapping[str, Callable[[], Figure]]) -> None:
    """Writes each path, as PNG or PDF, with the drawing that its stem names."""
    for name in dict.fromkeys(Path(path).stem for path in paths):
        figure, metadata, borrowed = finished(drawings[name]())
        for path in (path for path in paths if Path(path).stem == name):
            kind = Path(path).suffix[1:]
            options: dict[str, Any] = {"metadata": metadata} if kind == "png" else {}
            # Publishers ask for type 42, which cannot hold the outlines of most East Asian fonts.
            with atomic(path) as scratch, mpl.rc_context({"pdf.fonttype": 3 if borrowed else 42}):
                if kind == "pdf" and len(parts := pages(figure)) > 1:
                    write_pages(figure, scratch, parts)
                else:
                    figure.savefig(scratch, dpi=DPI, format=kind, **options)
