"""Few-shot chain-of-thought prompts, whose worked examples are one shared prefix."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd
import torch

from recallscope.bundle import prompts
from recallscope.commonsense.demonstrations import job_demonstrations, job_wording
from recallscope.commonsense.items import Item
from recallscope.commonsense.replies import question_text, worked_reply
from recallscope.job import Job
from recallscope.model.attention import Prefix
from recallscope.model.model import Model, common_length
from recallscope.model.prompts import Prompt, format_in_words, render
from recallscope.model.traces import compute_prefix

ASK, REPLY = "Question: ", "Reasoning:"
"""The bundled labels."""
PromptWording = Mapping[str, Any]


class FewShot:
    """One model's prompts for one data set. `wording` is as config/prompts/commonsense_wording.yaml."""

    _section = "reasoning"

    def __init__(
        self, model: Model, demonstrations: Sequence[Item], wording: PromptWording | None = None
    ) -> None:
        self.model, wording = model, wording or prompts("commonsense_wording")
        self.label = f"{wording['question']} "
        self._instruction, self._start = (wording[self._section][key] for key in ("instruction", "start"))
        self.examples = [
            (self.label + question_text(each), f"{self._start} {self._shown(each)}")
            for each in demonstrations
        ]

    def _shown(self, example: Item) -> str:
        return worked_reply(example.rationale, example.options[example.answer])

    def prompt(self, question: str, reply: str = "") -> Prompt:
        """The text for a `question_text`, and as much of a reply as is given. Later words need a space."""
        begun = f"{self._start} {reply}".rstrip()
        return render(self.model, self._instruction, self.examples, self.label + question, begun)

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


def few_shot_of(job: Job, items: pd.DataFrame | None = None) -> FewShot:
    """For a rule with the inputs `FEW_SHOT` and the setting `demonstrations` (rules/commonsense/common.smk).

    `items` are one data set's, by default the input `item_table`.
    """
    job.note_prompts(job.model.name, "commonsense", format_in_words(job.model))
    examples = job_demonstrations(job, job.read("item_table") if items is None else items)
    return FewShot(job.model, examples, job_wording(job))
