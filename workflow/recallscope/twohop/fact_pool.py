"""Facts by id, and which of them can stand in for one another."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import islice

import pandas as pd

from recallscope.keys import digest
from recallscope.twohop.matching import mention_spans, normalise


@dataclass(frozen=True)
class Fact:
    fact_id: str
    subject: str
    relation_id: str
    object: str
    subject_id: str
    object_id: str
    answers: tuple[str, ...]
    stem: str

    def shares_an_answer(self, other: "Fact") -> bool:
        return not set(map(normalise, self.answers)).isdisjoint(map(normalise, other.answers))

    def shares_an_entity(self, other: "Fact") -> bool:
        ids = {self.subject_id, self.object_id} & {other.subject_id, other.object_id}
        return bool(ids) or self.shares_an_answer(other)

    @property
    def spoken_subject(self) -> str:
        """With its article, if the stem gives it one."""
        return (
            f"the {self.subject}"
            if f" the {self.subject}".lower() in f" {self.stem}".lower()
            else self.subject
        )

    def subject_span(self, question: str) -> tuple[int, int] | None:
        """Where a question names the subject. The spelling of the label itself is the surest sign."""
        for name in (self.spoken_subject, self.subject):
            for flags in (re.NOFLAG, re.IGNORECASE):
                if found := re.search(rf"(?<!\w){re.escape(name)}(?!\w)", question, flags):
                    return found.span()
        return next(iter(mention_spans(question, [self.subject])), None)

    def sentence(self, object: str | None = None) -> str:
        return f"{self.stem} {object or self.object}".removesuffix(".") + "."


def facts_by_id(facts: pd.DataFrame) -> dict[str, Fact]:
    rows = facts.sort_values("fact_id")[list(Fact.__dataclass_fields__)].to_dict("records")
    return {row["fact_id"]: Fact(**row | {"answers": tuple(row["answers"])}) for row in rows}


def draw_facts(
    facts: Iterable[Fact], suits: Callable[[Fact], bool], count: int, seed: int, *purpose: object
) -> list[Fact]:
    """Up to `count` suitable facts. Each has its own lot, so adding facts changes few draws."""
    salt = int(digest(seed, *purpose), 16) | 1
    lots = sorted(facts, key=lambda fact: _number(fact.fact_id) * salt % 2**128)
    return list(islice(filter(suits, lots), count))


@cache
def _number(fact_id: str) -> int:
    return int(digest(fact_id), 16)
