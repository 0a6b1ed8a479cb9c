"""A model's reply, with some of its neurons scaled."""

import math
from numbers import Real

from recallscope.errors import RecallscopeError
from recallscope.methods.arguments import NeuronsGiven, check_count, check_text, neuron_pairs, prompt_tokens
from recallscope.model import generation
from recallscope.model.model import Model
from recallscope.model.neurons import Edit
from recallscope.model.prompts import token_at


def generate(
    model: Model,
    prompt: str,
    *,
    neurons: NeuronsGiven | None = None,
    factor: float = 0.0,
    edit_from: str | None = None,
    max_tokens: int = 20,
) -> str:
    """The greedy continuation, up to the model's end token or `max_tokens`.

    `neurons` is a table from `find_neurons`, or (layer, neuron) pairs. Their activations are multiplied by
    `factor`: 0 suppresses them and 2 enhances them. That happens at every position, the reply's too, or only
    from the token in which the text `edit_from` starts. That text must be in the prompt exactly once.
    """
    tokens = prompt_tokens(model, prompt)
    check_count("max_tokens", max_tokens)
    if not (isinstance(factor, Real) and math.isfinite(factor)):
        raise RecallscopeError("`factor` must be a finite number.")
    start = 0 if edit_from is None else _position(model, prompt, edit_from)
    pairs = [] if neurons is None else neuron_pairs(model, neurons)
    request = generation.Request(tuple(tokens), Edit(tuple(pairs), factor, start) if pairs else None)
    return generation.generate(model, [request], [generation.Stage(max_tokens)])[0].texts[0]


def _position(model: Model, prompt: str, text: str) -> int:
    check_text("edit_from", text)
    if text not in prompt:
        raise RecallscopeError(f"`edit_from` must be text of the prompt, and {text!r} is not.")
    if prompt.index(text) != prompt.rindex(text):
        raise RecallscopeError(
            f"{text!r} is in the prompt more than once. Give `edit_from` more of the text."
        )
    return token_at(model.encode_with_spans(prompt)[1], prompt.index(text))
