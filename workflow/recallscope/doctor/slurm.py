"""Whether a Slurm cluster would take the jobs."""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable

from recallscope.config.cluster import Cluster
from recallscope.config.resources import shared_request
from recallscope.doctor.plan import PlannedJob
from recallscope.errors import RecallscopeError, suggest

_OPTIONS = {
    "slurm_account": "--account",
    "slurm_partition": "--partition",
    "constraint": "--constraint",
    "nodes": "--nodes",
    "gres": "--gres",
    "tasks_per_node": "--ntasks-per-node",
}
_PROBE = ("--job-name=recallscope-probe", "--ntasks=1", "--mem=4000", "--time=2", "--quiet")
_GPUS = re.compile(r"\bgpu(?::([^:,(]+))?:(\d+)")


def check_partitions(cluster: Cluster) -> str:
    gpus: dict[str, dict[str, int]] = defaultdict(dict)
    default = ""
    for line in _slurm("sinfo", "--all", "--noheader", "--format=%P|%G").splitlines():
        name, _, offered = line.partition("|")
        default = name[:-1] if name.endswith("*") else default
        of_partition = gpus[name.removesuffix("*")]
        for kind, count in _GPUS.findall(offered):
            of_partition[kind] = max(int(count), of_partition.get(kind, 0))
    for key, names in {"partition": cluster.partition, "gpu_partition": cluster.gpu_partition}.items():
        for name in names.split(",") if names else []:
            if name not in gpus:
                raise RecallscopeError(
                    f"cluster.{key}: there is no partition '{name}'. {suggest(name, gpus)}"
                )
    chosen = (cluster.gpu_partition or cluster.partition or default).split(",")
    kinds = sorted({kind for name in chosen for kind in gpus[name] if kind})
    if cluster.gpu_type and cluster.gpu_type not in kinds:
        raise RecallscopeError(
            f"cluster.gpu_type: '{','.join(chosen)}' has no '{cluster.gpu_type}'. "
            f"{suggest(cluster.gpu_type, kinds, closeness=0) or 'Check cluster.gpu_partition.'}"
        )
    found = ", ".join(f"{name} ({_described(offered)})" for name, offered in gpus.items() if name)
    counts = [n for name in chosen for kind, n in gpus[name].items() if cluster.gpu_type in (None, kind)]
    if counts and max(counts) != cluster.gpus_per_node:
        return f"{found}. Set cluster.gpus_per_node to {max(counts)}; it is {cluster.gpus_per_node}"
    return found


def check_preemption(jobs: Iterable[PlannedJob]) -> str:
    used = {name for job in jobs for name in job.resources.get("slurm_partition", "").split(",")}
    for line in _slurm("scontrol", "--oneliner", "show", "partition").splitlines():
        fields = dict(re.findall(r"(\w+)=(\S*)", line))
        in_use = fields.get("PartitionName") in used or ("" in used and fields.get("Default") == "YES")
        if in_use and "CANCEL" in fields.get("PreemptMode", ""):
            return (
                f"'{fields['PartitionName']}' cancels pre-empted jobs, and the executor then waits for them. "
                "If that happens, stop Snakemake and start it again: finished work is saved"
            )
    return "no partition in use cancels pre-empted jobs"


def check_requests(jobs: Iterable[PlannedJob]) -> str:
    """Puts the largest request of each kind to `sbatch --test-only`, which queues nothing."""
    kinds: dict[tuple[str, ...], list[PlannedJob]] = defaultdict(list)
    for job in jobs:
        kinds[_options(job)].append(job)
    refusals = []
    for options, alike in kinds.items():
        largest = max(alike, key=lambda job: (job.amount("mem_mb"), job.amount("runtime")))
        amounts = {"--mem": largest.amount("mem_mb"), "--time": max(job.amount("runtime") for job in alike)}
        request = [*options, *(f"{option}={amount}" for option, amount in amounts.items() if amount)]
        try:
            _slurm("sbatch", "--test-only", *request, "--wrap=true")
        except RecallscopeError as error:
            refusals.append(f"{largest.rule} asks for {' '.join(request)}\n  {error}")
    if refusals:
        raise RecallscopeError("\n".join([*refusals, "Check the settings under `cluster`."]))
    return f"sbatch would take the largest request of each of {len(kinds)} kinds"


def probe_gpu(cluster: Cluster) -> str:
    """Asks for one GPU as a model job would, and waits for as long as the queue takes."""
    request = shared_request(cluster) | {
        "slurm_partition": cluster.gpu_partition or cluster.partition,
        "constraint": cluster.gpu_constraint,
        "gpu_model": cluster.gpu_type,
        "gpu": "1",
    }
    job = PlannedJob("probe", {}, 1, {name: value for name, value in request.items() if value})
    print("Waiting for a GPU to probe. Ctrl-C cancels the job.", flush=True)
    command = (sys.executable, "-m", "recallscope.doctor.probe")
    return _slurm("srun", *_options(job), *_PROBE, *command, seconds=None).strip()


def _options(job: PlannedJob) -> tuple[str, ...]:
    options = [
        f"{option}={job.resources[name]}" for name, option in _OPTIONS.items() if name in job.resources
    ]
    if job.amount("gpu"):
        options.append("--gpus=" + ":".join(filter(None, map(job.resources.get, ("gpu_model", "gpu")))))
    return (*options, f"--cpus-per-task={job.amount('cpus_per_task') or job.threads}")


def _described(gpus: dict[str, int]) -> str:
    return " or ".join(f"{count} × {kind or 'GPU'} a node" for kind, count in gpus.items()) or "no GPUs"


def _slurm(*command: str, seconds: float | None = 120) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=seconds
        )
    except FileNotFoundError:
        raise RecallscopeError(f"There is no {command[0]} here. Run this on the submit host.") from None
    except subprocess.TimeoutExpired:
        raise RecallscopeError(f"{command[0]} does not answer.") from None
    if done.returncode:
        raise RecallscopeError(" ".join(done.stderr.split()))
    return done.stdout
