import errno
import json
import os

import pandas as pd
import pyarrow.parquet as pq
import pytest

from recallscope.errors import RecallscopeError
from recallscope.tables.parquet import read_provenance, read_table, write_table
from recallscope.tables.schema import Table, integer, number, text, texts
from recallscope.tables.store import Store

TABLE = Table("t.parquet", "", name=text(""), count=integer(""), value=number(""), names=texts(""))
ROWS = [
    {"name": "NA", "count": 1, "value": None, "names": []},
    {"name": "007", "count": 2, "value": 0.5, "names": ["a"]},
]


def test_bare_pandas_reads_a_table_and_its_provenance_is_kept(tmp_path):
    write_table(tmp_path / "t.parquet", TABLE, ROWS, {"seed": 3})
    assert pd.read_parquet(tmp_path / "t.parquet").name.tolist() == ["NA", "007"]
    provenance = read_provenance(tmp_path / "t.parquet")
    assert (provenance["seed"], provenance["format_version"]) == (3, 1)
    assert provenance["libraries"]["pandas"] == pd.__version__


def test_an_empty_part_merges_with_a_full_one(tmp_path):
    for name, rows in [("a", []), ("b", ROWS)]:
        write_table(tmp_path / name, TABLE, rows)
    pd.testing.assert_frame_equal(read_table(tmp_path / "a", tmp_path / "b"), TABLE.frame(ROWS))


def test_an_undeclared_column_is_refused():
    with pytest.raises(ValueError, match="extra"):
        TABLE.frame([ROWS[0] | {"extra": 1}])


def test_a_failed_write_leaves_the_old_table_whole(tmp_path, monkeypatch):
    write_table(tmp_path / "t", TABLE, ROWS)

    def half(_, path, **__):
        path.write_bytes(b"PAR1")
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(pq, "write_table", half)
    with pytest.raises(OSError, match="full"):
        write_table(tmp_path / "t", TABLE, ROWS[:1])
    assert [path.name for path in tmp_path.iterdir()] == ["t"]
    assert len(read_table(tmp_path / "t")) == 2


@pytest.mark.parametrize("damage", ["cut", "flipped", "missing"])
def test_a_damaged_part_is_named(tmp_path, damage):
    for name in ("good", "bad"):
        write_table(tmp_path / name, TABLE, ROWS)
    content = (tmp_path / "bad").read_bytes()
    (tmp_path / "bad").write_bytes(content[:-9] if damage == "cut" else content.replace(b"007", b"008", 1))
    if damage == "missing":
        (tmp_path / "bad").unlink()
    with pytest.raises(RecallscopeError, match=r"bad is (damaged|missing)"):
        read_table(tmp_path / "good", tmp_path / "bad")


def test_a_later_format_is_refused(tmp_path):
    later = TABLE.arrow(ROWS).replace_schema_metadata({"recallscope": json.dumps({"format_version": 2})})
    pq.write_table(later, tmp_path / "t")
    with pytest.raises(RecallscopeError, match="format version 2"):
        read_table(tmp_path / "t")


def squares(folder, items, computed, scope="a"):
    def compute(batch):
        computed.extend(batch)
        return [item * item for item in batch]

    return list(Store(folder, scope).complete(items, compute, 2, "squares"))


def test_a_store_computes_each_item_once_within_its_scope(tmp_path):
    computed = []
    assert squares(tmp_path, [3, 1, 3], computed) == [9, 1, 9]
    assert squares(tmp_path, [1, 2, 3], computed) == [1, 4, 9]
    assert squares(tmp_path, [1], computed, scope="b") == [1]
    assert computed == [3, 1, 2, 1]


def test_a_torn_or_altered_line_is_computed_again(tmp_path, caplog):
    squares(tmp_path, [10, 20, 30], [])
    (path,) = tmp_path.glob("*/*.log")
    path.write_bytes(path.read_bytes().replace(b" 100\n", b" 101\n")[:-2])
    computed = []
    assert squares(tmp_path, [10, 20, 30], computed) == [100, 400, 900]
    assert computed == [10, 30]
    assert f"{path} is damaged" in caplog.text


def test_a_full_disk_loses_at_most_one_batch(tmp_path, monkeypatch):
    calls, real = [], os.fsync

    def fills_up(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - 5)
            raise OSError(errno.ENOSPC, "full")
        real(descriptor)

    monkeypatch.setattr(os, "fsync", fills_up)
    with pytest.raises(OSError, match="full"):
        squares(tmp_path, range(6), [])
    computed = []
    assert squares(tmp_path, range(6), computed) == [0, 1, 4, 9, 16, 25]
    assert computed == [3, 4, 5]
