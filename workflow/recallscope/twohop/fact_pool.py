"""Facts by id, and which of them can stand in for one another."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd

from recallscope.keys import digest
from recallscope.twohop.matching import as_word, mention_spans, normalise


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
                if found := re.search(as_word(name), question, flags):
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
    """A single `FactPool.draw`."""
    return FactPool(facts).draw(suits, count, seed, *purpose)


class FactPool:
    """Facts to draw from. Each has its own lot, so adding facts changes few draws.

    A lot is the digest of the fact's id times that of the draw's seed and purpose, modulo 2**128.
    """

    def __init__(self, facts: Iterable[Fact]) -> None:
        self._facts = list(facts)
        halves = [divmod(_number(fact.fact_id), 2**64) for fact in self._facts]
        self._high, self._low = np.array(halves, np.uint64).reshape(-1, 2).T.copy()

    def draw(self, suits: Callable[[Fact], bool], count: int, seed: int, *purpose: object) -> list[Fact]:
        """Up to `count` suitable facts, the lowest lots first."""
        salt = int(digest(seed, *purpose), 16) | 1
        return list(islice(filter(suits, self._in_order(salt)), count))

    def _in_order(self, salt: int) -> Iterator[Fact]:
        """By the upper 64 bits of the lots, but for a carry. Only lots within one in 2**62 could swap."""
        high, low = map(np.uint64, divmod(salt, 2**64))
        half, mask = np.uint64(32), np.uint64(2**32 - 1)
        upper, lower = self._low >> half, self._low & mask
        lots = self._high * low + self._low * high + upper * (low >> half)
        lots += (upper * (low & mask) >> half) + (lower * (low >> half) >> half)
        # A draw seldom looks beyond the first few, so the others are sorted only if it does.
        early = lots < 2**64 // max(2, len(lots) // 16)
        for places in map(np.flatnonzero, (early, ~early)):
            yield from (self._facts[place] for place in places[lots[places].argsort()])


@cache
def _number(fact_id: str) -> int:
    return int(digest(fact_id), 16)
