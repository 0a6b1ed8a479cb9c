"""What users pass to the public functions, checked and put into the form that `model` takes."""

import operator
import re
import reprlib
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import pandas as pd
from pydantic import ValidationError

from recallscope.errors import RecallscopeError, suggest
from recallscope.model.model import Model

NeuronsGiven: TypeAlias = pd.DataFrame | Iterable[tuple[int, int]]
"""A table with the columns `layer` and `neuron`, or such pairs."""


@contextmanager
def in_one_line() -> Iterator[None]:
    """For arguments that are checked as the workflow's settings of the same names."""
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        reason = f"{problem['msg']}, but is {_described(problem['input'])}"
        raise RecallscopeError(f"`{problem['loc'][0]}`: {reason}.") from None


def check_model(model: object) -> None:
    if not isinstance(model, Model):
        raise RecallscopeError(f"`model` must come from recallscope.load_model, but is {_described(model)}.")
    model.refresh()


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        hint = suggest(str(value), choices)
        raise RecallscopeError(f"There is no {name} {value!r}, only {', '.join(choices)}. {hint}")


def check_count(name: str, value: object) -> None:
    if (_whole(value) or 0) < 1:
        raise RecallscopeError(f"`{name}` must be a whole number above 0, but is {_described(value)}.")


def check_text(name: str, value: object) -> None:
    if not (isinstance(value, str) and value):
        raise RecallscopeError(f"`{name}` must be text that is not empty, but is {_described(value)}.")


def checked_names(argument: str, given: Sequence[str], count: int) -> list[str]:
    if not isinstance(given, list | tuple) or len(given) != count:
        shape = "(subject, bridge, answer)" if count == 3 else "two bridges"
        raise RecallscopeError(f"`{argument}` must be {shape}.")
    for name in given:
        check_text(argument, name.strip() if isinstance(name, str) else name)
    return [name.strip() for name in given]


def prompt_tokens(model: Model, prompt: str, name: str = "prompt") -> list[int]:
    check_model(model)
    check_text(name, prompt)
    if not (tokens := model.encode(prompt)):
        raise RecallscopeError(f"`{name}` has no tokens.")
    model.check_length(len(tokens))
    return tokens


def token_after(model: Model, prompt: str, given: str | int, name: str) -> int:
    """A token's id, or the first token of a text as it is spelt after the prompt."""
    if not isinstance(given, str):
        if (token := _whole(given)) is None:
            raise RecallscopeError(f"`{name}` must be text or a token's id, but is {_described(given)}.")
        if not 0 <= token < model.vocabulary:
            raise RecallscopeError(f"{model.name} has no token {token}.")
        return token
    check_text(name, given)
    tokens, joint = model.encode(prompt), model.encode(prompt + given)
    if joint[: len(tokens)] != tokens or len(joint) == len(tokens):
        raise RecallscopeError(
            f"{given!r} is no token of its own after the prompt. If the prompt ends in a space, move that "
            "to the start of the word."
        )
    if not model.decode(joint[len(tokens) :][:1]).strip() and given.strip():
        raise RecallscopeError(f"{given!r} begins with a blank token. Move the space to the prompt.")
    warn_if_joined(prompt, given)
    return joint[len(tokens)]


def warn_if_joined(prompt: str, text: str) -> None:
    if re.fullmatch("[a-z:][A-Z]", prompt[-1] + text[0]):
        warnings.warn(
            f"{text!r} follows the prompt with no space. Did you mean {' ' + text!r}?", stacklevel=2
        )


def neuron_pairs(model: Model, neurons: NeuronsGiven) -> list[tuple[int, int]]:
    model.anatomy.require_parts("Naming neurons")
    given: Any = neurons
    if isinstance(given, pd.Series) and "neuron" in given.index:  # one row, whose integers are now floats
        given = given.to_frame().T
    if isinstance(given, pd.DataFrame):
        if not {"layer", "neuron"} <= set(given.columns):
            raise RecallscopeError("A table of neurons needs the columns `layer` and `neuron`.")
        given = given[["layer", "neuron"]].convert_dtypes().itertuples(index=False)
    try:
        pairs = [(operator.index(layer), operator.index(neuron)) for layer, neuron in given]
    except (TypeError, ValueError):
        raise RecallscopeError(
            "`neurons` must be a table from find_neurons, or (layer, neuron) pairs such as [(3, 17)]."
        ) from None
    for layer, neuron in pairs:
        if not (0 <= layer < model.layers and 0 <= neuron < model.neurons):
            raise RecallscopeError(
                f"There is no neuron ({layer}, {neuron}): {model.name} has layers 0 to {model.layers - 1}, "
                f"each with neurons 0 to {model.neurons - 1}."
            )
    return pairs


def _whole(value: Any) -> int | None:
    try:
        return None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        return None


def _described(value: object) -> str:
    plain = value is None or isinstance(value, int | float | str)
    return reprlib.repr(value) if plain else f"of type {type(value).__name__}"
