"""Few-shot chain-of-thought prompts, whose worked examples are one shared prefix."""

from collections.abc import Sequence
from functools import cached_property

import torch

from recallscope.commonsense.demonstrations import demonstrations_for
from recallscope.commonsense.items import Item
from recallscope.commonsense.replies import question_text, worked_reply
from recallscope.job import Job
from recallscope.model.attention import Prefix
from recallscope.model.model import Model, common_length
from recallscope.model.prompts import Prompt, render
from recallscope.model.traces import compute_prefix

ASK, REPLY = "Question: ", "Reasoning:"
_INSTRUCTION = "Reason briefly from what you know, then answer."


class FewShot:
    """One model's prompts for one data set."""

    def __init__(self, model: Model, demonstrations: Sequence[Item]) -> None:
        self.model = model
        self.examples = [
            (ASK + question_text(each), f"{REPLY} {worked_reply(each.rationale, each.options[each.answer])}")
            for each in demonstrations
        ]

    def prompt(self, question: str, reply: str = "") -> Prompt:
        """The text for a `question_text`, and as much of a reply as is given. Later words need a space."""
        return render(self.model, _INSTRUCTION, self.examples, ASK + question, f"{REPLY} {reply}".rstrip())

    def sample(self, item: Item, rationale: str) -> tuple[list[int], list[int]]:
        """For training: the tokens of an item's prompt, and of a worked reply with the right answer."""
        reply = worked_reply(rationale, item.options[item.answer])
        return self.model.encode_answer(self.prompt(question_text(item)).text, f" {reply}")

    @cached_property
    def shared_tokens(self) -> list[int]:
        """The tokens that every prompt starts with."""
        both = [self.model.encode(self.prompt(question).text) for question in ("Is it?", "2 or 3?")]
        return both[0][: common_length(both)]

    @cached_property
    def prefix(self) -> Prefix:
        """Their keys and values. They are kept, so make a new `FewShot` once the weights have changed."""
        with torch.no_grad():
            return compute_prefix(self.model, self.shared_tokens)

    @property
    def scope(self) -> tuple[object, ...]:
        """All of this that saved work depends on."""
        return self.model.identity, self.prompt("?").text


def few_shot_of(job: Job) -> FewShot:
    """For a rule that declares `FEW_SHOT` and `DEMONSTRATIONS`, as rules/commonsense.smk describes."""
    examples = demonstrations_for(job.read("item_table"), **job.setting("demonstrations"))
    return FewShot(job.model, examples)
