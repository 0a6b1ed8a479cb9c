"""How relations are worded: bundled templates, the user's, and plain ones made from a label."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated
from unicodedata import normalize

import yaml
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from recallscope.bundle import prompts
from recallscope.config.base import PromptText, Section
from recallscope.config.yaml_files import refuse_repeated_keys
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
    refuse_repeated_keys(path)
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
    return " ".join(normalize("NFC", label).replace("_", " ").casefold().split())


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
    """A label is a noun ("spouse"), or says what the subject is ("named after") or does ("borders")."""
    plain = prompts("plain_relations")
    text = re.sub(r"(?<=[a-z]{2})([A-Z])(?=[a-z])", lambda found: f" {found[1].lower()}", label)
    words = text.replace(SLOT, "subject").replace("_", " ").split() or [label]
    words = [word.lower() if word.istitle() else word for word in words]
    be, open_ended = "is", words[-1] in _PREPOSITIONS
    if len(words) > 1 and words[0] in ("has", "is", "was") and (words[0] != "has" or not open_ended):
        be, words = words[0].replace("has", "is"), words[1:]
    verb = words[0]
    if verb in plain["past_verbs"] and (not open_ended or verb == "died"):
        shape, parts = "active", {"do": "did", "base": " ".join([plain["past_verbs"][verb], *words[1:]])}
    elif verb in plain["verbs"] or (
        open_ended and re.fullmatch(r"[a-z]+[^sui]s", verb) and words[-1] != "of"
    ):
        base = {"has": "have", "studies": "study", "teaches": "teach"}.get(verb, verb[:-1])
        shape, parts = "active", {"do": "does", "base": " ".join([base, *words[1:]])}
    elif open_ended:
        words = ["a" if verb[0] not in "aeiou" else "an"] * (verb in plain["one_of_many"]) + words
        shape, parts = "passive", {"be": be, "preposition": words[-1].title(), "start": " ".join(words[:-1])}
    else:
        shape, parts = "noun", {}
    relation = " ".join(words)
    # In "head of the family" and "head coach", the noun that tells is the last before any preposition.
    noun = next((words[at - 1] for at, word in enumerate(words) if at and word in _PREPOSITIONS), words[-1])
    person = noun in plain["people"] if shape == "noun" else relation in plain["to_people"]
    parts |= plain["person" if person else "thing"] | {"relation": relation, "subject": SLOT}
    forms = plain["noun_of_person" if person and shape == "noun" else shape]
    return Wording(
        kind="person" if person else "entity",
        phrase=forms["phrase"].format_map(parts),
        stem=forms["stem"].format_map(parts),
        questions=[question.format_map(parts) for question in forms["questions"]],
    )
