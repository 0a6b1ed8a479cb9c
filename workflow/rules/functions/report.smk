# The functions of ../report.smk.


def outputs_in(folder, suffix):
    files = dict.fromkeys(map(Path, STUDY_OUTPUTS))
    return [str(file) for file in files if file.parent == Path(OUT, folder) and file.suffix == suffix]


def export_files(folder, names, category):
    files = [f"{OUT}/{folder}/{name}{suffix}" for name in names for suffix in FORMATS]
    caption = "../report/snakemake/table.rst"
    return [report(file, caption, category=category) if file.endswith(".csv") else file for file in files]


def chain_files():
    return {
        "cohort": parts(raw.COHORT),
        "facts": out(dataset_tables.FACTS),
        "neurons": parts(raw.KNOWLEDGE_NEURONS),
        "chain_answers": parts(raw.ANSWERS),
        "edited": parts(raw.EDITED),
        "classes": out(raw.CLASSES),
        "knowledge": parts(raw.KNOWLEDGE, TWOHOP.filter.shards),
        "guesses": parts(raw.GUESSES),
    }


def item_files():
    tables = studied(measured.ANSWERS, measured.ANCHORS, measured.TRACED, measured.COUNTERFACTUALS)
    tables |= studied(measured.EDGES, measured.LENS_CURVES, measured.ERRORS)
    return tables | {"item_table": expand(out(ITEMS), dataset=list(CS.datasets))}


def shown_settings():
    """Those that bear on the results. How jobs are spread and servers are called must cause no rerun."""
    spread = {"hardware": True, "per_model": {"__all__": {"hardware", "sft_hardware"}}}
    unshown = {"dataset": {"requests"}, "features": {"processes"}, "tuning": spread}
    keys = {
        "twohop": {"graph", "chains", "dataset", "twohop"},
        "commonsense": {"commonsense", "features", "tuning"},
    }
    shown = {study: S.model_dump(include=keys[study], exclude=unshown) for study in S.studies}
    return shown | {"common": {"seed": S.seed, "assistant": S.assistant.affecting_replies()}}
