# What the two-hop study's rule files share.


from recallscope.bundle import prompts as bundled_prompts
from recallscope.config.localizers import localizer_versions
from recallscope.config.reasoning import cannot_think, style_of
from recallscope.config.wording import is_english, read_wording
from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.bridge.tables import REWRITTEN
from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS, CONTEXT_SCORES
from recallscope.twohop.data.tables import CLOZES, FACTS
from recallscope.twohop.demonstrations import BUNDLED
from recallscope.twohop.filter.tables import CHAIN_FATES, COHORT, FILTER_STEPS, KNOWLEDGE, TOO_LONG
from recallscope.twohop.localizers.tables import LOCALIZER_CONTEXT_SCORES
from recallscope.twohop.neurons.tables import ATTRIBUTIONS, KNOWLEDGE_NEURONS, MATCHES, NEURON_SETS
from recallscope.twohop.workload import Workload

TWOHOP = S.twohop
TWOHOP_MODELS = [model_label(name) for name in TWOHOP.models]
# These need only the residual stream and generation.
FOR_ANY_DECODER = ("dataset", "filter", "bridge", "calibrate", "comparison")
ON_NEURONS = [
    name
    for name, each in EXPERIMENTS.items()
    if each.study == "twohop" and each not in OWN and name not in FOR_ANY_DECODER
]
NEURON_MODELS = [model_label(name) for name in with_neurons("twohop", ON_NEURONS, TWOHOP.bridge_only())]
WORK = Workload.of(S)
TWOHOP_EXAMPLES = TWOHOP.prompts.demonstrations or str(BUNDLED)
with stop_on_error():
    WORDING = read_wording("twohop", TWOHOP.prompts.wording)

if not is_english(WORDING) and not (
    TWOHOP.prompts.demonstrations and S.dataset.questions.writer == "template"
):
    sys.exit(
        f"The settings cannot be used:\n  twohop.prompts.wording: prompts in {WORDING['language']} need "
        "twohop.prompts.demonstrations in that language, and `template` as dataset.questions.writer"
    )

# Reasoning's length cannot affect a prompt that asks for none.
DIRECT_PROMPTS = TWOHOP.prompts.model_dump(
    exclude={"reasoning_tokens", "thinking_tokens", "reasoning_styles"}
)
ASKING = {
    "model": out(MODEL_PIN),
    "demonstrations": TWOHOP_EXAMPLES,
    "facts": out(FACTS),
    "clozes": out(CLOZES),
}
STUDY = ASKING | {
    **GRADING_FILES,
    "cohort": out(COHORT),
    "neurons": out(KNOWLEDGE_NEURONS),
    "sets": out(NEURON_SETS),
}
DIRECT_WORDING = {name: WORDING[name] for name in ("labels", "no_cot")}
DIRECT = {"prompts": DIRECT_PROMPTS, "wording": DIRECT_WORDING, "version": 1}
PROMPTED = {
    "prompts": TWOHOP.prompts,
    "wording": WORDING,
    "reasoning_styles": bundled_prompts("reasoning_styles"),
    "shards": TWOHOP.shards,
    "version": 1,
    **GRADING,
}
# Raise the number when a score is read at other positions, and saved replies are scored again.
SCORING = {"scoring_rule": 2}


wildcard_constraints:
    prompting="no_cot|zero_shot|few_shot|thinking",
    localizer="|".join(localizer_versions()),


DESIGN = {"promptings": TWOHOP.promptings, "score": TWOHOP.score, "seed": S.seed, "version": 2}


for label in TWOHOP_MODELS if "twohop" in S.studies else []:
    template = "" if MODELS[label].chat is False else OUTLINES[label].template
    thinks = "thinking" in [*TWOHOP.promptings_of(label), *TWOHOP.conflicts.promptings]
    if thinks and template is not None and not style_of(template, TWOHOP.prompts.reasoning_styles):
        sys.exit(f"The settings cannot be used:\n  {cannot_think(label)}")

# The per-model tables that exist for any decoder. `parts` gives the others for NEURON_MODELS alone.
OF_ANY_DECODER = [KNOWLEDGE, TOO_LONG, FILTER_STEPS, CHAIN_FATES]


def parts(table, model=None, **wildcards):
    """Every file of a table, once."""
    sharded = {
        KNOWLEDGE: TWOHOP.filter,
        TOO_LONG: TWOHOP.filter,
        ATTRIBUTIONS: TWOHOP.locate,
        MATCHES: TWOHOP.locate,
    }.get(table, TWOHOP)
    in_context = table in (CONTEXT_ANSWERS, CONTEXT_SCORES, LOCALIZER_CONTEXT_SCORES)
    files = []
    if model is None:
        model = TWOHOP_MODELS if table in OF_ANY_DECODER else NEURON_MODELS
    for label in [model] if isinstance(model, str) else model:
        promptings = TWOHOP.conflicts.promptings if in_context else TWOHOP.promptings_of(label)
        if table is REWRITTEN:
            promptings = [name for name in promptings if name in TWOHOP.bridge.rewritten]
        files += expand(
            out(table), shard=range(sharded.shards), model=label, prompting=promptings, **wildcards
        )
    return list(dict.fromkeys(files))


def ranking_parts(table, localizer, model=NEURON_MODELS):
    """Every file of a table that is sharded by fact, for one localizer or several."""
    return expand(out(table), model=model, localizer=localizer, shard=range(TWOHOP.locate.shards))
