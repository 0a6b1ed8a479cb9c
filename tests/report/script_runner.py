"""Runs a workflow script without Snakemake. As a program, it takes the job as JSON on its standard input."""

import json
import runpy
import sys
import time
from types import SimpleNamespace


class _Files(dict):
    __getattr__ = dict.__getitem__

    def __iter__(self):
        return (path for each in self.values() for path in ([each] if isinstance(each, str) else each))


def as_snakemake(job):
    return SimpleNamespace(
        input=_Files(job["input"]),
        output=_Files(job["output"]),
        wildcards={},
        threads=1,
        config={"results": job["results"]},
        rule=job["rule"],
        params={"settings": job["settings"]},
        log=[f"{job['results']}/logs/{job['rule']}.log"],
    )


def _clocked(function, seconds):
    def timed(*arguments, **options):
        start = time.process_time()
        function(*arguments, **options)
        seconds.append(time.process_time() - start)

    return timed


if __name__ == "__main__":
    job, drawing = json.load(sys.stdin), []
    if job["output"].get("figures"):
        from recallscope.report import style

        style.save_figures = _clocked(style.save_figures, drawing)
    runpy.run_path(job["script"], {"snakemake": as_snakemake(job)}, "__main__")
    print(sum(drawing))
