"""What the page knows of each chain."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from recallscope.config.twohop import Shortcuts
from recallscope.report.page.document import CHAIN_BUDGET, write_page
from recallscope.report.page.packing import Entry, Record, grouped, in_turns, pack_entries, short, trace
from recallscope.tables.schema import only
from recallscope.twohop.columns import UNUSABLE
from recallscope.twohop.filter.tables import KNOWLEDGE
from recallscope.twohop.panels import NEURONS, PROMPTINGS
from recallscope.twohop.scores.tables import GUESSES

CONDITIONS = {"promptings": PROMPTINGS, "neurons": NEURONS}
_KEY = ("model", "chain_id")
_NAMES = ("question", "subject", "relation1", "bridge", "relation2", "answer")
_REPLY = ("reply", "right", "cut_off", "collapsed")


class Chains:
    """From frames of `COHORT`, `FACTS`, `KNOWLEDGE_NEURONS`, `ANSWERS`, `EDITED`, and `CLASSES` at one τ."""

    def __init__(
        self,
        cohort: pd.DataFrame,
        facts: pd.DataFrame,
        neurons: pd.DataFrame,
        answers: pd.DataFrame,
        edited: pd.DataFrame,
        classes: pd.DataFrame,
        knowledge: pd.DataFrame | None = None,
        guesses: pd.DataFrame | None = None,
    ) -> None:
        self._cohort = in_turns(grouped(cohort, "model").values())
        self._facts = grouped(facts, "fact_id")
        self._neurons = grouped(neurons, "model", "fact_id")
        self._answers = grouped(answers, *_KEY)
        self._edited = grouped(edited[edited.asked == "chain"], *_KEY, "prompting")
        # The chosen position comes before `strict`, unless it is `strict` itself.
        classes = classes.sort_values("position", key=lambda names: names == "strict", kind="stable")
        self._classes = grouped(classes, *_KEY, "prompting")
        self._knowledge = grouped(KNOWLEDGE.frame() if knowledge is None else knowledge, "model", "fact_id")
        self._guesses = grouped(GUESSES.frame() if guesses is None else guesses, *_KEY)

    def entries(self) -> list[Entry]:
        return [Entry(self._listed(chain), partial(self._detail, chain)) for chain in self._cohort]

    def _listed(self, chain: Record) -> Record:
        key = chain["model"], chain["chain_id"]
        outcomes = {answer["prompting"]: self._outcome(answer) for answer in self._answers[key]}
        return {"key": "/".join(key), **only(chain, "model", *_NAMES), "outcomes": outcomes}

    def _outcome(self, answer: Record) -> list[str]:
        """The tags that the list filters by."""
        key = answer["model"], answer["chain_id"], answer["prompting"]
        tags = [next((kind for kind in ("right", *UNUSABLE) if answer[kind]), "wrong")]
        # A single hop is edited at the main factor alone, and both hops at the other doses too.
        main = {edit["factor"] for edit in self._edited[key] if edit["neurons"] in ("hop1", "hop2")}
        both = next((e for e in self._edited[key] if e["neurons"] == "both" and e["factor"] in main), None)
        if both and both["right"] != answer["right"] and not (both["collapsed"] or both["cut_off"]):
            tags.append("broken" if answer["right"] else "repaired")
        if (classes := self._classes[key]) and classes[0]["recalled"] not in (None, "TT"):
            tags.append("shortcut")
        return tags

    def _detail(self, chain: Record, full: bool) -> Record:
        key = chain["model"], chain["chain_id"]
        return {
            "hops": [self._hop(chain["model"], chain[name], full) for name in ("fact1_id", "fact2_id")],
            "answers": [self._answer(answer, full) for answer in self._answers[key]],
            "guesses": [only(guess, "asked", "question", *_REPLY) for guess in self._guesses[key]],
        }

    def _hop(self, model: str, fact_id: str, full: bool) -> Record:
        (fact,) = self._facts[fact_id,]
        hop = only(fact, "subject", "relation", "object") | {"answers": list(fact["answers"])}
        asked = self._knowledge[model, fact_id]
        hop["known"] = [sum(row["right"] for row in asked), len(asked)]
        hop["asked"] = [only(row, "question", *_REPLY) for row in asked] if full else []
        for found in self._neurons[model, fact_id]:
            neurons = zip(found["layers"], found["neurons"], found["shares"], strict=True)
            hop |= {"count": len(found["neurons"]), "held_back": found["baseline_question"]}
            hop["neurons"] = [[int(a), int(b), short(share)] for a, b, share in neurons] if full else []
        return hop

    def _answer(self, answer: Record, full: bool) -> Record:
        key = answer["model"], answer["chain_id"], answer["prompting"]
        edits = [
            only(edit, "action", "neurons", "factor", *_REPLY)
            | ({"reasoning": edit["reasoning"]} if full and edit["reasoning"] else {})
            for edit in self._edited[key]
        ]
        classes = [
            only(row, "position", "tau", "recalled", "recalled_beyond_null")
            | {"ratios": [short(row["hop1_ratio"]), short(row["hop2_ratio"])]}
            | {"nulls": [short(row["hop1_null"]), short(row["hop2_null"])]}
            for row in self._classes[key]
        ]
        shown = only(answer, "prompting", *_REPLY) | {"edits": edits, "classes": classes}
        if full:
            # Joined, the tokens repeat the reasoning, which gzip then stores once.
            shown |= {"text": "".join(answer["tokens"]), "lengths": list(map(len, answer["tokens"]))}
            shown["reasoning"] = answer["reasoning"]
            shown["traces"] = [trace(answer["hop1_gate"]), trace(answer["hop2_gate"])]
        return shown


def write_chain_page(
    path: str | Path,
    title: str,
    summary: Sequence[str],
    chains: pd.DataFrame,
    facts: pd.DataFrame,
    neurons: pd.DataFrame,
    answers: pd.DataFrame,
    edited: pd.DataFrame,
    classes: pd.DataFrame,
    *,
    knowledge: pd.DataFrame | None = None,
    guesses: pd.DataFrame | None = None,
    tau: float = Shortcuts().tau,
) -> None:
    """The page of the first chain, under the lines of `summary`.

    The frames are those of `COHORT`, `FACTS`, `KNOWLEDGE_NEURONS`, `ANSWERS`, `EDITED`, `CLASSES`,
    `KNOWLEDGE` and `GUESSES`. Where the classes are for several τ, those for `tau` are shown.
    """
    classes = classes[classes.tau == tau] if classes.tau.nunique() > 1 else classes
    entries = Chains(chains.head(1), facts, neurons, answers, edited, classes, knowledge, guesses).entries()
    write_page(
        path,
        "chain.html",
        pack_entries("chains", entries, CHAIN_BUDGET),
        CONDITIONS,
        title=title,
        summary=summary,
    )
