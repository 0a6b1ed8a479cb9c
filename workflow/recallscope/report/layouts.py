"""The papers' wide tables. They rearrange the final tables and estimate nothing."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from recallscope.agreement.layout import agreement_sheet
from recallscope.report.groups import where
from recallscope.report.sheets import Sheet, Stat
from recallscope.tables.tuning import OUT_OF_DOMAIN

PROMPTINGS = {"no_cot": "no CoT", "zero_shot": "zero-shot CoT", "few_shot": "few-shot CoT"}
_NEURONS = {"hop1": "hop 1", "hop2": "hop 2", "both": "both hops", "random": "random"}
_ACTIONS = {"enhance": "enhanced (ER)", "suppress": "suppressed (SR)"}
_RATIOS = (
    "ER is the percentage of wrong answers that enhancing puts right, and SR that of right answers that "
    "suppressing breaks."
)
_READING = "Brackets hold 95% intervals."


def _stat(table: pd.DataFrame, column: str, scale: float = 100, **values: Any) -> Stat:
    rows = where(table, **values)
    if len(rows) > 1:
        raise ValueError(f"{len(rows)} rows have {values}, and one cell cannot show them")
    if rows.empty:
        return Stat()
    row = rows.iloc[0]
    return Stat(scale * row[column], scale * row["low"], scale * row["high"], int(row["n"]))


def _by_model(table: pd.DataFrame, *names: str) -> tuple[list[str], list[tuple[str, str]]]:
    models = list(table.model.unique())
    return models, [(model, name) for model in models for name in names]


def _promptings(table: pd.DataFrame) -> list[str]:
    return [key for key in PROMPTINGS if (table.prompting == key).any()]


def _main_edits(interventions: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows at the main factor, which is the only one that hop 1 is enhanced by."""
    factor = where(interventions, action="enhance", neurons="hop1").factor.max()
    note = f"Enhancing multiplies the neurons by {factor:g} and suppressing by 0. {_RATIOS} {_READING}"
    return interventions[interventions.factor.isin([0, factor])], note


def kn_scores(scores: pd.DataFrame) -> Sheet:
    models, columns = _by_model(scores, "hop 1", "hop 2")
    places = [where(scores, model=model, hop=hop) for model in models for hop in (1, 2)]
    # Each Δ has the baseline of its own chains. Those are the same unless a score is missing.
    fullest = [place.loc[place.n.idxmax()] for place in places]
    rows: list[list[Any]] = [
        ["single-hop KN score", *(Stat(row.baseline, n=int(row.n), decimals=2) for row in fullest)]
    ]
    for key in _promptings(scores):
        rows.append([f"Δ%, {PROMPTINGS[key]}", *(_stat(own, "delta", 1, prompting=key) for own in places)])
    note = (
        "The KN score is the mean activation of a fact's knowledge neurons. Δ% is its change from the "
        f"single-hop question to the two-hop one. {_READING}"
    )
    return Sheet("Recall of each hop (the paper's Table 1)", note, [("", "measure"), *columns], rows)


def interventions(edits: pd.DataFrame, accuracy: pd.DataFrame) -> Sheet:
    models, columns = _by_model(edits, "accuracy", "ER or SR")
    edits, note = _main_edits(edits)
    prompting = _promptings(edits)[0]
    unedited = (_stat(accuracy, "rate", model=model, prompting=prompting, chains="all") for model in models)
    rows: list[list[Any]] = [["none", "none", *(cell for stat in unedited for cell in (stat, None))]]
    for action, edit in _ACTIONS.items():
        for neurons, name in _NEURONS.items():
            rows.append([edit, name])
            for model in models:
                own = where(edits, model=model, prompting=prompting, action=action, neurons=neurons)
                rate = _stat(own, "rate")
                rows[-1] += [Stat(100 * own.accuracy_change.mean(), n=rate.n), rate]
    return Sheet(
        f"Editing the knowledge neurons, {PROMPTINGS[prompting]} (the paper's Table 2)",
        f"Accuracy is a percentage in the first row, and below it the change in points. {note}",
        [("", "edit"), ("", "neurons"), *columns],
        rows,
    )


def interventions_by_prompting(edits: pd.DataFrame) -> Sheet:
    sets = ("random", "both")
    models, columns = _by_model(edits, *(_NEURONS[key] for key in sets))
    edits, note = _main_edits(edits)
    rows: list[list[Any]] = []
    for action, edit in _ACTIONS.items():
        for prompting in _promptings(edits):
            own = where(edits, action=action, prompting=prompting)
            cells = [_stat(own, "rate", model=model, neurons=key) for model in models for key in sets]
            rows.append([edit, PROMPTINGS[prompting], *cells])
    title = "Editing both hops' neurons under each prompting (the paper's Table 3)"
    return Sheet(title, note, [("", "edit"), ("", "prompting"), *columns], rows)


def shortcuts(shares: pd.DataFrame) -> Sheet:
    models, columns = _by_model(shares, "both recalled", "shortcut")
    places = [where(shares, model=model, recalled=key) for model in models for key in ("TT", "shortcut")]
    rows = [
        [PROMPTINGS[key], *(_stat(own, "rate", prompting=key) for own in places)]
        for key in _promptings(shares)
    ]
    note = (
        "Percentages of the right answers. A hop is recalled when its KN score is at least "
        f"{shares.tau.max():g} times its single-hop score; a shortcut lacks one hop or both. {_READING}"
    )
    return Sheet("Shortcuts (the paper's Table 5)", note, [("", "prompting"), *columns], rows)


def ssft(results: pd.DataFrame) -> Sheet:
    places = sorted(results.evaluated_on.unique(), key=lambda place: place == OUT_OF_DOMAIN)
    rows: list[list[Any]] = []
    for (model, trained_on, method), own in results.groupby(["model", "trained_on", "method"], sort=False):
        rows.append([model, trained_on, method, int(own.parameters.iloc[0])])
        for place in places:
            accuracy, change = (
                _stat(own, "estimate", evaluated_on=place, measure=key) for key in ("accuracy", "change")
            )
            rows[-1] += [accuracy, None if method == "base" else change]
    columns = [("", name) for name in ("model", "trained on", "method", "parameters")]
    columns += [(place, name) for place in places for name in ("accuracy", "change")]
    note = (
        "Accuracy is a percentage, and its change from the untuned model (base) is in points. Out of domain "
        f"is the mean over the data sets that were not trained on. Parameters are those trained. {_READING}"
    )
    return Sheet("Accuracy after tuning (the paper's Table 1)", note, columns, rows)


class Layout(NamedTuple):
    arrange: Callable[..., Sheet]
    sources: tuple[str, ...]


LAYOUTS = {
    "twohop_table1": Layout(kn_scores, ("kn_scores",)),
    "twohop_table2": Layout(interventions, ("interventions", "accuracy")),
    "twohop_table3": Layout(interventions_by_prompting, ("interventions",)),
    "twohop_table5": Layout(shortcuts, ("shortcuts",)),
    "ssft": Layout(ssft, ("ssft",)),
    "agreement": Layout(agreement_sheet, ("agreement",)),
}


def possible_layouts(tables: list[str]) -> list[str]:
    return [name for name, layout in LAYOUTS.items() if set(layout.sources) <= set(tables)]


def wide_sheets(tables: Mapping[str, pd.DataFrame]) -> dict[str, Sheet]:
    """Every layout that these final tables allow."""
    return {
        name: LAYOUTS[name].arrange(*(tables[source] for source in LAYOUTS[name].sources))
        for name in possible_layouts(list(tables))
    }
