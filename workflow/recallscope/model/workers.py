"""Several processes that train together. They leave a user's error in a folder, for their parent to raise."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recallscope.errors import RecallscopeError
from recallscope.tables.files import write_text

FAILURE = "failure.txt"


def torchrun(processes: int) -> list[str]:
    local = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={processes}"]
    return [sys.executable, "-m", "torch.distributed.run", *local]


def run_workers(launcher: list[str], module: str, folder: Path, threads: int, if_out_of_memory: str) -> None:
    """Runs `python -m MODULE FOLDER` in each of the launcher's processes, with `threads` threads each."""
    (folder / FAILURE).unlink(missing_ok=True)
    # A script finds the library through its own sys.path, which a new interpreter does not inherit.
    library = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    own = {"OMP_NUM_THREADS": str(max(1, threads)), "PYTHONPATH": os.pathsep.join(library)}
    with subprocess.Popen([*launcher, "-m", module, str(folder.resolve())], env=os.environ | own) as workers:
        try:
            status = workers.wait()
        finally:
            workers.terminate()
    if (folder / FAILURE).exists():
        raise RecallscopeError((folder / FAILURE).read_text(encoding="utf-8"))
    if status:
        raise RecallscopeError(
            f"A training process ended with status {status}; its message is in the job's standard error. "
            f"If memory ran out, {if_out_of_memory}. A rerun resumes."
        )


@contextmanager
def as_worker(rule: str, folder: Path, leads: bool) -> Iterator[None]:
    logging.basicConfig(format=f"%(asctime)s {rule}: %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("recallscope").setLevel(logging.INFO if leads else logging.ERROR)
    try:
        yield
    except RecallscopeError as error:
        write_text(folder / FAILURE, str(error))
        sys.exit(1)
