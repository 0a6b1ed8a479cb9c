import shutil

import pytest
from filelock import FileLock

from recallscope.bundle import ROOT
from recallscope.keys import digest
from recallscope.services.digests import file_digest
from tests.workflow.installed import Installed
from tests.workflow.project import SMALL, clone, snakemake

CACHE = ROOT / ".workflow_cache"


def sources_digest():
    folders = [
        path for name in ("workflow", "config", "envs", "profiles") for path in (ROOT / name).rglob("*")
    ]
    files = [path for path in folders if path.is_file() and "__pycache__" not in path.parts]
    # The times count because Snakemake reruns a script that is newer than its outputs.
    return digest(
        {str(p): (file_digest(p), p.stat().st_mtime_ns) for p in [*files, ROOT / "Snakefile", SMALL]}
    )


@pytest.fixture(scope="session")
def finished():
    """A clone in which the whole DAG has run on a real model. Tests leave it as it is.

    It takes minutes, so `make test` and `make test-slurm` share it until a source file changes.
    """
    folder, stamp = CACHE / "clone", CACHE / "stamp"
    CACHE.mkdir(exist_ok=True)
    with FileLock(CACHE / "lock"):
        current = sources_digest()
        if not (stamp.exists() and stamp.read_text() == current):
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            (folder / "printed.txt").write_text(snakemake(clone(folder)))
            stamp.write_text(current)
    return folder


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("installed"))


@pytest.fixture
def fresh(tmp_path):
    return clone(tmp_path / "clone")
