import json

import pytest

from recallscope.commonsense.data.tables import ITEMS
from recallscope.commonsense.items import seeded_items
from recallscope.commonsense.prompts import FewShot
from recallscope.config.assistant import AssistantSettings
from recallscope.errors import RecallscopeError
from recallscope.services.assistant import Assistant
from recallscope.services.chat_server import ChatServer
from recallscope.tuning.evaluation import evaluation_items
from recallscope.tuning.rationales import collect, from_answers, from_assistant, from_dataset
from recallscope.tuning.samples import encode_samples, training_items
from recallscope.tuning.tables import SAMPLES
from tests.scripted_server import Answer, serving


def item(name, split, question=None, dataset="a", rationale="It is so"):
    return dict.fromkeys(ITEMS.columns) | {
        "dataset": dataset,
        "benchmark": "custom",
        "item_id": name,
        "split": split,
        "question": question or f"Is {name} {{real}}?",
        "options": ["yes", "no"],
        "answer": 1,
        "rationale": rationale,
    }


TABLE = ITEMS.frame([item(f"{split}{n}", split) for n in range(40) for split in ("train", "dev")])
TRAIN = seeded_items(TABLE, "train", None, 0)


def samples_of(rows):
    return SAMPLES.frame({"model": "m", "trained_on": "a", "made_by": "dataset"} | row for row in rows)


def test_the_loss_covers_the_rationale_and_answer_of_training_items_alone(model):
    items = training_items(samples_of(collect(TRAIN, from_dataset, 5, "a")), TABLE)
    samples = encode_samples(FewShot(model, TRAIN[-1:]), items)
    assert len(samples) == 5
    for own, sample in zip(items, samples, strict=True):
        prompt, scored = sample.tokens[: -sample.scored], sample.tokens[-sample.scored :]
        assert model.decode(scored, prompt).strip() == "It is so. So the answer is no."
        assert own.question in model.decode(prompt)
        assert "dev" not in model.decode(sample.tokens)
    with pytest.raises(RecallscopeError, match="'dev3' is not a training item"):
        training_items(samples_of([{"item_id": "dev3", "rationale": "Leaked."}]), TABLE)


def test_dev_items_that_the_training_set_repeats_are_not_evaluated():
    table = ITEMS.frame(
        [
            item("t", "train", "Is snow white?"),
            item("same", "dev", "is snow  WHITE"),
            item("new", "dev", "Is snow black?"),
            item("same", "dev", "Is snow white?", "b"),
            item("new", "dev", "Is coal black?", "b"),
            item("t", "train", "Is snow black?", "b"),
        ]
    )
    found = evaluation_items(table, "a", None, 0)
    assert {name: [each.item_id for each in own] for name, own in found.items()} == {
        "a": ["new"],
        "b": ["new"],
    }


def test_own_rationales_are_the_finished_right_ones_and_few_more_are_asked_for():
    asked = []

    def write(items):
        asked.extend(items)
        kinds = [("right", False), ("wrong", False), ("right", True), ("unparsable", False)]
        rows = [kinds[int(each.item_id[5:]) % 4] for each in items]
        return from_answers(
            [{"rationale": "Why. So the answer is no.", "outcome": o, "cut_off": c} for o, c in rows]
        )

    rows = collect(TRAIN, write, 2, "a")
    assert [row["item_id"] for row in rows] == [
        each.item_id for each in TRAIN if int(each.item_id[5:]) % 4 == 0
    ][:2]
    assert {row["rationale"] for row in rows} == {"Why."}
    assert len(asked) < len(TRAIN)
    with pytest.raises(RecallscopeError, match=r"Set tuning\.rationales\.a to another source"):
        collect(TRAIN, lambda items: [""] * len(items), None, "a")


def test_the_assistant_is_told_the_answer_and_must_give_reasons():
    def respond(request):
        asked = json.loads(request.body)["messages"][0]["content"]
        assert "{real}?\nRight answer: no" in asked
        said = json.dumps({"rationale": "The answer is no." if TRAIN[0].question in asked else "It is not."})
        return Answer(
            {"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": said}}]}
        )

    with serving(respond) as server:
        settings = AssistantSettings(kind="openai", model="m", url=server.url)
        assert from_assistant(Assistant(settings, ChatServer(settings)), TRAIN[:2]) == ["", "It is not."]
