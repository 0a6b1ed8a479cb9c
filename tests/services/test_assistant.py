import json
import logging
import threading
from typing import Literal

import pytest
import torch
from pydantic import BaseModel, Field

from recallscope.config.assistant import AssistantSettings
from recallscope.config.settings import load_settings
from recallscope.errors import RecallscopeError
from recallscope.model.prompts import render
from recallscope.services.assistant import Assistant
from recallscope.services.chat import ChatRequest
from recallscope.services.chat_local import LocalChat
from recallscope.services.chat_server import ChatServer
from recallscope.services.structured import format_instruction, parse_reply
from recallscope.tables.store import Store
from tests.scripted_server import Answer, in_turn, record_pauses, serving
from tests.tiny import plain_model

KEY = "sk-made-up-for-this-test"
OUT_OF_TOKENS = "Could not finish the message because max_tokens or model output limit was reached."


class Words(BaseModel):
    words: list[str]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    return record_pauses(monkeypatch)


def says(content, finish="stop", **message):
    choice = {"finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    return Answer({"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}})


def fails(status, message, **details):
    return Answer({"error": {"message": message, **details}}, status)


def echo(request):
    return says(json.dumps({"words": json.loads(request.body)["messages"][0]["content"].split()[:1]}))


GOOD = says('{"words": ["good"]}')


def assistant_at(server, folder=None, **settings):
    settings = AssistantSettings(**{"kind": "openai", "model": "m", "url": f"{server.url}/v1"} | settings)
    return Assistant(settings, ChatServer(settings), Store(folder))


def sent(server):
    return [json.loads(request.body) for request in server.requests]


def test_replies_keep_the_prompts_order_and_are_asked_for_once(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    prompts = ["a", "b", "a", "c"]
    with serving(echo) as server:
        first = assistant_at(server, tmp_path).ask(prompts, Words)
        assert assistant_at(server, tmp_path).ask(prompts, Words) == first
        assert len(server.requests) == 3
        assistant_at(server, tmp_path, model="other").ask(["a"], Words)
        assistant_at(server, tmp_path, temperature=0.5).ask(["a"], Words)
    assert [reply.value.words for reply in first] == [[prompt] for prompt in prompts]
    assert "3 requests, 21 prompt tokens and 9 reply tokens" in caplog.text
    assert [body.get("temperature") for body in sent(server)] == [None] * 4 + [0.5]
    assert sent(server)[0]["response_format"]["json_schema"]["schema"]["additionalProperties"] is False


def test_requests_overlap_up_to_the_concurrency():
    together, under_way, most = threading.Barrier(3, timeout=30), set(), []

    def respond(request):
        under_way.add(request.body)
        together.wait()
        most.append(len(under_way))
        together.wait()
        under_way.discard(request.body)
        return GOOD

    with serving(respond) as server:
        assistant_at(server, access={"concurrency": 3}).ask(list("abcdefghi"), Words)
    assert set(most) == {3}


def test_an_invalid_reply_is_shown_what_was_wrong():
    def check(index, value):
        return "It is not good." if value.words != ["good"] else None

    with serving(in_turn(says("Certainly!"), says('{"words": ["bad"]}'), GOOD)) as server:
        [reply] = assistant_at(server).ask(["p"], Words, check)
    assert (reply.value.words, reply.attempts, reply.rejected) == (["good"], 3, (Words(words=["bad"]),))
    turns = [message["content"] for message in sent(server)[-1]["messages"]]
    assert turns[1] == "Certainly!" and "no well-formed JSON" in turns[2] and "It is not good." in turns[4]


def test_a_check_is_told_which_prompt_it_is_about_in_every_round():
    seen = []

    def check(index, value):
        seen.append((index, *value.words))
        return "No." if index == 1 else None

    with serving(echo) as server:
        replies = assistant_at(server, attempts=2).ask(["a", "b"], Words, check)
    assert seen == [(0, "a"), (1, "b"), (1, "b")]
    assert [reply.failure for reply in replies] == [None, "invalid"]


@pytest.mark.parametrize(
    ("answer", "failure", "limits"),
    [
        (says(None, refusal="I cannot."), "refused", [100]),
        (says("", "content_filter"), "refused", [100]),
        (fails(400, "Filtered.", code="content_filter"), "refused", [100]),
        (says('{"words": ["go', "length"), "cut_off", [100, 200]),
        (fails(400, OUT_OF_TOKENS, code=None, param=None), "cut_off", [100, 200]),
        (says(None), "invalid", [100] * 3),
    ],
)
def test_failures_are_told_apart(answer, failure, limits):
    with serving(in_turn(answer)) as server:
        [reply] = assistant_at(server, reply_tokens=100).ask(["p"], Words)
    assert (reply.value, reply.failure) == (None, failure)
    assert [body["max_tokens"] for body in sent(server)] == limits


def test_passing_faults_change_nothing(pauses):
    faults = [
        Answer({}, 429, {"Retry-After": 30}),
        fails(503, "Loading."),
        Answer(GOOD.body, fault="truncated"),
        Answer(fault="dropped"),
        Answer(b"<p>Gateway", headers={"Content-Type": "text/html"}),
    ]
    with serving(in_turn(*faults, GOOD)) as server:
        [reply] = assistant_at(server).ask(["p"], Words)
    assert (reply.value.words, reply.attempts, pauses) == (["good"], 1, [30, 2, 4, 8, 16])


def test_options_that_a_server_turns_down_are_not_sent_again():
    def respond(request):
        body = json.loads(request.body)
        if "response_format" in body:
            return Answer({"detail": "Unexpected fields: response_format"}, 422)
        if "max_tokens" in body:
            return fails(400, "Unsupported.", code="unsupported_parameter", param="max_tokens")
        return echo(request)

    with serving(respond) as server:
        replies = assistant_at(server, access={"concurrency": 1}).ask(["a", "b"], Words)
    assert [reply.value.words for reply in replies] == [["a"], ["b"]]
    assert [body.get("max_completion_tokens") for body in sent(server)] == [None, None, 1024, 1024]


def test_an_exhausted_quota_stops_at_once_and_keeps_what_was_paid_for(tmp_path):
    answers = in_turn(GOOD, fails(429, "No credit.", code="insufficient_quota"), GOOD)
    with serving(answers) as server:
        with pytest.raises(RecallscopeError, match="quota"):
            assistant_at(server, tmp_path, access={"concurrency": 1}).ask(list("abcd"), Words)
        assert len(server.requests) == 2
        assistant_at(server, tmp_path).ask(list("abcd"), Words)
    assert len(server.requests) == 5


def test_the_cap_counts_all_that_a_job_sends():
    with serving(echo) as server:
        assistant = assistant_at(server, access={"max_requests": 3})
        assistant.ask(["a", "b"], Words)
        assistant.ask(["a", "b", "c"], Words)
        with pytest.raises(RecallscopeError, match="max_requests allows 3"):
            assistant.ask(["d"], Words)
    assert len(server.requests) == 3


@pytest.mark.parametrize("status", [400, 401, 404, 500])
def test_the_key_is_sent_but_never_shown(status, monkeypatch, caplog, tmp_path):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("MY_KEY", KEY)
    with serving(in_turn(GOOD, fails(status, f"Bad: {KEY}"))) as server:
        assistant = assistant_at(server, tmp_path, access={"key_variable": "MY_KEY", "concurrency": 1})
        with pytest.raises(RecallscopeError) as raised:
            assistant.ask(["a", "b"], Words)
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    [saved] = tmp_path.rglob("*.log")
    assert KEY not in f"{raised.value} {caplog.text} {saved.read_text()}"


def test_openais_key_does_not_go_to_another_server_and_a_missing_key_is_named(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("MY_KEY", raising=False)
    with serving(echo) as server:
        assistant_at(server).ask(["a"], Words)
        with pytest.raises(RecallscopeError, match="MY_KEY"):
            assistant_at(server, access={"key_variable": "MY_KEY"}).ask(["a"], Words)
    assert [KEY in request.headers["Authorization"] for request in server.requests] == [False]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "openai"}, "needs a 'model'"),
        ({"model": "m"}, "set 'kind'"),
        ({"kind": "openai", "model": "m", "url": f"http://me:{KEY}@localhost/v1"}, "keep keys"),
        ({"access": {"key_variable": KEY}}, "not the key itself"),
        ({"kind": "local", "model": "m", "temperature": 1}, "takes no"),
    ],
)
def test_wrong_settings_are_explained_without_the_key(settings, message):
    with pytest.raises(RecallscopeError, match=message) as raised:
        load_settings({"assistant": settings})
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        '{"words": ["a}"]}',
        'Sure [] [1]:\n```json\n{"words": ["a}"]}\n```\nMore?',
        '<think>{"words": ["draft"]}</think>{"words": ["a}"]}',
        'The form is {"words": ["<text>"]}, so {"words": ["a}"]}',
        '["a}"]',
    ],
)
def test_json_is_found_among_other_text(text):
    assert parse_reply(text, Words).words == ["a}"]


@pytest.mark.parametrize("text", ['{"word": ["a"]}', '{"words": ["<text>"]}', '{"words": ["a", "b]}', ""])
def test_other_replies_are_invalid(text):
    with pytest.raises(ValueError):
        parse_reply(text, Words)


def test_the_instruction_sketches_every_field():
    class Verdict(BaseModel):
        kind: Literal["x", "y"] = Field(description="Which one.")
        score: int | None
        parts: list[Words]

    note, form = format_instruction(Verdict).splitlines()
    assert note == '"kind": Which one.'
    assert form.endswith(
        '{"kind": "x" or "y", "score": <whole number> or null, "parts": [{"words": ["<text>", ...]}, ...]}'
    )


@pytest.mark.parametrize("family", ["llama3", "gpt2"])
def test_a_local_model_says_what_transformers_generates(model, tiny_folder, family):
    requests = {
        ChatRequest((("user", "Name a city."),), 6): ([], "Name a city."),
        ChatRequest((("user", "Name one."), ("assistant", "No."), ("user", "Do.")), 4): (
            [("Name one.", "No.")],
            "Do.",
        ),
    }
    completions = dict(LocalChat(model).complete(list(requests), Words))
    for request, (earlier, last) in requests.items():
        prompt = model.encode(render(model, "", earlier, last, '{"words":').text)
        tokens = plain_model(tiny_folder(family)).generate(
            torch.tensor([prompt]), max_new_tokens=request.tokens, do_sample=False
        )[0, len(prompt) :]
        assert completions[request].text == '{"words":' + model.decode(tokens.tolist(), prompt)
        assert (completions[request].end, completions[request].prompt_tokens) == ("cut_off", len(prompt))


def test_a_prompt_that_fills_a_local_models_context_is_cut_off(tiny):
    model = tiny("gpt2")
    assistant = Assistant(AssistantSettings(kind="local", model="tiny"), LocalChat(model))
    assert assistant.ask(["x " * model.context], Words)[0].failure == "cut_off"
