"""Anchors by rule: the concept C, the predicted attribute A_p and the general attributes A_g."""

import re
from typing import NamedTuple

from recallscope.commonsense.items import Item
from recallscope.commonsense.words import (
    Span,
    first_mention,
    mentions,
    new_words,
    shared_phrases,
    stems,
    words,
)

_SENTENCE_START = re.compile(r"[.!?]\s+(?=\S)")
# "So" concludes only at the start of a clause, and not in "so that" or "so many".
_CONNECTIVE = re.compile(
    r"\b(thus|therefore|hence|consequently)\b|(?:^|[.!?,;]\s+)(?:and )?(so)\b(?! (?:that|many|much|far)\b)",
    re.IGNORECASE,
)


class Found(NamedTuple):
    concept: Span
    """In the question."""
    attribute: Span
    """In the rationale."""
    general: list[str]


def anchors_by_rule(item: Item, rationale: str, chosen: int) -> Found | str:
    """The anchors, or why there are none."""
    if item.benchmark == "winogrande" or item.yes_no:
        return _from_statement(item, rationale)
    return _from_options(item, rationale, chosen)


def last_sentence(rationale: str) -> Span:
    """Where a rationale draws its conclusion."""
    return max((match.end() for match in _SENTENCE_START.finditer(rationale)), default=0), len(rationale)


def connective(rationale: str) -> Span | None:
    """The first "thus", or word like it. After a later one the conclusion has been written already."""
    match = _CONNECTIVE.search(rationale)
    return match.span(1 if match[1] else 2) if match else None


def _from_statement(item: Item, rationale: str) -> Found | str:
    """A_p is the first new word after C. If the best C is followed by none, the next best is taken."""
    concepts = [*_named_concept(item), *_shared_concepts(item, rationale)]
    restated = [(span, mentions(rationale, item.question[slice(*span)])) for span in concepts]
    if not any(places for _, places in restated):
        return "the rationale repeats no phrase of the question"
    known = stems(item.question, *item.options)
    fresh = [word for word in words(rationale) if word.is_content and word.stem not in known]
    for concept, places in restated:
        if places and (word := next((word for word in fresh if word.start >= places[0][1]), None)):
            if item.yes_no:
                general = new_words([item.description, *item.facts], known | {word.stem})
            else:
                general = new_words([item.question], stems(item.question[slice(*concept)], *item.options))
            return Found(concept, (word.start, word.end), general)
    return "the rationale says nothing new after the concept"


def _from_options(item: Item, rationale: str, chosen: int) -> Found | str:
    """A_p is the chosen option, from the first word that tells it from the others."""
    concepts = _named_concept(item)
    if item.benchmark != "socialiqa":  # whose concept is the person asked about, or none
        concepts += _shared_concepts(item, rationale)
    if not concepts:
        return "the question names no concept"
    option, concept = item.options[chosen], stems(item.question[slice(*concepts[0])])

    def telling(text: str, known: set[str]) -> list[str]:
        """An option's words that no other has, or else any that are not known."""
        others = stems(*(other for other in item.options if other != text))
        return new_words([text], others | known) or new_words([text], known)

    whole = first_mention(rationale, option)
    if whole:
        wanted = stems(*telling(option, concept) or [option])
        said = [
            word for word in words(rationale) if word.stem in wanted and whole[0] <= word.start < whole[1]
        ]
    else:  # a word that only repeats the question does not show the option
        wanted = stems(*telling(option, concept)) - stems(item.question)
        said = [word for word in words(rationale) if word.stem in wanted]
    if not said:
        return "the rationale does not say the chosen option"
    general = [word for other in item.options for word in telling(other, stems(option) | concept)[:1]]
    return Found(concepts[0], (said[0].start, whole[1] if whole else said[0].end), new_words(general, set()))


def _named_concept(item: Item) -> list[Span]:
    """The data set's concept, where the question has it. "Mercury (planet)" is looked for as "Mercury"."""
    span = first_mention(item.question, re.sub(r"\s*\(.*\)$", "", item.concept))
    return [span] if span else []


def _shared_concepts(item: Item, rationale: str) -> list[Span]:
    options = set() if item.yes_no else stems(*item.options)
    spans = shared_phrases(item.question, rationale)
    return [span for span in spans if not stems(item.question[slice(*span)]) & options]
