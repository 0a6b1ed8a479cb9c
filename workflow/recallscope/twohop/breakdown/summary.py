"""The main results within groups of chains."""

import pandas as pd

from recallscope.config.twohop import Interventions, Score
from recallscope.report.groups import where
from recallscope.twohop.design import Design, RowStream
from recallscope.twohop.interventions.summary import main_flips

MEASURES = ("accuracy", "enhance", "suppress", "shortcut", "hop1_ratio", "hop2_ratio")
_KEYS = ["model", "prompting", "chain_id"]


def breakdown(
    design: Design,
    answers: pd.DataFrame,
    edited: pd.DataFrame,
    classes: pd.DataFrame,
    settings: Interventions,
    tau: float,
) -> RowStream:
    table = chain_measures(answers, edited, classes, settings, design.score, tau)
    cohort = design.cohort.assign(popularity=design.cohort.groupby("model").popularity.transform(_thirds))
    splits = ["relation1", "relation2", "bridge_type", "popularity"]
    table = table.merge(cohort[["model", "chain_id", *splits]], on=["model", "chain_id"])
    for by in splits:
        for key, rows in design.runs(table, **{by: sorted(cohort[by].dropna().unique())}):
            name = {"model": key["model"], "prompting": key["prompting"], "by": by, "group": key[by]}
            for measure in MEASURES:
                estimate = (design.mean if measure.endswith("ratio") else design.rate)(rows, rows[measure])
                yield {**name, "measure": measure, **estimate.columns()}


def chain_measures(
    answers: pd.DataFrame,
    edited: pd.DataFrame,
    classes: pd.DataFrame,
    settings: Interventions,
    score: Score,
    tau: float,
) -> pd.DataFrame:
    """`MEASURES` for each model, prompting and chain. Those that do not apply to a chain are missing."""
    both = where(main_flips(edited[edited.neurons.isin(["both", "unchanged"])], settings), neurons="both")
    recall = where(classes, position=score.position, tau=tau).dropna(subset="recalled")
    table = answers[_KEYS].assign(accuracy=answers.right.astype(float))
    for action in ("enhance", "suppress"):
        table = table.merge(
            where(both, action=action)[[*_KEYS, "flipped"]].rename(columns={"flipped": action}), "left"
        )
    table = table.merge(recall[_KEYS].assign(shortcut=(recall.recalled != "TT").astype(float)), "left")
    return table.merge(recall[[*_KEYS, "hop1_ratio", "hop2_ratio"]], "left")


def _thirds(popularity: pd.Series) -> pd.Series:
    names = ["1 least popular", "2 middle", "3 most popular"]
    return pd.cut(popularity.rank(pct=True), [0, 1 / 3, 2 / 3, 1], labels=names).astype(object)
