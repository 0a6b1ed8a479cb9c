"""Folders that look like a fresh clone, and commands that run in them."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import yaml

from recallscope.bundle import ROOT
from recallscope.doctor.plan import jobs_in

HERE = Path(__file__).parent
SMALL = HERE / "small.yaml"
WITH_HOOKS = {"PYTHONPATH": os.pathsep.join([str(HERE / "hooks"), str(ROOT / "workflow")])}
OFFLINE = WITH_HOOKS | {"RECALLSCOPE_TEST_OFFLINE": "1"}


def clone(folder, settings=SMALL):
    """The checkout's workflow and profiles, with `settings` as config/config.yaml."""
    (folder / "config").mkdir(parents=True)
    shutil.copy(settings, folder / "config" / "config.yaml")
    for name in ("Snakefile", "slurm"):
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    for name in ("workflow", "profiles"):
        (folder / name).symlink_to(ROOT / name)
    return folder


def settings_file(folder, **settings):
    path = folder / "changes.yaml"
    path.write_text(yaml.safe_dump(settings))
    return path


def run(folder, *command, env=None, succeeds=True, minutes=20):
    """All that the command printed."""
    with subprocess.Popen(
        list(map(str, command)),
        cwd=folder,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            printed, _ = process.communicate(timeout=60 * minutes)
        except BaseException as error:
            os.killpg(process.pid, signal.SIGKILL)  # with its jobs, which hold the pipe open
            error.add_note(process.communicate()[0][-6000:])
            raise
    assert (process.returncode == 0) == succeeds, printed[-12_000:]
    return printed


def snakemake(folder, *arguments, **options):
    return run(folder, sys.executable, "-m", "snakemake", *arguments, **options)


def recallscope(folder, *arguments, **options):
    main = "import sys; from recallscope.cli import main; sys.exit(main())"
    return run(folder, sys.executable, "-c", main, *arguments, **options)


def planned(folder, *arguments, **options):
    return jobs_in(snakemake(folder, "--dry-run", *arguments, **options))
