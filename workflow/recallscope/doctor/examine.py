"""Running the checks that a command line calls for, and printing its jobs and their cost."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path

from huggingface_hub import constants

from recallscope.config.models import ModelSettings
from recallscope.config.resources import ASSUMED_BILLIONS, billions_of, trained_share
from recallscope.config.settings import Settings, load_settings
from recallscope.doctor import checks, slurm
from recallscope.doctor.plan import PlannedJob, planned_jobs, read_invocation
from recallscope.errors import RecallscopeError

PROBE_OPTION = "--probe-gpu"
_TABLES_GB = 1
_CHECKPOINT_BYTES = 12  # for each trained parameter: its float32 value, and Adam's two moments
_ESTIMATE = """\
A job's GPU hours are its GPUs times its expected time: loading the weights, then 2 operations (4 to 6
in training) for each parameter and token at cluster.tflops = {tflops:g}. Its tokens follow from the settings,
as if every chain passed the filter and no work were saved. It is rough: compare it with
{results}/benchmarks after a pilot run, and correct cluster.tflops."""


def examine(arguments: Sequence[str]) -> bool:
    """Prints a line for each check, then the jobs. Says whether all checks passed."""
    logging.getLogger("recallscope").addHandler(logging.NullHandler())
    probes, arguments = PROBE_OPTION in arguments, [word for word in arguments if word != PROBE_OPTION]
    try:
        jobs = planned_jobs(arguments)
    except RecallscopeError as error:
        _print("FAILED", "settings", str(error))
        return False
    invocation = read_invocation(arguments)
    _print("ok", "settings", f"{len(jobs):,} jobs to run")
    failures = 0
    with chdir(invocation.directory):
        settings = load_settings(invocation.config)
        for name, check in _checks(settings, jobs, invocation.uses_slurm, probes):
            try:
                _print("ok", name, check())
            except RecallscopeError as error:
                failures += 1
                _print("FAILED", name, str(error))
    if jobs:
        print(f"\n{job_table(jobs)}\n")
        print(_ESTIMATE.format(tflops=settings.cluster.tflops, results=settings.results))
    print(f"\nChecks that failed: {failures}." if failures else "\nEvery check passed.")
    return not failures


def job_table(jobs: Sequence[PlannedJob]) -> str:
    by_rule: dict[str, list[PlannedJob]] = defaultdict(list)
    for job in jobs:
        by_rule[job.rule].append(job)
    rows = [["rule", "jobs", "most GPUs", "most GB", "most minutes", "GPU hours"]]
    for rule, alike in (by_rule | {"total": list(jobs)}).items():
        figures = [
            len(alike),
            max(job.gpus for job in alike),
            round(max(job.amount("mem_mb") for job in alike) / 1000),
            max(job.amount("runtime") for job in alike),
        ]
        hours = sum(job.amount("gpu_minutes") for job in alike) / 60
        rows.append([rule, *(f"{n:,}" if n else "" for n in figures), f"{hours:,.1f}" if hours else ""])
    width = max(len(row[0]) for row in rows)
    return "\n".join((row[0].ljust(width) + "".join(f"{c:>14}" for c in row[1:])).rstrip() for row in rows)


def results_gb(jobs: Sequence[PlannedJob], models: Mapping[str, ModelSettings], side_by_side: bool) -> float:
    """The tables, the fully tuned models, and the checkpoints of the tuning jobs that may run at once."""

    def billions(job: PlannedJob) -> float:
        return billions_of(models[job.wildcards["model"]]) or ASSUMED_BILLIONS

    checkpoints = [
        _CHECKPOINT_BYTES * billions(job) * trained_share(job.wildcards["method"])
        for job in jobs
        if job.rule == "tune"
    ]
    largest = max(checkpoints, default=0)  # a new one is written before the old one goes
    kept = _TABLES_GB + sum(4 * billions(job) for job in jobs if _writes_a_model(job))
    return kept + largest + (sum(checkpoints) if side_by_side else largest)


def _checks(
    settings: Settings, jobs: Sequence[PlannedJob], uses_slurm: bool, probes: bool
) -> Iterator[tuple[str, Callable[[], str]]]:
    """In order: the disk's check needs to know what the models' checks found."""
    models = settings.models_by_label()
    downloads: list[float] = []
    for label in dict.fromkeys(job.wildcards["model"] for job in jobs if job.rule == "fetch_model"):
        yield f"model {label}", partial(checks.check_model, models[label], downloads)
    if any(job.rule == "find_chains" for job in jobs):
        yield "graph", partial(checks.check_graph, settings)
    if jobs and settings.assistant.kind == "openai":
        yield "assistant", partial(checks.check_assistant, settings.assistant)
    if downloads:
        yield "disk for models", partial(checks.check_disk, Path(constants.HF_HUB_CACHE), sum(downloads))
    needed_gb = results_gb(jobs, models, uses_slurm)
    yield "disk for results", partial(checks.check_disk, Path(settings.results), needed_gb)
    if uses_slurm:
        yield "Slurm partitions", partial(slurm.check_partitions, settings.cluster)
        yield "Slurm pre-emption", partial(slurm.check_preemption, jobs)
        yield "Slurm requests", partial(slurm.check_requests, jobs)
    if probes:
        yield "GPU probe", partial(slurm.probe_gpu, settings.cluster)


def _writes_a_model(job: PlannedJob) -> bool:
    return job.rule == "merge_tuned" or (job.rule == "tune" and job.wildcards["method"] == "sft")


def _print(verdict: str, name: str, found: str) -> None:
    print(f"{verdict:7}{name}: {found}".replace("\n", "\n         "), flush=True)
