import gzip
import json
import os

import pandas as pd
import pyarrow as pa
import pytest

from recallscope.commonsense.data.tables import ITEMS
from recallscope.commonsense.features import corpus
from recallscope.commonsense.features.corpus import Sequences
from recallscope.commonsense.features.documents import Documents, read_corpus
from recallscope.errors import RecallscopeError
from recallscope.keys import digest
from recallscope.tables.store import Store
from tests.commonsense.features.samples import CORPUS, texts_of

TEXTS = ["Zoë's café", "the river"]
RECORDS = "".join(json.dumps({"text": text, "meta": {}}) + "\n" for text in TEXTS).encode()
FILES = {
    "plain.txt": "\n\n".join(TEXTS).encode(),
    "windows.txt": "\r\n".join(TEXTS).encode("utf-8-sig"),
    "wide.txt": "\r\n".join(TEXTS).encode("utf-16"),
    "packed.txt.gz": gzip.compress("\n".join(TEXTS).encode()),
    "pile.jsonl.zst": pa.compress(RECORDS, "zstd", asbytes=True),
    "part.parquet": pd.DataFrame({"text": [*TEXTS, None]}).to_parquet(),
}
BAD = {
    "latin.txt": ("café".encode("latin-1"), "not UTF-8"),
    "fields.jsonl": (RECORDS + b'{"body": "x"}', "Line 3 .* `text`"),
    "cut.txt.gz": (FILES["packed.txt.gz"][:-12], "cannot be read"),
    "other.parquet": (pd.DataFrame({"body": TEXTS}).to_parquet(), "no column `text`"),
}


@pytest.mark.parametrize("name", FILES)
def test_corpus_formats(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert list(read_corpus(tmp_path / name)) == TEXTS


@pytest.mark.parametrize("name", BAD)
def test_a_bad_corpus_is_explained(tmp_path, name):
    (tmp_path / name).write_bytes(BAD[name][0])
    with pytest.raises(RecallscopeError, match=BAD[name][1]):
        list(read_corpus(tmp_path / name))


def test_no_copy_of_a_held_out_document_is_trained_on(tmp_path):
    (tmp_path / "text").write_text("".join(f"line {number % 200}\n" for number in range(600)))
    training, held_out = (
        set(Documents(file=str(tmp_path / "text")).read(part)) for part in ("training", "held_out")
    )
    assert 5 < len(held_out) < 40
    assert len(training) + len(held_out) == len(training | held_out) == 200


def test_a_corpus_goes_by_its_content_and_keeps_the_name_that_the_first_release_gave_it(tmp_path):
    path, names = tmp_path / "text", Store()

    def identity(text, time):
        path.write_text(text)
        os.utime(path, ns=(time, time))
        return Documents(file=str(path)).identity(names)

    first = identity("one", 10**18)
    assert first == digest(str(path.resolve()), 3, 10**18)
    assert identity("two", 10**18) != first == identity("one", 2 * 10**18)


def test_data_sets_take_turns_and_evaluation_items_are_held_out():
    blank = dict.fromkeys(ITEMS.columns) | {"options": ["yes", "no"], "answer": 0}
    rows = [
        blank
        | {"dataset": name, "item_id": f"{split}{number}", "split": split, "question": f"{name} {split}"}
        for name, count in [("large", 5), ("small", 2)]
        for split in ("train", "dev")
        for number in range(count)
    ]
    documents = Documents.of_items(ITEMS.frame(rows), 0)
    assert list(documents.read("training")) == ["large train", "small train"] * 2 + ["large train"] * 3
    assert set(documents.read("held_out")) == {"large dev", "small dev"}


def test_sequences_have_one_bos_at_most_and_no_control_token(model, family, tmp_path):
    documents = Documents(texts={"training": ["the </s> river <s> runs"] * 20})
    text = Sequences(model, documents, "training", CORPUS, 0, tmp_path)
    tokens = text.tokens(range(len(text)))
    assert set(tokens[:, 0] == 1) == {family not in ("qwen2", "gpt2")}
    assert not {1, 2} & set(tokens[:, 1:].flat)


def test_too_little_text_is_explained(tiny, tmp_path):
    with pytest.raises(RecallscopeError, match="less than one sequence of held-out text"):
        Sequences(tiny("gpt2"), Documents(texts={"held_out": ["no"]}), "held_out", CORPUS, 0, tmp_path)


def test_the_pass_stops_at_the_layer_and_is_made_once(tiny, tmp_path, monkeypatch):
    model, above = tiny("llama3"), []
    with model.anatomy.layers[1].block.register_forward_hook(lambda *_: above.append(1)):
        (first,) = texts_of(model, tmp_path)[0].activations(range(4), [(0, "mlp")])
    monkeypatch.delattr(corpus, "run_with_cache")
    assert texts_of(model, tmp_path)[0].activations(range(4), [(0, "mlp")])[0].equal(first)
    assert (first.shape, above) == ((4, 15, 32), [])
