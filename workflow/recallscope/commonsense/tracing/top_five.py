"""Did the model know better? The right attribute's rank where a reference error begins (§4.6)."""

from typing import Any

import pandas as pd
import torch

from recallscope.commonsense.forks import NO_BETTER, find_fork
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.tables import ITEM, TOP_FIVE
from recallscope.commonsense.words import first_mention
from recallscope.model.patching import last_state
from recallscope.tables.schema import only
from recallscope.tables.store import Store

_TOP = 5


def check_top_five(
    few_shot: FewShot, errors: pd.DataFrame, answers: pd.DataFrame, store: Store | None = None
) -> list[dict[str, Any]]:
    """The rows of `TOP_FIVE`. Scope the store by `few_shot.scope`."""
    rows = errors[errors["error_type"] == "reference"].merge(answers, on=list(ITEM)).to_dict("records")
    cases = [
        (row["question"], row["rationale"], row["wrong_attribute"], list(row["right_attributes"]))
        for row in rows
    ]
    checks = (store or Store()).complete(
        cases, lambda batch: (_check(few_shot, *case) for case in batch), 8, "Reference errors"
    )
    blank = dict.fromkeys(TOP_FIVE.columns)
    return [blank | only(row, *ITEM) | check for row, check in zip(rows, checks, strict=True)]


@torch.no_grad()
def _check(few_shot: FewShot, question: str, rationale: str, wrong: str, right: list[str]) -> dict[str, Any]:
    if not (span := first_mention(rationale, wrong)):
        return {"failure": "the wrong attribute is not found in the rationale"}
    model = few_shot.model
    fork = find_fork(few_shot, question, rationale, span, right) if right else NO_BETTER
    if isinstance(fork, str):
        return {"failure": fork}
    logits = model.unembed(last_state(model, fork.before, few_shot.prefix)["resid_post"][-1])
    rank = int((logits > logits[fork.better].max()).sum()) + 1
    top = [model.decode([token], fork.before) for token in logits.topk(_TOP).indices.tolist()]
    return {"top_tokens": top, "rank": rank, "among": rank <= _TOP}
