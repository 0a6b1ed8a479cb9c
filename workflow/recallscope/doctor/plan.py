"""What Snakemake would do with a command line: its settings and its jobs."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from recallscope.errors import RecallscopeError
from recallscope.project import snakemake_command

_JOB = re.compile(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", re.MULTILINE)
_FIELD = re.compile(r"^    (\w+): (.*)$", re.MULTILINE)
_PREAMBLE = re.compile(
    r"^(Using .*profile.*|Assuming unrestricted.*|Config file .*|SNAKEMAKE\n=+\n(  .*\n)*)\n?", re.MULTILINE
)


class PlannedJob(NamedTuple):
    rule: str
    wildcards: dict[str, str]
    threads: int
    resources: dict[str, str]

    def amount(self, resource: str) -> int:
        """0 if the job asks for none, or if that depends on files that are yet to be made."""
        value = self.resources.get(resource, "")
        return int(value) if value.isdigit() else 0

    @property
    def gpus(self) -> int:
        on_each_node = self.resources.get("gres", "").rpartition(":")[2]
        return self.amount("gpu") or int(on_each_node or 0) * (self.amount("nodes") or 1)


class Invocation(NamedTuple):
    config: dict[str, Any]
    directory: Path
    uses_slurm: bool


def planned_jobs(arguments: Sequence[str]) -> list[PlannedJob]:
    dry_run = subprocess.run(
        snakemake_command(["--dry-run", "--nocolor", *arguments]),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if dry_run.returncode:
        raise RecallscopeError(_PREAMBLE.sub("", dry_run.stdout).strip())
    return jobs_in(dry_run.stdout)


def jobs_in(dry_run: str) -> list[PlannedJob]:
    """The jobs that a dry run printed. A target, which makes no file, is none."""
    described = [(rule, dict(_FIELD.findall(text))) for rule, text in _JOB.findall(dry_run)]
    return [
        PlannedJob(
            rule, _pairs(job.get("wildcards")), int(job.get("threads", 1)), _pairs(job.get("resources"))
        )
        for rule, job in described
        if "output" in job
    ]


def read_invocation(arguments: Sequence[str]) -> Invocation:
    """Merges the settings as Snakemake does: config/config.yaml, each --configfile, then --config."""
    from snakemake.cli import parse_args, parse_config
    from snakemake.common.configfile import load_configfile
    from snakemake.utils import update_config

    _, parsed = parse_args(snakemake_command(arguments)[3:])
    directory = Path(parsed.directory or ".")
    config: dict[str, Any] = {}
    for path in [*directory.glob("config/config.yaml"), *(parsed.configfile or [])]:
        update_config(config, load_configfile(str(path)))
    update_config(config, parse_config(parsed.config))
    return Invocation(config, directory, parsed.executor == "slurm")


def _pairs(text: str | None) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=(.*?)(?=, \w+=|$)", text or ""))
