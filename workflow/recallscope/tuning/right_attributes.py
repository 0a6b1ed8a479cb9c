"""The right attribute of an item, and the lens on it before and after tuning (the paper's Figure 16).

The base model's own attribute cannot stand in for it: it is wrong in just the cases that tuning should mend.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
import torch

from recallscope.commonsense.anchor_rules import anchors_by_rule
from recallscope.commonsense.forks import Fork, find_fork
from recallscope.commonsense.items import Item
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.replies import CUE
from recallscope.commonsense.tables import STREAMS
from recallscope.commonsense.words import Span, first_mention, new_words, stems
from recallscope.methods.lens import lens
from recallscope.model.patching import read
from recallscope.tables.schema import Row
from recallscope.tables.store import Store


class RightAttribute(NamedTuple):
    position: str
    source: str
    rationale: str
    span: Span
    """The attribute that the rationale has."""
    corrections: Sequence[str] = ()
    """What should stand there. With none, that attribute is right."""


def in_reply(item: Item, anchors: Mapping[str, Any], error: Mapping[str, Any] | None) -> RightAttribute | str:
    """By the answer key where the reply's attribute is an option (Table 5), else by the assistant.

    A right answer does not show that any other attribute is right: models reach it by false facts too.
    """
    rationale, named = anchors["reply"].rpartition(CUE)[0].rstrip(), set()
    if pd.isna(anchors["failure"]) and not item.yes_no and item.benchmark != "winogrande":
        said = stems(*new_words([anchors["attribute"]], set()))
        named = {option for option in item.options if said and said <= stems(option)}
    if len(named) == 1:
        right, (start, end) = item.options[item.answer], map(int, anchors["attribute_span"])
        if right in named:
            return RightAttribute("right_attribute", "options", rationale, (start, end))
        if telling := new_words([right], stems(*named))[:1]:
            return RightAttribute("wrong_attribute", "options", rationale, (start, end), telling)
        return "the right option has no word of its own"
    if error and error["error_type"] == "reference":
        span = first_mention(rationale, error["wrong_attribute"])
        corrections = list(error["right_attributes"])
        if span and corrections:
            return RightAttribute("wrong_attribute", "assistant", rationale, span, corrections)
    return "the reply has no attribute that is an option, or that the assistant corrected"


def in_given_rationale(item: Item) -> RightAttribute | str:
    """A data set's own rationale is right, so its attribute is. No model has a part in choosing it."""
    if not (rationale := " ".join(item.rationale.split())):
        return "the data set gives no rationale"
    found = anchors_by_rule(item, rationale, item.answer)
    if isinstance(found, str):
        return found
    return RightAttribute("given_attribute", "rules", rationale, found.attribute)


def follow_right_attributes(
    few_shot: FewShot,
    anchors: pd.DataFrame,
    errors: pd.DataFrame | None,
    held_out: Sequence[Item],
    count: int,
    store: Store | None = None,
) -> tuple[list[Row], list[Row]]:
    """Rows of `RIGHT_ATTRIBUTES`, and the curves of the first `count` items at each position.

    `anchors` and `errors` are the base model's. Scope the store by `few_shot.scope`.
    """
    items = {item.item_id: item for item in held_out}
    judged = {
        (row["dataset"], row["item_id"]): row for row in ([] if errors is None else errors.to_dict("records"))
    }
    rows, chosen = [], []
    found_so_far: Counter[str] = Counter()
    for row in anchors[anchors["item_id"].isin(items)].to_dict("records"):
        item = items[row["item_id"]]
        error = judged.get((row["dataset"], item.item_id))
        texts = {"reply": in_reply(item, row, error), "given": in_given_rationale(item)}
        for text, found in texts.items():
            keys = {"item_id": item.item_id, "text": text}
            fork = (
                found
                if isinstance(found, str)
                else find_fork(few_shot, row["question"], found.rationale, found.span, found.corrections)
            )
            if isinstance(found, str) or isinstance(fork, str):
                missing = dict.fromkeys(("position", "source", "attribute", "corrections"))
                rows.append(keys | missing | {"failure": fork, "read": False})
                continue
            found_so_far[found.position] += 1
            if is_read := found_so_far[found.position] <= count:
                chosen.append((item.item_id, found.position, fork))
            rows.append(
                keys
                | {"position": found.position, "source": found.source, "failure": None, "read": is_read}
                | {"attribute": found.rationale[slice(*found.span)], "corrections": list(found.corrections)}
            )
    curves = (store or Store()).complete(
        [fork for _, _, fork in chosen],
        lambda batch: [_curves(few_shot, fork) for fork in batch],
        16,
        "Right attributes",
    )
    return rows, [
        {"item_id": item_id, "position": position} | curve
        for (item_id, position, _), own in zip(chosen, curves, strict=True)
        for curve in own
    ]


@torch.no_grad()
def _curves(few_shot: FewShot, fork: Fork) -> list[Row]:
    """Any of several corrections would do, so their probabilities add up."""
    groups = {"right": fork.better, "wrong": [fork.said]} if fork.better else {"right": [fork.said]}
    last = len(fork.before) - 1
    state = read(few_shot.model, fork.before, last, few_shot.prefix).at(last)
    streams = torch.stack([state[stream] for stream in STREAMS])
    logs = lens(few_shot.model, streams, [token for tokens in groups.values() for token in tokens])
    return [
        {"stream": stream, "tokens": name, "probability": values.exp().sum(-1).tolist()}
        for name, part in zip(groups, logs.split(list(map(len, groups.values())), -1), strict=True)
        for stream, values in zip(STREAMS, part, strict=True)
    ]
