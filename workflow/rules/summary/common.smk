# What the claims, the exports and the page gather from the experiments.


from functools import cache

from recallscope.commonsense import tables as measured
from recallscope.commonsense.data.tables import ITEM_ROWS, ITEMS
from recallscope.registry import STUDIES
from recallscope.report.exports import FORMATS
from recallscope.report.layouts import possible_layouts
from recallscope.summary.claims import tables_read
from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.bridge import tables as bridge
from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS
from recallscope.twohop.data.tables import CHAINS, FACTS, SOURCE_ROWS
from recallscope.twohop.filter.tables import CHAIN_FATES, COHORT, KNOWLEDGE
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.neurons.tables import KNOWLEDGE_NEURONS
from recallscope.twohop.scores.tables import ANSWERS, GUESSES
from recallscope.twohop.shortcuts.tables import CLASSES

PAGE = f"{OUT}/report/index.html"
OWN_EXPERIMENTS = [f"{folder}/experiment.py" for folder in S.experiments]


def made_by(*experiments):
    """What their own rules make."""
    further = [file for name in experiments for file in FURTHER_OUTPUTS.get(name, [])]
    return [*tables_of(*experiments).values(), *figures_of(*experiments), *further]


def outputs_of(*experiments):
    """With their exports. A wide layout is among them if these experiments have all its tables."""
    exports = [file for name in experiments for file in export_files("tables", tables_of(name))]
    return [*made_by(*experiments), *exports, *export_files("tables/paper", layouts_of(*experiments))]


def layouts_of(*experiments):
    layouts = {name: layout for each in experiments for name, layout in EXPERIMENTS[each].layouts.items()}
    return possible_layouts(layouts, tables_of(*experiments))


def running(*studies):
    """The names of these studies' experiments, less those that the settings leave out."""
    return [name for name, each in EXPERIMENTS.items() if each.study in studies and name not in NOT_RUN]


def study_files(study, table):
    models = TWOHOP_MODELS if table is MODEL_PIN else None
    return parts(table, models) if study == "twohop" else studied(table)[table.name]


def is_partial():
    return "partial_report" in workflow.dag_settings.targets


@cache
def covered():
    """The experiments that the claims and the page cover, which follows from the targets.

    A study's target covers that study, and the other one only if that takes no work.
    """
    targets = set(workflow.dag_settings.targets)
    if is_partial():
        return [name for name in running(*S.studies) if STEPS.are_finished(made_by(name))]
    if targets.isdisjoint(STUDIES) or targets & {"all", "report", "claims"}:
        return running(*S.studies)
    finished = [
        study for study in S.studies if study in targets or STEPS.are_finished(made_by(*running(study)))
    ]
    return running(*targets, *finished)


def covered_studies():
    return [study for study in STUDIES if any(EXPERIMENTS[name].study == study for name in covered())]


def at_hand(files):
    """Whether the claims and the page may read these. A partial report takes only what is finished."""
    return not is_partial() or STEPS.are_finished(flatten([files]))


def claim_files(wildcards):
    """Every table that a claim reads, unless its experiment is left out."""
    claims = [claim for each in EXPERIMENTS.values() for claim in each.claims]
    missing = tables_of(*NOT_RUN).values()
    tables = [(study, table) for study in covered_studies() for table in tables_read(study, claims)]
    files = [study_files(study, table) for study, table in tables if out(table) not in missing]
    return [file for each in files if at_hand(each) for file in each]


def export_files(folder, names):
    files = [f"{OUT}/{folder}/{name}{suffix}" for name in names for suffix in FORMATS]
    caption = str(ROOT / "workflow" / "report" / "table.rst")
    category = "Tables" if folder == "tables" else "Tables in the papers' layouts"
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


def bridge_files():
    shown = bridge.BRIDGE_COHORT, bridge.BRIDGE_REPLIES, bridge.BRIDGE_EFFECTS, bridge.BRIDGE_CELLS
    known = {"chains": out(CHAINS), "facts": out(FACTS), "knowledge": parts(KNOWLEDGE)}
    return known | {table.name: parts(table) for table in shown}


def item_files():
    tables = studied(measured.ANSWERS, measured.ANCHORS, measured.TRACED, measured.COUNTERFACTUALS)
    tables |= studied(measured.EDGES, measured.LENS_CURVES, measured.ERRORS)
    return tables | {"item_table": expand(out(ITEMS), dataset=list(CS.datasets))}


def fate_files(wildcards):
    """A study's rows are accounted for if the targets need that study, or if that takes no work."""
    datasets = list(CS.datasets)
    files = {
        "twohop": {"rows": out(SOURCE_ROWS), "chains": out(CHAINS), "facts": out(FACTS)}
        | {"knowledge": parts(KNOWLEDGE), "chain_fates": parts(CHAIN_FATES)},
        "commonsense": studied(measured.ANSWERS, measured.TRACED)
        | {
            "item_table": expand(out(ITEMS), dataset=datasets),
            "item_rows": expand(out(ITEM_ROWS), dataset=datasets),
        },
    }
    targets = set(workflow.dag_settings.targets)
    needed = {"twohop"} if "filter" in targets else set()
    if not needed or targets & {"all", "report", *STUDIES}:
        needed |= {study for study in covered_studies() if at_hand(list(files[study].values()))}
    needed |= {study for study in S.studies if STEPS.are_finished(flatten(list(files[study].values())))}
    return {name: paths for study in STUDIES if study in needed for name, paths in files[study].items()}


def page_files(wildcards):
    """The explorers' tables, the experiments' figures and final tables, and the models' pins."""
    explorers = {"twohop": chain_files(), "commonsense": item_files()}
    models = {"twohop": TWOHOP_MODELS, "commonsense": [*TRACED_MODELS, *TUNED_NAMES]}
    files = {}
    for study in (study for study in covered_studies() if at_hand(list(explorers[study].values()))):
        files |= explorers[study] if study != "twohop" or NEURON_MODELS else {}
    files |= bridge_files() if "bridge" in covered() else {}
    files |= {"context_answers": parts(CONTEXT_ANSWERS)} if "conflicts" in covered() else {}
    pins = parts(MODEL_PIN, model=[model for study in covered_studies() for model in models[study]])
    return files | {
        "tables": [
            *tables_of(*covered()).values(),
            *rules.judge_claims.output,
            *rules.account_for_rows.output,
        ],
        "figures": [str(file) for file in figures_of(*covered()) if file.endswith(".png")],
        "pins": list(filter(at_hand, pins)),
    }


def unfinished():
    """Why a partial report lacks each experiment that it does."""
    absent = [name for name in running(*S.studies) if is_partial() and name not in covered()]
    return {name: STEPS.why_unfinished(made_by(name)) for name in absent}


def shown_settings():
    """Those that bear on the results. How jobs are spread and servers are called must cause no rerun."""
    spread = {"hardware": True, "per_model": {"__all__": {"hardware", "sft_hardware"}}}
    unshown = {"dataset": {"requests"}, "features": {"processes"}, "tuning": spread}
    keys = {
        "twohop": {"graph", "chains", "dataset", "twohop"},
        "commonsense": {"commonsense", "features", "tuning"},
    }
    shown = {study: S.model_dump(include=keys[study], exclude=unshown) for study in covered_studies()}
    return shown | {"common": {"seed": S.seed, "assistant": ASSISTANT, "grading": S.grading}}
