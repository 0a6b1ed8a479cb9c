"""Faults for the workflow's tests. Python loads this into every process that has it on PYTHONPATH."""

import os
import subprocess
import sys
import time
from pathlib import Path

JOB = os.environ.get("SLURM_JOB_ID")
NOTES = Path(os.environ.get("RECALLSCOPE_TEST_NOTES", ""))
# Snakemake runs a script as .snakemake/scripts/tmpXXXX.NAME.py.
SCRIPT = Path(sys.orig_argv[-1]).name.split(".")[-2] if ".snakemake/scripts" in sys.orig_argv[-1] else None
saves = 0


def refuse_the_network(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and isinstance(arguments[1], tuple)):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        if host not in (None, "localhost", "::1", os.uname().nodename) and not str(host).startswith("127."):
            os.write(2, f"This process is offline, but tried to reach {host}\n".encode())
            os._exit(97)  # an exception could be caught and hidden


def cancel_one_job_midway(event, arguments):
    """The first job to have saved one fact and computed a second cancels itself, so there is no race."""
    global saves
    if event == "open" and "cache/attributions" in str(arguments[0]) and arguments[1] in ("a", "ab"):
        saves += 1
        if saves == 2:
            try:
                (NOTES / "cancelled").symlink_to(JOB)
            except FileExistsError:
                return
            subprocess.run(["scancel", JOB], check=True)
            time.sleep(600)


def poll_every_second():
    """The executor waits 10 s longer after each poll that finds no job finished, and has no option for it."""
    import asyncio

    sleep = asyncio.sleep
    asyncio.sleep = lambda seconds, *result: sleep(min(seconds, 1), *result)


if "--profile" in sys.orig_argv and "RECALLSCOPE_TEST_NOTES" in os.environ:
    poll_every_second()
if (JOB and SCRIPT) or os.environ.get("RECALLSCOPE_TEST_OFFLINE"):
    sys.addaudithook(refuse_the_network)
if JOB and SCRIPT:
    (NOTES / f"{JOB}.gpus").write_text(os.environ.get("CUDA_VISIBLE_DEVICES", ""))
    for name in ("SLURM_GPUS_ON_NODE", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS"):
        os.environ.pop(name, None)  # the GPUs are pretend ones, and a job that knew of them would stop
if JOB and SCRIPT == "locate_facts":
    sys.addaudithook(cancel_one_job_midway)
