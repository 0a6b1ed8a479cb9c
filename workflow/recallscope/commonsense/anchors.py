"""The anchors of each answered item: from the user's file, else by the assistant, else by rule."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from pydantic import BaseModel

from recallscope.commonsense.anchor_rules import Found, anchors_by_rule
from recallscope.commonsense.items import Item
from recallscope.commonsense.replies import parse_answer
from recallscope.commonsense.tables import ANCHORS, ITEM
from recallscope.commonsense.words import Span, closest_mentions, mentions, new_words, stems, words
from recallscope.services.assistant import Assistant
from recallscope.tables.schema import only

_UNRELATED_ITEMS = 3


class Phrases(BaseModel):
    """Anchors as text."""

    concept: str
    attribute: str
    general: list[str]


class OwnPhrases(Phrases):
    """A user's anchors, which may say which occurrence is meant, counting from 1."""

    concept_occurrence: int | None = None
    attribute_occurrence: int | None = None


def author(assistant: Assistant | None) -> str:
    return f"assistant:{assistant.name}" if assistant else "rules"


def locate(phrases: Phrases, question: str, rationale: str) -> Found | str:
    """Where the phrases are, or why they cannot serve.

    Of several occurrences C is the first, and A_p the first after the rationale has named C.
    """
    concepts = closest_mentions(question, phrases.concept)
    attributes = closest_mentions(rationale, phrases.attribute)
    named = next((end for _, end in mentions(rationale, phrases.concept)), 0)
    preferred = [span for span in attributes if span[0] >= named] or attributes
    if isinstance(phrases, OwnPhrases):
        concepts = concepts[(phrases.concept_occurrence or 1) - 1 :]
        if phrases.attribute_occurrence:
            preferred = attributes[phrases.attribute_occurrence - 1 :]
    if not concepts:
        return "the concept is not in the question"
    if not preferred:
        return "the attribute is not in the rationale"
    start, end = preferred[0]
    # In "a Hindu god" the article is no part of what is recalled.
    start += next((word.start for word in words(rationale[start:end]) if word.is_content), 0)
    known = stems(phrases.attribute)
    general = [word for phrase in phrases.general for word in new_words([phrase], known)[:1]]
    return Found(concepts[0], (start, end), list(dict.fromkeys(general)))


def find_anchors(
    answers: pd.DataFrame,
    items: Mapping[str, Item],
    assistant: Assistant | None = None,
    own: Mapping[str, OwnPhrases] | None = None,
) -> pd.DataFrame:
    """A row of `ANCHORS` for every answer, be it with anchors or with the reason why it has none."""
    own = own or {}
    records = answers.to_dict("records")
    usable = [
        row for row in records if row["outcome"] not in ("unparsable", "collapsed") and row["rationale"]
    ]
    asked = _ask([row for row in usable if row["item_id"] not in own], items, assistant) if assistant else {}
    rows = []
    for answer in records:
        item = items[answer["item_id"]]
        parsed = parse_answer(answer["reply"], item.options)
        if parsed and item.options[parsed[0]] != answer.get("answer", item.options[parsed[0]]):
            parsed = None  # the user's grade overrules it, so the reply's words cannot be traced
        row = dict.fromkeys(ANCHORS.columns) | only(answer, *ITEM, "question", "reply")
        row["made_by"] = "user" if item.item_id in own else author(assistant)
        found: Found | str
        if answer["outcome"] == "collapsed":
            found = "the reply has collapsed"
        elif parsed is None:
            found = "the answer is unparsable"
        elif not answer["rationale"]:
            found = "the reply has no rationale"
        elif item.item_id in own:
            found = locate(own[item.item_id], item.question, answer["rationale"])
        else:
            found = asked.get(item.item_id) or anchors_by_rule(item, answer["rationale"], parsed[0])
        if isinstance(found, str) or parsed is None:
            rows.append(row | {"failure": found})
        else:
            rows.append(
                row | _spans(item, answer["rationale"], found) | _response(item, answer["reply"], *parsed)
            )
    anchored = [row for row in rows if row["failure"] is None]
    for index, row in enumerate(anchored):
        row.update(_controls(row, anchored[index + 1 :] + anchored[:index]))
    return ANCHORS.frame(rows)


def strange_phrases(row: Mapping[str, Any], phrases: Sequence[str]) -> list[str]:
    """Those of other items' phrases that share no content word with this item, each once."""
    known = stems(row["question"], row["reply"], *row["general"])
    whole = (phrase for phrase in phrases if new_words([phrase], known) == new_words([phrase], set()) != [])
    return list(dict.fromkeys(whole))


def _ask(
    answers: Sequence[Mapping[str, Any]], items: Mapping[str, Item], assistant: Assistant
) -> dict[str, Found | str]:
    def found(index: int, phrases: Phrases) -> Found | str:
        item, rationale = items[answers[index]["item_id"]], answers[index]["rationale"]
        located = locate(phrases, item.question, rationale)
        if isinstance(located, str):
            return located
        # A word that is only copied from the question is not recalled. The rules refuse it too.
        first = words(rationale[slice(*located.attribute)])[0]
        if first.stem in stems(item.question) - stems(*item.options):
            return f"the attribute must add something, and '{first.text}' only repeats the question"
        return located

    def check(index: int, phrases: Phrases) -> str | None:
        return result if isinstance(result := found(index, phrases), str) else None

    cases = [only(row, "question", "rationale") for row in answers]
    replies = assistant.perform("tracing", "anchors", cases, Phrases, check)
    return {
        answers[index]["item_id"]: (
            found(index, reply.value) if reply.value else f"the assistant's reply: {reply.failure}"
        )
        for index, reply in enumerate(replies)
    }


def _spans(item: Item, rationale: str, found: Found) -> dict[str, Any]:
    return {
        "concept": item.question[slice(*found.concept)],
        "concept_span": list(found.concept),
        "question_end": len(item.question.rstrip()),
        "attribute": rationale[slice(*found.attribute)],
        "attribute_span": list(found.attribute),
        "general": found.general,
        "rationale_end": len(rationale),
    }


def _response(item: Item, reply: str, chosen: int, span: Span) -> dict[str, Any]:
    """R begins where the options part: in "a very quiet man" and "a very loud man", at the third word."""
    spelt = [words(option) for option in item.options]
    shared = 0
    while all(len(each) > shared + 1 for each in spelt) and len({each[shared].stem for each in spelt}) == 1:
        shared += 1
    rests = [
        option[each[shared].start :] if each else option
        for option, each in zip(item.options, spelt, strict=True)
    ]
    start = span[0] + words(reply[slice(*span)])[shared].start
    return {"response_span": [start, span[1]], "options": rests, "chosen": chosen, "right": item.answer}


def _controls(row: Mapping[str, Any], others: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Controls come from the items that follow, so that over all items they are the anchors themselves."""
    concept = next((other["concept"] for other in others if strange_phrases(row, [other["concept"]])), None)
    attributes = [
        word
        for other in others[:_UNRELATED_ITEMS]
        for word in [*new_words([other["attribute"]], set())[:1], *other["general"]]
    ]
    return {"other_concept": concept, "unrelated": strange_phrases(row, attributes)}
