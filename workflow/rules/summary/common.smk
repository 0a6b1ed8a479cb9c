# What the claims, the exports and the page gather from the experiments.


from recallscope.commonsense import tables as measured
from recallscope.commonsense.data.tables import ITEMS
from recallscope.report.exports import FORMATS
from recallscope.summary.claims import input_name, tables_read
from recallscope.twohop.data.tables import FACTS
from recallscope.twohop.filter.tables import COHORT, KNOWLEDGE
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.neurons.tables import KNOWLEDGE_NEURONS
from recallscope.twohop.scores.tables import ANSWERS, GUESSES
from recallscope.twohop.shortcuts.tables import CLASSES

WITH_TWOHOP, WITH_COMMONSENSE = "twohop" in S.studies, "commonsense" in S.studies
OWN_EXPERIMENTS = [f"{folder}/experiment.py" for folder in S.experiments]


def outputs_of(*experiments):
    further = [file for name in experiments for file in FURTHER_OUTPUTS.get(name, [])]
    return [*tables_of(*experiments).values(), *figures_of(*experiments), *further]


def running(*studies):
    """The names of these studies' experiments, less those that the settings leave out."""
    return [name for name, each in EXPERIMENTS.items() if each.study in studies and name not in NOT_RUN]


def study_files(study, table):
    return parts(table) if study == "twohop" else studied(table)[table.name]


def claim_files():
    """Every table that a claim reads, unless its experiment is left out."""
    claims = [claim for each in EXPERIMENTS.values() for claim in each.claims]
    missing = tables_of(*NOT_RUN).values()
    return {
        input_name(table): study_files(study, table)
        for study in S.studies
        for table in tables_read(study, claims)
        if out(table) not in missing
    }


def export_files(folder, names, category):
    files = [f"{OUT}/{folder}/{name}{suffix}" for name in names for suffix in FORMATS]
    caption = str(ROOT / "workflow" / "report" / "table.rst")
    return [report(file, caption, category=category) if file.endswith(".csv") else file for file in files]


def chain_files():
    return {
        "cohort": parts(COHORT),
        "facts": out(FACTS),
        "neurons": parts(KNOWLEDGE_NEURONS),
        "chain_answers": parts(ANSWERS),
        "edited": parts(EDITED),
        "classes": out(CLASSES),
        "knowledge": parts(KNOWLEDGE),
        "guesses": parts(GUESSES),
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
