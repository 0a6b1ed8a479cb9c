# The functions of ../tuning.smk.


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
    tokens = 500 * TUNING.training.epochs * (TUNING.training_items or 10_000)
    estimates = model_resources(tokens, training=lambda w: 1 if w.method == "sft" else 0.05)

    def request(w, attempt, threads):
        estimate = {name: resource(w, attempt) for name, resource in estimates.items()}
        return training_request(estimate, TUNING.hardware_of(TUNED_NAMES[w.model], w.method), threads)

    def resource(name):
        return lambda wildcards, attempt, threads: request(wildcards, attempt, threads)[name]

    return estimates | {name: resource(name) for name in RESOURCES}
