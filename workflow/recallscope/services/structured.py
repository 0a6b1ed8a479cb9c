"""Asking for JSON in words, and finding it in a reply: many servers ignore a schema."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

T = TypeVar("T", bound=BaseModel)
_BLANK = "<text>"


def format_instruction(schema: type[BaseModel]) -> str:
    """A sketch of the reply. Shown a JSON Schema instead, small models repeat it."""
    described = schema.model_json_schema()
    notes = [
        f'"{name}": {field["description"]}'
        for part in [described, *described.get("$defs", {}).values()]
        for name, field in part.get("properties", {}).items()
        if "description" in field
    ]
    sketch = _sketch(described, described.get("$defs", {}))
    return "\n".join([*notes, f"Reply with one JSON object and nothing else, in this form: {sketch}"])


def parse_reply(text: str, schema: type[T]) -> T:
    """The first value of the right form in a reply. The ValueError says why there is none."""
    problems = []
    values = _json_values(text.rpartition("</think>")[2])
    for value in sorted(values, key=lambda value: isinstance(value, list)):  # brackets occur in prose too
        if isinstance(value, list) and len(schema.model_fields) == 1:
            value = dict.fromkeys(schema.model_fields, value)
        if _BLANK in json.dumps(value):
            problems.append(f"{_BLANK} has to be replaced with your own words.")
        elif isinstance(value, dict):
            try:
                return schema.model_validate(value)
            except ValidationError as error:
                problems.append(
                    " ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
                )
    raise ValueError(problems[0] if problems else "it holds no well-formed JSON object.")


def _json_values(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for opening in re.finditer(r"[{\[]", text):
        if opening.start() >= end:
            try:
                value, end = decoder.raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                continue
            yield value


def _sketch(part: dict[str, Any], definitions: dict[str, Any]) -> str:
    if "$ref" in part:
        return _sketch(definitions[part["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in part:
        return " or ".join(_sketch(choice, definitions) for choice in part["anyOf"])
    if "enum" in part:
        return " or ".join(map(json.dumps, part["enum"]))
    if "properties" in part:
        fields = [f'"{name}": {_sketch(field, definitions)}' for name, field in part["properties"].items()]
        return "{" + ", ".join(fields) + "}"
    if part.get("type") == "array":
        return f"[{_sketch(part.get('items', {}), definitions)}, ...]"
    plain = {"integer": "<whole number>", "number": "<number>", "boolean": "true or false", "null": "null"}
    return plain.get(part.get("type", ""), f'"{_BLANK}"')
