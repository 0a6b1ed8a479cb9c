"""Each test's reading beside the truth."""

import pandas as pd
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.dots import dots
from recallscope.report.groups import where
from recallscope.twohop.calibration.summary import TESTS


def calibration(table: pd.DataFrame) -> Figure:
    testbeds = list(table.testbed.unique())
    figure, (grid,) = style.panels(1, len(testbeds), width=2.1, height=4.4, unit="chains", sharey=True)
    for axes, testbed in zip(grid, testbeds, strict=True):
        rows = where(table, testbed=testbed).assign(shown="found")
        truth = rows.set_index("test").truth.reindex(list(TESTS))
        axes.plot(truth, range(len(TESTS)), "o", mfc="none", mec=style.BLACK, markersize=8, label="truth")
        dots(axes, rows, "test", TESTS, "shown", {"found": ("found", style.BLUE)}, "found")
        axes.set_xticks([0, 0.5, 1], ["0", "50", "100"])
        axes.set_xlim(-0.12, 1.12)
        style.title(axes, testbed.replace("_", "\n"))
    grid[len(grid) // 2].set_xlabel("share of the chains, or of the subject's effect, %")
    style.legend(figure)
    return figure
