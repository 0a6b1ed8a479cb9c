"""The unedited model's replies and KN scores."""

from recallscope.tables.schema import INTERVAL, MODEL, Table, integer, integers, number, numbers, text, texts
from recallscope.twohop.columns import (
    CHAIN_ID,
    CHAIN_RUN,
    FAILURE_COUNTS,
    GRADE,
    HOP,
    LAYER,
    POSITION,
    RATE,
    REPLY,
    RUN,
    SCORE,
)

BASELINES = Table(
    "twohop/{model}/baselines/{shard}.parquet",
    "KN scores on each hop's held-back single-hop question.",
    model=MODEL,
    chain_id=CHAIN_ID,
    **SCORE,
)
GUESSES = Table(
    "twohop/{model}/guesses/{shard}.parquet",
    "Whether a chain's answer comes without its first hop.",
    model=MODEL,
    chain_id=CHAIN_ID,
    asked=text("`blank`: with the subject blanked. `direct`: relation 2 asked of the subject."),
    question=text("The question."),
    reply=REPLY["reply"],
    **GRADE,
)
ANSWERS = Table(
    "twohop/{model}/answers/{prompting}/{shard}.parquet",
    "The unedited model's reply to each two-hop question.",
    **CHAIN_RUN,
    **REPLY,
    lead_tokens=integers("The reply's token ids up to its final answer."),
    tokens=texts("Each token from the question's first to the reply's last."),
    hop1_gate=numbers("Hop 1's neurons' mean act(gate) at each of them; empty if it has none."),
    hop2_gate=numbers("The same for hop 2."),
)
SCORES = Table(
    "twohop/{model}/scores/{prompting}/{shard}.parquet",
    "KN scores (Eq. 3 to 5) on the two-hop questions.",
    **CHAIN_RUN,
    **SCORE,
)
NULL_SCORES = Table(
    "twohop/{model}/null_scores/{prompting}/{shard}.parquet",
    "The null of the KN score: a chain's neurons, read on its question about another subject.",
    **CHAIN_RUN,
    draw=integer("The null's number. The first has an invented subject."),
    subject=text("The subject that stands in the question."),
    **SCORE,
)
_ACTIVITY = {
    "model": MODEL,
    "prompting": text("A prompting, or `single_hop` for the second hop's held-back question."),
    "chain_id": CHAIN_ID,
    "rank": integer("The chain's place in the cohort, from 0."),
    "layer": LAYER,
    "peaks": numbers("The layer's neurons in equal groups: each group's highest act(gate) at any position."),
}
ACTIVITY = Table(
    "twohop/{model}/activity/{prompting}/{shard}.parquet",
    "A coarse map of all neurons, for the cohort's first few chains.",
    **_ACTIVITY,
)
BASELINE_ACTIVITY = Table(
    "twohop/{model}/activity/single_hop/{shard}.parquet",
    "A coarse map of all neurons on a single-hop question, for the cohort's first few chains.",
    **_ACTIVITY,
)

_DELTA = {
    **RUN,
    "hop": HOP,
    "position": POSITION,
    "neuron": text("`gate` or `product`."),
    "neurons": text("`own`, a control set, or another selection threshold."),
    "baseline": number("The mean KN score on the held-back single-hop questions of the n chains."),
    "score": number("Their mean KN score on the two-hop questions."),
    "delta": number("Δ: the percent change from `baseline` to `score`."),
    **INTERVAL,
    "missing": integer("Chains left out: their set is empty, or their baseline is not positive."),
}
KN_SCORES = Table("tables/kn_scores.parquet", "KN scores against the single-hop ones (Table 1).", **_DELTA)
SCORE_SENSITIVITY = Table(
    "tables/score_sensitivity.parquet",
    "KN scores with one choice changed at a time: the position, the neuron, a threshold, or a control set.",
    **_DELTA,
)
_CHAINS = text("`all`, or `unguessable`: without those answered with a blank subject or with no first hop.")
ACCURACY = Table(
    "tables/accuracy.parquet", "Two-hop accuracy (Figure 3).", **RUN, chains=_CHAINS, **RATE, **FAILURE_COUNTS
)
ERROR_KINDS = Table(
    "tables/errors.parquet",
    "What the two-hop replies that are not right were.",
    **RUN,
    kind=text(
        "The `bridge`; `same_type`, another object of relation 2 in the data set; `no_answer`; `other`; "
        "or, whatever it says, `collapsed` or `cut_off`."
    ),
    **RATE,
)
