"""The bridge study's donors, measurements and shares."""

from recallscope.tables.schema import INTERVAL, MODEL, Table, flag, integer, number, numbers, text, texts
from recallscope.twohop.columns import CHAIN_ID, CHAIN_RUN, ESTIMATE, LAYER, RATE, REPLY, RUN
from recallscope.twohop.data.tables import CHAINS, CLOZES, FACTS, QUESTIONS
from recallscope.twohop.filter.tables import FILTER_STEPS, KNOWLEDGE

RESERVE_CHAINS = Table(
    "dataset/reserve_chains.parquet",
    "Further chains of the data set's relation pairs, which serve only as donors.",
    **CHAINS.columns,
)
RESERVE_FACTS = Table("dataset/reserve_facts.parquet", "The reserve chains' facts.", **FACTS.columns)
RESERVE_QUESTIONS = Table(
    "dataset/reserve_questions.parquet", "The reserve chains' questions.", **QUESTIONS.columns
)
RESERVE_CLOZES = Table("dataset/reserve_clozes.parquet", "The reserve chains' clozes.", **CLOZES.columns)
RESERVE = (RESERVE_CHAINS, RESERVE_FACTS, RESERVE_QUESTIONS, RESERVE_CLOZES)
RESERVE_KNOWLEDGE = Table(
    "twohop/{model}/reserve_knowledge.parquet",
    "The model's answers on the reserve, for the relation pairs in which a chain has no other donor.",
    **KNOWLEDGE.columns,
)

_CHAIN = {"model": MODEL, "chain_id": CHAIN_ID}
BRIDGE_COHORT = Table(
    "twohop/{model}/bridge_cohort.parquet",
    "The bridge study's chains, each with its donor. Bridges and answers are spelt as the model spells them.",
    **_CHAIN,
    **{name: CHAINS.columns[name] for name in ("question", "blank_question", "direct_question")},
    **{name: CHAINS.columns[name] for name in ("relation1", "relation2", "bridge_id", "bridge_type")},
    left_out=text("Why the chain cannot be measured, if so. The columns after `answers` are then empty."),
    bridge=text("The bridge."),
    answer=text("The answer."),
    bridges=texts("Every name of the bridge."),
    answers=texts("Every right answer."),
    subject_start=integer("The character at which the question names the subject."),
    subject_end=integer("The character after that name."),
    donor_id=text("The donor, in `dataset/chains` or `dataset/reserve_chains`."),
    donor_subject=text("Its subject."),
    donor_bridge=text("Its bridge."),
    donor_bridge_id=text("That bridge's id."),
    donor_answer=text("Its answer."),
    donor_answers=texts("Its every right answer."),
    placebo=texts("Two other bridges of the same kind; none if the data set lacks them."),
    equal_lengths=flag("Whether the two subjects have as many tokens."),
    shared_tokens=integer("Tokens with which both answers begin. The first that differs is measured."),
)
BRIDGE_STEPS = Table(
    "twohop/{model}/bridge_steps.parquet",
    "How many chains each step from the data set to the bridge study removed.",
    **FILTER_STEPS.columns,
)
BRIDGE_REPLIES = Table(
    "twohop/{model}/bridge_replies.parquet",
    "The unedited model's reply to each measured chain, without chain of thought.",
    **_CHAIN,
    **{name: REPLY[name] for name in ("reply", "right", "cut_off", "collapsed")},
    guessable=flag("Whether it is also right with the subject blanked, or with no first hop."),
    half=integer("0 or 1, by the bridge. The other half's chains choose its layers."),
)
_SITE = text("`subject`: from the subject's last token up to the prompt's last. `last`: at that one.")
_PATH = text("`bridge`, `answer`, `bridge_alone` or `placebo`.")
_RANGE = {"first_layer": integer("The range's first layer."), "last_layer": integer("Its last, included.")}
_EFFECT = {
    **_CHAIN,
    "site": _SITE,
    "path": _PATH,
    **_RANGE,
    "effect": number("The edit's change in the log-odds of the donor's answer over the own, in nats."),
    "total": number("The same change when the donor's subject replaces the own."),
}
BRIDGE_SCAN = Table(
    "twohop/{model}/bridge_scan.parquet",
    "`bridge_alone` in each band of layers, for the first chains.",
    **_EFFECT,
)
BRIDGE_EFFECTS = Table(
    "twohop/{model}/bridge_effects.parquet", "Each path, in the layers that the other half chose.", **_EFFECT
)
_READ_AT = text("The last token of the `subject`, of the bridge's `description`, or of the prompt: `last`.")
BRIDGE_LENS = Table(
    "twohop/{model}/bridge_lens.parquet",
    "The read-out: a first token's lens log-probability in each layer, minus that in the donor's run.",
    **_CHAIN,
    position=_READ_AT,
    bridge=numbers("For the bridge. Empty if the donor's bridge begins with the same token."),
    placebo=numbers("For the first of the placebo's bridges."),
    second_placebo=numbers("For the second."),
)
_ROLE = text(
    "`subject` (before its last token), `subject_last`, the rest of the `description`, the rest of the "
    "`question`, the `template` after it, or the `last` token."
)
BRIDGE_CELLS = Table(
    "twohop/{model}/bridge_cells.parquet",
    "For a sample of the chains: the residual stream of one layer and token, patched with the donor's.",
    **_CHAIN,
    position=integer("The token's place, from the subject's first."),
    token=text("Its text."),
    role=_ROLE,
    layer=LAYER,
    effect=_EFFECT["effect"],
    total=_EFFECT["total"],
)
REWRITTEN = Table(
    "twohop/{model}/rewritten/{prompting}.parquet",
    "Replies that go on from the model's own reasoning, up to where it first names the bridge.",
    **CHAIN_RUN,
    rewritten=text(
        "Where the donor's bridge was written: over the `bridge`, or over an `other_word` of that sentence. "
        "`nothing` is the model's own reply."
    ),
    left_out=text("On the own reply: why the chain's reasoning cannot be rewritten, if so."),
    given=text("The reasoning that the model was given."),
    **REPLY,
    follows=flag("Whether the answer is the donor's."),
)

_SHARE = {"share": number("The summed effect over the summed total."), **INTERVAL}
_NATS = {"effect": number("The mean effect, in nats."), "total": number("The mean total, in nats.")}
BRIDGE = Table(
    "tables/bridge.parquet",
    "The share of the subject's effect on the answer that runs along each path, from the subject's last "
    "token up to the prompt's last. There is no interval unless the total is clearly above 0.",
    **RUN,
    path=_PATH,
    **_SHARE,
    **_NATS,
)
_GROUPED = {
    **RUN,
    "site": _SITE,
    "split": text("What the chains are grouped by."),
    "group": text("The group."),
    "path": text("A path, or `beyond_placebo`: `bridge_alone` minus `placebo`."),
    **_SHARE,
    **_NATS,
}
BRIDGE_GROUPS = Table(
    "tables/bridge_groups.parquet",
    "Each path's share at both sites, for `all` chains and by `answer` (right or wrong), `guessable`, "
    "`relation_pair`, `bridge_type`, `subject_lengths` and the answers' `first_tokens`.",
    **_GROUPED,
)
BRIDGE_SHORTCUTS = Table(
    "tables/bridge_shortcuts.parquet",
    "Each path's share by the paper's `class`, and by `shortcut` or not, in right answers that have a class.",
    **_GROUPED,
)
BRIDGE_LAYERS = Table(
    "tables/bridge_layers.parquet",
    "`bridge_alone` when only one band of layers is edited.",
    model=MODEL,
    site=_SITE,
    **_RANGE,
    **_SHARE,
    chosen=integer("For how many of the two halves the band is in the measured range."),
)
BRIDGE_READOUT = Table(
    "tables/bridge_readout.parquet",
    "The bridge's lens log-probability, minus that in the donor's run, in nats.",
    model=MODEL,
    position=_READ_AT,
    of=text("The `bridge`, the `placebo`, or their difference: `beyond_placebo`."),
    layer=LAYER,
    **ESTIMATE,
)
BRIDGE_DEPTHS = Table(
    "tables/bridge_depths.parquet",
    "The first and last layer in which a curve is clearly above 0 and at least half its peak, if any is.",
    model=MODEL,
    measure=text("`appears`: the read-out beyond its placebo. `used`: the share of `bridge_alone`."),
    place=text("The read-out's position, or the edit's site."),
    **_RANGE,
)
BRIDGE_MAP = Table(
    "tables/bridge_map.parquet",
    "The share of the total that patching one token in one layer brings, as a mean over a role's tokens.",
    model=MODEL,
    role=_ROLE,
    layer=LAYER,
    **_SHARE,
)
BRIDGE_MAP_EXAMPLE = Table(
    "tables/bridge_map_example.parquet",
    "The map of the sampled chain whose total is the median one.",
    **BRIDGE_CELLS.columns,
)
_STATE = text(
    "`absent`: the read-out does not find the bridge. `unused`: it does, but `bridge_alone` does nothing. "
    "`used`: both do. `unknown`: the chain has no read-out or no placebo."
)
BRIDGE_DIAGNOSES = Table(
    "tables/bridge_diagnoses.parquet",
    "For each answer, the wrong ones first: was the bridge there, and did it bear on the answer?",
    **_CHAIN,
    question=CHAINS.columns["question"],
    reply=REPLY["reply"],
    right=REPLY["right"],
    readout=number("The read-out beyond its placebo, at the position where it is highest."),
    readout_needed=number("What 95% of the placebos stay under."),
    effect=number("`bridge_alone` in nats, at the site where it is highest."),
    effect_needed=number("What 95% of the placebos stay under."),
    state=_STATE,
)
BRIDGE_STATES = Table(
    "tables/bridge_states.parquet",
    "How often the bridge is in each state.",
    model=MODEL,
    answers=text("Among the `wrong` answers, or the `right` ones."),
    state=_STATE,
    **RATE,
)
BRIDGE_REWRITES = Table(
    "tables/bridge_rewrites.parquet",
    "What the model answers once the donor's bridge is written into its reasoning.",
    **RUN,
    rewritten=text("Over the `bridge`, or over an `other_word` of its sentence."),
    outcome=text("The donor's answer (`follows`), its own (`keeps`), or `other`."),
    **RATE,
    not_rewritten=integer("Chains left out, since their reasoning offers no such place."),
    collapsed=integer("Replies left out, since they collapsed."),
    cut_off=integer("Replies left out, since they were cut off."),
)
BRIDGE_ATTRITION = Table(
    "tables/bridge_attrition.parquet",
    "Every step from the data set to the measured chains.",
    **FILTER_STEPS.columns,
)
