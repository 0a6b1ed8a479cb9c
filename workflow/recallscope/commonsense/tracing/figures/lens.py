"""The logit lens at one position (Figures 3, 4, 7, 9, 11, 12 and 14)."""

from matplotlib.figure import Figure

from recallscope.commonsense.tracing.figures.layout import TracingTables
from recallscope.report.style import BLUE, GREEN, GREY, ORANGE, VERMILION, curves, legend

_STREAMS = {"residual": "residual stream", "mlp": "MLP output", "attention": "attention output"}
TOKENS = {
    "predicted": ("predicted attribute", BLUE),
    "general": ("general attributes", ORANGE),
    "unrelated": ("other items' attributes", GREY),
    "right": ("right answer", GREEN),
    "wrong": ("wrong answers", VERMILION),
}


def lens_at(study: TracingTables, position: str) -> Figure:
    figure, rows = study.grid(len(_STREAMS), width=3.3, height=2.6)
    for row in rows:
        for axes, (stream, name) in zip(row.axes, _STREAMS.items(), strict=True):
            table = row.table("lens", position=position, stream=stream)
            curves(axes, table, "layer", "tokens", TOKENS, "probability")
            if position == "concept":
                before = row.table("lens", position="before_concept", stream=stream)
                for tokens in ("predicted", "general"):
                    curve, (label, colour) = before[before["tokens"] == tokens], TOKENS[tokens]
                    axes.plot(
                        curve["layer"],
                        curve["probability"],
                        ":",
                        color=colour,
                        label=f"{label},\ntoken before",
                    )
            row.title(axes, name, table["n"].max())
            axes.set(xlabel="layer", ylabel="probability")
            axes.set_ylim(bottom=0)
            axes.ticklabel_format(axis="y", scilimits=(-2, 2))
    legend(figure)
    return figure
