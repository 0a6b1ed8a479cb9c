"""The built-in rule: a reply is right if it asserts one of the names, and offers no other candidate."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import regex

from recallscope.methods.grading.names import countries
from recallscope.methods.grading.negation import is_denied
from recallscope.methods.grading.pieces import Piece, pieces
from recallscope.methods.grading.rivals import Rivals
from recallscope.methods.grading.terms import key_of, without_markup

_SENTENCE_END = regex.compile(r"[.!?。！？]")
_COMMA, _LIST_MARK = regex.compile(r"[,，]"), regex.compile(r"[;/|\n、；]")
_AND, _OR = {"and", "和", "と"}, {"or", "vs", "versus", "或"}
_IS = {"is", "was", "are", "were", "be", "s", "answer", "是"}
_REGION, _COUNTRY = 1, 2


def grade(reply: str, names: Iterable[str], *, rivals: Iterable[str] = ()) -> bool:
    """Whether a model's final answer gives one of the `names`, and no other candidate beside it.

    `names` are the labels and aliases of every right answer. `rivals` are those of other entities: with them,
    "carbon dioxide" is not carbon, and "French, German" is a list. Their index is kept for the next call.
    """
    return gives_answer(reply, _listed(names), _indexed(_listed(rivals)))


def gives_answer(reply: str, names: Sequence[str], rivals: Rivals, bridge: Sequence[str] = ()) -> bool:
    """`bridge` names what the answer may stand beside, as the town does in "Austin, Texas"."""
    if key_of(reply) and any(reply.strip() == name.strip() for name in names):
        return True
    row = pieces(without_markup(reply), names, bridge, rivals)
    reading = _ParsedReply(row, names, rivals)
    asserted = (at for at, piece in enumerate(row) if reading.is_answer(piece) and at not in reading.denied)
    return (first := next(asserted, None)) is not None and reading.stands_alone(first)


def _listed(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


@lru_cache(maxsize=8)
def _indexed(rivals: tuple[str, ...]) -> Rivals:
    return Rivals(rivals)


@lru_cache(maxsize=1024)
def _is_quantity(text: str) -> bool:
    return [piece.role for piece in pieces(text, (), (), _indexed(()))] == ["quantity"]


class _ParsedReply:
    """One reply. A phrase is a run of content words with nothing but spaces and hyphens between them."""

    def __init__(self, row: list[Piece], names: Sequence[str], rivals: Rivals) -> None:
        self.row, self.rivals, self.keys = row, rivals, [key_of(name) for name in names]
        self.denied = {at for at, piece in enumerate(row) if piece.is_content and is_denied(row, at)}
        self.is_country = any(key in countries() and len("".join(key)) > 2 for key in self.keys)
        self.phrases: list[range] = []
        for at, piece in enumerate(row):
            if piece.is_content and piece.word not in _AND | _OR:
                joined = self.phrases and self.phrases[-1].stop == at and not piece.gap.strip(" -–'\"“”‘’")
                self.phrases.append(range(self.phrases.pop().start if joined else at, at + 1))

    def is_answer(self, piece: Piece) -> bool:
        """An address such as "Milan, Italy" may be one name, and gives its last part."""
        _, comma, last = piece.text.rpartition(",")
        if comma and piece.role in ("bridge", "rival") and key_of(last) in self.keys:
            return not self._is_same_kind(piece)
        return piece.role == "answer"

    def stands_alone(self, answer: int) -> bool:
        own = next(place for place, phrase in enumerate(self.phrases) if answer in phrase)
        beside = [at for at in self.phrases[own] if at != answer]
        return not (
            any(self._competes(at, answer) for at in beside)
            or any(self._is_announced(at) and self._competes(at, answer) for at in range(answer))
            or any(self._is_concluded(at) and self._competes(at, answer) for at in range(len(self.row)))
            or self._has_alternative(answer)
            or self._is_listed(answer, self.phrases[own::-1])
            or self._is_listed(answer, self.phrases[own:])
        )

    def _competes(self, at: int, answer: int) -> bool:
        """Whether a piece is known to be another candidate, and not a smaller or a larger place."""
        piece = self.row[at]
        if at in self.denied or self.is_answer(piece) or piece.role in ("word", "bridge"):
            return False
        if piece.role == "quantity":
            return _is_quantity(self.row[answer].text)
        if self.is_country:
            return self._extent(at) == _COUNTRY and not self._is_british(at, answer)
        return self._is_same_kind(piece) and (at < answer or self._extent(at) <= self._extent(answer))

    def _is_same_kind(self, piece: Piece) -> bool:
        return piece.role == "rival" and self.rivals.is_same_kind(piece.key, self.keys[0])

    def _is_british(self, *places: int) -> bool:
        """The United Kingdom is a country of countries: "Wales, UK" is an address."""
        small, large = (" ".join(self.row[at].key) for at in sorted(places))
        parts = ("england", "scotland", "wales", "northern ireland")
        return small in parts and large in ("uk", "united kingdom", "great britain")

    def _extent(self, at: int) -> int:
        piece = self.row[at]
        if piece.key in countries() or (self.is_country and self.is_answer(piece)):
            return _COUNTRY
        return _REGION if piece.key in self.rivals.regions else 0

    def _is_announced(self, at: int) -> bool:
        """Whether a piece is itself given as the answer: "It is Lyon, south of Paris"."""
        return (not at or self.row[at - 1].word in _IS) and bool(self.row[at + 1].gap.strip())

    def _is_concluded(self, at: int) -> bool:
        """Whether a piece follows "answer is" or "answer:", and so overrules what came before."""
        before = [piece.word for piece in self.row[:at]]
        return before[-1:] == ["answer"] or before[-2:] == ["answer", "is"]

    def _has_alternative(self, answer: int) -> bool:
        """Whether the answer's sentence has an "or" with no right name on one side."""
        starts = [at for at, piece in enumerate(self.row) if _SENTENCE_END.search(piece.gap)]
        starts = [at for at in starts if self.row[at].word not in _OR]
        first = max((at for at in starts if at <= answer), default=0)
        last = min((at for at in starts if at > answer), default=len(self.row))
        ors = [at for at in range(first + 1, last) if self.row[at].word in _OR and self.row[at].text != "OR"]
        sides = (range(start, stop) for start, stop in pairwise([first, *ors, last]))
        return not all(
            any(self.is_answer(self.row[at]) or at in self.denied for at in side) for side in sides
        )

    def _is_listed(self, answer: int, phrases: Sequence[range]) -> bool:
        """Whether the phrases that lead away from the answer's own, in either direction, make a list."""
        others: list[range] = []
        for near, phrase in pairwise(phrases):
            joint = self._joint(*sorted([near, phrase], key=lambda each: each.start))
            if not joint or not self._is_item(phrase, answer):
                break
            if any(self.is_answer(self.row[at]) for at in phrase):
                continue
            if joint == "and":
                return True
            others.append(phrase)
        if not others:
            return False
        if phrases[1].start < answer:
            return not all(self._lies_in(phrase, answer) for phrase in others)
        if self._extent(others[-1][-1]) > self._extent(answer):  # an address: Austin, Texas, USA
            return False
        return len(others) > 1 or any(self._competes(at, answer) for at in others[0])

    def _lies_in(self, phrase: range, answer: int) -> bool:
        if any(self._competes(at, answer) for at in phrase):
            return False
        known = self.row[phrase[-1]].role in ("bridge", "rival")
        return known or self.is_country or self.row[phrase.start - 1].word == "of"

    def _joint(self, left: range, right: range) -> str | None:
        between = self.row[left.stop : right.start + 1]
        gaps, words = "".join(piece.gap for piece in between), {piece.word for piece in between[:-1]}
        ranging = {"to"} if "quantity" in (self.row[left[-1]].role, self.row[right[0]].role) else set()
        if _SENTENCE_END.search(gaps) or words - _AND - ranging - {"also", "as", "well"}:
            return None
        return "and" if words - {"as"} or _LIST_MARK.search(gaps) else "," if _COMMA.search(gaps) else None

    def _is_item(self, phrase: range, answer: int) -> bool:
        """Whether a phrase could be a member of a list, and is not just the sentence going on."""
        heads_a_note = phrase.stop < len(self.row) and ":" in self.row[phrase.stop].gap
        if heads_a_note or self.denied.issuperset(phrase):
            return False
        nearest = phrase[0] if phrase.start > answer else phrase[-1]
        piece, own = self.row[nearest], self.row[answer].text
        if piece.role == "quantity" or _is_quantity(own):
            return piece.role in ("quantity", "answer") and _is_quantity(own)
        if piece.role != "word":
            return piece.role == "answer" or own.islower() or not piece.text.islower()
        return piece.text[0].islower() == own[0].islower() and len(phrase) <= 4
