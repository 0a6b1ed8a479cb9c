# The functions of ../tuned_features.smk.


def tuned_latents(wildcards):
    runs = [run for run in FEATURE_RUNS if run.model == wildcards.model]
    return [path for run in runs for path in expand(out(sparse.TUNED_LATENTS), **run._asdict())]
