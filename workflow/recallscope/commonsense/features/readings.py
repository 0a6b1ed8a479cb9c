"""The traced items as tokens, with chain of thought and without it."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import pandas as pd

from recallscope.commonsense.demonstrations import job_wording
from recallscope.commonsense.features import jobs
from recallscope.commonsense.features.latents import AnchoredPrompt
from recallscope.commonsense.items import Item
from recallscope.commonsense.passages import Anchors, Text, align
from recallscope.commonsense.prompts import FewShot, PromptWording
from recallscope.errors import RecallscopeError
from recallscope.job import Job
from recallscope.model.model import Model


class WithoutReasoning(FewShot):
    """The same worked examples, with bare answers."""

    _section = "direct"

    def _shown(self, example: Item) -> str:
        return example.options[example.answer]


def readings(
    model: Model,
    demonstrations: Mapping[str, Sequence[Item]],
    anchors: pd.DataFrame,
    traced: pd.DataFrame,
    positions: Collection[str],
    without_reasoning: bool,
    wording: PromptWording | None = None,
) -> Iterator[AnchoredPrompt]:
    """Under either prompt the concept is read at the same token of the question, so the two are paired."""
    kept = traced.loc[traced["failure"].isna(), ["dataset", "item_id"]].merge(anchors)
    for row in kept.to_dict("records"):
        item, examples = Anchors.of(row), demonstrations[row["dataset"]]
        keys = row["dataset"], row["item_id"]
        passage = align(FewShot(model, examples, wording), item)
        if isinstance(passage, str):
            raise RecallscopeError(f"The traced item '{item.item_id}' cannot be read again: {passage}.")
        places = {name: place for name, place in passage.lens_positions().items() if name in positions}
        yield AnchoredPrompt(*keys, "cot", passage.tokens, places)
        if without_reasoning and "concept" in positions:
            text = Text.of(WithoutReasoning(model, examples, wording), item.question)
            concept = text.in_question(item.concept_span)[-1]
            yield AnchoredPrompt(*keys, "no_cot", text.tokens, {"concept": concept})


def traced_prompts(job: Job, positions: Collection[str], without_reasoning: bool) -> list[AnchoredPrompt]:
    """`readings`, for a rule with the inputs `FEATURE_READING` and the setting `demonstrations`."""
    examples, anchors, traced = jobs.demonstrations(job), job.read("anchors"), job.read("traced")
    wording = job_wording(job)
    return list(readings(job.model, examples, anchors, traced, positions, without_reasoning, wording))
