"""The demo's `intervene` jobs beside the earlier code: `python -m benchmarks.intervene`.

Today's job is timed whole, with each edit's log-odds and the grading. The earlier code only writes the
replies, to the same prompts under the same edits. Times are CPU seconds.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.bridge import demo_chains
from benchmarks.common import compare, require
from benchmarks.versions import EARLIER, replies, under_earlier_code
from recallscope.config.twohop import TwoHop
from recallscope.loading import load_model
from recallscope.model.batching import reuse_freed_memory
from recallscope.model.generation import Reply, Request, Stage, generate
from recallscope.model.neurons import Edit
from recallscope.tables.store import Store
from recallscope.twohop.pipeline import run_steps

_BEFORE = ["ask_facts", "choose_cohort", "locate_facts", "select_neurons", "measure_scores"]


def todays_jobs(options: argparse.Namespace) -> dict[str, dict[str, Any]]:
    """By prompting: the seconds, what was asked of the model under an edit or a bias, and the replies."""
    reuse_freed_memory()
    model, settings = load_model(options.model), TwoHop.model_validate({"cohort": {"size": options.chains}})

    def stores(name: str, *scope: Any) -> Store:
        return Store(options.saved and options.saved / name, *scope)

    def recorded(*arguments: Any) -> list[Reply]:
        _, requests, stages, prefix = arguments
        job.update(stages=list(map(asdict, stages)), prefix=prefix.tokens)
        for request, reply in zip(requests, found := generate(*arguments), strict=True):
            if request.edit or request.bias:
                job["requests"].append(asdict(request))
                job["replies"].append(reply.tokens)
        return found

    tables = run_steps(model, settings, demo_chains(options.sampled), _BEFORE, stores=stores)
    generate(model, [Request((1, 2), Edit(((0, 0),), 2.0))], [Stage(1)])  # warms up
    jobs: dict[str, dict[str, Any]] = {}
    for prompting in settings.promptings:
        job = jobs[prompting] = {"requests": [], "replies": []}
        with patch("recallscope.twohop.asking.generate", recorded):
            start = time.process_time()
            run_steps(model, settings.model_copy(update={"promptings": [prompting]}), tables, ["intervene"])
            job["seconds"] = time.process_time() - start
    return jobs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--sampled", type=int, default=30, help="chains before the filter")
    parser.add_argument("--chains", type=int, default=12, help="the cohort's size")
    parser.add_argument("--saved", type=Path, help="a folder that keeps the work before these jobs")
    options = parser.parse_args()
    with ProcessPoolExecutor(1) as pool:  # its memory is free again before the peer starts
        jobs = pool.submit(todays_jobs, options).result()
    earlier = under_earlier_code(replies, options.model, list(jobs.values()))
    for (prompting, job), (seconds, _) in zip(jobs.items(), earlier, strict=True):
        compare(f"{prompting}, {len(job['replies'])} edits", seconds, job["seconds"], 2)
    ours = sum(job["seconds"] for job in jobs.values())
    compare(f"all jobs against {EARLIER}", sum(seconds for seconds, _ in earlier), ours, 2)
    same = [job["replies"] for job in jobs.values()] == [tokens for _, tokens in earlier]
    require(same, "every reply equals the earlier code's, token for token")


if __name__ == "__main__":
    main()
