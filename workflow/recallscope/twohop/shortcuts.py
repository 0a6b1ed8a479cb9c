"""Which hops were recalled in a right answer (§6). Needs no model."""

import pandas as pd

from recallscope.config.twohop import Score, Shortcuts


def recall_classes(
    answers: pd.DataFrame, scores: pd.DataFrame, baselines: pd.DataFrame, score: Score, settings: Shortcuts
) -> pd.DataFrame:
    """The `CLASSES` table."""
    parts = []
    for position in score.with_strict():
        ratios = recall_ratios(
            answers[answers.right], scores, baselines, score.model_copy(update={"position": position})
        )
        parts += [classify(ratios, tau).assign(position=position, tau=tau) for tau in settings.every_tau()]
    return pd.concat(parts, ignore_index=True)


def recall_ratios(
    answers: pd.DataFrame, scores: pd.DataFrame, baselines: pd.DataFrame, score: Score
) -> pd.DataFrame:
    """For each answer, each hop's KN score over its single-hop score, where that is positive."""
    ratios = answers[["model", "prompting", "chain_id"]]
    for hop in (1, 2):
        two_hop, single = (
            table[(table.hop == hop) & (table.neurons == "own") & (table.neuron == score.neuron)]
            for table in (scores, baselines)
        )
        paired = two_hop.merge(
            single[single[score.position] > 0], on=["model", "chain_id"], suffixes=("", "_single")
        )
        paired[f"hop{hop}_ratio"] = paired[score.position] / paired[f"{score.position}_single"]
        ratios = ratios.merge(paired[["model", "prompting", "chain_id", f"hop{hop}_ratio"]], how="left")
    return ratios


def classify(ratios: pd.DataFrame, tau: float) -> pd.DataFrame:
    """Adds `recalled`: TT, TF, FT or FF."""
    first, second = (
        (ratio >= tau).map({True: "T", False: "F"}).astype("str").where(ratio.notna())
        for ratio in (ratios.hop1_ratio, ratios.hop2_ratio)
    )
    return ratios.assign(recalled=first + second)
