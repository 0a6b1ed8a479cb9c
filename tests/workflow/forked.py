"""Snakemake and its scripts, forked from a process that has imported the libraries, to save their time."""

import multiprocessing
import os
import runpy
import signal
import sys
import traceback
from importlib import import_module
from pathlib import Path
from subprocess import CalledProcessError

from PIL import Image

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.workflow.preloaded"])


def snakemake(folder, *arguments, succeeds=True, kill_at_write=None, draws=True):
    """All that it printed. With `kill_at_write`, all dies as that many files have been put in place.

    Without `draws`, figures are blank, which saves much of the time.
    """
    printed = Path(folder, "printed.txt")
    words = [*map(str, arguments), "--cores", "1", "--scheduler", "greedy"]
    process = _CONTEXT.Process(target=_main, args=(folder, printed, words, kill_at_write, draws))
    process.start()
    process.join(1200)
    if process.is_alive():
        os.killpg(process.pid, signal.SIGKILL)
    text = printed.read_text()
    assert (process.exitcode == 0) == succeeds, text[-4000:]
    return text


def _main(folder, printed, words, kill_at_write, draws):
    from snakemake.cli import main
    from snakemake.script import PythonScript

    os.setsid()
    os.chdir(folder)
    with printed.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    PythonScript.execute_script = _run_forked
    if not draws:
        import_module("recallscope.report.style").save_figures = _save_blank
    if kill_at_write:
        writes = multiprocessing.get_context("fork").RawValue("i", 0)

        def kill(event, arguments):
            if event == "os.rename" and str(arguments[0]).endswith(".part"):
                writes.value += 1
                if writes.value > kill_at_write:
                    os.killpg(0, signal.SIGKILL)

        sys.addaudithook(kill)
    main(words)


def _run_forked(self, script, edit=False):
    if self.bench_record:
        self.bench_record.running_time = 0.0
    if child := os.fork():
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            raise CalledProcessError(status, script)
        return
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        os._exit(bool(stop.code))
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def _save_blank(paths, drawings):
    for path in paths:
        Image.new("RGB", (1, 1)).save(path)
