"""The wording of questions and replies, and reading the answer out of a reply."""

import re
from collections.abc import Sequence

from recallscope.commonsense.items import Item
from recallscope.commonsense.words import Span, mentions, words
from recallscope.tables.items import YES_NO

CUE = "So the answer is"
_CONCLUSION = re.compile(r"(?:\b(?:so|thus|therefore|hence),? +)?\bthe (?:\w+ )?answer is\b", re.IGNORECASE)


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

    The answer must open with an option, or with an article and an option. None means that it is unparsable:
    there is no answer, it is no option, or it goes on to offer another.
    """
    _, start = split_reply(reply)
    if start is None:
        return None
    said = reply[start:].split("\n")[0]
    opening = [word.start for word in words(said)[:2]]
    if not opening:
        return None
    if words(said)[0].text.casefold() not in ("a", "an", "the", "to"):
        opening = opening[:1]
    for exact in (True, False):
        found = [
            (span[1], -span[0], index)
            for index, option in enumerate(options)
            for span in mentions(said, option, exact)
            if span[0] in opening
        ]
        if found:
            end, minus_start, index = max(found, key=lambda each: (*each[:2], -each[2]))
            alike = {options[each[2]] for each in found if each[:2] == (end, minus_start)}
            rival = (len(alike) > 1 and not exact) or _offers_another(said[end:], options, index)
            return None if rival else (index, (start - minus_start, start + end))
    return None


def _offers_another(rest: str, options: Sequence[str], chosen: int) -> bool:
    joint = re.match(r"\s*(?:[,|/]|,? *\b(?:and|or)\b)\s*(?:(?:an?|the) )?", rest)
    if not joint:
        return False
    if tuple(options) == YES_NO and joint[0].strip() == ",":  # "yes, no doubt"
        return False
    others = (option for option in options if option != options[chosen])
    return any(span[0] <= joint.end() for option in others for span in mentions(rest, option))
