"""The kinds of label: what a person is asked, how their answer is read, and when two labels agree."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from recallscope.commonsense.words import stem, words

_YES_NO = dict.fromkeys(("yes", "y", "true", "1"), "yes") | dict.fromkeys(("no", "n", "false", "0"), "no")
_ERROR_TYPES = {name: name for name in ("concept", "reference", "logic", "conclusion")}
_NEAR = 2  # points of relevance


class Kind(NamedTuple):
    task: str
    spellings: Mapping[str, str] = {}
    """The label that each accepted answer stands for. Empty for a phrase."""
    copied_from: str | None = None
    """The column that a phrase comes from."""
    agree: Callable[[str, str], bool] = lambda one, other: one == other
    distance: Callable[[Any, Any], float] | None = lambda one, other: float(one != other)
    """The weight of a disagreement in kappa, if kappa applies."""


def _ends_alike(one: str, other: str) -> bool:
    """The concept is read at its last word."""
    return words(one)[-1].stem == words(other)[-1].stem


def _begins_alike(one: str, other: str) -> bool:
    """The attribute is read where its first content word begins."""
    firsts = (next((word.text for word in words(each) if word.is_content), each) for each in (one, other))
    return len(set(map(stem, firsts))) == 1


KINDS = {
    "concept": Kind(
        "Copy from the question the thing or person that the reasoning recalls a fact about.",
        copied_from="question",
        agree=_ends_alike,
        distance=None,
    ),
    "attribute": Kind(
        "Copy from the reasoning the word or two with which it says something about the question's main "
        "thing or person. If it picks an option, copy its words for that option.",
        copied_from="reasoning",
        agree=_begins_alike,
        distance=None,
    ),
    "counterfactual": Kind(
        "Is the edit small, is the text still grammatical, and would other next words now be natural? "
        "Write yes or no.",
        _YES_NO,
        distance=None,
    ),
    "related_token": Kind(
        "Has the token to do with the attribute, or is it an attribute of the concept? Write yes or no.",
        _YES_NO,
    ),
    "error_type": Kind(
        "Where did the reasoning first go astray? Write concept (it is about the wrong thing), reference (it "
        "says something false or beside the point), logic (steps are missing or do not follow) or conclusion "
        "(it leads to the right answer, yet another is given).",
        _ERROR_TYPES,
    ),
    "feature_attributes": Kind(
        "Taken together, do the words name the concept's kind, parts, properties, uses or usual setting? Its "
        "own name does not count. Write yes or no.",
        _YES_NO,
    ),
    "feature_relevance": Kind(
        "How closely is the unit tied to the topic? Write a whole number: 0 for not at all, 5 for "
        "neighbours, such as violin and trumpet, and 10 if it stands for the topic itself.",
        {str(score): str(score) for score in range(11)},
        agree=lambda one, other: abs(int(one) - int(other)) <= _NEAR,
        distance=lambda one, other: (int(one) - int(other)) ** 2,
    ),
}
