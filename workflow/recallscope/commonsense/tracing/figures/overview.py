"""The five stages, the items lost on the way, and the kinds of errors."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.commonsense.tables import ERROR_TYPES, OUTCOME_KINDS
from recallscope.commonsense.tracing.figures.layout import PanelRow, TracingTables, blank
from recallscope.report import style
from recallscope.report.dots import ROW, grouped_dots, label_rows, whole_share_axis, write_counts
from recallscope.report.drawing import count, note, span
from recallscope.report.fonts import wrapped
from recallscope.report.style import BLUE, GREEN, GREY, ORANGE, VERMILION

_MEASURES = {"log_probability": "lens", "margin": "margin", "attention": "attention"}
_VERDICTS = {"found": GREEN, "not found": VERMILION, "placebo passes": ORANGE, "too few items": BLUE}


def stages(study: TracingTables) -> Figure:
    """Figure 1 as measured: each stage's layers and its lead over the control, with its placebo's below."""
    figure, rows = study.grid(3, frame=0.9, sharey="row", width_ratios=[2, 3, 3])
    for row in rows:
        layers, nats, attention = row.axes
        labels, tests = _stage_rows(row)
        for place, (test, colour) in tests.items():
            axes = attention if test.measure == "attention" else nats
            axes.hlines(place, test.low, test.high, color=colour)
            axes.plot(test.estimate, place, "o", color=colour, mfc="white" if colour == GREY else colour)
            if colour != GREY:
                layers.hlines(place, test.first_layer - 0.5, test.last_layer + 0.5, colour, linewidth=5)
        for axes, what, unit in ((nats, "lens and margin", "nats"), (attention, "attention", "share")):
            style.zero_line(axes)
            axes.set_xlabel(f"lead over the control\n({unit})")
            axes.spines["left"].set_visible(False)
            axes.locator_params("x", nbins=4)
            row.title(axes, what)
        row.title(layers, "layers tested")
        layers.set(xlim=(-0.5, row.table("lens")["layer"].max() + 0.5), xlabel="layer")
        style.whole_ticks(layers.xaxis)
        for axes in row.axes:
            label_rows(axes, labels, [place for place in range(len(labels)) if place not in tests])
            if not row.table("stages")["n"].any():
                style.say_empty(axes)
        write_counts(attention, {place: span([test.n]) for place, (test, _) in tests.items()})
        count(nats, (test.n for test, _ in tests.values()))
    return figure


def _stage_rows(row: PanelRow) -> tuple[list[str], dict[int, tuple[Any, str]]]:
    """The rows' labels, and by its place each test with its colour."""
    labels: list[str] = []
    tests: dict[int, tuple[Any, str]] = {}
    placebos = {(test.stage, test.measure): test for test in row.table("stage_placebos").itertuples()}
    for (stage, verdict), own in row.table("stages").groupby(["stage", "verdict"], sort=False):
        labels.append(f"{stage.replace('_', ' ')}: {verdict}")
        for test in own.itertuples():
            placebo = placebos[stage, test.measure]
            tests |= {len(labels): (test, _VERDICTS[verdict]), len(labels) + 1: (placebo, GREY)}
            passes = " (passes)" if pd.notna(placebo.passes) and placebo.passes else ""
            labels += [_MEASURES[test.measure], f"placebo: {placebo.placebo}{passes}"]
    return labels, tests


def attrition(study: TracingTables) -> Figure:
    steps = {"anchors": "finding anchors", "attribute": "at the attribute", "response": "at the response"}
    figure, rows = study.grid(1, width=5.3)
    for row in rows:
        table, (axes,) = row.table("trace_attrition"), row.axes
        row.title(axes, "candidates", len(row.table("anchors")))
        if table.empty:
            blank(axes)
            continue
        labels: list[str] = []
        bold, bars = [], []
        for step in (step for step in steps if step in set(table["step"])):
            bold.append(len(labels))
            labels.append(steps[step])
            counts = table[table["step"] == step].groupby(["kept", "reason"], as_index=False)["count"].sum()
            for kept, reason, items in counts.sort_values(["kept", "count"], ascending=False).to_numpy():
                bars.append((len(labels), items, BLUE if kept else GREY))
                labels.append(wrapped(reason + " edit worked" * (kept and step != "anchors"), 62))
        places, widths, colours = zip(*bars, strict=True)
        axes.bar_label(axes.barh(places, widths, 0.6, color=colours), padding=3, **style.SMALL)
        label_rows(axes, labels, bold, ROW * (1.85 if any("\n" in label for label in labels) else 1))
        axes.set(xlabel="items", xlim=(0, 1.15 * max(widths)))
        style.whole_ticks(axes.xaxis)
    return figure


def failures(study: TracingTables) -> Figure:
    """How the items were answered and, where an assistant labelled the errors, Figure 10."""
    figure, rows = study.grid(1, frame=0.65, width=4.2)
    for row in rows:
        _draw_failures(row.axes[0], row)
    return figure


def _draw_failures(axes: Axes, row: PanelRow) -> None:
    outcomes, kinds = row.table("commonsense_answers"), row.table("failures")
    parts = [outcomes.assign(part="answers", measure=outcomes["outcome"])]
    if kinds["n"].any():
        checked = kinds["measure"] == "top_five"
        parts.append(kinds.assign(part=checked.map({True: "reference", False: "errors"})))
        note(axes, f"The kinds of error are model-labelled, by {kinds['judge'].dropna().iloc[0]}.")
    elif kinds["left_out"].any():
        note(axes, f"No assistant labelled the wrong answers of {row.model}, so their kinds are not drawn.")
    headings = {"answers": "all answers", "errors": "kinds of wrong answer", "reference": "reference errors"}
    names = {kind: (kind.replace("_", " "), GREY) for kind in OUTCOME_KINDS}
    names |= {"right": ("right", GREEN), "wrong": ("wrong", VERMILION)}
    names |= {kind: (kind, ORANGE) for kind in ERROR_TYPES} | {
        "top_five": ("right word in the top five", BLUE)
    }
    grouped_dots(axes, pd.concat(parts), "part", headings, "measure", names, "share")
    whole_share_axis(axes, "share")
