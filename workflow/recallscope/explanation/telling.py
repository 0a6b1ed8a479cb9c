"""One chain's measurements, told in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from recallscope.config.twohop import TwoHop
from recallscope.explanation.bridge import tell_bridge
from recallscope.report.groups import where
from recallscope.twohop.bridge.tables import BRIDGE_COHORT, BRIDGE_EFFECTS, REWRITTEN
from recallscope.twohop.columns import UNUSABLE

_PROMPTINGS = {"no_cot": "Without reasoning", "few_shot": "With chain of thought"}
_RECALL = {
    "T": "was recalled",
    "F": "was not recalled",
    "?": "cannot be called recalled",
}
_OWN = {"hop1": "hop 1's neurons", "hop2": "hop 2's neurons", "both": "both hops' neurons"}
_CONTROLS = {
    "random": "as many random neurons",
    "matched": "as many equally active neurons",
    "logit_bias": "a logit bias as large as hop 2's direct path",
}


@dataclass(frozen=True, repr=False)
class Explanation:
    """`str()` tells it; the frames have the columns of the workflow's tables of the same names."""

    settings: TwoHop
    chains: pd.DataFrame
    facts: pd.DataFrame
    knowledge: pd.DataFrame
    neurons: pd.DataFrame
    answers: pd.DataFrame
    ratios: pd.DataFrame
    classes: pd.DataFrame
    edited: pd.DataFrame
    bridge_cohort: pd.DataFrame = field(default_factory=BRIDGE_COHORT.frame)
    bridge_effects: pd.DataFrame = field(default_factory=BRIDGE_EFFECTS.frame)
    rewritten: pd.DataFrame = field(default_factory=REWRITTEN.frame)

    def __repr__(self) -> str:
        return "\n".join([self.chains.question.item(), "", *self._lines()])

    def save_page(self, path: str | Path) -> None:
        from recallscope.twohop.explorer import write_chain_page

        summary = [line.strip() for line in self._lines() if line]
        tables = self.chains, self.facts, self.neurons, self.answers, self.edited, self.classes
        write_chain_page(path, self.chains.question.item(), summary, *tables, knowledge=self.knowledge)

    def _lines(self) -> Iterator[str]:
        yield from tell_bridge(self.bridge_cohort, self.bridge_effects, self.rewritten)
        yield ""
        yield from self._knowledge()
        yield ""
        yield from self._answers()
        yield ""
        yield from self._edits()

    def _knowledge(self) -> Iterator[str]:
        for hop, fact_id in enumerate([self.chains.fact1_id.item(), self.chains.fact2_id.item()], 1):
            fact, asked = where(self.facts, fact_id=fact_id).iloc[0], where(self.knowledge, fact_id=fact_id)
            known = asked.right.mean() >= self.settings.filter.known_share
            line = f"Hop {hop} ({fact.stem} {fact.object}): {'known' if known else 'not known'}, "
            line += f"{asked.right.sum()} of {len(asked)} wordings right"
            line += "" if known else f"; it says {asked[~asked.right].reply.str.strip().mode()[0]!r}"
            located = where(self.neurons, fact_id=fact_id)
            line += "".join(f", {len(neurons)} neurons" for neurons in located.neurons)
            yield f"{line}."
            for layers in located.left_out:
                if len(layers):
                    yield f"  Left out as numerical noise: layer {', '.join(map(str, layers))}."

    def _answers(self) -> Iterator[str]:
        tau = self.settings.shortcuts.tau
        classes = where(self.classes, position=self.settings.score.position, tau=tau)
        for row in self.answers.merge(classes).itertuples():
            yield f"{_PROMPTINGS[row.prompting]}: {row.reply!r}, which is {_outcome(row)}."
            if row.reasoning:
                yield f"  Its reasoning: {' '.join(row.reasoning.split())!r}"
            if len(self.neurons):
                ratios, nulls = _by_hop(row.hop1_ratio, row.hop2_ratio), _by_hop(row.hop1_null, row.hop2_null)
                yield f"  Its neurons' activity, against asking for each fact alone: {ratios}."
                yield f"  Share of invented subjects with which they also reach τ = {tau:.0%}: {nulls}."
            if pd.notna(row.recalled):
                hops = (f"hop {hop} {_RECALL[mark]}" for hop, mark in enumerate(row.recalled_beyond_null, 1))
                yield f"  Class {row.recalled} by the paper's rule. Allowing for those, {' and '.join(hops)}."

    def _edits(self) -> Iterator[str]:
        if self.neurons.empty:
            yield "The model does not know both facts, so there is no recall to measure or enhance."
            return
        right = where(self.answers, prompting="no_cot").right.item()
        verb = "breaks" if right else "repairs"
        action = (
            "Zeroing neurons" if right else f"Multiplying neurons by {self.settings.interventions.factor:g}"
        )
        yield f"{action}, without reasoning:"
        flipped, unknown = {}, []
        for name, words in (_OWN | _CONTROLS).items():
            if len(rows := where(self.edited, neurons=name)):
                usable = ~(rows.collapsed | rows.cut_off)
                flips = (rows.right != right) & usable
                flipped[name] = flips.any()
                unknown += [] if usable.any() else [words]
                draws = (
                    f" in {flips.sum()} of {len(rows)} draws"
                    if len(rows) > 1
                    else f" ({rows.reply.item()!r})"
                )
                lost = [f"the reply is {_outcome(row)} ({row.reply!r})" for row in rows[~usable].itertuples()]
                yield f"  {words}: {f'{verb} it{draws}' if flips.any() else next(iter(lost), 'no')}"
        controls = [words for name, words in _CONTROLS.items() if flipped.get(name)]
        if unknown:
            yield f"No conclusion, since the reply collapsed or was cut off with {'; '.join(unknown)}."
        elif not any(flipped.get(name) for name in _OWN):
            yield f"No edit of the chain's own neurons {verb} the answer."
        elif controls:
            yield f"Editing its own neurons {verb} the answer, but so does a control: {'; '.join(controls)}."
        else:
            yield f"Editing its own neurons {verb} the answer, and no control does."


def _outcome(reply: Any) -> str:
    apart = [kind.replace("_", " ") for kind in UNUSABLE if getattr(reply, kind)]
    return ", but ".join(["right", *apart[:1]]) if reply.right else next(iter(apart), "wrong")


def _by_hop(*shares: float) -> str:
    words = ("not measurable" if pd.isna(share) else f"{share:.0%}" for share in shares)
    return ", ".join(f"hop {hop} {word}" for hop, word in enumerate(words, 1))
