"""What the commonsense study measures, item by item. The tables that sum it up are in `tracing/`."""

from recallscope.tables.schema import MODEL, Table, flag, integer, integers, number, numbers, text, texts

_FOLDER = "commonsense/{model}/{dataset}/{split}"
POSITIONS = ("attribute", "response")
STREAMS = ("residual", "attention", "mlp")  # the stored names of resid_post, attn_out and mlp_out
OUTCOME_KINDS = ("right", "wrong", "unparsable", "collapsed", "cut_off")
OUTCOME = text(
    "`right`; else `collapsed`, for a loop; else `unparsable`; else `cut_off`, if the rationale ran into "
    "its token limit; else `wrong`."
)
ERROR_TYPES = ("reference", "logic", "conclusion", "concept")

DATASET = text("The benchmark.")
STUDIED = {"model": MODEL, "dataset": DATASET}
ITEM = {**STUDIED, "item_id": text("The item.")}
POSITION = text("`attribute` or `response`: the position that predicts that anchor's first token.")
LENS_POSITION = text(
    "`before_concept`, `concept`, `question_end`, `attribute`, `connective` (the rationale's “thus”, in the "
    "items that have one) or `response`."
)
STREAM = text("`residual` (after the layer), or what its `attention` or its `mlp` adds.")
LENS_TOKENS = text(
    "`predicted` or `general` attributes; `unrelated`, those of other items; at the connective and the "
    "response, the `right` and the `wrong` options."
)
MODE = text("`through_mlps` recomputes the later MLPs; `direct` freezes them.")
MADE_BY = text("`rules`, `user`, or `assistant:` and the assistant's name.")
HALF = text("`choose` items select key heads and layer ranges; `measure` items test them.")
COMPONENT = {
    "component": text("`head` or `mlp`."),
    "layer": integer("The layer, from 0."),
    "head": integer("The head, from 0; missing for an MLP."),
}
HEAD = {"layer": integer("The head's layer, from 0."), "head": integer("The head in that layer, from 0.")}

ANSWERS = Table(
    f"{_FOLDER}/answers.parquet",
    "Few-shot chain-of-thought answers to the candidate items, in their seeded order.",
    **ITEM,
    question=text("The question as the model saw it, with its options."),
    reply=text("The rationale, then the sentence that gives the answer."),
    rationale=text("The reply before that sentence."),
    cut_off=flag("Whether the rationale ran into `rationale_tokens`."),
    answer=text("The option that the reply names; missing if it names none, or several."),
    outcome=OUTCOME,
)

ANCHORS = Table(
    f"{_FOLDER}/anchors.parquet",
    "The anchors of each answered item. Spans are [start, end) in characters, and missing on failure.",
    **ITEM,
    made_by=MADE_BY,
    failure=text("Why the item has no anchors; missing if it has."),
    question=text("The question, as in the answers."),
    reply=text("The reply, as in the answers."),
    concept=text("The concept, as the question spells it."),
    concept_span=integers("The concept's span in the question."),
    question_end=integer("Where the question ends and its options begin."),
    attribute=text("The predicted attribute, as the reply spells it."),
    attribute_span=integers("Its span in the reply."),
    general=texts("The general attributes: other things that are true of the concept."),
    rationale_end=integer("Where the rationale ends in the reply."),
    response_span=integers("The answer's span in the reply, less any words that all options begin with."),
    options=texts("The options, less those words."),
    chosen=integer("The option that the model chose, from 0."),
    right=integer("The right option, from 0."),
    other_concept=text("Another item's concept: the control for the broadcast stage."),
    unrelated=texts("Other items' attributes: the control for augmentation and retrieval."),
)

_EDIT = {
    **ITEM,
    "position": POSITION,
    "kind": text("By rule `concept`, `option`, `renaming`, `attribute` or `negation`; else `phrase`."),
    "made_by": MADE_BY,
    "question": text("The edited question."),
    "reply": text("The edited reply, up to the anchor."),
}
EDITS = Table(f"{_FOLDER}/edits.parquet", "Proposed counterfactuals, in the order of trial.", **_EDIT)

COUNTERFACTUALS = Table(
    f"{_FOLDER}/counterfactuals.parquet",
    "Every edit that was tried on the model. The first that changes the prediction is used.",
    **_EDIT,
    token=text("The anchor's first token."),
    predicted=text("What the model predicts after the edit."),
    changed=flag("Whether the two differ."),
)

TRACED = Table(
    f"{_FOLDER}/traced.parquet",
    "What became of each candidate. Token indices count from the question's first token.",
    **ITEM,
    failure=text("Why the item was not traced; missing if it was."),
    response_failure=text("Why a traced item has no patching at the response; missing if it has."),
    half=HALF,
    tokens=texts("The tokens from the question's first to the response's first."),
    roles=texts("The role of each, as in the back-trace."),
    concept_token=integer("The concept's last token."),
    question_end_token=integer("The question's last token."),
    attribute_token=integer("The predicted attribute's first token. The one before it predicts it."),
    response_token=integer("The response's first token. The one before it predicts it."),
)

PATCHING = Table(
    f"{_FOLDER}/patching.parquet",
    "Path patching of each traced item. A score is (patched − clean) / |clean| of the anchor's logit.",
    **ITEM,
    half=HALF,
    position=POSITION,
    mode=MODE,
    logit=number("The clean logit."),
    heads=numbers("Each head's score, layer by layer: reshape to [layers, heads]."),
    mlps=numbers("Each MLP's score."),
)

LENS_CURVES = Table(
    f"{_FOLDER}/lens.parquet",
    "The logit lens on each traced item. For the stages it also has the position `other_question_end`, the "
    "tokens `shuffled` (one further item's attributes), and, without the predicted attribute, "
    "`unrelated_general` and `shuffled_general`.",
    **ITEM,
    half=HALF,
    position=LENS_POSITION,
    stream=STREAM,
    tokens=LENS_TOKENS,
    count=integer("How many tokens: the first of each word."),
    probability=numbers("Their mean probability, for each layer."),
    log_probability=numbers("Their mean log-probability, for each layer."),
)

MARGINS = Table(
    f"{_FOLDER}/margins.parquet",
    "How far the lens puts the model's next token above its rivals, in what each layer adds.",
    **ITEM,
    half=HALF,
    position=text(
        "`attribute` (rivals: the general attributes) or `response` (the other options). The stages use "
        "those whose rivals are the token's own four runners-up: `attribute_runners_up`, "
        "`response_runners_up`, one `function_word` of the rationale, and `ordinary`, the mean over a few of "
        "its other words."
    ),
    stream=text("`attention` or `mlp`."),
    margin=numbers("The token's log-probability minus the rivals' mean, for each layer."),
)

ATTENTION = Table(
    f"{_FOLDER}/attention.parquet",
    "Where every head looks from the positions that predict the attribute and the response.",
    **ITEM,
    half=HALF,
    position=POSITION,
    source=text("The tokens looked at: a role, as in the back-trace, or the rationale's `last_sentence`."),
    count=integer("How many tokens have that role."),
    weights=numbers("Each head's attention to them, summed: reshape to [layers, heads]."),
)

ROLE = (
    "`response`, `conclusion` (the words that lead up to it), `attribute`, `restated_concept`, `rationale`, "
    "`options`, `question_end`, `concept`, `question`, `template` or `demonstrations`."
)
EDGES = Table(
    f"{_FOLDER}/edges.parquet",
    "Each item's back-trace: a key head for the target token looked at the source token.",
    **ITEM,
    target=integer("The token that was traced, counted from the question's first."),
    target_token=text("Its text."),
    target_role=text(ROLE),
    source=integer("The token looked at. Those before the question are negative."),
    source_token=text("Its text."),
    source_role=text("As for the target."),
    **HEAD,
    score=number("The head's patching score for the target."),
    attention=number("Its attention to the source."),
    baseline=text("What the head was patched with: its `counterfactual` output, or its `mean` one."),
)

CONCEPT_HEADS = Table(
    f"{_FOLDER}/concept_heads.parquet",
    "How much each head's output at the concept favours the item's attributes.",
    **ITEM,
    half=HALF,
    heads=numbers("Their mean logit minus that of other items' attributes: reshape to [layers, heads]."),
)

VIEW_POSITION = text("`attribute` or `response`, as in patching, or `concept`.")
KEY_HEAD = {**HEAD, "rank": integer("The head's place among the key heads, from 1.")}
KEY_HEADS = Table(
    f"{_FOLDER}/key_heads.parquet",
    "The heads that rank highest on the `choose` items: by patching, or at the concept by their output.",
    **STUDIED,
    position=VIEW_POSITION,
    **KEY_HEAD,
)

HEAD_VIEWS = Table(
    f"{_FOLDER}/head_views.parquet",
    "What each key head writes and where it looks, on the `measure` items.",
    **ITEM,
    position=VIEW_POSITION,
    **KEY_HEAD,
    top_tokens=texts("The likeliest tokens of its output, through the final norm and the unembedding."),
    attention=numbers("Its attention to each token from the question's first on."),
)

KNOCKOUTS = Table(
    f"{_FOLDER}/knockouts.parquet",
    "Sets of heads replaced together by their mean outputs, on the `measure` items.",
    **ITEM,
    position=POSITION,
    heads=text("`key`, or as many `random` others of the same layers."),
    draw=integer("Which random set; 0 for the key heads."),
    logit_change=number("(knocked out − clean) / |clean| of the anchor's logit."),
    probability_change=number("The change in its probability."),
    flipped=flag("Whether the model now predicts another token."),
)

RELATED_TOKENS = Table(
    f"{_FOLDER}/related_tokens.parquet",
    "Which of the key heads' top tokens are related to the item's attributes.",
    **ITEM,
    made_by=MADE_BY,
    related=texts("Those tokens; missing if the assistant gave no usable reply."),
)

ERRORS = Table(
    f"{_FOLDER}/errors.parquet",
    "The wrong answers, sorted by the assistant. These labels are model-labelled.",
    **ITEM,
    judge=text("The assistant's name."),
    error_type=text("`reference`, `logic`, `conclusion` or `concept`; missing with no usable reply."),
    explanation=text("The judge's reason."),
    wrong_attribute=text("For a reference error, the words of the rationale that went wrong."),
    right_attributes=texts("What the judge would have put there."),
)

TOP_FIVE = Table(
    f"{_FOLDER}/top_five.parquet",
    "For each reference error, whether the model had the right attribute among its five likeliest tokens.",
    **ITEM,
    failure=text("Why it could not be checked; missing if it was."),
    top_tokens=texts("Those five, where the wrong attribute begins."),
    rank=integer("The best rank of a right attribute's first token there, from 1."),
    among=flag("Whether that is five or better."),
)
