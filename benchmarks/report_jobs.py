"""CPU time and peak memory of the two-hop study's table and report jobs, on three simulated models.

python -m benchmarks.report_jobs --chains 1072

Each job's own script runs in a process of its own, as under Snakemake, so the times include its start-up.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

from tests.report.simulated_jobs import jobs
from tests.report.simulated_run import data_set, write_run

MODELS = {"first": 1, "second": 1, "third": 1}


def measure(job: dict[str, Any], figures: bool = True) -> dict[str, Any]:
    if not figures:
        job["output"]["figures"] = []
    command = [sys.executable, "-m", "tests.report.script_runner"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdin and process.stdout
        json.dump(job, process.stdin)
        process.stdin.close()
        drawing = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {job['rule']}")
    print(job["rule"], round(used.ru_utime + used.ru_stime, 1), used.ru_maxrss // 1000, file=sys.stderr)
    seconds = used.ru_utime + used.ru_stime
    return {
        "job": job["rule"],
        "CPU s": seconds,
        "of which figures": float(drawing),
        "MB": used.ru_maxrss / 1e3,
    }


def drawing_contexts(count: int) -> float:
    """The CPU seconds that choosing every chain's unrelated fact and its two false ones takes."""
    from recallscope.twohop.neurons.tables import KNOWLEDGE_NEURONS, NEURON_SETS
    from recallscope.twohop.study import gather_study  # late, or the jobs' peaks would start from its memory

    chains, facts = data_set(count)
    chains = chains.assign(blank_question="", direct_question="")
    study = gather_study(chains, facts, KNOWLEDGE_NEURONS.frame(), NEURON_SETS.frame())
    start = time.process_time()
    for chain in study.chains:
        study.draw_unrelated(chain, 1, 0, chain.chain_id)
        study.draw_leading_elsewhere(chain, 1, 0, chain.chain_id)
        study.draw_rivals(chain, chain.second, 1, 0, chain.chain_id)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chains", type=int, default=1072, help="for each model")
    parser.add_argument("--results", type=Path, help="a folder to keep; its measurements are used again")
    parser.add_argument("--no-figures", action="store_true", help="draw none")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results = arguments.results or Path(scratch)
        if not (results / "twohop").exists():
            # In a process apart, since a job's peak memory starts from that of its parent.
            with multiprocessing.get_context("fork").Pool(1) as pool:
                pool.apply(write_run, (results, MODELS, arguments.chains))
        rows = pd.DataFrame(measure(job, not arguments.no_figures) for job in jobs(results, list(MODELS)))
        page = (results / "report" / "index.html").stat().st_size
    together = {"CPU s": "sum", "of which figures": "sum", "MB": "max"}
    table = rows.groupby("job", sort=False).agg(together)
    table.loc[f"all {len(rows)} jobs"] = table.agg(together)
    print(table.round(1).to_string())
    print(f"The page has {page / 1e6:.1f} MB.")
    print(f"Drawing the contexts takes {drawing_contexts(arguments.chains):.1f} s.")


if __name__ == "__main__":
    main()
