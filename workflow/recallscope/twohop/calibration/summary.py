"""The calibration table, and what it says of the test behind each finding."""

from collections.abc import Iterator

import pandas as pd

from recallscope.report.groups import each_group
from recallscope.report.statistics import rate
from recallscope.tables.schema import Row
from recallscope.twohop.bridge.intervals import share_of_total
from recallscope.twohop.bridge.shares import PATHS

TESTS = {
    "bridge_alone": "the bridge alone",
    "bridge": "the bridge's direction",
    "answer": "the answer's direction",
    "placebo": "the placebo's direction",
    "readout": "the read-out",
    "rewrite": "the rewritten reasoning",
    "bridge_absent": "a wrong answer's bridge is absent",
    "kn_score_hop1": "hop 1's KN score",
    "kn_score_hop2": "hop 2's KN score",
    "class_tt": "the class TT",
    "class_tt_beyond_null": "the class TT beyond its null",
    **{
        f"{action}_{neurons}": f"{verb} {name}"
        for action, verb in (("suppress", "suppressing"), ("enhance", "enhancing"))
        for neurons, name in {
            "hop1": "hop 1",
            "hop2": "hop 2",
            "both": "both hops",
            "random": "at random",
        }.items()
    },
}
_SCORES, _CLASSES = ("kn_score_hop1", "kn_score_hop2"), ("class_tt",)
TESTS_OF_CLAIM = {
    "bridge_used_at_subject": ("bridge_alone",),
    "answer_follows_reasoning": ("rewrite",),
    **dict.fromkeys(["scores_fall", "cot_raises_scores", "zero_shot_misses_hop2"], _SCORES),
    **dict.fromkeys(["recall_goes_with_accuracy", "accuracy_follows_recall"], _SCORES),
    **dict.fromkeys(["conflict_raises_recall", "distraction_is_harmless"], _SCORES),
    **dict.fromkeys(["shortcuts_are_common", "shortcuts_skip_hop1", "cot_reduces_shortcuts"], _CLASSES),
    **dict.fromkeys(["suppress_beats_random", "cot_lowers_suppress"], ("suppress_both",)),
    **dict.fromkeys(
        ["enhance_beats_random", "third_are_recall_failures", "cot_raises_enhance"], ("enhance_both",)
    ),
    **{f"{verb}_order": (f"{verb}_hop1", f"{verb}_hop2") for verb in ("suppress", "enhance")},
}


def calibration(readings: pd.DataFrame, seed: int) -> Iterator[Row]:
    for key, rows in each_group(readings, test=TESTS, testbed=readings.testbed.unique()):
        is_path = key["test"] in PATHS
        found = (
            share_of_total(rows, "effect", seed) if is_path else rate(rows.says, rows.bridge_id, seed=seed)
        )
        right, verdict = (rows.says == rows.truth).mean(), next(iter(rows.verdict), None)
        yield key | found.columns("found") | {"truth": rows.truth.mean(), "right": right, "verdict": verdict}


def calibration_notes(table: pd.DataFrame) -> dict[str, str]:
    """By claim: how often its test is right where the truth is known."""
    measured = table[table.n > 0]

    def told(test: str) -> str:
        rows = measured[measured.test == test]
        rates = (f"{row.testbed.replace('_', ' ')} {row.right:.0%}" for row in rows.itertuples())
        return f"{TESTS[test][0].upper()}{TESTS[test][1:]}: {', '.join(rates) or 'not measured'}."

    return {claim: " ".join(map(told, tests)) for claim, tests in TESTS_OF_CLAIM.items()}
