"""Memory and time of each two-hop model job, on the demo's number of chains and on ten times as many.

python -m benchmarks.scale GRAPH MODEL

The filter is made to pass everything, so that any model will do, a tiny random one included.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from recallscope.bundle import ROOT
from recallscope.config.models import model_label
from recallscope.tables.parquet import read_table, write_table
from recallscope.twohop.conflicts.tables import CONTEXT_SCORES
from recallscope.twohop.filter.tables import KNOWLEDGE
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.scores.tables import BASELINES

RULES = ("ask_facts", "locate_facts", "measure_baselines", "measure_scores", "intervene", "measure_conflicts")


def measure(graph: str, model: str, chains: int, folder: Path) -> pd.DataFrame:
    twohop = {"models": [model], "cohort": {"size": chains}, "promptings": ["no_cot"]}
    settings: dict[str, object] = {"graph": graph, "dataset": {"size": chains * 5 // 2}, "twohop": twohop}
    settings["runtime"] = {"batch_gb": 0.1}  # so that the smaller run fills its batches too
    (folder / "settings.json").write_text(json.dumps(settings))

    def run(*targets: str) -> None:
        command = ["snakemake", "-s", str(ROOT / "Snakefile"), "-c", "1", "--configfile", "settings.json"]
        subprocess.run([*command, "--", *targets], cwd=folder, check=True, capture_output=True)

    results = folder / "results"
    knowledge = KNOWLEDGE.path.format(model=model_label(model), shard=0)
    run(f"results/{knowledge}")
    answers = read_table(results / knowledge)
    objects = read_table(results / "dataset/facts.parquet").set_index("fact_id").object
    write_table(
        results / knowledge, KNOWLEDGE, answers.assign(right=True, reply=" " + answers.fact_id.map(objects))
    )
    names = {"model": model_label(model), "prompting": "no_cot", "shard": 0}
    run(*(f"results/{table.path.format(**names)}" for table in (BASELINES, EDITED, CONTEXT_SCORES)))
    rows = {
        rule: pd.read_csv(next((results / "benchmarks" / rule).rglob("*.tsv")), sep="\t").iloc[0]
        for rule in RULES
    }
    return pd.DataFrame(rows).T[["s", "max_rss"]].rename(columns={"s": "seconds", "max_rss": "MB"})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path)
    parser.add_argument("model")
    arguments = parser.parse_args()
    tables = {}
    for size in (12, 120):
        with tempfile.TemporaryDirectory() as scratch:
            tables[f"{size} chains"] = measure(
                str(arguments.graph.resolve()), arguments.model, size, Path(scratch)
            )
    print(pd.concat(tables, axis=1).astype(float).round().to_string())
