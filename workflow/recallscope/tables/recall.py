"""The two-hop study's final tables. Rates are shares from 0 to 1; intervals are clustered by bridge."""

from recallscope.tables.schema import INTERVAL, MODEL, Table, integer, number, text
from recallscope.tables.twohop import FILTER_STEPS, HOP, LAYER, PROMPTING

_RATE = {"rate": number("The share, from 0 to 1."), **INTERVAL}
_ESTIMATE = {"estimate": number("The mean."), **INTERVAL}
_RUN = {"model": MODEL, "prompting": PROMPTING}

FUNNEL = Table(
    "tables/attrition.parquet", "Every step from the graph to each model's cohort.", **FILTER_STEPS.columns
)
LOCALIZATION = Table(
    "tables/localization.parquet",
    "What localization found, over the distinct facts, clustered by their object.",
    model=MODEL,
    measure=text(
        "`neurons` in a set; the share of sets that are `empty`; the `overlap` between paraphrases; the "
        "answer's first token's `probability`; the share of paraphrases whose top score is `unconverged`; a "
        "set's share in the `upper_half` of the layers; and its neurons' mean `share_of_facts`."
    ),
    **_ESTIMATE,
)
NEURON_SHARES = Table(
    "tables/neuron_shares.parquet",
    "Every knowledge neuron, and how widely it is shared.",
    model=MODEL,
    layer=LAYER,
    neuron=integer("Its index in that layer."),
    facts=integer("The facts that have it."),
    share=number("Their share of all located facts."),
)
NEURON_LAYERS = Table(
    "tables/neuron_layers.parquet",
    "The mean share of a fact's knowledge neurons that lies in each layer.",
    model=MODEL,
    layer=LAYER,
    **_RATE,
)
_DELTA = {
    **_RUN,
    "hop": HOP,
    "position": text("The rule for which positions count."),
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
    "The same with one choice changed at a time: the position, the neuron, a threshold, or a control set.",
    **_DELTA,
)
_CHAINS = text("`all`, or `unguessable`: without those answered with a blank subject or with no first hop.")
ACCURACY = Table("tables/accuracy.parquet", "Two-hop accuracy (Figure 3).", **_RUN, chains=_CHAINS, **_RATE)
ERROR_KINDS = Table(
    "tables/errors.parquet",
    "What the wrong two-hop answers were.",
    **_RUN,
    kind=text(
        "The `bridge`; `same_type`, another object of relation 2 in the data set; `no_answer`; `other`."
    ),
    **_RATE,
)
_FLIPS = {
    "action": text("`enhance` or `suppress`."),
    "neurons": text("`hop1`, `hop2`, `both`, `random`, `unchanged` (a factor of 1), or another control."),
    "factor": number("What the neurons were multiplied by."),
    "flipped": number(
        "Answers that changed from wrong to right or back; a mean where there are several draws."
    ),
    **_RATE,
}
_INTERVENTION = {
    **_RUN,
    **_FLIPS,
    "rate": number("ER or SR (Eq. 7, 8): `flipped` over n."),
    "accuracy_change": number(
        "What that does to the accuracy: the rate times the share of wrong or right answers."
    ),
}
INTERVENTIONS = Table(
    "tables/interventions.parquet",
    "Enhancing wrong answers and suppressing right ones (Tables 2, 3).",
    **_INTERVENTION,
)
UNGUESSABLE_INTERVENTIONS = Table(
    "tables/interventions_unguessable.parquet",
    "The same without the chains that can be guessed.",
    **_INTERVENTION,
)
CONTROL_GAPS = Table(
    "tables/control_gaps.parquet",
    "A chain's own neurons' ER or SR minus a control's, on the chains that have both.",
    **_RUN,
    action=_FLIPS["action"],
    neurons=text("`both`, or `hop2` for the controls that stand in for it."),
    control=text("The control."),
    **_ESTIMATE,
)
FACT_CHECKS = Table(
    "tables/fact_checks.parquet",
    "How many single-hop answers an edit breaks. Unedited, all of them are right.",
    model=MODEL,
    asked=text("`held_out`: the fact's own held-back question. `unrelated`: other facts'."),
    action=_FLIPS["action"],
    neurons=text("The fact's `own`, `matched` or `same_relation` neurons, or the chain's `both`."),
    **_RATE,
)
_SHORTCUT = {
    **_RUN,
    "position": _DELTA["position"],
    "tau": number("τ."),
    "recalled": text("`TT`, `TF`, `FT`, `FF`, or `shortcut` for the last three together."),
    **_RATE,
    "unclassified": integer("Right answers left out: a set is empty, or its baseline is not positive."),
}
SHORTCUTS = Table("tables/shortcuts.parquet", "Recall in the right answers (Table 5, Figure 4).", **_SHORTCUT)
SHORTCUT_SENSITIVITY = Table(
    "tables/shortcut_sensitivity.parquet", "The same for other τ, and on the strict score.", **_SHORTCUT
)
_CONTEXT = text("`none`, `distraction`, or `conflict`, `true` or `neutral` with the hop's number.")
CONFLICTS = Table(
    "tables/conflicts.parquet",
    "KN scores with a sentence before the question (Figures 5, 6).",
    **_RUN,
    context=_CONTEXT,
    hop=integer("The hop whose neurons are read."),
    measure=text("The KN `score`, or its `change` from no context, paired by chain."),
    **_ESTIMATE,
)
CONFLICT_ANSWERS = Table(
    "tables/conflict_answers.parquet",
    "Whether those answers follow memory or the context.",
    **_RUN,
    context=_CONTEXT,
    follows=text("`memory`, `context` or `other`."),
    **_RATE,
)
BREAKDOWN = Table(
    "tables/breakdown.parquet",
    "The main results by relation, bridge type and popularity (Figures 9, 10).",
    **_RUN,
    by=text("`relation1`, `relation2`, `bridge_type` or `popularity`."),
    group=text("Its value. Popularity is the subject's, in thirds of the cohort."),
    measure=text(
        "`accuracy`; `enhance` and `suppress`, for both hops; `shortcut`; `hop1_ratio`, `hop2_ratio`."
    ),
    **_ESTIMATE,
)
