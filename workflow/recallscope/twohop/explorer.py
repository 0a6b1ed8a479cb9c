"""What the page knows of each chain."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from recallscope.config.twohop import Shortcuts
from recallscope.report.groups import Lookup, grouped
from recallscope.report.page.document import CHAIN_BUDGET, write_page
from recallscope.report.page.packing import Entry, Record, in_turns, pack_entries, rounded, short, trace
from recallscope.tables.schema import only
from recallscope.twohop.bridge.explorer import BridgeTests
from recallscope.twohop.columns import GRADE, UNUSABLE
from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS
from recallscope.twohop.filter.tables import KNOWLEDGE
from recallscope.twohop.panels import NEURONS, PROMPTINGS
from recallscope.twohop.scores.tables import GUESSES

CONDITIONS = {"promptings": PROMPTINGS, "neurons": NEURONS}
RowKey = tuple[str, ...]
_KEY = ("model", "chain_id")
_RUN = (*_KEY, "prompting")
_NAMES = ("question", "subject", "relation1", "bridge", "relation2", "answer")
_REPLY = ("reply", "right", "cut_off", "collapsed")


class Chains:
    """From frames of `COHORT`, `FACTS`, `KNOWLEDGE_NEURONS`, `ANSWERS`, `EDITED`, and `CLASSES` at one τ.

    The `cohort` may hold chains that only the bridge study has. `contexts` is a frame of `CONTEXT_ANSWERS`.
    """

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
        contexts: pd.DataFrame | None = None,
        bridge: BridgeTests | None = None,
    ) -> None:
        self._cohort = in_turns(grouped(cohort, "model").values())
        self._contexts = Lookup(CONTEXT_ANSWERS.frame() if contexts is None else contexts, *_KEY)
        self._bridge = bridge
        self._facts = Lookup(facts, "fact_id")
        self._neurons = Lookup(neurons, "model", "fact_id")
        self._answers = Lookup(answers, *_KEY)
        edited = edited[edited.asked == "chain"]
        self._edited = Lookup(edited[[*_RUN, "action", "neurons", "factor", "reasoning", *_REPLY]], *_RUN)
        self._flipped = _flipped(edited, answers)
        # The chosen position comes before `strict`, unless it is `strict` itself.
        classes = classes.sort_values("position", key=lambda names: names == "strict", kind="stable")
        self._classes = Lookup(classes, *_RUN)
        chosen = classes.drop_duplicates(list(_RUN)).dropna(subset="recalled")
        self._shortcuts = _runs(chosen[chosen.recalled != "TT"])
        self._knowledge = Lookup(KNOWLEDGE.frame() if knowledge is None else knowledge, "model", "fact_id")
        self._guesses = Lookup(GUESSES.frame() if guesses is None else guesses, *_KEY)

    def entries(self) -> list[Entry]:
        """Those of the paper's study come first."""
        entries = [Entry(self._listed(chain), partial(self._detail, chain)) for chain in self._cohort]
        return sorted(entries, key=lambda entry: not entry.listed["followed"])

    def _listed(self, chain: Record) -> Record:
        key = chain["model"], chain["chain_id"]
        answers = self._answers[key]
        if not answers and self._bridge and (reply := self._bridge.reply(key)):
            answers = [reply | {"prompting": "no_cot"}]
        return only(chain, "model", *_NAMES) | {
            "key": "/".join(key),
            "outcomes": {answer["prompting"]: self._outcome(key, answer) for answer in answers},
            "followed": key in self._answers,
            "tested": self._bridge.tags(key) if self._bridge else [],
        }

    def _outcome(self, chain: RowKey, answer: Record) -> list[str]:
        """The tags that the list filters by."""
        key = *chain, answer["prompting"]
        tags = [next((kind for kind in ("right", *UNUSABLE) if answer[kind]), "wrong")]
        if key in self._flipped:
            tags.append("broken" if answer["right"] else "repaired")
        return tags + ["shortcut"] * (key in self._shortcuts)

    def _detail(self, chain: Record, full: bool) -> Record:
        key = chain["model"], chain["chain_id"]
        return {
            "hops": [self._hop(chain["model"], chain[name], full) for name in ("fact1_id", "fact2_id")],
            "answers": [self._answer(key, answer, full) for answer in self._answers[key]],
            "guesses": [only(guess, "asked", "question", *_REPLY) for guess in self._guesses[key]],
            "contexts": [
                only(row, "prompting", "context", "sentence", "follows", *_REPLY)
                for row in self._contexts[key]
            ],
            "bridge": self._bridge and self._bridge.detail(key),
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
            hop["neurons"] = [[int(a), int(b), rounded(share, 3)] for a, b, share in neurons] if full else []
        return hop

    def _answer(self, chain: RowKey, answer: Record, full: bool) -> Record:
        key = *chain, answer["prompting"]
        edits = self._edited[key]
        for edit in (edit for edit in edits if not (full and edit["reasoning"])):
            del edit["reasoning"]
        classes = [
            only(row, "position", "tau", "recalled", "recalled_beyond_null")
            | {"ratios": [rounded(row["hop1_ratio"], 3), rounded(row["hop2_ratio"], 3)]}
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


def _runs(table: pd.DataFrame) -> set[RowKey]:
    return set(zip(*(table[name].tolist() for name in _RUN), strict=True))


def _flipped(edited: pd.DataFrame, answers: pd.DataFrame) -> set[RowKey]:
    """The answers that editing both hops' neurons turns right or wrong."""
    # A single hop is edited at the main factor alone, and both hops at the other doses too.
    main = edited.loc[edited.neurons.isin(["hop1", "hop2"]), [*_RUN, "factor"]].drop_duplicates()
    both = edited.loc[edited.neurons == "both", [*_RUN, "factor", *GRADE]].merge(main)
    both = both.merge(answers[[*_RUN, "right"]], on=_RUN, suffixes=("", "_unedited"))
    return _runs(both[(both.right != both.right_unedited) & ~both[list(UNUSABLE)].any(axis=1)])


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
