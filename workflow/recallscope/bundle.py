"""The files that ship with recallscope: the workflow, prompts and demo data."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).parent
# A wheel carries a copy of the checkout's layout inside the package.
ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parents[1]


@cache
def prompts(name: str) -> Any:
    """The content of config/prompts/NAME.yaml."""
    return yaml.safe_load((ROOT / "config" / "prompts" / f"{name}.yaml").read_text(encoding="utf-8"))


def prompt_for(name: str, task: str, /, **fields: Any) -> str:
    """A request to the assistant. The fields go in as JSON, so that a reply cannot pass for a request."""
    template: str = prompts(name)[task]
    return template.format(**{key: json.dumps(value, ensure_ascii=False) for key, value in fields.items()})
