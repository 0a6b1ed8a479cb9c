"""The bridge study's measurements of one chain, in plain words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from recallscope.report.groups import where
from recallscope.twohop.bridge.claims import LEAST_SHARE

_SITES = {"subject": "From the subject on", "last": "At the last token"}
_LEAST_TOTAL = 1  # nats


def tell_bridge(cohort: pd.DataFrame, effects: pd.DataFrame, rewritten: pd.DataFrame) -> Iterator[str]:
    question = "Does the answer run through the bridge?"
    if cohort.empty:
        yield f"{question} That needs two known facts, which are not those of the worked examples."
        return
    chain = cohort.iloc[0]
    if pd.notna(chain.left_out):
        yield f"{question} It cannot be tested, since {chain.left_out}."
        yield "  Give a donor that the model knows: --donor SUBJECT BRIDGE ANSWER."
        return
    total = effects.total.iloc[0]
    shares = effects.pivot(index="site", columns="path", values="effect") / total
    yield f"{question} {_conclusion(shares, total)}"
    yield (
        f"  The donor is {chain.donor_subject} ({chain.donor_bridge}, {chain.donor_answer}). Asking about it "
        f"moves the answer towards {chain.donor_answer} by {total:.1f} nats."
    )
    for site, words in _SITES.items() if total >= _LEAST_TOTAL else ():
        own = shares.loc[site]
        placebo = f"a placebo {own.placebo:z.0%}" if "placebo" in own else "there is no placebo"
        yield (
            f"  {words}, its bridge alone brings {own.bridge_alone:z.0%} of that, and its answer "
            f"{own.answer:z.0%}; {placebo}."
        )
    yield from _rewritten(chain, rewritten)


def _conclusion(shares: pd.DataFrame, total: float) -> str:
    if total < _LEAST_TOTAL:
        return "The subject hardly bears on the answer, so there is nothing to trace."
    placebo = shares.placebo.abs() if "placebo" in shares else 0
    used = (100 * (shares.bridge_alone - placebo) > LEAST_SHARE).any()
    return (
        f"{'In part, it seems' if used else 'There is no sign of it'}, though one chain is a noisy measure."
    )


def _rewritten(chain: Any, rewritten: pd.DataFrame) -> Iterator[str]:
    for reason in rewritten.left_out.dropna():
        yield f"  With chain of thought there is nothing to rewrite: {reason}."
    for row in where(rewritten, rewritten="bridge").itertuples():
        whose = "the donor's" if row.follows else "still its own" if row.right else "neither chain's"
        yield f"  With {chain.donor_bridge} written into its reasoning, it answers {row.reply!r}: {whose}."
