"""ER and SR (Eq. 7, 8), against each control."""

from math import nan

import pandas as pd

from recallscope.config.twohop import Interventions
from recallscope.report.groups import each_group, where
from recallscope.report.statistics import Estimate
from recallscope.twohop.columns import UNUSABLE
from recallscope.twohop.design import Design, RowStream
from recallscope.twohop.outcomes import failure_counts, unusable

STANDS_IN_FOR = {
    "random": "both",
    "matched": "both",
    "same_relation": "both",
    "specific": "both",
    "same_answer": "hop2",
    "logit_bias": "hop2",
}


def flips(edited: pd.DataFrame) -> pd.DataFrame:
    """For each chain and condition, means over its draws.

    `flipped` is over the draws in which neither the edited reply nor the unchanged one has collapsed or was
    cut off, whatever their grades. It is missing if there is no such draw.
    `flipped_with_cut_off` keeps the cut-off draws in.
    `flipped_as_graded` takes every reply that is not right for a wrong one, as the paper does.
    """
    chains = where(edited, asked="chain")
    flipped = (chains.right == (chains.action == "enhance")).astype(float)
    before = chains[list(UNUSABLE)].astype(bool).mul(chains.neurons == "unchanged", axis=0)
    before = before.groupby([chains.model, chains.prompting, chains.chain_id]).transform("any")
    apart = unusable(chains[list(UNUSABLE)].astype(bool) | before)
    rates = {
        "flipped": flipped.mask(apart.any(axis=1)),
        "flipped_with_cut_off": flipped.mask(apart.collapsed),
        "flipped_as_graded": flipped,
    }
    chains = chains.assign(**rates, **apart)
    keys = ["model", "prompting", "action", "neurons", "factor", "chain_id"]
    means = [*rates, *UNUSABLE, "log_odds_change"]
    return chains.groupby(keys, as_index=False)[means].mean()


def main_flips(edited: pd.DataFrame, settings: Interventions) -> pd.DataFrame:
    """`flips` without the other doses."""
    table = flips(edited)
    return table[table.factor.isin([0, settings.factor])]


def interventions(
    design: Design, edited: pd.DataFrame, answers: pd.DataFrame, settings: Interventions
) -> RowStream:
    table = flips(edited).merge(answers[["model", "prompting", "chain_id"]])
    accuracies = answers.groupby(["model", "prompting"]).right.mean().to_dict()
    for key, rows in design.runs(table, action=("enhance", "suppress")):
        enhance = key["action"] == "enhance"
        accuracy = accuracies.get((key["model"], key["prompting"]), nan)
        places = rows.groupby(["neurons", "factor"]).indices
        for neurons, factor in _conditions(settings, key["prompting"], enhance):
            own = rows.take(places.get((neurons, factor), []))
            as_graded, odds = own.flipped_as_graded.mean(), design.mean(own, own.log_odds_change)
            yield {
                **key,
                "neurons": neurons,
                "factor": factor,
                "flipped": own.flipped.sum(min_count=1),
                **design.rate(own, own.flipped).columns("rate"),
                **{kind: own[kind].sum() for kind in UNUSABLE},
                "rate_as_graded": as_graded,
                "accuracy_change": as_graded * (1 - accuracy if enhance else -accuracy),
                **{"log_odds_change": odds.value, "log_odds_low": odds.low, "log_odds_high": odds.high},
            }


def _controls(settings: Interventions, prompting: str) -> list[str]:
    chosen = settings.controls if prompting in settings.control_promptings else []
    return [name for name in STANDS_IN_FOR if name == "random" or name in chosen]


def _conditions(settings: Interventions, prompting: str, enhance: bool) -> list[tuple[str, float]]:
    factor = settings.factor if enhance else 0.0
    conditions = [(name, factor) for name in ("hop1", "hop2", "both", *_controls(settings, prompting))]
    doses = (
        sorted(set(settings.doses) - {factor}) if enhance and prompting in settings.control_promptings else []
    )
    return [*conditions, ("unchanged", 1.0), *((name, dose) for dose in doses for name in ("both", "random"))]


def paired_flips(rows: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """One condition's flips minus another's, as `flipped`, for the chains that have both."""
    keys = ["model", "prompting", "action", "chain_id"]
    pairs = where(rows, neurons=first).merge(where(rows, neurons=second), on=keys)
    return pairs.assign(flipped=pairs.flipped_x - pairs.flipped_y)[[*keys, "flipped"]]


def flip_gap(design: Design, rows: pd.DataFrame, first: str, second: str) -> Estimate:
    pairs = paired_flips(rows, first, second)
    return design.rate_difference(pairs, pairs.flipped)


def control_gaps(design: Design, edited: pd.DataFrame, settings: Interventions) -> RowStream:
    for key, rows in design.runs(main_flips(edited, settings), action=("enhance", "suppress")):
        for control in _controls(settings, key["prompting"]):
            own = STANDS_IN_FOR[control]
            yield {
                **key,
                "neurons": own,
                "control": control,
                **flip_gap(design, rows, own, control).columns(),
            }


def fact_checks(design: Design, edited: pd.DataFrame) -> RowStream:
    # Chains that share a fact put the same question under the same edit; it counts once.
    held_out = where(edited, asked="held_out").sort_values("chain_id")
    held_out = held_out.drop_duplicates(["model", "fact_id", "neurons"])
    checks = [
        (held_out, ["held_out"], ["suppress"], ["own", "matched", "same_relation"]),
        (edited, ["unrelated"], ["enhance", "suppress"], ["both"]),
    ]
    for table, asked, actions, neurons in checks:
        for key, rows in each_group(table, model=design.models, asked=asked, action=actions, neurons=neurons):
            yield key | design.rate(rows, ~rows.right).columns("rate") | failure_counts(rows)
