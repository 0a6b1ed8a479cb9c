# The functions of ../commonsense.smk.


def by_stem(*tables):
    """Inputs or outputs that are named after their files."""
    return {Path(table.path).stem: out(table) for table in tables}


def studied(*tables):
    """The same, for the `dev` items of every model and data set."""
    return {
        name: expand(path, model=TRACED_MODELS, dataset=list(CS.datasets), split="dev")
        for name, path in by_stem(*tables).items()
    }


def study_settings(wildcards):
    study = {
        "mode": CS.mode,
        "ordinary_tokens": CS.ordinary_tokens,
        "backtrace": CS.backtrace,
        "seed": S.seed,
    }
    return study if wildcards.split == "dev" else None
