"""Which hops were recalled in a right answer (§6). Needs no model."""

import pandas as pd

from recallscope.config.twohop import Score, Shortcuts
from recallscope.report.groups import where
from recallscope.twohop.columns import GRADE
from recallscope.twohop.scores.tables import NULL_SCORES
from recallscope.twohop.shortcuts.tables import CLASSES


def recall_classes(
    answers: pd.DataFrame,
    scores: pd.DataFrame,
    baselines: pd.DataFrame,
    score: Score,
    settings: Shortcuts,
    nulls: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The `CLASSES` table. `nulls` is a table of `NULL_SCORES`."""
    if answers.empty:
        return CLASSES.frame()
    parts, keys = [], ["model", "prompting", "chain_id"]
    nulls = NULL_SCORES.frame() if nulls is None else nulls
    grades = answers.reindex(columns=list(GRADE), fill_value=False).reset_index(drop=True)
    for position in score.with_strict():
        read = score.model_copy(update={"position": position})
        ratios = recall_ratios(answers, scores, baselines, read).assign(**grades)
        taus, passing = settings.every_tau(), {}
        for hop in (1, 2):
            rows = _ratios(nulls, baselines, read, hop)
            passes = pd.DataFrame({tau: rows.ratio >= tau for tau in taus}).groupby(
                [rows[key] for key in keys]
            )
            passing[f"hop{hop}_null"] = ratios[keys].join(passes.mean(), on=keys)
        for tau in taus:
            shares = {name: each[tau] for name, each in passing.items()}
            parts.append(_beyond_null(classify(ratios.assign(position=position, tau=tau, **shares), tau)))
    return pd.concat(parts, ignore_index=True)


def recall_ratios(
    answers: pd.DataFrame, scores: pd.DataFrame, baselines: pd.DataFrame, score: Score
) -> pd.DataFrame:
    """For each answer, each hop's KN score over its single-hop score, where that is positive."""
    ratios = answers[["model", "prompting", "chain_id"]]
    for hop in (1, 2):
        own = _ratios(scores, baselines, score, hop).rename(columns={"ratio": f"hop{hop}_ratio"})
        ratios = ratios.merge(own, how="left")
    return ratios


def _ratios(scores: pd.DataFrame, baselines: pd.DataFrame, score: Score, hop: int) -> pd.DataFrame:
    two_hop, single = (
        where(table, hop=hop, neurons="own", neuron=score.neuron) for table in (scores, baselines)
    )
    paired = two_hop.merge(
        single[single[score.position] > 0], on=["model", "chain_id"], suffixes=("", "_single")
    )
    ratio = paired[score.position] / paired[f"{score.position}_single"]
    return paired[["model", "prompting", "chain_id"]].assign(ratio=ratio)


def classify(ratios: pd.DataFrame, tau: float) -> pd.DataFrame:
    """Adds `recalled`: TT, TF, FT or FF."""
    first, second = (
        (ratio >= tau).map({True: "T", False: "F"}).astype("str").where(ratio.notna())
        for ratio in (ratios.hop1_ratio, ratios.hop2_ratio)
    )
    return ratios.assign(recalled=first + second)


def _beyond_null(classes: pd.DataFrame) -> pd.DataFrame:
    """Only right answers keep a class. A hop that passes τ is sure only if none of its nulls does."""
    recalled = classes.recalled.where(classes.right)
    first, second = (
        own.mask(own.eq("T") & classes[f"hop{hop}_null"].ne(0), "?")
        for hop, own in [(1, recalled.str[:1]), (2, recalled.str[1:])]
    )
    return classes.assign(recalled=recalled, recalled_beyond_null=first + second)
