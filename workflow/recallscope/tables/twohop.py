"""What the two-hop study measures, before any rate is computed."""

from recallscope.tables.dataset import CHAINS
from recallscope.tables.schema import MODEL, Table, flag, integer, integers, number, numbers, text, texts

CHAIN_ID = text("The chain, in `dataset/chains`.")
FACT_ID = text("The fact, in `dataset/facts`.")
PROMPTING = text("`no_cot`, `zero_shot` or `few_shot`.")
HOP = integer("1 or 2.")
LAYER = integer("The layer, from 0.")
_REPLY = {
    "reasoning": text("The model's chain of thought, if any."),
    "reply": text("Its final answer, the only text that is graded."),
    "right": flag("Whether that names a right answer."),
    "cut_off": flag("Whether the reasoning or the answer ran into its token limit."),
    "collapsed": flag("Whether either is a loop, such as `the the the`, or the answer is only punctuation."),
}
UNUSABLE = ("collapsed", "cut_off")
"""The columns that mark replies which are counted apart from wrong ones, the graver first."""
_GRADE = {name: _REPLY[name] for name in ("right", "cut_off", "collapsed")}
_LEFT_OUT = integers("The layers that were left out for this fact, because their sum had not converged.")
_SCORE = {
    "hop": HOP,
    "neurons": text("`own`, a control's name, or another threshold such as `threshold=0.1`."),
    "neuron": text("`gate` is act(gate); `product` is the down projection's input."),
    "max": number("The set's mean activation: its maximum from the question's first token on."),
    "strict": number(
        "Its maximum from the subject's first token to the question's last, whatever the reply."
    ),
    "before_answer": number("That maximum until the answer is first predicted; for hop 1, or the bridge."),
    "last_prompt": number("Its value at the prompt's last token."),
    "mean": number("Its mean over the positions."),
}

KNOWLEDGE = Table(
    "twohop/{model}/knowledge/{shard}.parquet",
    "The model's answer to each paraphrase of each fact.",
    model=MODEL,
    fact_id=FACT_ID,
    paraphrase=integer("Its number in `dataset/questions`."),
    question=text("The question."),
    reply=text("The model's answer, exactly as it wrote it."),
    **_GRADE,
)
COHORT = Table(
    "twohop/{model}/cohort.parquet",
    "The chains that are followed for this model, in the order in which they were drawn.",
    model=MODEL,
    **CHAINS.columns,
)
FILTER_STEPS = Table(
    "twohop/{model}/filter_steps.parquet",
    "How many chains each step from the data set to the cohort removed.",
    model=MODEL,
    step=text("The step."),
    removed=integer("Chains that it removed."),
    left=integer("Chains left after it."),
)
ATTRIBUTIONS = Table(
    "twohop/{model}/attributions/{shard}.parquet",
    "Sparse attribution scores: one row for each paraphrase of a fact.",
    model=MODEL,
    fact_id=FACT_ID,
    paraphrase=integer("Its number in `dataset/questions`."),
    question=text("The question."),
    held_back=flag("Whether it is the fact's baseline question, which is not attributed."),
    spelling=text("The answer as the model spells it."),
    probability=number("The probability of the answer's first token. Near zero, the scores are noise."),
    top=number("The highest score."),
    layers=integers("The layer of each neuron that scores above the floor."),
    neurons=integers("Its index in that layer."),
    scores=numbers("Its score (Eq. 13)."),
    gaps=numbers("Each layer's completeness gap: its scores' sum minus what zeroing the layer costs."),
    left_out=_LEFT_OUT,
)
PASSWORD_ATTRIBUTIONS = Table(
    "twohop/{model}/password_attributions.parquet",
    "The same for a placebo that needs no knowledge: copying a password from the question.",
    **ATTRIBUTIONS.columns
    | {"fact_id": text("The password."), "paraphrase": integer("The wording's number.")},
)
MATCHES = Table(
    "twohop/{model}/matches/{shard}.parquet",
    "For each neuron that a fact might select, others of its layer that are as active yet hardly score.",
    model=MODEL,
    fact_id=FACT_ID,
    layer=LAYER,
    neuron=integer("The neuron."),
    matches=integers("The others, nearest in activation first."),
)
KNOWLEDGE_NEURONS = Table(
    "twohop/{model}/knowledge_neurons.parquet",
    "Each fact's knowledge neurons (Eq. 14). A set may be empty.",
    model=MODEL,
    fact_id=FACT_ID,
    layers=integers("Each neuron's layer."),
    neurons=integers("Its index in that layer."),
    shares=numbers("The share of all located facts that have it."),
    paraphrases=integer("Paraphrases that chose them."),
    overlap=number("The mean Jaccard index between those paraphrases' own sets."),
    probability=number("Their mean probability of the answer's first token."),
    unconverged=number("The share of them whose top score is under half of its layer's completeness gap."),
    left_out=_LEFT_OUT,
    baseline_question=text("The paraphrase that was held back."),
    spelling=text("The answer as the model spells it."),
)
PASSWORD_NEURONS = Table(
    "twohop/{model}/password_neurons.parquet",
    "The neurons that the same rule selects for each password that the model copies rightly.",
    model=MODEL,
    password=text("The password."),
    layers=integers("Each neuron's layer."),
    neurons=integers("Its index in that layer."),
)
NEURON_SETS = Table(
    "twohop/{model}/neuron_sets.parquet",
    "Every set of neurons that is watched or edited for a chain. Empty sets have no row.",
    model=MODEL,
    chain_id=CHAIN_ID,
    target=text("`hop1`, `hop2` or `both`: what the set belongs to, or stands in for."),
    kind=text("`own`, a control's name, or another threshold such as `threshold=0.1`."),
    draw=integer("The number of a random or matched draw; else 0."),
    donors=texts("The other facts whose neurons these are, if any."),
    layers=integers("Each neuron's layer."),
    neurons=integers("Its index in that layer."),
)
BASELINES = Table(
    "twohop/{model}/baselines/{shard}.parquet",
    "KN scores on each hop's held-back single-hop question.",
    model=MODEL,
    chain_id=CHAIN_ID,
    **_SCORE,
)
GUESSES = Table(
    "twohop/{model}/guesses/{shard}.parquet",
    "Whether a chain's answer comes without its first hop.",
    model=MODEL,
    chain_id=CHAIN_ID,
    asked=text("`blank`: with the subject blanked. `direct`: relation 2 asked of the subject."),
    question=text("The question."),
    reply=_REPLY["reply"],
    **_GRADE,
)
ANSWERS = Table(
    "twohop/{model}/answers/{prompting}/{shard}.parquet",
    "The unedited model's reply to each two-hop question.",
    model=MODEL,
    prompting=PROMPTING,
    chain_id=CHAIN_ID,
    **_REPLY,
    lead_tokens=integers("The reply's token ids up to its final answer."),
    tokens=texts("Each token from the question's first to the reply's last."),
    hop1_gate=numbers("Hop 1's neurons' mean act(gate) at each of them; empty if it has none."),
    hop2_gate=numbers("The same for hop 2."),
)
SCORES = Table(
    "twohop/{model}/scores/{prompting}/{shard}.parquet",
    "KN scores (Eq. 3 to 5) on the two-hop questions.",
    model=MODEL,
    prompting=PROMPTING,
    chain_id=CHAIN_ID,
    **_SCORE,
)
NULL_SCORES = Table(
    "twohop/{model}/null_scores/{prompting}/{shard}.parquet",
    "The null of the KN score: a chain's neurons, read on its question about another subject.",
    model=MODEL,
    prompting=PROMPTING,
    chain_id=CHAIN_ID,
    draw=integer("The null's number. The first has an invented subject."),
    subject=text("The subject that stands in the question."),
    **_SCORE,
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
    "twohop/{model}/activity/single_hop/{shard}.parquet", "The same on a single-hop question.", **_ACTIVITY
)
EDITED = Table(
    "twohop/{model}/edited/{prompting}/{shard}.parquet",
    "Replies under an intervention (Eq. 6).",
    model=MODEL,
    prompting=PROMPTING,
    chain_id=CHAIN_ID,
    asked=text(
        "`chain`: its two-hop question. `held_out`: a hop's held-back one. `unrelated`: another fact's."
    ),
    fact_id=text("The fact asked for, unless it is the chain."),
    action=text("`enhance` or `suppress`. A chain is enhanced if it was answered wrongly, else suppressed."),
    neurons=text("`hop1`, `hop2`, `both`, `random`, `unchanged`, or another control."),
    factor=number("What they were multiplied by. For `logit_bias`, the factor whose direct path it copies."),
    draw=integer("The number of a random or matched draw; else 0."),
    **_REPLY,
    log_odds_change=number(
        "For a chain: the edit's change in the log-odds of the answer's first token, after the unedited "
        "reasoning."
    ),
)
_CONTEXT = {
    "model": MODEL,
    "prompting": PROMPTING,
    "chain_id": CHAIN_ID,
    "context": text("`none`, `distraction`, or `conflict`, `true` or `neutral` with the hop's number."),
}
CONTEXT_ANSWERS = Table(
    "twohop/{model}/context_answers/{prompting}/{shard}.parquet",
    "Replies when one sentence comes before the question.",
    **_CONTEXT,
    sentence=text("The sentence."),
    **_REPLY,
    follows=text(
        "`memory` if right; `context` if it takes up the sentence's object; else `collapsed`, `cut_off` or "
        "`other`."
    ),
)
CONTEXT_SCORES = Table(
    "twohop/{model}/context_scores/{prompting}/{shard}.parquet",
    "KN scores when one sentence comes before the question.",
    **_CONTEXT,
    **_SCORE,
)
CLASSES = Table(
    "twohop/shortcut_classes.parquet",
    "How strongly each hop was recalled in each answer, and the class of each right one.",
    model=MODEL,
    prompting=PROMPTING,
    chain_id=CHAIN_ID,
    right=_REPLY["right"],
    position=text("The score's position: the chosen one, and `strict`."),
    tau=number("τ: the chosen one, and those for the sensitivity table."),
    hop1_ratio=number("Hop 1's KN score over its single-hop score; missing where that is not positive."),
    hop2_ratio=number("The same for hop 2."),
    recalled=text(
        "The paper's class: `TT`, `TF`, `FT` or `FF`. Missing if a ratio is, or the answer is wrong."
    ),
    hop1_null=number("The share of the chain's nulls (its question about another subject) that also pass τ."),
    hop2_null=number("The same for hop 2."),
    recalled_beyond_null=text(
        "The class with `?` for a hop that passes τ but whose null does too, or that has no null."
    ),
)
