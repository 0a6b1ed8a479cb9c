"""Time and memory of `snakemake dataset`, from a file and from a SPARQL server that holds the same file.

python -m benchmarks.chains wikidata-sample.ttl.gz
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.oxigraph import oxigraph_server
from recallscope.bundle import ROOT

_COMPARED = ("chains", "facts", "questions", "attrition")


def build(graph: str, size: int, top: int | None, folder: Path) -> dict[str, float]:
    """Runs the workflow in an empty folder. The memory is that of its largest process."""
    folder.mkdir()
    settings = {"graph": graph, "dataset": {"size": size, "popularity": {"top": top}}}
    (folder / "settings.json").write_text(json.dumps(settings))
    command = [sys.executable, "-m", "snakemake", "dataset", "-s", str(ROOT / "Snakefile"), "--cores", "1"]
    start = time.monotonic()
    with (folder / "log").open("w") as log:
        run = subprocess.Popen(
            [*command, "--configfile", "settings.json"], cwd=folder, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(run.pid, 0)
    seconds = time.monotonic() - start
    if status:
        raise RuntimeError((folder / "log").read_text())
    pairs = pd.read_parquet(folder / "results" / "tables" / "dataset.parquet")
    return {
        "chains": pairs["chains"].sum(),
        "pairs": (pairs["chains"] > 0).sum(),
        "seconds": round(seconds, 1),
        "CPU seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak MB": usage.ru_maxrss // 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path)
    parser.add_argument("--size", type=int, default=4550)
    arguments = parser.parse_args()
    rows = []
    with TemporaryDirectory() as scratch, oxigraph_server(arguments.graph) as url:
        for size, top in ((arguments.size, 500), (10 * arguments.size, None)):
            places = {"file": str(arguments.graph.resolve()), "server": url}
            folders = [Path(scratch) / f"{source}-{size}" for source in places]
            for (source, place), folder in zip(places.items(), folders, strict=True):
                rows.append({"source": source, "cut": top or "lifted", **build(place, size, top, folder)})
            for name in _COMPARED:
                tables = (
                    pd.read_parquet(folder / "results" / "dataset" / f"{name}.parquet") for folder in folders
                )
                pd.testing.assert_frame_equal(*tables)
    print(pd.DataFrame(rows).to_string(index=False))
    print("The server's tables equal the file's.")


if __name__ == "__main__":
    main()
