"""Users' YAML files. Of two entries with one key, a YAML reader silently keeps the last."""

from pathlib import Path
from typing import Any

import yaml

from recallscope.errors import RecallscopeError


def read_as_text(path: str | Path) -> Any:
    """The file's content with every value as text: "Norway: NO" and "1984" stay what they are."""
    refuse_repeated_keys(path)
    try:
        return yaml.load(Path(path).read_bytes(), yaml.BaseLoader)
    except (OSError, yaml.YAMLError) as error:
        problem = " ".join(str(error).split())
        raise RecallscopeError(f"{path} is not YAML in UTF-8 or UTF-16: {problem}") from None


def refuse_repeated_keys(path: str | Path) -> None:
    """A file that is no YAML is left for its reader to refuse."""
    try:
        nodes = [yaml.compose(Path(path).read_bytes().expandtabs(), yaml.BaseLoader)]  # JSON may have tabs
    except (OSError, yaml.YAMLError):
        return
    for node in nodes:
        inner = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            inner, lines = [value for _, value in node.value], dict[str, int]()
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if key.value in lines and key.value != "<<":
                    raise RecallscopeError(
                        f"{path}: '{key.value}' is on line {lines[key.value]} and again on line "
                        f"{key.start_mark.line + 1}, which would drop the first. Join the two."
                    )
                lines[key.value] = key.start_mark.line + 1
        nodes += [each for each in inner if each not in nodes]  # an alias can lead in a circle
