"""A type's name has one meaning in the whole package."""

import ast
from collections import defaultdict
from pathlib import Path

import recallscope


def type_names(source):
    """Its classes and aliases: what it defines at the top level under a CamelCase name."""
    for node in ast.parse(source).body:
        targets = getattr(node, "targets", [getattr(node, "target", getattr(node, "name", None))])
        for target in targets:
            name = target if isinstance(target, str) else getattr(target, "id", "")
            if (name := name.lstrip("_"))[:1].isupper() and not name.isupper():
                yield name


def test_classes_and_aliases_count_as_types():
    source = "class _A1a: ...\nRow = dict\nIds: TypeAlias = list\nT = LIMIT = 3\ndef run(): ...\nimport os"
    assert list(type_names(source)) == ["A1a", "Row", "Ids"]


def test_no_two_types_share_a_name():
    package, homes = Path(recallscope.__file__).parent, defaultdict(list)
    for path in package.rglob("*.py"):
        for name in type_names(path.read_text(encoding="utf-8")):
            homes[name].append(str(path.relative_to(package)))
    assert "Model" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
