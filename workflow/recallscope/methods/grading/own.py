"""A user's own grades, which go before the built-in rule: a table of corrections, then a function."""

import inspect
import runpy
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recallscope.config.grading import Grading
from recallscope.errors import RecallscopeError, suggest
from recallscope.methods.grading.corrections import Corrections


class OwnGrades:
    def __init__(self, settings: Grading | None = None) -> None:
        settings = settings or Grading()
        self.corrections = Corrections(settings.corrections)
        self._place = settings.function
        self._function = _load(settings.function) if settings.function else None

    def by_function(self, reply: str, names: Sequence[str], question: str) -> bool | None:
        """None leaves the reply to the built-in rule."""
        if self._function is None:
            return None
        asked = {"question": question} if "question" in inspect.signature(self._function).parameters else {}
        try:
            right = self._function(reply.strip(), list(names), **asked)
        except Exception as error:
            raise RecallscopeError(f"{self._place} failed on the reply {reply!r}: {error!r}") from error
        if right is not None and not isinstance(right, bool | np.bool_):
            raise RecallscopeError(
                f"{self._place} must return True, False or None, but gave {right!r} for the reply {reply!r}."
            )
        return None if right is None else bool(right)


def _load(place: str) -> Callable[..., Any]:
    file, _, name = place.rpartition(":")
    try:
        defined = runpy.run_path(file, run_name=Path(file).stem)
    except Exception as error:
        raise RecallscopeError(f"grading.function: {file} cannot be run: {error!r}") from error
    functions: Mapping[str, Callable[..., Any]] = {k: v for k, v in defined.items() if callable(v)}
    if name not in functions:
        raise RecallscopeError(
            f"grading.function: {file} has no function '{name}'. {suggest(name, functions)}"
        )
    return functions[name]
