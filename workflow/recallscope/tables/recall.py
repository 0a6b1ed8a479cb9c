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
        "answer's first token's `probability`; the share of paraphrases whose top score is `unconverged`; "
        "the share of facts for which a layer was `left_out` because it had not converged; a "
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
    left_out=number(
        "The share of facts for which the layer was left out, because its sum had not converged."
    ),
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
_FAILURES = {
    "wrong": integer("Replies that are not right, and neither collapsed nor cut off."),
    "collapsed": integer("Those that are not right and have collapsed."),
    "cut_off": integer("Those that are not right and were cut off, without having collapsed."),
}
ACCURACY = Table(
    "tables/accuracy.parquet", "Two-hop accuracy (Figure 3).", **_RUN, chains=_CHAINS, **_RATE, **_FAILURES
)
ERROR_KINDS = Table(
    "tables/errors.parquet",
    "What the two-hop replies that are not right were.",
    **_RUN,
    kind=text(
        "The `bridge`; `same_type`, another object of relation 2 in the data set; `no_answer`; `other`; "
        "or, whatever it says, `collapsed` or `cut_off`."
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
    "How many single-hop answers an edit breaks, in any way. Unedited, all of them are right.",
    model=MODEL,
    asked=text("`held_out`: the fact's own held-back question. `unrelated`: other facts'."),
    action=_FLIPS["action"],
    neurons=text("The fact's `own`, `matched` or `same_relation` neurons, or the chain's `both`."),
    **_RATE,
    **_FAILURES,
)
_SHORTCUT = {
    **_RUN,
    "position": _DELTA["position"],
    "tau": number("τ."),
    "recalled": text("`TT`, `TF`, `FT`, `FF`, or `shortcut` for the last three together."),
    **_RATE,
    "unclassified": integer("Right answers left out: a set is empty, or its baseline is not positive."),
    "rate_beyond_null": number(
        "The share that is in this class even when a `T` needs all its nulls to fail τ."
    ),
    "hop1_null": number(
        "The share of these chains' nulls in which hop 1 passes τ, though nothing asks for it."
    ),
    "hop2_null": number("The same for hop 2."),
}
SHORTCUTS = Table("tables/shortcuts.parquet", "Recall in the right answers (Table 5, Figure 4).", **_SHORTCUT)
SHORTCUT_SENSITIVITY = Table(
    "tables/shortcut_sensitivity.parquet", "The same for other τ, and on the strict score.", **_SHORTCUT
)
RECALL_NULLS = Table(
    "tables/recall_nulls.parquet",
    "How often a hop passes τ, beside how often it does when the question is about another subject.",
    **_RUN,
    position=_DELTA["position"],
    answers=text("Among the `right` answers, or the `wrong` ones."),
    tau=number("τ."),
    hop=HOP,
    measure=text(
        "The share that passes τ in the `question`, and in its `null`; their `difference`; and the share "
        "that passes while none of its nulls does, `beyond_null`."
    ),
    **_ESTIMATE,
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
    follows=text("`memory`, `context`, `other`, `collapsed` or `cut_off`."),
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
