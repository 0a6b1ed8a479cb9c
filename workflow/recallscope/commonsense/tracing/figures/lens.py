"""The logit lens at one position (Figures 3, 4, 7, 9, 11, 12 and 14)."""

from matplotlib.figure import Figure

from recallscope.commonsense.tracing.figures.layout import TracingTables
from recallscope.report.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    VERMILION,
    curves,
    probability_axis,
    whole_ticks,
)

_STREAMS = {"residual": "residual stream", "mlp": "MLP output", "attention": "attention output"}
TOKENS = {
    "predicted": ("predicted attribute", BLUE),
    "general": ("general attributes", ORANGE),
    "unrelated": ("other items' attributes", GREY),
    "right": ("right answer", GREEN),
    "wrong": ("wrong answers", VERMILION),
}


def lens_at(study: TracingTables, position: str) -> Figure:
    figure, rows = study.grid(len(_STREAMS), height=1.9)
    for row in rows:
        for axes, (stream, name) in zip(row.axes, _STREAMS.items(), strict=True):
            table = row.table("lens", position=position, stream=stream)
            curves(axes, table, "layer", "tokens", TOKENS, "probability")
            if position == "concept":
                before = row.table("lens", position="before_concept", stream=stream)
                for tokens in ("predicted", "general") if before["probability"].notna().any() else ():
                    curve, (label, colour) = before[before["tokens"] == tokens], TOKENS[tokens]
                    axes.plot(
                        curve["layer"],
                        curve["probability"],
                        ":",
                        color=colour,
                        label=f"{label}, a token earlier",
                    )
            row.title(axes, name, table["n"].max())
            axes.set(xlabel="layer", ylabel="probability" if axes is row.axes[0] else "")
            probability_axis(axes)
            whole_ticks(axes.xaxis)
    return figure
