import pytest

from recallscope.errors import RecallscopeError
from recallscope.services.neuronpedia import KEY_VARIABLE, descriptions
from recallscope.tables.store import Store
from tests.scripted_server import Answer, in_turn, record_pauses, serving

NAME = "gemma-2-9b/20-gemmascope-mlp-16k"
RIVERS = Answer({"index": "7", "explanations": [{"description": " "}, {"description": " rivers\nand banks"}]})


def test_each_latent_is_asked_for_once_with_the_key(tmp_path, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "made-up")
    answers = {"7": RIVERS, "8": Answer({"explanations": []}), "9": Answer(status=404), "10": Answer(None)}
    with serving(lambda request: answers[request.path.rpartition("/")[2]]) as server:
        for _ in range(2):
            found = descriptions(f"{server.url}/", NAME, [9, 7, 8, 10], Store(tmp_path))
            assert found == [None, "rivers and banks", None, None]
    assert [each.path for each in server.requests] == [f"/api/feature/{NAME}/{n}" for n in (9, 7, 8, 10)]
    assert server.requests[0].headers["x-api-key"] == "made-up"


def test_a_rate_limit_is_waited_out(monkeypatch):
    pauses = record_pauses(monkeypatch)
    with serving(in_turn(Answer(status=429, headers={"Retry-After": "30"}), RIVERS)) as server:
        assert descriptions(server.url, NAME, [7], Store()) == ["rivers and banks"]
    assert pauses == [30]


@pytest.mark.parametrize(
    ("name", "answer", "message"),
    [
        (NAME, Answer(status=403), "status 403"),
        (NAME, Answer(b"<html>"), "not a feature"),
        ("gemma/20/../x", RIVERS, "no Neuronpedia id"),
    ],
    ids=["refused", "a page", "bad id"],
)
def test_failures_say_how_to_go_on(name, answer, message):
    with serving(in_turn(answer)) as server, pytest.raises(RecallscopeError, match=f"{message}.*enabled"):
        descriptions(server.url, name, [7], Store())
