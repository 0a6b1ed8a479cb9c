"""A folder to work in outside a clone: its settings and profiles, and the command that runs there."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from recallscope.bundle import ROOT
from recallscope.errors import RecallscopeError


def init_project(folder: Path) -> dict[Path, bool]:
    """Each of a project's files, and whether it was written. None is ever replaced."""
    written = {}
    try:
        for source in sorted([*ROOT.glob("config/*.yaml"), *ROOT.glob("profiles/*/profile.yaml")]):
            name = source.relative_to(ROOT)
            if name.name == "families.yaml":  # only the package's own is read
                continue
            written[name] = _is_free(folder / name)
            if written[name]:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(source.read_bytes())
        # Snakemake looks for `--profile slurm` in the working folder, never in profiles/.
        link = Path("slurm")
        written[link] = _is_free(folder / link)
        if written[link]:
            (folder / link).symlink_to("profiles/slurm")
    except OSError as error:
        raise RecallscopeError(f"{error.filename or folder} cannot be written: {error.strerror}.") from None
    return written


def snakemake_command(arguments: Sequence[str]) -> list[str]:
    return [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile"), *arguments]


def report_what_finished(snakefile: str, config: Mapping[str, Any], page: str) -> str:
    """Makes the target `partial_report` at the end of a run that failed, and says how that went."""
    with TemporaryDirectory() as folder:
        settings = Path(folder, "settings.json")
        settings.write_text(json.dumps(config, default=str), encoding="utf-8")
        # The failed run still holds the lock.
        options = ["--snakefile", snakefile, "--cores", "1", "--nolock", "--configfile", str(settings)]
        done = subprocess.run(snakemake_command(["partial_report", *options]), capture_output=True)
    if done.returncode:
        return "\nNo report could be made of the rest. The target `partial_report` tries again."
    return f"\nWhat did finish is in {Path(page).resolve()}, which also says what is missing."


def _is_free(path: Path) -> bool:
    return not (path.exists() or path.is_symlink())
