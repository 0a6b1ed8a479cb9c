"""A folder to work in outside a clone: its settings and profiles, and the command that runs there."""

import sys
from collections.abc import Sequence
from pathlib import Path

from recallscope.bundle import ROOT
from recallscope.errors import RecallscopeError


def init_project(folder: Path) -> dict[Path, bool]:
    """Each of a project's files, and whether it was written. None is ever replaced."""
    written = {}
    try:
        for source in sorted([*ROOT.glob("config/*.yaml"), *ROOT.glob("profiles/*/profile.yaml")]):
            name = source.relative_to(ROOT)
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


def _is_free(path: Path) -> bool:
    return not (path.exists() or path.is_symlink())
