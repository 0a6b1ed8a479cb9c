"""Reading a reply as a row of pieces: the names and dates in it, and its other words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import regex

from recallscope.methods.grading.dates import date_named, dates
from recallscope.methods.grading.names import NUMBER_WORDS, NameIndex, countries, indexed
from recallscope.methods.grading.rivals import Rivals
from recallscope.methods.grading.terms import FUNCTION_WORDS, Key, Term, is_number, key_of, name_terms

Role = Literal["answer", "bridge", "rival", "quantity", "word"]
_ROLES: tuple[Role, ...] = ("answer", "bridge", "rival", "quantity")
"""Of two that claim the same words, the first has them."""
# These make another name even where no rival has it: New York, B-52, Napoleon III. East Asia is in Asia.
_LONGER_IN_FRONT = regex.compile(
    r"(?:New|North|South|East|West|Northern|Equatorial) (?!Africa|Asia|Europe)\p{Lu}\p{Ll}|\p{Lu}+-\d"
)
_LONGER_BEHIND = regex.compile(r" (?:I[VX]|II+|[VX]+I*[VX]?)(?![\w.-]\w|\w)")
_ABBREVIATED = ("Saint", "St"), ("Mount", "Mt")
_TENS = {"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}
_SCALES = {"hundred", "thousand", "million", "billion", "trillion"}


@dataclass(frozen=True)
class Piece:
    role: Role
    key: Key
    text: str
    gap: str
    """The spaces and punctuation before it."""

    @property
    def word(self) -> str:
        """Its key, if it is no name."""
        return self.key[0] if self.role == "word" else ""

    @property
    def is_content(self) -> bool:
        return self.word not in FUNCTION_WORDS and not self.is_negated_verb

    @property
    def is_negated_verb(self) -> bool:
        return bool(self.word and regex.search(r"(?i)n['’]t$|^(is|was|are|do|does|ca)nt$", self.text))


def pieces(text: str, names: Sequence[str], bridge: Sequence[str], rivals: Rivals) -> list[Piece]:
    """Where names overlap, the longest has the words: South Sudan hides Sudan."""
    said = name_terms(text)
    roles: dict[int, tuple[int, Role]] = {}
    taken: set[int] = set()
    claims = _claims(text, said, names, bridge, rivals)
    for first, last, role in sorted(claims, key=lambda c: (c[0] - c[1], c[0], _ROLES.index(c[2]))):
        if taken.isdisjoint(range(first, last)):
            taken.update(range(first, last))
            roles[first] = last, role
    found, first = [], 0
    while first < len(said):
        last, role = roles.get(first, (first + 1, "word"))
        start, key = said[first].start, tuple(term.key for term in said[first:last])
        gap = regex.sub(r"(?i)\bthe\b", "", text[said[first - 1].end if first else 0 : start])
        if first and regex.fullmatch(r"\p{Lu}(?:\W+\p{L})*|St|Mt|Dr|Mrs?|Jr", said[first - 1].text):
            gap = gap.removeprefix(".")  # it ends an abbreviation, and not the sentence
        found.append(Piece(role, key, text[start : said[last - 1].end], gap))
        first = last
    return found


def _claims(
    text: str, said: Sequence[Term], names: Sequence[str], bridge: Sequence[str], rivals: Rivals
) -> Iterator[tuple[int, int, Role]]:
    respelt = (other for name in names for other in _other_spellings(name) if key_of(other) not in rivals)
    answers = indexed(tuple(dict.fromkeys([*names, *respelt])))
    for first, last in answers.find(text, said):
        yield first, last, "answer"
        if first and _LONGER_IN_FRONT.match(text, said[first - 1].start, said[first].end):
            yield first - 1, last, "rival"
        if _LONGER_BEHIND.match(text, said[last - 1].end):
            yield first, last + 1, "rival"
    others: list[tuple[NameIndex, Role]] = [(indexed(tuple(bridge)), "bridge"), (rivals, "rival")]
    for index, role in [*others, (countries(), "rival")]:
        for first, last in index.find(text, said):
            if not _is_plain_speech(said[first:last], index):
                yield first, last, role
    wanted = [date for name in names if (date := date_named(name))]
    for date, start, end in dates(text):
        if inside := [at for at, term in enumerate(said) if start < term.end and term.start < end]:
            yield inside[0], inside[-1] + 1, "answer" if any(map(date.falls_in, wanted)) else "quantity"
    for first, term in enumerate(said):
        if is_number(term.key) or term.key in NUMBER_WORDS[2:] or term.key in _TENS:
            last = first + 1
            while last < len(said) and _goes_on(said[last - 1].key, said[last].key):
                last += 1
            yield first, last, "quantity"


@lru_cache(maxsize=100_000)
def _other_spellings(name: str) -> list[str]:
    """A small number may be written in words, a year without its era, and a saint short or in full."""
    key = " ".join(key_of(name))
    for number, word in enumerate(NUMBER_WORDS):
        if key == str(number) or name == word:
            return [str(number), word]
    if year := regex.fullmatch(r"(\d+) (?:ad|ce)|ad (\d+)", key):
        return [year[1] or year[2]]
    return [
        regex.sub(rf"\b{one}\b", other, name) for pair in _ABBREVIATED for one, other in (pair, pair[::-1])
    ]


def _goes_on(number: str, following: str) -> bool:
    """Whether the next word makes another number of it: 7 million, twenty-six, 753 BC."""
    return following in _SCALES or following == "bc" or (number in _TENS and following in NUMBER_WORDS)


def _is_plain_speech(run: Sequence[Term], index: NameIndex) -> bool:
    """Titles are often common phrases: "born in the USA" is not the song."""
    if all(term.key in FUNCTION_WORDS for term in run):
        return not (len(run[0].text) > 1 and run[0].text.isupper())
    names = index.spellings[tuple(term.key for term in run)]
    uncapitalised = run[0].text.islower() and all(name[0].isupper() for name in names)
    return uncapitalised and any(term.key in FUNCTION_WORDS for term in run) and not run[-1].text.islower()
