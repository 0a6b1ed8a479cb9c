"""The shipped tasks that have examples."""

import pytest

from recallscope.bundle import prompts
from recallscope.commonsense.anchors import Phrases
from recallscope.commonsense.edits import Swaps
from recallscope.commonsense.features.judging import Description, Relevance, Verdict
from recallscope.commonsense.tracing.judging import Diagnosis
from recallscope.config.assistant import AssistantSettings
from recallscope.services.assistant import Assistant
from recallscope.services.chat import Completion
from recallscope.services.structured import parse_reply


class Recorder(list):
    identity = "recorder"

    def complete(self, requests, schema):
        self.extend(requests)
        return ((request, Completion("", "refused")) for request in requests)


@pytest.mark.parametrize(
    ("file", "task", "schema"),
    [
        ("tracing", "anchors", Phrases),
        ("tracing", "edits", Swaps),
        ("tracing", "errors", Diagnosis),
        ("features", "describe", Description),
        ("features", "relevance", Relevance),
        ("features", "attributes", Verdict),
    ],
)
def test_examples_are_valid_earlier_turns_and_the_whole_case_comes_last(file, task, schema):
    examples, sent = prompts(file)["examples"][task], Recorder()
    case = {field: f"own\n\n{field}" for field in examples[0]["case"]}
    Assistant(AssistantSettings(), sent).perform(file, task, [case], schema)
    roles, texts = zip(*sent[0].turns, strict=True)
    assert roles == ("user", "assistant") * len(examples) + ("user",)
    assert [parse_reply(text, schema).model_dump() for text in texts[1::2]] == [e["reply"] for e in examples]
    assert texts[0].startswith(prompts(file)[task].partition("\n\n")[0]) and "JSON object" in texts[0]
    assert all(f'"own\\n\\n{field}"' in texts[-1] for field in case)
