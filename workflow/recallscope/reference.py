"""Writes the settings, tables and families pages from the declarations: `python -m recallscope.reference`."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import pyarrow as pa

from recallscope.bundle import ROOT
from recallscope.config.families import bundled_families, tested_others
from recallscope.config.settings import Settings
from recallscope.tables.catalogue import declared
from recallscope.tables.files import write_text
from recallscope.tables.schema import Table

Schema = dict[str, Any]
_GENERATED = "<!-- Written by `python -m recallscope.reference`. Edit the declarations, not this page. -->"
_SETTINGS = """# Settings

Put those that differ from the defaults in a YAML file, and run `snakemake --configfile FILE`. A heading
such as `twohop.cohort` is the path to its settings: `twohop: {cohort: {size: 100}}`. `NAME` is a name of your
choice, and `NUMBER` is an entry of a list. An unknown key or a value out of range stops the run
before any job."""
_TABLES = """# Tables

Every Parquet file under the results folder; [results.md](results.md) shows how to use them. A part of a
path in braces varies. In the final tables, rates are shares from 0 to 1, and an empty group has a missing
value with n = 0."""
_FAMILIES = """# Families and methods

"Tested" means compared with plain hooks on a tiny random model of that type. [models.md](models.md) explains
the families, and how to add one."""
_UNTESTED = """These types get every method too, and are checked only when they are loaded: {checked}.
Any other decoder is checked at load, and gets the methods that `mixtral` does."""
_METHODS = {
    **dict.fromkeys(["Generation, filter", "Bridge study", "Lens", "Activation patching"], True),
    **dict.fromkeys(["Localizers", "Neuron edits", "Path patching", "Autoencoders' sites", "Tuning"], False),
}
"""Whether each needs only the residual stream and generation."""
_FOLDERS = {
    "tables": "Final tables",
    "dataset": "The two-hop data set",
    "models": "Models",
    "twohop": "Two-hop measurements",
    "commonsense": "Commonsense measurements",
    "features": "Sparse autoencoder measurements",
    "tuning": "Tuning runs",
}
_KINDS = {"string": "text", "boolean": "true or false", "null": "`null`"}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def _markdown_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names = list(header)
    lines = [names, ["---"] * len(names), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def settings_page() -> str:
    schema = Settings.model_json_schema()
    return "\n\n".join([_GENERATED, _SETTINGS, *_section("", schema, schema["$defs"], {})]) + "\n"


def _section(path: str, schema: Schema, groups: Schema, placed: dict[str, str]) -> Iterator[str]:
    """A group's heading and settings, then the groups within it. A group that recurs is listed once."""
    rows, within = [], []
    for name, field in schema["properties"].items():
        key, group = f"{path}.{name}".lstrip("."), _group_in(field)
        kind = _kind(field)
        if group and (group[0] not in placed or "$ref" in field):
            placed.setdefault(group[0], key + group[1])
            within.append((key + group[1], groups[group[0]]))
        elif group:
            kind += f", as `{placed[group[0]]}`"
        if "$ref" not in field:
            default = f"`{_as_yaml(field['default'])}`" if "default" in field else "required"
            rows.append([f"`{name}`", kind, default, field["description"]])
    yield f"{'###' if '.' in path else '##'} `{path}`" if path else "## Top level"
    yield " ".join(schema["description"].split())
    if rows:
        yield _markdown_table(["Setting", "Values", "Default", "Meaning"], rows)
    for key, inner in within:
        yield from _section(key, inner, groups, placed)


def _group_in(field: Schema) -> tuple[str, str] | None:
    """The group of settings that a field holds, and what that adds to its path."""
    if "$ref" in field and not field["$ref"].endswith("JsonValue"):
        return field["$ref"].rpartition("/")[2], ""
    if isinstance(values := field.get("additionalProperties"), dict) and (group := _group_in(values)):
        return group[0], ".NAME"
    if isinstance(items := field.get("items"), dict) and (group := _group_in(items)):
        return group[0], ".NUMBER"
    return next(filter(None, map(_group_in, field.get("anyOf", []))), None)


def _kind(field: Schema) -> str:
    if "$ref" in field:
        return "any value" if field["$ref"].endswith("JsonValue") else "a group"
    if "anyOf" in field:
        return " or ".join(map(_kind, field["anyOf"]))
    if "enum" in field or "const" in field:
        return ", ".join(f"`{value}`" for value in field.get("enum", [field.get("const")]))
    if field["type"] == "array":
        return f"list of {_kind(field['items'])}"
    if field["type"] == "object":
        values = _kind(field["additionalProperties"])
        return "settings of your choice" if values == "any value" else f"for each name, {values}"
    bounds = " and ".join(f"{sign} {field[key]:g}" for key, sign in _BOUNDS.items() if key in field)
    return f"{_KINDS.get(field['type'], field['type'])} {bounds}".strip()


def _as_yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{k}: {_as_yaml(v)}" for k, v in value.items() if v is not None) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    return value if isinstance(value, str) and value else json.dumps(value)


def tables_page() -> str:
    def folder(table: Table) -> str:
        return table.path.partition("/")[0]

    parts = [_GENERATED, _TABLES]
    ordered = sorted(declared().values(), key=lambda table: list(_FOLDERS).index(folder(table)))
    for name, tables in groupby(ordered, folder):
        parts.append(f"## {_FOLDERS[name]}")
        for table in tables:
            rows = ([f"`{key}`", _type(column.type), column.meaning] for key, column in table.columns.items())
            parts += [
                f"### `{table.path}`",
                table.meaning,
                _markdown_table(["Column", "Type", "Meaning"], rows),
            ]
    return "\n\n".join(parts) + "\n"


def _type(kind: pa.DataType) -> str:
    return f"list of {kind.value_type}" if pa.types.is_list(kind) else str(kind)


def families_page() -> str:
    """The tests take their families from the same lists."""
    rows = [[f"`{name}`", *["tested"] * len(_METHODS)] for name in bundled_families("tested")]
    others = ["tested" if on_stream else "refused" for on_stream in _METHODS.values()]
    rows += [[f"`{name}`", *others] for name in tested_others()]
    checked = ", ".join(f"`{name}`" for name in bundled_families("checked"))
    table = _markdown_table(["`model_type`", *_METHODS], rows)
    return "\n\n".join([_GENERATED, _FAMILIES, table, _UNTESTED.format(checked=checked)]) + "\n"


PAGES = {"settings.md": settings_page, "tables.md": tables_page, "families.md": families_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        write_text(ROOT / "docs" / file, page())
