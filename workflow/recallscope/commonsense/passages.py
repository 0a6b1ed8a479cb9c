"""An anchored item as tokens."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from recallscope.commonsense.anchor_rules import connective, last_sentence
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.tables import POSITIONS
from recallscope.commonsense.words import Span, mentions, words
from recallscope.model.model import Model
from recallscope.model.prompts import token_at


class Anchors(BaseModel, frozen=True):
    """A row of `ANCHORS` that has no failure."""

    item_id: str
    question: str
    reply: str
    concept: str
    concept_span: Span
    question_end: int
    attribute_span: Span
    general: tuple[str, ...]
    rationale_end: int
    response_span: Span
    options: tuple[str, ...]
    chosen: int
    right: int
    other_concept: str | None
    unrelated: tuple[str, ...]

    @classmethod
    def of(cls, row: Mapping[Any, Any]) -> "Anchors":
        plain = {
            key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in row.items()
        }
        other = plain["other_concept"]
        return cls.model_validate(plain | {"other_concept": other if isinstance(other, str) else None})


@dataclass(frozen=True)
class Text:
    """A prompt with its reply, and where the characters of the question and the reply lie in its tokens."""

    tokens: list[int]
    spans: list[Span]
    question_start: int
    reply_start: int
    verbatim: bool
    """False if the prompt had to disarm a control token in them, which shifts their characters."""

    @classmethod
    def of(cls, few_shot: FewShot, question: str, reply: str = "") -> "Text":
        prompt, reply = few_shot.prompt(question, reply), reply.rstrip()
        start = prompt.user_start + len(few_shot.label)
        verbatim = prompt.text.startswith(question.rstrip(), start) and prompt.text.endswith(reply)
        return cls(
            *few_shot.model.encode_with_spans(prompt.text), start, len(prompt.text) - len(reply), verbatim
        )

    def in_question(self, span: Span) -> range:
        return self._covering(self.question_start + span[0], self.question_start + span[1])

    def in_reply(self, span: Span) -> range:
        return self._covering(self.reply_start + span[0], self.reply_start + span[1])

    def _covering(self, start: int, end: int) -> range:
        first = token_at(self.spans, start)
        return range(first, max(first, *(i for i, span in enumerate(self.spans) if span[0] < end)) + 1)


@dataclass(frozen=True)
class Passage:
    """All positions count from the start of the prompt."""

    tokens: list[int]
    """Up to and including the response's first."""
    roles: list[str]
    start: int
    """The question's first token."""
    concept: range
    question_end: int
    attribute: int
    response: int
    connective: int | None = None
    """The last token of the rationale's "thus", if it has one."""
    last_sentence: range = range(0)
    """Of the rationale."""
    plain_words: Sequence[int] = ()
    """The first token of each word of the rationale that is no anchor."""
    function_words: Sequence[int] = ()
    """Those of them that are "the", "is" and the like."""

    def predicting(self, anchor: str) -> int:
        """The position whose next token is the first of the `attribute` or of the `response`."""
        return (self.attribute if anchor == "attribute" else self.response) - 1

    def lens_positions(self) -> dict[str, int]:
        early = {
            "before_concept": self.concept[0] - 1,
            "concept": self.concept[-1],
            "question_end": self.question_end,
        }
        places = early | {anchor: self.predicting(anchor) for anchor in POSITIONS}
        return places if self.connective is None else places | {"connective": self.connective}


def align(few_shot: FewShot, anchors: Anchors) -> Passage | str:
    """The anchors' tokens, or why they have none. The concept is read at its last token."""
    text = Text.of(few_shot, anchors.question, anchors.reply)
    if not text.verbatim:
        return "the text holds one of the model's control tokens"
    asked, concept = text.in_question((0, anchors.question_end)), text.in_question(anchors.concept_span)
    attribute, response = text.in_reply(anchors.attribute_span), text.in_reply(anchors.response_span)[0]
    rationale = anchors.reply[: anchors.rationale_end]
    restated, thus = mentions(rationale, anchors.concept), connective(rationale)
    parts: list[tuple[str, Iterable[int]]] = [  # where they overlap, the later one counts
        ("demonstrations", range(max(asked[0] - len(few_shot.model.encode(few_shot.label.strip())), 0))),
        ("options", text.in_question((0, len(anchors.question)))),
        ("question", asked),
        *(
            ("concept", text.in_question(span))
            for span in mentions(anchors.question[: anchors.question_end], anchors.concept)
        ),
        ("question_end", asked[-1:]),
        ("concept", concept),
        ("conclusion", range(text.in_reply((0, 1))[0], response)),
        ("rationale", text.in_reply((0, anchors.rationale_end))),
        *(("restated_concept", text.in_reply(span)) for span in restated),
        ("attribute", attribute),
        ("response", [response]),
    ]
    role_of = {index: role for role, indices in parts for index in indices}
    roles = [role_of.get(index, "template") for index in range(response + 1)]
    starts = {text.in_reply((word.start, word.end))[0]: word for word in words(rationale)}
    plain = {index: word for index, word in starts.items() if role_of[index] == "rationale"}
    return Passage(
        tokens=text.tokens[: response + 1],
        roles=roles,
        start=asked[0],
        concept=concept,
        question_end=asked[-1],
        attribute=attribute[0],
        response=response,
        connective=text.in_reply(thus)[-1] if thus else None,
        last_sentence=text.in_reply(last_sentence(rationale)),
        plain_words=list(plain),
        function_words=[
            index for index, word in plain.items() if word.text.isalpha() and not word.is_content
        ],
    )


def first_token(model: Model, word: str) -> int:
    """The first token of a word in running text."""
    return model.encode_answer("It is", f" {word}")[1][0]
