"""Replies under edits, and their rates."""

from recallscope.tables.schema import MODEL, Table, integer, number, text
from recallscope.twohop.columns import CHAIN_RUN, ESTIMATE, FAILURE_COUNTS, RATE, REPLY, RUN

EDITED = Table(
    "twohop/{model}/edited/{prompting}/{shard}.parquet",
    "Replies under an intervention (Eq. 6).",
    **CHAIN_RUN,
    asked=text(
        "`chain`: its two-hop question. `held_out`: a hop's held-back one. `unrelated`: another fact's."
    ),
    fact_id=text("The fact asked for, unless it is the chain."),
    action=text("`enhance` or `suppress`. A chain is enhanced if it was answered wrongly, else suppressed."),
    neurons=text("`hop1`, `hop2`, `both`, `random`, `unchanged`, or another control."),
    factor=number("What they were multiplied by. For `logit_bias`, the factor whose direct path it copies."),
    draw=integer("The number of a random or matched draw; else 0."),
    **REPLY,
    log_odds_change=number(
        "For a chain: the edit's change in the log-odds of the answer's first token, after the unedited "
        "reasoning."
    ),
)

_FLIPS = {
    "action": text("`enhance` or `suppress`."),
    "neurons": text("`hop1`, `hop2`, `both`, `random`, `unchanged` (a factor of 1), or another control."),
    "factor": number("What the neurons were multiplied by."),
    "flipped": number(
        "Answers that changed from wrong to right or back; a mean where there are several draws."
    ),
    **RATE,
}
_INTERVENTION = {
    **RUN,
    **_FLIPS,
    "rate": number("ER or SR (Eq. 7, 8): `flipped` over n. Collapsed and cut-off replies are in neither."),
    "collapsed": number(
        "Chains whose reply collapsed, with the edit or without; a mean where there are several draws."
    ),
    "cut_off": number("Likewise, those whose reply was cut off."),
    "rate_as_graded": number("ER or SR over all replies, with those that are not right counted as wrong."),
    "accuracy_change": number(
        "What that does to the accuracy: `rate_as_graded` times the share of wrong or right answers."
    ),
    "log_odds_change": number("The mean change in the log-odds of the answer's first token."),
    "log_odds_low": number("Lower end of its 95% interval."),
    "log_odds_high": number("Upper end of its 95% interval."),
}
INTERVENTIONS = Table(
    "tables/interventions.parquet",
    "Enhancing wrong answers and suppressing right ones (Tables 2, 3).",
    **_INTERVENTION,
)
UNGUESSABLE_INTERVENTIONS = Table(
    "tables/interventions_unguessable.parquet",
    "Enhancing wrong answers and suppressing right ones, without the chains that can be guessed.",
    **_INTERVENTION,
)
CONTROL_GAPS = Table(
    "tables/control_gaps.parquet",
    "A chain's own neurons' ER or SR minus a control's, on the chains that have both.",
    **RUN,
    action=_FLIPS["action"],
    neurons=text("`both`, or `hop2` for the controls that stand in for it."),
    control=text("The control."),
    **ESTIMATE,
)
FACT_CHECKS = Table(
    "tables/fact_checks.parquet",
    "How many single-hop answers an edit breaks, in any way. Unedited, all of them are right.",
    model=MODEL,
    asked=text("`held_out`: the fact's own held-back question. `unrelated`: other facts'."),
    action=_FLIPS["action"],
    neurons=text("The fact's `own`, `matched` or `same_relation` neurons, or the chain's `both`."),
    **RATE,
    **FAILURE_COUNTS,
)
