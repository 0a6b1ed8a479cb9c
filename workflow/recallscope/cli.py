"""The `recallscope` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from recallscope import __version__
from recallscope.errors import RecallscopeError

_FOR_SNAKEMAKE = {
    "run": "run the workflow in this folder",
    "doctor": "check settings, models, services, disk and Slurm, and estimate GPU hours "
    "(--probe-gpu also queues a short job that tries a GPU)",
}


def main(words: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if words is None else words)
    # Snakemake's own arguments go to it untouched.
    passed_on = words[1:] if words and words[0] in _FOR_SNAKEMAKE and not {"-h", "--help"} & {*words} else []
    arguments = _parser(explains="explain" in words[:1]).parse_args(words[: len(words) - len(passed_on)])
    try:
        return _dispatch(arguments, passed_on)
    except RecallscopeError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser(explains: bool) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "recallscope", description="Find out whether a language model recalls what it knows while it reasons."
    )
    parser.add_argument("--version", action="version", version=f"recallscope {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    init = commands.add_parser("init", help="write settings and profiles to edit into a folder")
    init.add_argument("folder", type=Path, metavar="DIR", help="files that it already holds are kept")
    for name, purpose in _FOR_SNAKEMAKE.items():
        commands.add_parser(
            name,
            help=purpose,
            usage=f"recallscope {name} [TARGET ...] [SNAKEMAKE OPTIONS]",
            description=f"{purpose[0].upper()}{purpose[1:]}. Targets and options are Snakemake's.",
            epilog=f"For example: recallscope {name} twohop --profile slurm --configfile config/pilot.yaml",
        )
    explain = commands.add_parser("explain", help="say why a model misses one two-hop question")
    if explains:
        from recallscope.explanation.command import add_arguments

        add_arguments(explain)
    return parser


def _dispatch(arguments: argparse.Namespace, passed_on: list[str]) -> int:
    if arguments.command == "explain":
        from recallscope.explanation import command

        command.main(arguments)
        return 0
    if arguments.command == "doctor":
        from recallscope.doctor.examine import examine

        return 0 if examine(passed_on) else 1
    from recallscope.project import init_project, snakemake_command

    if arguments.command == "run":
        # In place of this process, so that Ctrl-C and Slurm's signals reach Snakemake itself.
        os.execv(sys.executable, snakemake_command(passed_on))
    for name, written in init_project(arguments.folder).items():
        print(f"{'wrote' if written else 'kept '} {arguments.folder / name}")
    print(f"Edit {arguments.folder / 'config/config.yaml'}, then run `recallscope run` in that folder.")
    return 0
