"""From the filter's answers to the chains that are followed."""

import logging
from collections.abc import Collection, Sequence
from functools import reduce
from operator import and_
from typing import Any

import pandas as pd

from recallscope.config.twohop import Cohort
from recallscope.errors import RecallscopeError
from recallscope.keys import digest
from recallscope.tables.fates import STUDIED
from recallscope.twohop.data.tables import HOP_IDS, PAIR_IDS
from recallscope.twohop.demonstrations import Demonstration
from recallscope.twohop.matching import normalise

_GROUPINGS = {"relations": [PAIR_IDS], "bridges": [PAIR_IDS, ["answer"], ["bridge_id"]]}
_BEYOND = "beyond the cohort's size"
log = logging.getLogger(__name__)
KNOW_MORE = "Sample more chains or more popular ones, use a larger model, or lower twohop.filter.known_share."


def choose_cohort(
    model: str,
    chains: pd.DataFrame,
    knowledge: pd.DataFrame,
    demonstrations: Sequence[Demonstration],
    known_share: float,
    settings: Cohort,
    seed: int,
    asked: int | None = None,
    too_long: Collection[str] = (),
    may_know_none: bool = False,
) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """The cohort, and how many chains each step removed.

    `knowledge` is of every model that has a say. With `asked`, it covers only that many of the first chains.
    With `may_know_none`, a model that knows no chain gets an empty cohort and not an error.
    """
    steps = filter_checks(model, chains, knowledge, demonstrations, known_share, asked, too_long)
    counts: list[dict[str, Any]] = []
    kept = pd.Series(True, index=chains.index)
    for step, passes, advice in steps:
        counts.append(
            {"step": step, "removed": int((kept & ~passes).sum()), "left": int((kept & passes).sum())}
        )
        kept &= passes
        if may_know_none and advice == KNOW_MORE and not kept.any():
            log.warning("%s knows none of the chains. %s", model, advice)
            break
        if not kept.any():
            losses = "; ".join(f"{count['step']}: {count['removed']}" for count in counts)
            raise RecallscopeError(
                f"None of the {len(chains)} chains is left for {model} ({losses}). {advice}"
            )
    cohort = _in_drawing_order(chains[kept], settings.spread, seed).iloc[: settings.size]
    counts.append({"step": _BEYOND, "removed": kept.sum() - len(cohort), "left": len(cohort)})
    return cohort.assign(model=model), [{"model": model, **count} for count in counts]


def filter_checks(
    model: str,
    chains: pd.DataFrame,
    knowledge: pd.DataFrame,
    demonstrations: Sequence[Demonstration],
    known_share: float,
    asked: int | None,
    too_long: Collection[str],
) -> list[tuple[str, pd.Series, str]]:
    """Each step's name, which chains pass it, and what to do if none is left."""
    shown = {normalise(entity) for example in demonstrations for entity in example.entities}
    known = known_facts(knowledge, known_share).unstack(fill_value=False)
    own = known.index[known[model]] if model in known else []
    steps = [
        (
            "shares an entity with the worked examples",
            ~chains[["subject", "bridge", "answer"]].map(normalise).isin(shown).any(axis=1),
            "Give other examples in twohop.prompts.demonstrations.",
        ),
    ]
    if len(too_long):
        steps.insert(
            0,
            (
                "too long",
                ~chains.chain_id.isin(too_long),
                "Shorten the questions, or lower twohop.prompts.shots.",
            ),
        )
    if asked:
        steps.insert(0, ("not put to this model", chains.chain_id.isin(chains.chain_id.iloc[:asked]), ""))
    eligible = pd.concat([passes for _, passes, _ in steps], axis=1).all(axis=1)
    by_model = [chains[HOP_IDS].isin(list(known.index[known[name]])).all(axis=1) for name in known]
    # A model that knows no chain has no say, or it would leave none to any other.
    say = [knows for knows in by_model if (knows & eligible).any()]
    return [
        *steps,
        ("first hop not known", chains.fact1_id.isin(own), KNOW_MORE),
        ("second hop not known", chains.fact2_id.isin(own), KNOW_MORE),
        (
            "not known to every model",
            reduce(and_, say, pd.Series(True, chains.index)),
            "Set twohop.cohort.shared to false, or sample more chains.",
        ),
    ]


def known_facts(knowledge: pd.DataFrame, known_share: float) -> pd.Series:
    """By fact and model."""
    return knowledge.groupby(["fact_id", "model"]).right.mean() >= known_share - 1e-9


def fates_in_filter(
    chains: pd.DataFrame, cohort: pd.DataFrame, checks: Sequence[tuple[str, pd.Series, str]]
) -> pd.DataFrame:
    """The first check that each chain fails."""
    fates = pd.Series(STUDIED, chains.index).where(chains.chain_id.isin(cohort.chain_id), _BEYOND)
    for step, passes, _ in reversed(checks):
        fates = fates.where(passes, step)
    return pd.DataFrame({"chain_id": chains.chain_id, "fate": fates})


def facts_of(chains: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    return facts[facts.fact_id.isin(chains.fact1_id) | facts.fact_id.isin(chains.fact2_id)]


def _in_drawing_order(chains: pd.DataFrame, spread: str, seed: int) -> pd.DataFrame:
    """A seeded order that takes one chain of each group in turn. The last grouping counts most."""
    order = chains.sort_values("chain_id", key=lambda ids: ids.map(lambda name: digest(seed, name)))
    for group in _GROUPINGS[spread]:
        order = order.loc[order.groupby(group).cumcount().sort_values(kind="stable").index]
    return order
