"""Programs written against release 0.1.0 still import. If a test fails, add a row to `former_names.py`."""

import inspect
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from recallscope import former_names, keys
from recallscope.former_names import FORMER_NAMES
from recallscope.tables import files, store


def lines_of(name):
    return [line.split() for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()]


# Inner machinery that was merged into something else: a whole module, or `module:name`.
MERGED_AWAY = {
    "report.layouts:LAYOUTS",
    *(f"report.claims.{name}" for name in ("commonsense", "findings", "twohop", "gather:gather_evidence")),
    *(f"report.claims.verdicts:{name}" for name in ("Key", "Comparison", "claims", "claim_tests")),
    "commonsense.features.team",
    "commonsense.features.training:METHOD_VERSION",
    "model.workers:as_worker",
    "model.workers:run_workers",
    "model.workers:torchrun",
    "tuning.checkpoints:Checkpoints",
    "tuning.launch:OUTCOME",
    "tuning.launch:TASK",
    "tuning.worker",
}


@pytest.mark.parametrize("line", lines_of("signatures.txt"), ids=lambda line: line[0])
def test_a_released_function_takes_its_arguments_by_name_and_in_order(line):
    (module, _, name), released = line[0].partition(":"), line[1:]
    signature = inspect.signature(reduce(getattr, name.split("."), import_module(module)))
    kinds = {name: parameter.kind for name, parameter in signature.parameters.items()}
    assert set(released) <= set(kinds)
    signature.bind(**{name: None for name in released if kinds[name] != inspect.Parameter.VAR_POSITIONAL})
    positional = [name for name in released if kinds[name] != inspect.Parameter.KEYWORD_ONLY]
    assert list(kinds)[: len(positional)] == positional


def test_every_released_name_imports_from_its_module():
    lost = []
    for path, *names in lines_of("names.txt"):
        if (short := path.removeprefix("recallscope.")) in MERGED_AWAY:
            continue
        try:
            module = import_module(path)
        except ModuleNotFoundError as error:
            if error.name.startswith("recallscope"):  # or else an extra is not installed
                lost.append(short)
            continue
        lost += [f"{short}:{name}" for name in names if inspect.ismodule(getattr(module, name, module))]
    assert [name for name in lost if name not in MERGED_AWAY] == []


def test_every_row_leads_somewhere():
    for former, homes in FORMER_NAMES.items():
        for home in homes.split():
            module, _, name = home.partition(":")
            found = import_module(f"recallscope.{module}")
            assert hasattr(found, name or former.partition(":")[2] or "__name__"), former


@pytest.fixture
def rows(monkeypatch):
    moves = {
        "gone": "tables",
        "older.split": "keys gone.files",
        "older.split:checksum": "keys:digest",
        "model.traces": "keys",
        "keys": "model.traces",
    }
    monkeypatch.setattr(former_names, "FORMER_NAMES", moves)
    yield
    for name in [name for name in sys.modules if name.startswith(("recallscope.gone", "recallscope.older"))]:
        del sys.modules[name]


def test_a_package_moved_whole_and_a_split_module_still_import(rows):
    import recallscope.gone.store
    from recallscope.gone import parquet
    from recallscope.model.traces import digest
    from recallscope.older.split import atomic, checksum, shard_of

    assert recallscope.gone.store is store
    assert parquet.read_table.__module__ == "recallscope.tables.parquet"
    assert (atomic, checksum, shard_of, digest) == (files.atomic, keys.digest, keys.shard_of, keys.digest)
    assert "atomic" in sys.modules["recallscope.older.split"].__all__


def test_what_never_existed_still_does_not(rows):
    for name in ("gone.never", "older.never", "never"):
        with pytest.raises(ModuleNotFoundError):
            import_module(f"recallscope.{name}")
    assert not hasattr(import_module("recallscope.model.traces"), "never")
