"""Find out whether a language model recalls what it knows while it reasons."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from recallscope import former_names as former_names  # installs its import hook
from recallscope.errors import RecallscopeError

if TYPE_CHECKING:
    from recallscope import plot
    from recallscope.explanation.measure import explain
    from recallscope.explanation.telling import Explanation
    from recallscope.loading import load_model
    from recallscope.methods.activation_patching import activation_patch
    from recallscope.methods.attribution import attribute
    from recallscope.methods.bridge import BridgeEffects, bridge_effects
    from recallscope.methods.generation import generate
    from recallscope.methods.grading.rule import grade
    from recallscope.methods.lens import logit_lens
    from recallscope.methods.localization import find_neurons
    from recallscope.methods.patching import path_patch
    from recallscope.methods.promotion import promoted_tokens
    from recallscope.model.model import Model
    from recallscope.tables.results import read_results

__version__ = "0.2.0"

__all__ = [
    "BridgeEffects",
    "Explanation",
    "Model",
    "RecallscopeError",
    "activation_patch",
    "attribute",
    "bridge_effects",
    "explain",
    "find_neurons",
    "generate",
    "grade",
    "load_model",
    "logit_lens",
    "path_patch",
    "plot",
    "promoted_tokens",
    "read_results",
]

# Imported on first use: building the DAG must not wait for torch.
_HOMES = {
    "BridgeEffects": "recallscope.methods.bridge",
    "Explanation": "recallscope.explanation.telling",
    "Model": "recallscope.model.model",
    "activation_patch": "recallscope.methods.activation_patching",
    "attribute": "recallscope.methods.attribution",
    "bridge_effects": "recallscope.methods.bridge",
    "explain": "recallscope.explanation.measure",
    "find_neurons": "recallscope.methods.localization",
    "generate": "recallscope.methods.generation",
    "grade": "recallscope.methods.grading.rule",
    "load_model": "recallscope.loading",
    "logit_lens": "recallscope.methods.lens",
    "path_patch": "recallscope.methods.patching",
    "promoted_tokens": "recallscope.methods.promotion",
    "read_results": "recallscope.tables.results",
}


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("recallscope.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'recallscope' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
