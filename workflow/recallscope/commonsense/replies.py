"""The wording of questions and replies, and reading the answer out of a reply."""

import re
from collections.abc import Callable, Sequence
from itertools import product, takewhile

from recallscope.commonsense.items import Item
from recallscope.commonsense.words import Span, stem, words
from recallscope.methods.grading.terms import FUNCTION_WORDS, Term, terms, without_markup

CUE = "So the answer is"
_CONCLUSION = re.compile(r"(?:\b(?:so|thus|therefore|hence),? +)?\bthe (?:\w+ )?answer is\b", re.IGNORECASE)
_LEADING_WORDS = """an the to actually almost certainly choice clearly definitely indeed likely maybe
most obviously option perhaps possibly presumably probably surely therefore thus very"""
_LEADS = frozenset(_LEADING_WORDS.split())
_JOINT = re.compile(r"""[\s"'”’)\]}_]*(?:[\s,;(]*\b(?:and/or|and|or)\b|[,;|/])""", re.IGNORECASE)
_SPELLINGS: tuple[Callable[[Term], str], ...] = (
    lambda term: term.text,
    lambda term: term.key,
    lambda term: stem(term.key),
)


def question_text(item: Item) -> str:
    """The question as the model sees it. It begins with the item's own, so spans hold for both."""
    return item.question if item.yes_no else f"{item.question}\nOptions: {' | '.join(item.options)}"


def worked_reply(rationale: str, answer: str) -> str:
    """A whole reply, on one line: the rationale, then the answer, which is the text of an option."""
    rationale = " ".join(rationale.split())
    if rationale and not re.search(r"[.!?][\"'”’)]?$", rationale):
        rationale += "."
    return f"{rationale} {CUE} {answer.rstrip('.')}.".lstrip()


def split_reply(reply: str) -> tuple[str, int | None]:
    """The text before any answer is announced, and where the final answer begins if there is one."""
    found = list(_CONCLUSION.finditer(reply))
    return (reply[: found[0].start()].rstrip(), found[-1].end()) if found else (reply.rstrip(), None)


def parse_answer(reply: str, options: Sequence[str]) -> tuple[int, Span] | None:
    """The option that the reply gives, and where. The rationale is never graded.

    The answer must open with an option, after any markup, hedge, article or mark such as "(B)". None means
    that it is unparsable: there is no answer, it is no option, or it goes on to offer another.
    """
    _, start = split_reply(reply)
    if start is None:
        return None
    said = without_markup(reply[start:].split("\n")[0])
    found = _opening_option(said, 0, options)
    if found is None or _offers_another(said, found[1][1], options, found[0]):
        return None
    index, (first, last) = found
    # Anchors count their way into the answer by the option's own words.
    countable = len(words(said[first:last])) >= max(len(words(options[index])), 1)
    return (index, (start + first, start + last)) if countable else None


def _opening_option(said: str, start: int, options: Sequence[str]) -> tuple[int, Span] | None:
    """The longest option that the text goes on with; among equals, the one spelt most like it."""
    rest = [term for term in terms(said) if term.start >= start]
    skipped = len(list(takewhile(lambda term: _leads_up(said, term, options), rest)))
    fits: dict[tuple[int, int, int], list[int]] = {}
    for (index, option), first in product(enumerate(options), range(skipped + 1)):
        wanted = terms(option)
        run = rest[first : first + len(wanted)]
        for looseness, spelling in enumerate(_SPELLINGS):
            if wanted and list(map(spelling, run)) == list(map(spelling, wanted)):
                fits.setdefault((-run[-1].end, run[0].start, looseness), []).append(index)
    if not fits:
        return None
    (minus_end, first, _), indices = min(fits.items())
    ambiguous = len({options[index] for index in indices}) > 1
    if ambiguous or (options[indices[0]].casefold() == "no" and _is_determiner(said[-minus_end:])):
        return None
    return indices[0], (first, -minus_end)


def _leads_up(said: str, term: Term, options: Sequence[str]) -> bool:
    """Whether a term is a hedge, an article, or the mark of a list. "A." is none where A is an option."""
    following = said[term.end : term.end + 1]
    lettered = term.text.isalpha() and term.key not in map(str.casefold, options)
    is_mark = len(term.text) == 1 and following in tuple(")].:" if lettered else ")]")
    return is_mark or term.key in _LEADS or (term.key == "a" and following == " ")


def _is_determiner(after_no: str) -> bool:
    """As in "no one knows", and not "no it is not"."""
    following = re.match(r"[ -](\w+)", after_no)
    return following is not None and following[1].casefold() not in FUNCTION_WORDS


def _offers_another(said: str, end: int, options: Sequence[str], chosen: int) -> bool:
    while joint := _JOINT.match(said, end):
        if (other := _opening_option(said, joint.end(), options)) is None:
            return False
        if options[other[0]] != options[chosen]:
            return True
        end = other[1][1]
    return False
