"""Find out whether a language model recalls what it knows while it reasons."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from recallscope import former_names as former_names  # installs its import hook

if TYPE_CHECKING:
    from recallscope.commonsense.patching import path_patch as path_patch
    from recallscope.explanation.measure import explain as explain
    from recallscope.model.loading import load_model as load_model
    from recallscope.twohop.attribution import attribute as attribute

__version__ = "0.1.0"

# Imported on first use: building the DAG must not wait for torch.
_HOMES = {
    "load_model": "recallscope.model.loading",
    "attribute": "recallscope.twohop.attribution",
    "path_patch": "recallscope.commonsense.patching",
    "explain": "recallscope.explanation.measure",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'recallscope' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
