"""Tracing items: one clean pass each, a counterfactual that works, and all that is read off the two."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import pandas as pd
import torch
from torch import Tensor

from recallscope.commonsense import tables
from recallscope.commonsense.passages import Anchors, Passage, Text, align
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.tracing.backtrace import back_trace
from recallscope.commonsense.tracing.lens import (
    Groups,
    broadcast_control,
    control_words,
    margins,
    passage_curves,
    token_groups,
)
from recallscope.config.commonsense import Backtrace
from recallscope.config.models import Mode
from recallscope.model.attention import Prefix
from recallscope.model.logits import chosen_logits
from recallscope.model.patching import CleanRun, State, head_outputs, last_state, patch, read
from recallscope.progress import Progress
from recallscope.tables.schema import Table, only
from recallscope.tables.store import Store

log = logging.getLogger(__name__)
Results = dict[str, list[dict[str, Any]]]
OUTPUTS: dict[str, Table] = {
    "traced": tables.TRACED,
    "counterfactuals": tables.COUNTERFACTUALS,
    "patching": tables.PATCHING,
    "lens": tables.LENS_CURVES,
    "margins": tables.MARGINS,
    "attention": tables.ATTENTION,
    "concept_heads": tables.CONCEPT_HEADS,
    "edges": tables.EDGES,
}


@dataclass(frozen=True)
class TracingOptions:
    """What the study needs beyond choosing components, which takes patching at the attribute and the lens."""

    mode: Mode = "through_mlps"
    ordinary_tokens: int = 4
    backtrace: Backtrace = Backtrace()  # noqa: RUF009 (it is frozen)
    seed: int = 0


def trace_items(
    few_shot: FewShot,
    anchors: pd.DataFrame,
    edits: pd.DataFrame,
    count: int,
    study: TracingOptions | None,
    store: Store | None = None,
) -> Results:
    """The rows of each of `OUTPUTS`, for the first `count` items that can be traced.

    The earlier ones are the `choose` half, and the later ones `measure`. Scope the store by `few_shot.scope`.
    """
    store, results = store or Store(), Results({name: [] for name in OUTPUTS})
    done: list[str] = []
    progress = Progress("Traced items", count)
    records = anchors.to_dict("records")
    for index, row in enumerate(records):
        if isinstance(row["failure"], str):
            found = {"traced": [{"failure": row["failure"]}]}
        elif len(done) == count:
            found = {"traced": [{"failure": "not needed"}]}
        else:
            own = edits[edits["item_id"] == row["item_id"]].drop(columns=list(tables.ITEM)).to_dict("records")
            following = records[index + 1 :] + records[:index]
            others = [other for other in following if not isinstance(other["failure"], str)]
            controls = control_words(row, others) if study else {}
            key = (item := Anchors.of(row), own, controls, study)
            if key not in store:
                store.save([(key, _TracedItem(few_shot, item, own, controls).trace(study))])
            found = store[key]
        common = only(row, *tables.ITEM)
        if found["traced"][0]["failure"] is None:
            done.append(row["item_id"])
            progress.advance()
        for name, rows in found.items():
            base = {column: common.get(column) for column in OUTPUTS[name].columns}
            results[name] += [base | each for each in rows]
    _mark_halves(results, done)
    if len(done) < count:
        reasons = Counter(row["failure"] for row in results["traced"] if row["failure"])
        log.warning(
            "Only %d of %d items could be traced (%s). Raise commonsense.candidates.",
            len(done),
            count,
            "; ".join(f"{n}: {reason}" for reason, n in reasons.most_common()) or "no items",
        )
    return results


def _mark_halves(results: Results, traced: Sequence[str]) -> None:
    """An item's control words are the attributes of those that follow it, so neighbours share a half.

    Dealt in turn, a layer that favours one half's words would be chosen, and then raise the other's control.
    """
    half = {item: "choose" if 2 * index < len(traced) else "measure" for index, item in enumerate(traced)}
    for name, table in OUTPUTS.items():
        if "half" in table.columns:
            for row in results[name]:
                row["half"] = half.get(row["item_id"])


class _TracedItem:
    def __init__(
        self,
        few_shot: FewShot,
        anchors: Anchors,
        edits: Sequence[Mapping[str, Any]],
        controls: Mapping[str, Sequence[str]],
    ) -> None:
        self.few_shot, self.model, self.anchors, self.edits = few_shot, few_shot.model, anchors, edits
        self.controls = controls
        self.results: Results = defaultdict(list)

    @torch.no_grad()
    def trace(self, study: TracingOptions | None) -> Results:
        passage = align(self.few_shot, self.anchors)
        outcome = passage if isinstance(passage, str) else self._measure(passage, study)
        return self.results | {"traced": [{"failure": outcome} if isinstance(outcome, str) else outcome]}

    def _measure(self, passage: Passage, study: TracingOptions | None) -> dict[str, Any] | str:
        model, results = self.model, self.results
        # Most failures are here, so the clean pass waits.
        other = self._counterfactual(passage, "attribute", self.few_shot.prefix)
        if isinstance(other, str):
            return other
        reading = read(model, passage.tokens[:-1], passage.start - 1, self.few_shot.prefix)
        if not self._predicts(passage, reading, "attribute"):
            return "the model does not predict the attribute's first token"
        groups = token_groups(model, self.anchors, passage, self.controls)
        scores = self._patch(passage, reading, "attribute", other)
        results["lens"] = passage_curves(model, passage, reading, groups)
        response_failure = self._study(passage, reading, groups, scores, study) if study else "not needed"
        places = {"concept": passage.concept[-1], "question_end": passage.question_end}
        places |= {"attribute": passage.attribute, "response": passage.response}
        return {
            "failure": None,
            "response_failure": response_failure,
            "tokens": model.token_texts(passage.tokens[passage.start - 1 :])[1:],
            "roles": passage.roles[passage.start :],
            **{f"{name}_token": position - passage.start for name, position in places.items()},
        }

    def _study(
        self,
        passage: Passage,
        reading: CleanRun,
        groups: Groups,
        scores: Mapping[Mode, Tensor],
        study: TracingOptions,
    ) -> str | None:
        """Returns why the response could not be patched, if it could not."""
        model, results, patched = self.model, self.results, {passage.attribute: scores[study.mode]}
        other: State | str = "the model does not predict the response's first token"
        if self._predicts(passage, reading, "response"):
            other = self._counterfactual(passage, "response", reading.prefix)
        if not isinstance(other, str):
            patched[passage.response] = self._patch(passage, reading, "response", other)[study.mode]
        results["edges"] = back_trace(model, passage, reading, patched, study.backtrace)
        results["lens"] += broadcast_control(self.few_shot, self.anchors, reading, groups)
        results["margins"] = margins(model, passage, reading, groups, study.ordinary_tokens, study.seed)
        results["attention"] = [row for at in tables.POSITIONS for row in _by_role(passage, reading, at)]
        if groups["unrelated"]:
            outputs = head_outputs(model, reading.at(passage.concept[-1])["heads"])
            own, unrelated = (
                chosen_logits(model, outputs, tokens).mean(-1)
                for tokens in (groups["predicted"] + groups["general"], groups["unrelated"])
            )
            results["concept_heads"] = [{"heads": (own - unrelated).flatten().tolist()}]
        return other if isinstance(other, str) else None

    def _predicts(self, passage: Passage, reading: CleanRun, anchor: str) -> bool:
        """It may not, where the text splits into other tokens than the model wrote."""
        position = passage.predicting(anchor)
        logits = self.model.unembed(reading.at(position)["resid_post"][-1])
        return bool(logits[passage.tokens[position + 1]] == logits.max())

    def _counterfactual(self, passage: Passage, anchor: str, prefix: Prefix) -> State | str:
        """The state after the first edit that changes the prediction. A change of case alone is none."""
        model, position = self.model, passage.predicting(anchor)
        token = model.decode(passage.tokens[position + 1 : position + 2], passage.tokens[: position + 1])
        span = self.anchors.attribute_span if anchor == "attribute" else self.anchors.response_span
        edits = [edit for edit in self.edits if edit["position"] == anchor]
        for edit in edits:
            # With the anchor's words after it, the edited text ends at the same point of a word.
            said = self.anchors.reply[slice(*span)]
            text = Text.of(self.few_shot, edit["question"], edit["reply"] + said)
            tokens = text.tokens[: text.in_reply((len(edit["reply"]), len(edit["reply"]) + 1))[0]]
            state = last_state(model, tokens, prefix)
            predicted = model.decode([int(model.unembed(state["resid_post"][-1]).argmax())], tokens)
            changed = predicted.strip().casefold() != token.strip().casefold()
            self.results["counterfactuals"].append(
                {**edit, "token": token, "predicted": predicted, "changed": changed}
            )
            if changed:
                return state
        return "no edit changes the prediction" if edits else "no edit could be made"

    def _patch(self, passage: Passage, reading: CleanRun, anchor: str, other: State) -> dict[Mode, Tensor]:
        position, scores = passage.predicting(anchor), {}
        for mode in get_args(Mode):
            effects = patch(self.model, reading.at(position), other, passage.tokens[position + 1], mode=mode)
            self.results["patching"].append(
                {"position": anchor, "mode": mode, "logit": effects.clean}
                | {"heads": effects.heads.flatten().tolist(), "mlps": effects.mlps.tolist()}
            )
            scores[mode] = effects.heads
        return scores


def _by_role(passage: Passage, reading: CleanRun, anchor: str) -> list[dict[str, Any]]:
    position = passage.predicting(anchor)
    weights, places = reading.attention(position).flatten(0, 1), defaultdict(list)
    for index in range(1, position + 1):  # the first token is a sink
        places[passage.roles[index]].append(index)
    if anchor == "response":
        places["last_sentence"] = list(passage.last_sentence)
    return [
        {
            "position": anchor,
            "source": role,
            "count": len(indices),
            "weights": weights[:, indices].sum(-1).tolist(),
        }
        for role, indices in places.items()
    ]
