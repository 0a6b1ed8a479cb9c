# The functions of ../features.smk.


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
    return expand(of_every_dataset(LENS_CURVES), model=wildcards.model)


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
        "gpu": lambda wildcards, attempt: max(processes, plain["gpu"](wildcards, attempt)),
        "mem_mb": lambda wildcards, attempt: S.cluster.capped_mb(
            processes * plain["mem_mb"](wildcards, attempt) + extra
        ),
        "gpu_minutes": lambda wildcards, attempt: processes * plain["gpu_minutes"](wildcards, attempt),
    }


def explain_features_obstacle(wildcards):
    print(FS.obstacle(CS.models), file=sys.stderr)
    raise SystemExit(1)
