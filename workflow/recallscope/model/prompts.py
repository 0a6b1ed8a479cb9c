"""Instructions, worked examples and a question, as the text that a base or a chat model expects."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from recallscope.model.model import Model


@dataclass(frozen=True)
class Prompt:
    text: str
    user_start: int
    """The character at which the last user message starts. All before it is shared between questions."""


def render(
    model: Model, instruction: str, examples: Sequence[tuple[str, str]], user: str, prefill: str = ""
) -> Prompt:
    """A prompt that ends where the reply, begun with `prefill`, goes on.

    `examples` are (message, reply) pairs. The instruction joins the first message, because some chat
    templates refuse a system role.
    """
    user = _as_text(model, user.strip())
    turns = [*(_as_text(model, text) for example in examples for text in example), user]
    turns[0] = f"{instruction}\n\n{turns[0]}" if instruction else turns[0]
    if model.chat:
        roles = ("user", "assistant")
        messages = [{"role": roles[i % 2], "content": text} for i, text in enumerate(turns)]
        if prefill:
            messages.append({"role": "assistant", "content": _PLACE})
        text = model.tokenizer.apply_chat_template(
            messages,
            tokenize=False,
            add_generation_prompt=not prefill,
            chat_template=_undated(model.tokenizer.get_chat_template()),
        )
        text = text[: text.rindex(_PLACE)] if prefill else text
    else:
        text = "".join(turn + ("\n\n" if i % 2 else "\n") for i, turn in enumerate(turns))
    return Prompt(text + _as_text(model, prefill), text.rindex(user))


def token_at(spans: Sequence[tuple[int, int]], character: int) -> int:
    """The first token that reaches past a character's start, given `Model.encode_with_spans`."""
    return next(index for index, (_, end) in enumerate(spans) if end > character)


_PLACE = "[the reply goes here]"


def _as_text(model: Model, text: str) -> str:
    """A zero-width space keeps a name such as `</s>` from becoming a control token."""
    for token in model.tokenizer.all_special_tokens:
        text = text.replace(token, f"{token[0]}\u200b{token[1:]}")
    return text


def _undated(template: str) -> str:
    """Some templates print today's date, which would change every prompt overnight."""
    call = r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""
    return re.sub(call, lambda found: repr(datetime(2024, 7, 26).strftime(found[2])), template)
