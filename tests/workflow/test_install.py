"""The command, the wheel and the pins."""

import re
import sys
import tomllib
import zipfile

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from recallscope.bundle import ROOT
from recallscope.cli import main
from tests.workflow.project import run


def pins(lines):
    pairs = [line.split("==") for line in lines if not line.startswith("#")]
    return {canonicalize_name(name): version for name, version in pairs}


@pytest.mark.xdist_group("installed")
def test_the_wheel_runs_the_workflow_outside_the_checkout(installed, tmp_path):
    shipped = set(zipfile.ZipFile(installed.wheel).namelist())
    assert "recallscope/py.typed" in shipped
    library = ROOT / "workflow"
    for path in library.rglob("*"):
        if path.is_file() and "__pycache__" not in path.parts:
            name = path.relative_to(library).as_posix()
            assert name in shipped or f"recallscope/_bundle/workflow/{name}" in shipped

    project = installed.init(tmp_path / "my study")
    (project / "config/config.yaml").write_text("dataset: {size: 3}\n")
    printed = installed.run(project, "results/dataset/chains.parquet", "--verbose", "--config", "seed=1")
    assert str(installed.packages / "recallscope/_bundle") in printed
    assert "3 left" in printed and (project / "results/dataset/chains.parquet").exists()
    pilot = ("-n", "--profile", "slurm", "--configfile", "config/pilot.yaml")
    assert re.search(r"rule locate_facts:.*?gpu=1", installed.run(project, *pilot), re.DOTALL)


def test_init_replaces_nothing(tmp_path, capsys):
    assert main(["init", str(tmp_path)]) == 0
    (tmp_path / "config/config.yaml").write_text("seed: 7\n")
    (tmp_path / "config/paper.yaml").unlink()
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / "config/config.yaml").read_text() == "seed: 7\n"
    assert (tmp_path / "config/paper.yaml").exists() and (tmp_path / "slurm/profile.yaml").exists()
    assert f"kept  {tmp_path}/config/config.yaml" in capsys.readouterr().out


def test_init_says_when_it_cannot_write(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["init", str(tmp_path / "file")]) == 1
    assert "cannot be written" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["", "init", "run", "doctor", "explain"])
def test_help_imports_nothing_slow(tmp_path, command):
    code = "from recallscope.cli import main; main()"
    printed = run(tmp_path, sys.executable, "-X", "importtime", "-c", code, *command.split(), "--help")
    assert f"usage: recallscope {command}" in printed
    assert not re.search(
        r"\| +(torch|pandas|numpy|pydantic|snakemake|huggingface_hub)$", printed, re.MULTILINE
    )


def test_the_pins_the_conda_environment_and_the_package_agree():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed, extra = (
        list(map(Requirement, each))
        for each in (project["dependencies"], project["optional-dependencies"]["sae"])
    )
    running, checking = (
        pins((ROOT / "envs" / name).read_text().splitlines())
        for name in ("requirements.txt", "requirements-dev.txt")
    )
    expected = {}
    for requirements, pinned in ((needed, running), (extra, checking)):
        for requirement in requirements:
            name = canonicalize_name(requirement.name)
            assert pinned[name] in requirement.specifier
            expected[name] = pinned[name]
    conda = yaml.safe_load((ROOT / "envs/recallscope.yaml").read_text())
    assert pins(conda["dependencies"][-1]["pip"]) == expected
