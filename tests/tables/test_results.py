import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

from recallscope import RecallscopeError, read_results
from recallscope.config.models import ModelSettings
from recallscope.freshness.records import content_digest
from recallscope.job import Job
from recallscope.services.model_sources import local_revision, pin_model
from recallscope.tables.models import MODEL_PIN
from recallscope.tables.parquet import inherited_provenance, write_table
from recallscope.tables.schema import Table, integer
from recallscope.tables.store import Store
from tests.twohop.planted import save_planted_model

SHARDED = Table("twohop/{model}/answers/{shard}.parquet", "", n=integer(""))
OTHER = Table("commonsense/{model}/answers.parquet", "", n=integer(""))


def write(folder, table, numbers, model="m", shard=0, **settings):
    path = folder / table.path.format(model=model, shard=shard)
    write_table(path, table, [{"n": n} for n in numbers], {"settings": {"rule": settings}})
    return path


def test_every_model_and_shard_is_read_and_no_leftover_or_copy(tmp_path):
    write(tmp_path, SHARDED, [3], shard=1, shards=2)
    first = write(tmp_path, SHARDED, [1, 2, 3], shards=1)
    shutil.copy(first, first.with_name("backup.parquet"))
    for shard in range(11):
        write(tmp_path, SHARDED, [10 + shard], "other", shard, shards=11)
    (tmp_path / "twohop/mine.parquet").write_text("not a table")
    assert list(read_results(tmp_path, "answers").n) == [1, 2, 3, *range(10, 21)]


def test_shards_that_do_not_belong_together_are_refused(tmp_path):
    write(tmp_path, SHARDED, [1], shards=2, seed=1)
    with pytest.raises(RecallscopeError, match=r"1\.parquet is missing"):
        read_results(tmp_path, "answers")
    write(tmp_path, SHARDED, [2], shard=1, shards=2, seed=0)
    with pytest.raises(RecallscopeError, match="different settings"):
        read_results(tmp_path, "answers")


def test_a_name_must_mean_one_table(tmp_path):
    write(tmp_path, SHARDED, [1]), write(tmp_path, OTHER, [2])
    assert [read_results(tmp_path, name).n[0] for name in ("twohop/answers", OTHER.path)] == [1, 2]
    for name, message in [("answers", "Several tables"), ("answer", "Did you mean 'answers'")]:
        with pytest.raises(RecallscopeError, match=message):
            read_results(tmp_path, name)


def test_a_damaged_part_is_named(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/m.parquet").write_text("cut")
    with pytest.raises(RecallscopeError, match=r"m\.parquet is damaged"):
        read_results(tmp_path, "models")


def test_a_tables_content_is_its_columns_and_rows(tmp_path):
    original = content_digest(path := write(tmp_path, OTHER, [1], seed=0))
    assert content_digest(write(tmp_path, OTHER, [1], seed=1)) == original
    assert content_digest(write(tmp_path, OTHER, [2], seed=0)) != original
    write_table(path, Table(OTHER.path, "", m=integer("")), [{"m": 1}])
    assert content_digest(path) != original


def test_a_model_that_was_replaced_after_it_was_pinned_is_not_loaded(tmp_path):
    settings = ModelSettings(source=str(save_planted_model(tmp_path / "m")), dtype="float32")
    pinned = {"model": settings.model_dump(), "files": local_revision(settings)}
    path = tmp_path / "models/m.parquet"
    write_table(path, MODEL_PIN, [pin := pin_model("m", settings)], {"settings": {"fetch_model": pinned}})
    given = {"input": [path], "output": {}, "wildcards": {}, "threads": 1, "rule": "ask", "params": {}}
    job = Job(SimpleNamespace(**given, config={"results": str(tmp_path)}))
    with (tmp_path / "m/config.json").open("a") as file:
        file.write("\n")
    with pytest.raises(RecallscopeError, match="changed during this run"):
        job.load(pin)


@pytest.mark.parametrize(("dtype", "reused"), [("float32", True), ("bfloat16", False)])
def test_the_first_releases_work_is_reused_unless_it_was_rounded_otherwise(tmp_path, dtype, reused):
    Store(tmp_path / "cache/replies", 1, "scope").save([("asked", "reply")])
    write_table(
        pin := tmp_path / "m.parquet", MODEL_PIN, [dict.fromkeys(MODEL_PIN.columns) | {"dtype": dtype}]
    )
    given = {"input": {"model": str(pin)}, "output": {}, "wildcards": {}, "threads": 1, "rule": "ask"}
    job = Job(
        SimpleNamespace(**given, params={"settings": {"version": 1}}, config={"results": str(tmp_path)})
    )
    assert ("asked" in job.store("replies", "scope")) == reused


def test_a_users_own_parquet_file_has_no_provenance_and_is_not_called_damaged(tmp_path):
    pd.DataFrame({"n": [1]}).to_parquet(own := tmp_path / "chains.parquet")
    assert inherited_provenance([own, write(tmp_path, OTHER, [1], seed=3)], "read", {})["seed"] == 3
    own.write_text("cut")
    with pytest.raises(RecallscopeError, match="damaged"):
        inherited_provenance([own], "read", {})
