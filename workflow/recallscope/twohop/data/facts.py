"""Entities, facts and chains, and the count of the chains that each step removes."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from recallscope.errors import RecallscopeError
from recallscope.keys import digest
from recallscope.twohop.matching import mentions, normalise

T = TypeVar("T")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entity:
    id: str
    label: str
    aliases: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (self.label, *self.aliases)

    def is_named_in(self, text: str) -> bool:
        """Stricter than grading: a short label counts anywhere ("U2"), and so does a code in capitals.

        "BBC One" names the BBC, but "Where can you find it?" does not name Canada, whose alias is CAN.
        """
        if mentions(text, self.names) or not self._codes.isdisjoint(
            re.findall(r"\w+", text.replace(".", ""))
        ):
            return True
        label = normalise(self.label)
        return bool(label) and f" {label} " in f" {normalise(text)} "

    @cached_property
    def _codes(self) -> frozenset[str]:
        names = (name.replace(".", "") for name in self.aliases)
        return frozenset(name for name in names if len(name) > 1 and name.isupper())


@dataclass(frozen=True)
class Relation:
    id: str
    label: str
    description: str = ""


@dataclass(frozen=True)
class CandidateFact:
    subject: Entity
    relation: Relation
    objects: tuple[Entity, ...]
    """Every right object. The first stands for them all."""
    questions: tuple[str, ...] = ()
    """The user's own."""

    @cached_property
    def id(self) -> str:
        return digest(self.subject.id, self.relation.id)[:16]

    @property
    def object(self) -> Entity:
        return self.objects[0]


@dataclass(frozen=True)
class CandidateChain:
    first: CandidateFact
    second: CandidateFact
    popularity: float | None = None
    question: str | None = None
    """The user's own."""

    @cached_property
    def id(self) -> str:
        return digest(self.first.id, self.second.id)[:16]

    @property
    def pair(self) -> tuple[str, str]:
        return self.first.relation.id, self.second.relation.id

    @property
    def hidden(self) -> tuple[Entity, ...]:
        """What the two-hop question must not name."""
        return (*self.first.objects, *self.second.objects)


@dataclass
class Attrition:
    rows: list[dict[str, Any]] = field(default_factory=list)
    fates: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By a chain's id, the step that removed it and why. A graph's chains have none before sampling."""
    sources: list[dict[str, Any]] = field(default_factory=list)
    """The rows of a user's file, for `FILE_ROWS`."""

    def start(self, found: int, advice: str) -> None:
        self.rows.append({"step": "found", "removed": 0, "left": found})
        if not found:
            raise RecallscopeError(f"No two-hop chain was found. {advice}")

    def record(self, step: str, removed: int, advice: str = "") -> None:
        left = self.rows[-1]["left"] - removed
        self.rows.append({"step": step, "removed": removed, "left": left})
        if removed:
            log.info("%s: %d chains removed, %d left", step, removed, left)
        if not left:
            steps = ", ".join(f"{row['step']} {row['removed']}" for row in self.rows if row["removed"])
            raise RecallscopeError(f"No chain is left after the step '{step}' (removed: {steps}). {advice}")

    def drop(self, step: str, chains: Sequence[T], unfit: Callable[[T], Any], advice: str) -> list[T]:
        kept = [chain for chain in chains if not unfit(chain)]
        self.record(step, len(chains) - len(kept), advice)
        return kept


def distinct_facts(chains: Iterable[CandidateChain]) -> list[CandidateFact]:
    return list({fact.id: fact for chain in chains for fact in (chain.first, chain.second)}.values())
