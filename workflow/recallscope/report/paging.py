"""A figure that is taller than a page, as a PDF of several pages. Each has whole rows and the legend."""

from itertools import pairwise
from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

PAGE_HEIGHT = 9  # inches of text on a paper's page
HEADING = "heading"
"""The `gid` of a text above which a page may end."""
_ABOVE_HEADING = 0.03  # inches
Page = tuple[float, float]
"""Its top and bottom, in inches from the figure's bottom."""


def pages(figure: Figure) -> list[Page]:
    """Of a figure that is laid out. What stands under one heading stays together, however tall."""
    top, floor = figure.get_figheight(), _legend_height(figure)
    if top <= PAGE_HEIGHT:
        return [(top, floor)]
    headings = (text for text in figure.findobj(Text) if text.get_gid() == HEADING)
    starts = sorted((text.get_window_extent().y1 / figure.dpi for text in headings), reverse=True)
    cuts = [top]
    for start, end in pairwise([*(start + _ABOVE_HEADING for start in starts[1:]), floor]):
        if cuts[-1] - end + floor > PAGE_HEIGHT:
            cuts.append(start)
    return list(pairwise([*cuts, floor]))


def write_pages(figure: Figure, path: Path | str, parts: list[Page]) -> None:
    floor, (width, height) = _legend_height(figure), figure.get_size_inches()
    try:
        with PdfPages(path) as pdf:
            for top, bottom in parts:
                for axes in figure.axes:
                    axes.set_visible(bottom < height * axes.get_position().intervaly.mean() < top)
                for legend in figure.legends:
                    legend.set_bbox_to_anchor((0, (bottom - floor) / height, 1, 1), figure.transFigure)
                pdf.savefig(figure, bbox_inches=Bbox.from_extents(0, bottom - floor, width, top))
    finally:
        for axes in figure.axes:
            axes.set_visible(True)
        for legend in figure.legends:
            legend.set_bbox_to_anchor(None)


def _legend_height(figure: Figure) -> float:
    return max((legend.get_window_extent().y1 / figure.dpi for legend in figure.legends), default=0)
