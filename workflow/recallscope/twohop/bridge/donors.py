"""Giving each known chain a donor: a known chain of the same relations, with another bridge and answer."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd

from recallscope.keys import digest
from recallscope.methods.mediation import DonorPair, UnfitDonor, pair_with_donor
from recallscope.tables.schema import Row, only
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.bridge.tables import BRIDGE_COHORT
from recallscope.twohop.fact_pool import Fact, FactPool, facts_by_id
from recallscope.twohop.matching import mention_spans

NO_SUBJECT = "the question does not spell out its subject"
NO_DONOR = "no known chain of its relations has another bridge and answer"
UNFIT = "no donor's tokens can be compared with its own"
REASONS = (NO_SUBJECT, NO_DONOR, UNFIT)
_TRIED = 12  # donors for each chain
_COPIED = (
    *("chain_id", "question", "blank_question", "direct_question"),
    *("relation1", "relation2", "bridge_id", "bridge_type"),
)


class KnownChain(NamedTuple):
    chain_id: str
    first: Fact
    second: Fact

    def can_donate_to(self, other: "KnownChain") -> bool:
        return not any(mine.shares_an_answer(theirs) for mine in self[1:] for theirs in other[1:])


def donor_pair(asker: Asker, chain: Any) -> DonorPair:
    """The two runs of a `BRIDGE_COHORT` row."""
    prompt = asker.prompt(Ask(chain.question))
    span = prompt.user_start + int(chain.subject_start), prompt.user_start + int(chain.subject_end)
    answers = f" {chain.answer}", f" {chain.donor_answer}"
    return pair_with_donor(asker.model, prompt.text, span, chain.donor_subject, answers)


class DonorPool:
    """`known` are the chains that may donate. Every chain of `chains` may lend its bridge to a placebo."""

    def __init__(
        self,
        chains: pd.DataFrame,
        known: pd.DataFrame,
        facts: pd.DataFrame,
        knowledge: pd.DataFrame,
        seed: int,
    ) -> None:
        self._facts, self._seed = facts_by_id(facts), seed
        self._right = knowledge[knowledge.right].groupby("fact_id").reply.agg(list)
        self._by_pair: dict[tuple[str, str], list[KnownChain]] = defaultdict(list)
        for row in known.itertuples():
            self._by_pair[row.relation1_id, row.relation2_id].append(self._chain(row))
        self._of_kind = {
            kind: FactPool(self._facts[fact_id] for fact_id in rows.fact1_id.unique())
            for kind, rows in chains.groupby("bridge_type")
        }
        self._onward = {(fact.subject_id, fact.relation_id): fact for fact in self._facts.values()}
        self._spelt = cache(self._spelling)

    def donors(self, row: Any) -> Iterator[KnownChain]:
        """In a seeded order of the chain's own."""
        own, others = self._chain(row), self._by_pair[row.relation1_id, row.relation2_id]
        drawn = sorted(others, key=lambda other: digest(self._seed, "donor", own.chain_id, other.chain_id))
        return (other for other in drawn if other.can_donate_to(own))

    def pair(self, asker: Asker, row: Any) -> Row:
        """The chain's row of `BRIDGE_COHORT`."""
        own = self._chain(row)
        found = dict.fromkeys(BRIDGE_COHORT.columns) | only(row._asdict(), *_COPIED)
        found |= {"model": asker.model.name, "question": row.question.strip()}
        found |= {"bridge": self._spelt(own.first), "bridges": list(own.first.answers)}
        found |= {"answer": self._spelt(own.second), "answers": list(own.second.answers)}
        if not (span := own.first.subject_span(row.question.strip())):
            return found | {"left_out": NO_SUBJECT}
        named = found | {"subject_start": span[0], "subject_end": span[1]}
        donors = list(islice(self.donors(row), _TRIED))
        fit = [each for donor in donors if (each := self._with(asker, named, donor))]
        if not fit:
            return found | {"left_out": UNFIT if donors else NO_DONOR}
        _, best, donor = min(fit, key=lambda each: each[0])
        return best | {"placebo": self._placebo(asker, row, own, donor)}

    def _with(self, asker: Asker, own: Row, donor: KnownChain) -> tuple[Any, Row, KnownChain] | None:
        """The row with this donor, after what speaks against it. None of that depends on a measurement."""
        subject = donor.first.spoken_subject
        row: Row = own | {
            "donor_id": donor.chain_id,
            "donor_subject": subject if own["subject_start"] else subject[0].upper() + subject[1:],
            "donor_bridge": self._spelt(donor.first),
            "donor_bridge_id": donor.first.object_id,
            "donor_answer": self._spelt(donor.second),
            "donor_answers": list(donor.second.answers),
        }
        try:
            pair = donor_pair(asker, pd.Series(row))
        except UnfitDonor:
            return None
        row |= {"equal_lengths": len(pair.own) == len(pair.donor), "shared_tokens": pair.from_last - 1}
        alike = asker.first_token(row["bridge"]) == asker.first_token(row["donor_bridge"])
        return (row["shared_tokens"] > 0, alike, not row["equal_lengths"]), row, donor

    def _placebo(self, asker: Asker, row: Any, own: KnownChain, donor: KnownChain) -> list[str]:
        """Two bridges that are none of the pair's entities. Those that lead to its answers come last."""
        used = [*own[1:], *donor[1:]]
        taken = {asker.first_token(self._spelt(fact)) for fact in used}

        def leads_there(fact: Fact) -> bool:
            onward = self._onward.get((fact.object_id, row.relation2_id))
            return onward is not None and any(map(onward.shares_an_answer, used))

        def is_new(fact: Fact) -> bool:
            return not any(map(fact.shares_an_answer, used))

        others = self._of_kind[row.bridge_type].draw(is_new, 50, self._seed, "placebo", own.chain_id)
        names: dict[int, str] = {}
        for fact in sorted(others, key=lambda f: (leads_there(f), f.relation_id != row.relation1_id)):
            if len(names) < 2 and (token := asker.first_token(self._spelt(fact))) not in taken:
                names.setdefault(token, self._spelt(fact))
        return list(names.values()) if len(names) == 2 else []

    def _chain(self, row: Any) -> KnownChain:
        return KnownChain(row.chain_id, self._facts[row.fact1_id], self._facts[row.fact2_id])

    def _spelling(self, fact: Fact) -> str:
        """The object as the model most often writes it, or else its label."""
        spelt = [
            reply[slice(*span)]
            for reply in self._right.get(fact.fact_id, [])
            for span in mention_spans(reply, fact.answers)[:1]
        ]
        return max(sorted(spelt), key=spelt.count, default=fact.object)
