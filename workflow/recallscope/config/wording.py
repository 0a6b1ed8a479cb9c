"""A user's own wording of the prompts, laid over a bundled file of the same form."""

from collections.abc import Iterator, Mapping
from string import Formatter
from typing import Any
from unicodedata import normalize

from recallscope.bundle import prompts
from recallscope.config.yaml_files import read_as_text
from recallscope.errors import RecallscopeError, suggest

ENGLISH = ("english", "en")
_KINDS: dict[type, str] = {dict: "keys with their values", list: "a list of texts", str: "text"}


def read_wording(name: str, path: str | None) -> dict[str, Any]:
    """config/prompts/NAME.yaml with the file's entries in place of its own."""
    bundled: dict[str, Any] = prompts(name)
    if path is None:
        return bundled
    own = read_as_text(path)
    try:
        merged: dict[str, Any] = _merged(bundled, own, "")
    except ValueError as error:
        raise RecallscopeError(f"{path}: {error}") from None
    if not is_english(merged) and (lacking := list(_lacking(bundled, own))):
        raise RecallscopeError(
            f"{path} is in {merged['language']}, so it must also replace the English {', '.join(lacking)}."
        )
    return merged


def is_english(wording: Mapping[str, Any]) -> bool:
    return str(wording.get("language", "en")).casefold().partition("-")[0] in ENGLISH


def _merged(bundled: Any, own: Any, key: str) -> Any:
    kind = _KINDS[type(bundled)]
    if type(own) is not type(bundled) or (not own and not isinstance(own, str)):
        raise ValueError(
            f"{key or 'the file'} must hold {kind}. Put quotes around text with a colon or a brace."
        )
    if isinstance(own, dict):
        within = f"{key}." if key else ""
        for name in own:
            if name not in bundled:
                raise ValueError(f"there is no key {within}{name}. {suggest(name, bundled)}")
        return bundled | {name: _merged(bundled[name], own[name], within + name) for name in own}
    if isinstance(own, list):
        return [_merged(bundled[0], each, key) for each in own]
    if not own.strip() and bundled and not key.endswith("instruction"):
        raise ValueError(f"{key} is empty.")
    if (slots := _slots(bundled)) and _slots(own) != slots:
        raise ValueError(f"{key} must hold {{{min(slots)}}} and no other brace, unlike {own!r}.")
    return normalize("NFC", own).replace("\xa0", " ")  # either would be spelt in other tokens


def _slots(text: str) -> set[str]:
    try:
        return {name for _, name, _, _ in Formatter().parse(text) if name is not None}
    except ValueError:
        return set()


def _lacking(bundled: dict[str, Any], own: dict[str, Any], key: str = "") -> Iterator[str]:
    for name, value in bundled.items():
        if name not in own:
            yield key + name
        elif isinstance(value, dict):
            yield from _lacking(value, own[name], f"{key}{name}.")
