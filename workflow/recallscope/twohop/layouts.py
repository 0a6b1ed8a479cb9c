"""The first paper's wide tables. They rearrange the final tables and estimate nothing."""

from typing import Any

import pandas as pd

from recallscope.report.groups import where
from recallscope.report.layouts import INTERVAL_NOTE, model_columns, stat_at
from recallscope.report.sheets import Sheet, Stat

PROMPTINGS = {
    "no_cot": "no CoT",
    "zero_shot": "zero-shot CoT",
    "few_shot": "few-shot CoT",
    "thinking": "own thinking",
}
_NEURONS = {"hop1": "hop 1", "hop2": "hop 2", "both": "both hops", "random": "random"}
_ACTIONS = {"enhance": "enhanced (ER)", "suppress": "suppressed (SR)"}
_RATIOS = (
    "ER is the percentage of wrong answers that enhancing puts right, and SR that of right answers that "
    "suppressing breaks."
)


def promptings_in(table: pd.DataFrame) -> list[str]:
    return [key for key in PROMPTINGS if (table.prompting == key).any()]


def _main_edits(interventions: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows at the main factor, which is the only one that hop 1 is enhanced by."""
    factor = where(interventions, action="enhance", neurons="hop1").factor.max()
    note = f"Enhancing multiplies the neurons by {factor:g} and suppressing by 0. {_RATIOS} {INTERVAL_NOTE}"
    return interventions[interventions.factor.isin([0, factor])], note


def kn_scores(scores: pd.DataFrame) -> Sheet:
    models, columns = model_columns(scores, "hop 1", "hop 2")
    places = [where(scores, model=model, hop=hop) for model in models for hop in (1, 2)]
    # Each Δ has the baseline of its own chains. Those are the same unless a score is missing.
    fullest = [place.loc[place.n.idxmax()] for place in places]
    rows: list[list[Any]] = [
        ["single-hop KN score", *(Stat(row.baseline, n=int(row.n), decimals=2) for row in fullest)]
    ]
    for key in promptings_in(scores):
        rows.append([f"Δ%, {PROMPTINGS[key]}", *(stat_at(own, "delta", 1, prompting=key) for own in places)])
    note = (
        "The KN score is the mean activation of a fact's knowledge neurons. Δ% is its change from the "
        f"single-hop question to the two-hop one. {INTERVAL_NOTE}"
    )
    return Sheet("Recall of each hop (the paper's Table 1)", note, [("", "measure"), *columns], rows)


def interventions(edits: pd.DataFrame, accuracy: pd.DataFrame) -> Sheet:
    models, columns = model_columns(edits, "accuracy", "ER or SR")
    edits, note = _main_edits(edits)
    prompting = next(iter(promptings_in(edits)), "no_cot")
    unedited = (stat_at(accuracy, "rate", model=model, prompting=prompting, chains="all") for model in models)
    rows: list[list[Any]] = [["none", "none", *(cell for stat in unedited for cell in (stat, None))]]
    for action, edit in _ACTIONS.items():
        for neurons, name in _NEURONS.items():
            rows.append([edit, name])
            for model in models:
                own = where(edits, model=model, prompting=prompting, action=action, neurons=neurons)
                rate = stat_at(own, "rate")
                rows[-1] += [Stat(100 * own.accuracy_change.mean(), n=rate.n), rate]
    return Sheet(
        f"Editing the knowledge neurons, {PROMPTINGS[prompting]} (the paper's Table 2)",
        f"Accuracy is a percentage in the first row, and below it the change in points. {note}",
        [("", "edit"), ("", "neurons"), *columns],
        rows,
    )


def interventions_by_prompting(edits: pd.DataFrame) -> Sheet:
    sets = ("random", "both")
    models, columns = model_columns(edits, *(_NEURONS[key] for key in sets))
    edits, note = _main_edits(edits)
    rows: list[list[Any]] = []
    for action, edit in _ACTIONS.items():
        for prompting in promptings_in(edits):
            own = where(edits, action=action, prompting=prompting)
            cells = [stat_at(own, "rate", model=model, neurons=key) for model in models for key in sets]
            rows.append([edit, PROMPTINGS[prompting], *cells])
    title = "Editing both hops' neurons under each prompting (the paper's Table 3)"
    return Sheet(title, note, [("", "edit"), ("", "prompting"), *columns], rows)


def shortcuts(shares: pd.DataFrame) -> Sheet:
    models, columns = model_columns(shares, "both recalled", "shortcut")
    places = [where(shares, model=model, recalled=key) for model in models for key in ("TT", "shortcut")]
    rows = [
        [PROMPTINGS[key], *(stat_at(own, "rate", prompting=key) for own in places)]
        for key in promptings_in(shares)
    ]
    note = (
        "Percentages of the right answers. A hop is recalled when its KN score is at least "
        f"{shares.tau.max():g} times its single-hop score; a shortcut lacks one hop or both. {INTERVAL_NOTE}"
    )
    return Sheet("Shortcuts (the paper's Table 5)", note, [("", "prompting"), *columns], rows)
