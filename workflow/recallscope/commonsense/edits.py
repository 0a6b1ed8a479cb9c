"""Proposing counterfactuals: small edits of the text before an anchor. The model checks them later."""

import re
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd
from pydantic import BaseModel

from recallscope.commonsense.anchor_rules import last_sentence
from recallscope.commonsense.anchors import author, strange_phrases
from recallscope.commonsense.data.tables import YES_NO
from recallscope.commonsense.tables import EDITS, ITEM, POSITIONS
from recallscope.commonsense.words import Span, mentions, stems
from recallscope.services.assistant import Assistant
from recallscope.tables.schema import Row, only

_LONGEST_PHRASE = 6  # words; more is no minimal edit
_AUXILIARY = r"\b(?:is|are|was|were|do|does|did|can|could|will|would|should|has|have|had)\b"
_NEGATION = re.compile(r" not\b(?! only)|(?<=\bcan)(?:not|['’]t)\b|(?<!\bca)(?<!\bwo)n['’]t\b| never\b")
ProposedEdit = tuple[str, str, str]
"""Its kind, the question, and the reply up to the anchor."""


class Swap(BaseModel):
    original: str
    replacement: str


class Swaps(BaseModel):
    edits: list[Swap]


def propose_edits(
    anchors: pd.DataFrame,
    attempts: int,
    swap_options: bool = True,
    assistant: Assistant | None = None,
    own: Mapping[tuple[str, str], list[Swap]] | None = None,
    positions: Sequence[str] = POSITIONS,
) -> pd.DataFrame:
    """The rows of `EDITS`. `own` holds the user's swaps by item and position."""
    own = own or {}
    anchored = anchors[anchors["failure"].isna()].to_dict("records")
    wanted = [(row, position) for row in anchored for position in positions]
    open_ones = [(row, position) for row, position in wanted if (row["item_id"], position) not in own]
    swaps = {**(_ask(open_ones, attempts, assistant) if assistant else {}), **own}
    rows = []
    for index, (row, position) in enumerate(wanted):
        key, place = (row["item_id"], position), index // len(positions)
        others = anchored[place + 1 :] + anchored[:place]
        if key in swaps:
            edits = [_swapped(row, position, swap) for swap in swaps[key]]
        elif position == "attribute":
            edits = list(_before_attribute(row, others, attempts, swap_options))
        else:
            edits = list(_before_response(row, others, attempts))
        common = only(row, *ITEM) | {"position": position}
        common["made_by"] = "user" if key in own else author(assistant)
        rows += [
            common | {"kind": kind, "question": question, "reply": reply}
            for kind, question, reply in dict.fromkeys(edits)
            if (question, reply) != (row["question"], before(row, position))
        ]
    return EDITS.frame(rows)


def before(row: Row, position: str) -> str:
    """The reply up to an anchor."""
    reply: str = row["reply"]
    return reply[: row[f"{position}_span"][0]]


def swap(text: str, original: str, replacement: str) -> str:
    return _replace(text, dict.fromkeys(mentions(text, original), replacement))


def _replace(text: str, replacements: Mapping[Span, str]) -> str:
    """The text with each span replaced, and a capital where one began a sentence. Overlaps keep the last."""
    limit = len(text)
    for (start, end), new in sorted(replacements.items(), reverse=True):
        if end <= limit:
            if text[start].isupper() and re.search(r"(?:^|[.!?]\s+)$", text[:start]):
                new = new[:1].upper() + new[1:]
            text, limit = text[:start] + new + text[end:], start
    return text


def _swapped(row: Row, position: str, edit: Swap, kind: str = "phrase") -> ProposedEdit:
    question, reply = (
        swap(text, edit.original, edit.replacement) for text in (row["question"], before(row, position))
    )
    return kind, question, reply


def _before_attribute(
    row: Row, others: Sequence[Row], attempts: int, swap_options: bool
) -> Iterator[ProposedEdit]:
    for concept in strange_phrases(row, [other["concept"] for other in others])[:attempts]:
        yield _swapped(row, "attribute", Swap(original=row["concept"], replacement=concept), "concept")
    option = row["options"][int(row["chosen"])]
    if swap_options and stems(row["attribute"]) <= stems(option):
        strangers = strange_phrases(row, [other["options"][int(other["chosen"])] for other in others])
        for stranger in strangers[:attempts]:
            yield _swapped(row, "attribute", Swap(original=option, replacement=stranger), "option")


def _before_response(row: Row, others: Sequence[Row], attempts: int) -> Iterator[ProposedEdit]:
    """These make the rationale argue for something else. The last resort renames two options throughout."""
    question, rationale = row["question"], row["reply"][: int(row["rationale_end"])]
    conclusion = before(row, "response")[len(rationale) :]
    chosen = row["options"][int(row["chosen"])]
    if tuple(row["options"]) == YES_NO:
        yield "negation", question, _negated(rationale) + conclusion
        for attribute in strange_phrases(row, [other["attribute"] for other in others])[:1]:
            yield "attribute", question, swap(rationale, row["attribute"], attribute) + conclusion
        return
    rivals = [option for option in row["options"] if option != chosen]
    in_part = not mentions(rationale, chosen) and stems(row["attribute"]) <= stems(chosen)
    for rival in rivals[:attempts]:
        yield (
            "option",
            question,
            _exchange(rationale, row["attribute"] if in_part else chosen, rival) + conclusion,
        )
    for rival in rivals[:1]:
        yield "renaming", _exchange(question, chosen, rival), _exchange(rationale, chosen, rival) + conclusion


def _exchange(text: str, one: str, other: str) -> str:
    return _replace(
        text, dict.fromkeys(mentions(text, other), one) | dict.fromkeys(mentions(text, one), other)
    )


def _negated(rationale: str) -> str:
    """The rationale without its negations, or if its last sentence has none, with one there."""
    start, _ = last_sentence(rationale)
    if _NEGATION.search(rationale, start):
        return _NEGATION.sub("", rationale)
    return rationale[:start] + re.sub(_AUXILIARY, r"\g<0> not", rationale[start:], count=1)


def _ask(
    wanted: Sequence[tuple[Row, str]], attempts: int, assistant: Assistant
) -> dict[tuple[str, str], list[Swap]]:
    def usable(index: int, swaps: Swaps) -> list[Swap]:
        row, position = wanted[index]
        return [
            edit
            for edit in swaps.edits
            if max(len(edit.original.split()), len(edit.replacement.split())) <= _LONGEST_PHRASE
            # Phrases match whatever their endings, so one that replaces itself could still alter the text.
            and mentions(edit.replacement, edit.original) != mentions(edit.replacement, edit.replacement)
            and _swapped(row, position, edit)[1:] != (row["question"], before(row, position))
        ][:attempts]

    def check(index: int, swaps: Swaps) -> str | None:
        return None if usable(index, swaps) else "no edit replaces a short phrase of the text with another"

    cases = [
        {"question": row["question"], "reply": before(row, position), "count": attempts}
        | {"anchor": row["reply"][slice(*row[f"{position}_span"])]}
        for row, position in wanted
    ]
    replies = assistant.perform("tracing", "edits", cases, Swaps, check)
    return {
        (row["item_id"], position): usable(index, reply.value) if reply.value else []
        for index, ((row, position), reply) in enumerate(zip(wanted, replies, strict=True))
    }
