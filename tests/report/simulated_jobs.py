"""The two-hop study's jobs that load no model, as their rules declare them, on a simulated run."""

import re

from recallscope.config.twohop import TwoHop
from recallscope.keys import canonical
from recallscope.registry import PACKAGE, load_experiments
from recallscope.report.exports import FORMATS
from recallscope.report.layouts import possible_layouts
from recallscope.summary.claims import tables_read
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS
from recallscope.tables.fates import FATES
from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.bridge import tables as bridge
from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS, CONTEXT_SCORES
from recallscope.twohop.data.tables import CHAINS, FACTS, SOURCE_ROWS
from recallscope.twohop.filter.tables import CHAIN_FATES, COHORT, KNOWLEDGE
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.neurons.tables import KNOWLEDGE_NEURONS
from recallscope.twohop.scores.tables import ACTIVITY, ANSWERS, BASELINES, GUESSES, NULL_SCORES, SCORES
from recallscope.twohop.shortcuts.tables import CLASSES
from tests.report.claims.simulated_twohop import PROMPTINGS

EXPERIMENTS = {each.name: each for each in load_experiments()}
SUMMARIES = {
    "bridge": "bridge/scripts/summarise_bridge",
    "bridge_shortcuts": "bridge/scripts/cross_bridge",
    "locate": "neurons/scripts/summarise_neurons",
    "scores": "scores/scripts/summarise_scores",
    "interventions": "interventions/scripts/summarise_interventions",
    "shortcuts": "shortcuts/scripts/summarise_shortcuts",
    "conflicts": "conflicts/scripts/summarise_conflicts",
    "breakdown": "breakdown/scripts/break_down",
    "comparison": "comparison/scripts/compare_models",
}
_NAMED_AS_STORED = [
    *(COHORT, CHAINS, FACTS, KNOWLEDGE, CHAIN_FATES, ANSWERS, SCORES, BASELINES, GUESSES, ACTIVITY, EDITED),
    *(CONTEXT_ANSWERS, bridge.BRIDGE_COHORT, bridge.BRIDGE_STEPS, bridge.BRIDGE_REPLIES, bridge.REWRITTEN),
    *(bridge.BRIDGE_EFFECTS, bridge.BRIDGE_SCAN, bridge.BRIDGE_LENS, bridge.BRIDGE_CELLS),
]
_INPUTS = {table.name: table for table in _NAMED_AS_STORED} | {
    "neurons": KNOWLEDGE_NEURONS,
    "pins": MODEL_PIN,
    "nulls": NULL_SCORES,
    "classes": CLASSES,
    "chain_answers": ANSWERS,
    "rows": SOURCE_ROWS,
}


def jobs(results, models, experiments=tuple(SUMMARIES)):
    """Each job's script and what Snakemake would tell it. Run each before asking for the next."""
    twohop = TwoHop(promptings=list(PROMPTINGS))
    settings = dict(twohop) | {"models": models, "seed": 0, "tau": twohop.shortcuts.tau}
    settings |= {"position": twohop.score.position, "known_share": twohop.filter.known_share}
    settings |= {"shown": {"twohop": {"twohop": twohop}, "common": {}}}
    settings |= {"not_run": {}, "cannot_apply": [], "unfinished": {}}

    def files(*tables):
        patterns = (table.path.replace("{model}", model) for table in tables for model in models)
        found = (path for each in patterns for path in sorted(results.glob(re.sub(r"\{\w+\}", "*", each))))
        return list(dict.fromkeys(map(str, found)))

    def job(script, output, changed=None, **inputs):
        return {
            "script": str(PACKAGE / f"{script}.py"),
            "rule": script.split("/")[-1],
            "input": {name: files(table) for name, table in _INPUTS.items()} | inputs,
            "output": output,
            "settings": canonical(settings | (changed or {})),
            "results": str(results),
        }

    def paths(folder, names, suffixes):
        return [str(results / folder / f"{name}{suffix}") for name in names for suffix in suffixes]

    def outputs(**tables):
        return {name: str(results / table.path) for name, table in tables.items()}

    def export(tables, layouts):
        output = {"long": paths("tables", tables, FORMATS), "wide": paths("tables/paper", layouts, FORMATS)}
        sources = [name for layout in layouts.values() for name in layout.sources]
        given = {
            "tables": paths("tables", tables, [".parquet"]),
            "arranged": paths("tables", sources, [".parquet"]),
        }
        return job("summary/scripts/export_tables", output, **given)

    yield job("twohop/shortcuts/scripts/classify_shortcuts", outputs(classes=CLASSES))
    chosen = [EXPERIMENTS[name] for name in experiments]
    for each in chosen:
        output = outputs(**each.final_tables) | {"figures": paths("figures", each.figures, [".pdf", ".png"])}
        script = f"twohop/{SUMMARIES[each.name]}"
        if each.name == "conflicts":
            in_context = {"answers": files(CONTEXT_ANSWERS), "scores": files(CONTEXT_SCORES)}
            yield job(script, output, {"promptings": twohop.conflicts.promptings}, **in_context)
        else:
            yield job(script, output)
    judged = outputs(claims=CLAIMS, tests=CLAIM_TESTS)
    yield job("summary/scripts/judge_claims", judged, tables=files(*tables_read("twohop")))
    yield job("summary/scripts/account_for_rows", outputs(fates=FATES), answers=[])
    final = [*(name for each in chosen for name in each.final_tables), "claims", "claim_tests", "fates"]
    for each in chosen:
        yield export(each.final_tables, possible_layouts(each.layouts, final))
    yield from (export(names, {}) for names in (["claims", "claim_tests"], ["fates"]))
    figures = sorted(map(str, results.glob("figures/*.png")))
    page = {"page": str(results / "report" / "index.html")}
    yield job(
        "summary/scripts/write_report", page, tables=paths("tables", final, [".parquet"]), figures=figures
    )
