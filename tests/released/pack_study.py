"""How study.tar.xz was packed, from a folder in which release 0.1.0 had run. Never pack it again.

    python pack_study.py FOLDER CHECKOUT

The archive holds the settings, the chains and the planted model that the run used. Logs are left out,
figures and the page are emptied, and the two paths become those of an imagined cluster.
"""

import shutil
import sys
import tarfile
from pathlib import Path

import pyarrow.parquet as pq

folder, checkout = Path(sys.argv[1]).resolve(), sys.argv[2]
for name in ("results/logs", "results/benchmarks", ".snakemake/log"):
    shutil.rmtree(folder / name)
for path in [*folder.glob("results/figures/*"), folder / "results/report/index.html"]:
    path.write_bytes(b"")
for path in folder.glob(".snakemake/metadata/*"):
    path.write_text(path.read_text().replace(str(folder), "/lab/study").replace(checkout, "/lab/recallscope"))
pin = pq.read_table(path := folder / "results/models/planted.parquet")
pin = pin.set_column(pin.column_names.index("folder"), "folder", [["/lab/study/planted"]])
pq.write_table(pin, path, compression="zstd", write_page_checksum=True)
with tarfile.open(Path(__file__).with_name("study.tar.xz"), "w:xz") as archive:
    archive.add(folder, ".", filter=lambda member: member.replace(uname="", gname="", deep=False))
