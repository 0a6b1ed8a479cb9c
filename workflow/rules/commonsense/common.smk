# What the commonsense study's rule files share.

from typing import get_args

from recallscope.commonsense import tables as measured
from recallscope.commonsense.data.tables import ITEMS
from recallscope.commonsense.features import tables as sparse
from recallscope.config.tuning import TuningMethod
from recallscope.config.wording import read_wording
from recallscope.tables.models import MODEL_PIN
from recallscope.tuning.requests import RESOURCES, tune_request

CS = S.commonsense
READABLE = with_neurons(
    "commonsense",
    [name for name, each in EXPERIMENTS.items() if each.study == "commonsense" and each not in OWN],
)
TRACED_MODELS = [model_label(name) for name in CS.models if name in READABLE]
DEMONSTRATION_FILES = local_files(CS.demonstrations) + [
    str(ROOT / "config" / "prompts" / f"{name}.yaml") for name in ("commonsense", "commonsense_wording")
]
# A script may call `few_shot_of(job)` if its rule has the inputs FEW_SHOT and the setting `demonstrations`.
DEMONSTRATION_SETTINGS = {
    "file": CS.demonstrations,
    "datasets": list(CS.datasets) if CS.demonstrations else [],
}
if CS.wording:
    with stop_on_error():
        DEMONSTRATION_SETTINGS["wording"] = read_wording("commonsense_wording", CS.wording)

FEW_SHOT = {"model": out(MODEL_PIN), "item_table": out(ITEMS), "demonstrations": DEMONSTRATION_FILES}
TRACE_RUN = "{model}/{dataset}/{split}"

FS = S.features
with stop_on_error():
    FEATURE_MODELS = {model_label(name): name for name in FS.studied(CS.models) if name in READABLE}

PUBLISHED_AUTOENCODERS = {model_label(name): each for name, each in FS.published.items()}
FEATURE_REQUESTS = [str(ROOT / "config/prompts/features.yaml")] if S.assistant.kind != "none" else []
FEATURE_ITEMS = len(CS.datasets) * CS.traced

TUNING = S.tuning
TUNED_NAMES = {
    model_label(name): name
    for name in TUNING.models or CS.models
    if name in READABLE and (TUNING.models or not S.model(name).delta)
}
TUNING_RUNS = [
    run._replace(model=model_label(run.model)) for run in TUNING.runs(TUNED_NAMES.values(), CS.datasets)
]
RATIONALES = {name: TUNING.rationale_source(name, dataset) for name, dataset in CS.datasets.items()}
ASSISTED = "assistant" in RATIONALES.values()
TUNING_RUN = "{model}/{trained_on}/{method}-{seed}"


wildcard_constraints:
    dataset="|".join(map(re.escape, CS.datasets)),
    split="train|dev",
    trained_on="|".join(CS.datasets),
    method="|".join(get_args(TuningMethod)),
    seed=r"\d+",


def studied(*tables):
    """Named inputs, for the `dev` items of every model and data set."""
    return {
        name: list(dict.fromkeys(expand(path, model=TRACED_MODELS, dataset=list(CS.datasets), split="dev")))
        for name, path in by_name(*tables).items()
    }


def study_settings(wildcards):
    study = {
        "mode": CS.mode,
        "ordinary_tokens": CS.ordinary_tokens,
        "backtrace": CS.backtrace,
        "seed": S.seed,
    }
    return study if wildcards.split == "dev" else None


def of_every_dataset(table):
    """A table's files for the `dev` items of one model."""
    return expand(out(table), dataset=list(CS.datasets), split="dev", allow_missing=True)


def models_with(published):
    """A wildcard constraint for the models whose autoencoders are published, or are not."""
    labels = [label for label in FEATURE_MODELS if (label in PUBLISHED_AUTOENCODERS) == published]
    return "|".join(map(re.escape, labels)) or "(?!)"


def lens_for_layers(wildcards):
    if FEATURE_MODELS[wildcards.model] in FS.layers:
        return []
    return expand(of_every_dataset(measured.LENS_CURVES), model=wildcards.model)


def layer_settings(wildcards):
    layers = FS.layers.get(FEATURE_MODELS[wildcards.model])
    return {"layers": layers, "positions": FS.positions, "peaks": None if layers else FS.peaks}


def neuronpedia_for(wildcards):
    asked = FS.neuronpedia.enabled and wildcards.model in PUBLISHED_AUTOENCODERS
    return expand(out(sparse.PUBLISHED_DESCRIPTIONS), model=wildcards.model) if asked else []


def autoencoder_resources(tokens, processes=1):
    """A model job's request, with a GPU for each process and room to load or join a whole autoencoder."""
    plain = model_resources(tokens)
    extra = 2 * 4 * 8192 * FS.training.latents * 2 // 10**6  # two float32 matrices twice, at a large width
    return plain | {
        "gpu": lambda wildcards, attempt: (gpus := plain["gpu"](wildcards, attempt)) and max(processes, gpus),
        "mem_mb": lambda wildcards, attempt: S.cluster.capped_mb(
            processes * plain["mem_mb"](wildcards, attempt) + extra
        ),
        "gpu_minutes": lambda wildcards, attempt: processes * plain["gpu_minutes"](wildcards, attempt),
    }


def tuning_of(wildcards):
    return TUNING.of(TUNED_NAMES[wildcards.model])


def of_runs(path):
    """A file of every run, once each."""
    return list(dict.fromkeys(f"{OUT}/{path.format(**run._asdict())}" for run in TUNING_RUNS))


def of_training_set(table, split="train"):
    return out(table).replace("{dataset}", "{trained_on}").replace("{split}", split)


def with_rationales_from(*sources):
    return "|".join(name for name, source in RATIONALES.items() if source in sources) or "(?!)"


def lens_on(wildcards):
    """The data sets whose lens curves a job measures: a tuned model's own, or all of a base model's."""
    own = [run.trained_on for run in TUNING_RUNS if run.model == wildcards.model]
    names = [wildcards.trained_on] if "trained_on" in wildcards.keys() else list(dict.fromkeys(own))
    return names if TUNING.lens_items else []


def selection(wildcards):
    own = tuning_of(wildcards)
    return {} if wildcards.method == "sft" else own.model_dump(include={"heads", "mlps", "shared_keys"})


def training_resources():
    def request(w, attempt, threads):
        return tune_request(S, TUNED_NAMES[w.model], w.trained_on, w.method, attempt, threads)

    def resource(name):
        return lambda wildcards, attempt, threads: request(wildcards, attempt, threads)[name]

    return {name: resource(name) for name in (*ResourceRequest._fields, *RESOURCES)}


FEATURE_READING = {
    "model": out(MODEL_PIN),
    "autoencoders": out(sparse.AUTOENCODERS),
    "anchors": of_every_dataset(measured.ANCHORS),
    "traced": of_every_dataset(measured.TRACED),
    "item_tables": of_every_dataset(ITEMS),
    "demonstrations": DEMONSTRATION_FILES,
}
READING_SETTINGS = FS.model_dump(include={"top_latents", "top_tokens", "tokens"})
READING_SETTINGS["demonstrations"] = DEMONSTRATION_SETTINGS
