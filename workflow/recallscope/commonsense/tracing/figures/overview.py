"""The five stages, the items lost on the way, and the kinds of errors."""

from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from recallscope.commonsense.tables import ERROR_TYPES
from recallscope.commonsense.tracing.figures.layout import TracingTables, blank
from recallscope.report.style import BLACK, BLUE, GREEN, GREY, ORANGE, VERMILION, bars

_MEASURES = {"log_probability": "lens", "margin": "margin", "attention": "attention"}
_VERDICTS = {"found": GREEN, "not found": VERMILION, "placebo passes": ORANGE, "too few items": BLUE}


def stages(study: TracingTables) -> Figure:
    """Figure 1 as measured: each stage's layers and its lead over the control, with its placebo's below."""
    figure, rows = study.grid(3, width=3.9, height=3.4)
    for row in rows:
        table, (layers, nats, attention) = row.table("stages").reset_index(drop=True), row.axes
        placebos = row.table("stage_placebos").set_index(["stage", "measure"])
        for place, stage in enumerate(table.itertuples()):
            axes = attention if stage.measure == "attention" else nats
            placebo = placebos.loc[stage.stage, stage.measure]
            colour = _VERDICTS[stage.verdict]
            layers.barh(
                place, stage.last_layer + 1 - stage.first_layer, 0.6, stage.first_layer - 0.5, color=colour
            )
            real = _said(stage.found, "above control", "not above control")
            sham = f"{placebo.placebo}: {_said(placebo.passes, 'PASSES', 'fails')}"
            marks = [(stage, -0.17, colour, colour, real), (placebo, 0.17, GREY, "white", sham)]
            for test, shift, line, face, words in marks:
                axes.hlines(place + shift, test.low, test.high, color=line)
                axes.plot(test.estimate, place + shift, "o", color=line, markerfacecolor=face, markersize=5)
                note, beside = f"{words}, n = {test.n}", attention.get_yaxis_transform()
                attention.text(1.03, place + shift, note, transform=beside, va="center", fontsize=7)
        names = table["stage"].str.replace("_", " ") + ": " + table["measure"].map(_MEASURES)
        names += "\n(stage: " + table["verdict"] + ")"
        for axes in row.axes:
            axes.set_yticks(range(len(table)), names if axes is layers else [""] * len(table), fontsize=8)
            axes.set_ylim(len(table) - 0.5, -0.5)
        layers.set(xlim=(-0.5, row.table("lens")["layer"].max() + 0.5), xlabel="layer")
        layers.xaxis.set_major_locator(MaxNLocator(integer=True))
        row.title(layers, "chosen on half of the items")
        for axes, unit in ((nats, "nats"), (attention, "share of attention")):
            axes.axvline(0, color=BLACK, linewidth=0.8)
            axes.set_xlabel(f"statistic − control, {unit}")
        row.title(nats, "measured on the other half (hollow: placebo)")
    return figure


def _said(flag: bool | None, yes: str, no: str) -> str:
    return "too few items" if pd.isna(flag) else yes if flag else no


def attrition(study: TracingTables) -> Figure:
    steps = {"anchors": "anchors", "attribute": "tracing", "response": "at the response"}
    figure, rows = study.grid(1, width=7, height=3.4)
    for row in rows:
        table, (axes,) = row.table("trace_attrition"), row.axes
        row.title(axes, "what became of the candidates", len(row.table("anchors")))
        if table.empty:
            blank(axes)
            continue
        counts = table.groupby(["step", "kept", "reason"])["count"].sum().reset_index()
        counts = counts.assign(order=counts["step"].map(list(steps).index))
        counts = counts.sort_values(["order", "kept", "count"], ascending=[True, False, False])
        names = [
            fill(f"{steps[each.step]}: {each.reason}{' edit worked' * (each.kept and each.order > 0)}", 80)
            for each in counts.itertuples()
        ]
        colours = [BLUE if kept else GREY for kept in counts["kept"]]
        axes.bar_label(axes.barh(range(len(names)), counts["count"], color=colours), padding=2, fontsize=8)
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.set(xlabel="items", ylim=(len(names) - 0.5, -0.5))
        axes.yaxis.grid(False)
    return figure


def failures(study: TracingTables) -> Figure:
    """Figure 10, and the top-five check."""
    names = {kind: kind for kind in ERROR_TYPES} | {"top_five": "right attribute\nin the top five"}
    figure, rows = study.grid(1, width=5)
    for row in rows:
        table, (axes,) = row.table("failures"), row.axes
        judges = table["judge"].dropna()
        row.title(
            axes, f"wrong answers, model-labelled by {judges.iloc[0]}" if len(judges) else "wrong answers"
        )
        if judges.empty:
            blank(axes, "no assistant to label them (n = 0)" if table["left_out"].any() else "none (n = 0)")
            continue
        bars(axes, table.assign(judge="all"), "measure", names, "judge", {"all": ("errors", ORANGE)}, "share")
        axes.set(ylabel="share", ylim=(0, 1))
    return figure
