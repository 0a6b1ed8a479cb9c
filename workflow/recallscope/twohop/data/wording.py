"""How relations are worded: bundled templates, the user's, and plain ones made from a label."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from recallscope.bundle import prompts
from recallscope.config.base import PromptText, Section
from recallscope.errors import RecallscopeError
from recallscope.twohop.data.facts import Entity, Relation

SLOT = "{subject}"
_TAKES_THE = re.compile(
    r"(United (States|Kingdom|Nations|Arab Emirates)|Netherlands|Philippines|Bahamas|Maldives)$"
    r"|(\S+ )*(Republic|Kingdom|University|Duchy|Province|Bank|Battle|Museum) of "
    r"|(\S+ )+(Republic|Empire|Union|Islands)$"
)
_PREPOSITIONS = {"after", "as", "at", "by", "for", "from", "in", "into", "of", "on", "to", "with"}


def _has_one_slot(template: str) -> str:
    if template.count(SLOT) != 1:
        raise ValueError(f"must hold {SLOT} exactly once")
    return template


Template = Annotated[PromptText, AfterValidator(_has_one_slot)]


class Wording(Section):
    """One entry of config/prompts/relations.yaml, which explains the fields."""

    labels: list[str] = []
    kind: str = "entity"
    phrase: Template
    stem: Template
    questions: list[Template] = Field(min_length=1)
    clozes: list[Template] = []


_WORDINGS = TypeAdapter(dict[str, Wording])


@cache
def bundled_wordings() -> dict[str, Wording]:
    return _WORDINGS.validate_python(prompts("relations"))


def load_wordings(path: str | None) -> dict[str, Wording]:
    """The bundled wordings, and over them those of the user's file."""
    if path is None:
        return bundled_wordings()
    try:
        return bundled_wordings() | _WORDINGS.validate_python(yaml.safe_load(Path(path).read_bytes()))
    except (yaml.YAMLError, OSError) as error:
        hint = f"Put quotes around a template that begins with {SLOT} or holds a colon."
        raise RecallscopeError(f"{path} cannot be read as YAML: {error}\n{hint}") from None
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, problem['loc'])) or 'the file'}: "
            + problem["msg"].removeprefix("Value error, ")
            for problem in error.errors()
        )
        raise RecallscopeError(
            f"The templates in {path} cannot be used:\n  " + "\n  ".join(problems)
        ) from None


def wording_of(relation: Relation, wordings: Mapping[str, Wording]) -> Wording:
    """Found by the relation's id, else by its label, else made from its label."""
    key = relation.id if relation.id in wordings else wording_key(relation.label, wordings)
    return wordings[key] if key else _from_label(relation.label)


def wording_key(label: str, wordings: Mapping[str, Wording]) -> str | None:
    for key in reversed(list(wordings)):  # the user's come last
        if plain_label(label) in map(plain_label, (key, *wordings[key].labels)):
            return key
    return None


def plain_label(label: str) -> str:
    return " ".join(label.replace("_", " ").casefold().split())


def fill(template: str, subject: str) -> str:
    """Plain replacement, so that braces in a name stay text."""
    if template.startswith(SLOT) and subject.startswith("the "):
        subject = f"T{subject[1:]}"
    return template.replace(SLOT, subject)


def spoken(entity: Entity) -> str:
    """The label as a sentence has it: "the Netherlands". An alias with "the" shows that it takes one."""
    label = entity.label
    takes_the = f"the {label}" in entity.aliases or _TAKES_THE.match(label)
    return f"the {label}" if takes_the and not label.casefold().startswith("the ") else label


def _from_label(label: str) -> Wording:
    """A label is a noun ("spouse"), or begins a predicate ("named after", "shares border with")."""
    words = label.replace(SLOT, "subject").replace("_", " ").split() or [label]
    verb = words[0] in prompts("plain_relations")["verbs"]
    if words[0] in ("has", "is") and len(words) > 1 and words[-1] not in _PREPOSITIONS:
        words, verb = words[1:], False
    predicate = verb or words[-1] in _PREPOSITIONS
    text = " ".join(["is", *words] if predicate and not verb else words)
    shape: dict[str, Any] = prompts("plain_relations")["predicate" if predicate else "noun"]
    return Wording(
        phrase=shape["phrase"].replace("{relation}", text),
        stem=shape["stem"].replace("{relation}", text),
        questions=[question.replace("{relation}", text) for question in shape["questions"]],
    )
