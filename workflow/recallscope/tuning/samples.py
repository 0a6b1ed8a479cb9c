"""Training items as tokens: the few-shot prompt and the question, then the scored rationale and answer."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from recallscope.commonsense.items import Item, items_of
from recallscope.commonsense.prompts import FewShot
from recallscope.errors import RecallscopeError
from recallscope.model.likelihood import Sample
from recallscope.tuning.components import require_training_items


def training_items(samples: pd.DataFrame, items: pd.DataFrame) -> list[Item]:
    """The items of a table of `SAMPLES`, each with the rationale to learn."""
    require_training_items(samples["item_id"], items)
    by_id = {item.item_id: item for item in items_of(items)}
    return [replace(by_id[row.item_id], rationale=row.rationale) for row in samples.itertuples()]


def encode_samples(few_shot: FewShot, items: Sequence[Item]) -> list[Sample]:
    samples, model = [], few_shot.model
    for item in items:
        prompt, reply = few_shot.sample(item, item.rationale)
        if len(prompt) + len(reply) > model.context:
            raise RecallscopeError(
                f"The training item '{item.item_id}' has {len(prompt) + len(reply)} tokens with its prompt, "
                f"and {model.name} reads {model.context}. Shorten or remove it, or use fewer demonstrations."
            )
        samples.append(Sample((*prompt, *reply), len(reply)))
    return samples
