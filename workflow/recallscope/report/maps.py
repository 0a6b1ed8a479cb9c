"""Small heat maps, with every row and column named."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from recallscope.report.dots import label_rows
from recallscope.report.drawing import SMALLEST_TYPE
from recallscope.report.fonts import wrapped

_SHADES = colormaps["Blues"].with_extremes(bad="#F4F4F4")
_CELL = 0.18  # inches
_LEVEL_LETTERS = 32  # that fit side by side under half a page's panel


def number_map(axes: Axes, grid: pd.DataFrame, form: str, least: float = 0, top: float | None = None) -> None:
    """Cells shaded from 0 to `top`. Those of at least `least` have their number, in place of a colour bar."""
    values = grid.to_numpy(float)
    top = top or np.nanmax(values, initial=0) or 1
    rows, columns = (np.arange(size + 1) - 0.5 for size in values.shape)
    axes.pcolormesh(columns, rows, values, cmap=_SHADES, vmin=0, vmax=top, edgecolors="white", linewidth=0.5)
    for row, column in np.argwhere(values >= least):
        words, colour = form.format(values[row, column]), "white" if values[row, column] > 0.6 * top else "k"
        axes.text(column, row, words, ha="center", va="center", size=SMALLEST_TYPE, c=colour, in_layout=False)
    label_rows(axes, [wrapped(str(name), 30, 1) for name in grid.index], pitch=_CELL)
    names = [wrapped(str(name), 22, 1) for name in grid.columns]
    crowded = len(names) * (max(map(len, names)) + 2) > _LEVEL_LETTERS
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(names)), names, **slant)  # type: ignore[arg-type]
    axes.spines[:].set_visible(False)
    axes.grid(False)
