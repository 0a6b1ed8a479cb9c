"""The traced items as tokens, with chain of thought and without it."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import pandas as pd

from recallscope.commonsense.features.latents import AnchoredPrompt
from recallscope.commonsense.items import Item
from recallscope.commonsense.passages import Anchors, Text, align
from recallscope.commonsense.prompts import ASK, FewShot
from recallscope.commonsense.replies import question_text
from recallscope.errors import RecallscopeError
from recallscope.model.model import Model
from recallscope.model.prompts import Prompt, render

_INSTRUCTION, _REPLY = "Give the answer alone.", "Answer:"


class WithoutReasoning(FewShot):
    """The same worked examples, with bare answers."""

    def __init__(self, model: Model, demonstrations: Sequence[Item]) -> None:
        super().__init__(model, ())
        self.examples = [
            (ASK + question_text(each), f"{_REPLY} {each.options[each.answer]}") for each in demonstrations
        ]

    def prompt(self, question: str, reply: str = "") -> Prompt:
        return render(self.model, _INSTRUCTION, self.examples, ASK + question, f"{_REPLY} {reply}".rstrip())


def readings(
    model: Model,
    demonstrations: Mapping[str, Sequence[Item]],
    anchors: pd.DataFrame,
    traced: pd.DataFrame,
    positions: Collection[str],
    without_reasoning: bool,
) -> Iterator[AnchoredPrompt]:
    """Under either prompt the concept is read at the same token of the question, so the two are paired."""
    kept = traced.loc[traced["failure"].isna(), ["dataset", "item_id"]].merge(anchors)
    for row in kept.to_dict("records"):
        item, examples = Anchors.of(row), demonstrations[row["dataset"]]
        keys = row["dataset"], row["item_id"]
        passage = align(FewShot(model, examples), item)
        if isinstance(passage, str):
            raise RecallscopeError(f"The traced item '{item.item_id}' cannot be read again: {passage}.")
        places = {name: place for name, place in passage.lens_positions().items() if name in positions}
        yield AnchoredPrompt(*keys, "cot", passage.tokens, places)
        if without_reasoning and "concept" in positions:
            text = Text.of(WithoutReasoning(model, examples), item.question)
            concept = text.in_question(item.concept_span)[-1]
            yield AnchoredPrompt(*keys, "no_cot", text.tokens, {"concept": concept})
