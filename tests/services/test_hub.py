import pytest

from recallscope.errors import RecallscopeError
from recallscope.services.hub import fetch_model
from tests.scripted_hub import COMMIT, hub_with
from tests.scripted_server import Answer
from tests.tiny import plain_model, tiny_tokenizer


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("shard_size", ["1GB", "40KB"])
def test_a_mirror_that_lists_no_files_still_gives_the_model(tiny_folder, tmp_path, monkeypatch, shard_size):
    plain_model(tiny_folder("llama3")).save_pretrained(tmp_path / "saved", max_shard_size=shard_size)
    tiny_tokenizer("llama3").save_pretrained(tmp_path / "saved")
    files = contents(tmp_path / "saved")
    assert ("model.safetensors" in files) == (shard_size == "1GB")
    with hub_with(files, monkeypatch, tmp_path / "cache", lists=False):
        folder, revision = fetch_model("owner/name")
    assert (contents(folder), revision) == (files, COMMIT)


@pytest.mark.parametrize("failing", ["chat_template.jinja", "model.safetensors"])
def test_a_file_that_fails_stops_the_download_and_is_fetched_next_time(
    tiny_folder, tmp_path, monkeypatch, failing
):
    whole = contents(tiny_folder("llama3"))
    files = whole | {failing: Answer(status=403)}
    with hub_with(files, monkeypatch, tmp_path, lists=False):
        with pytest.raises(RecallscopeError, match="reached"):
            fetch_model("owner/name")
        files.update(whole)
        assert contents(fetch_model("owner/name")[0]) == whole


@pytest.mark.parametrize("weights", [["pytorch_model.bin"], ["model.safetensors", "pytorch_model.bin"]])
def test_weights_are_fetched_in_one_format(tmp_path, monkeypatch, weights):
    files = {"config.json": b"{}"} | {name: name.encode() for name in weights}
    with hub_with(files, monkeypatch, tmp_path):
        assert set(contents(fetch_model("owner/name")[0])) == {"config.json", weights[0]}
