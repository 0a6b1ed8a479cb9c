"""Instructions, worked examples and a question, as the text that a base or a chat model expects."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from recallscope.config.reasoning import ReasoningStyle, style_of
from recallscope.errors import RecallscopeError
from recallscope.model.model import Model

_PLACE = "[the reply goes here]"
_END_OF_TURN = "<|im_end|>"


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
    user = as_text(model, user.strip())
    turns = [*(as_text(model, text) for example in examples for text in example), user]
    turns[0] = f"{instruction}\n\n{turns[0]}" if instruction else turns[0]
    if model.chat:
        roles = ("user", "assistant")
        messages = [{"role": roles[i % 2], "content": text} for i, text in enumerate(turns)]
        if prefill:
            messages.append({"role": "assistant", "content": _PLACE})
        text = _in_template(model, messages, add_generation_prompt=not prefill)
        text = text[: text.rindex(_PLACE)] if prefill else text
    else:
        text = "".join(turn + ("\n\n" if i % 2 else "\n") for i, turn in enumerate(turns))
    return Prompt(text + as_text(model, prefill), text.rindex(user))


def render_thinking(model: Model, style: ReasoningStyle, instruction: str, user: str) -> Prompt:
    """A prompt that ends where a reasoning model starts to think."""
    user = as_text(model, user.strip())
    messages = [{"role": "user", "content": f"{instruction}\n\n{user}" if instruction else user}]
    text = _in_template(model, messages, add_generation_prompt=True, **style.switches)
    start = text.rindex(user)
    if style.end in text[start + len(user) :].partition(style.opening.strip())[2]:
        raise RecallscopeError(
            f"The chat template of {model.name} ends the thinking before it has begun. "
            "Give its switch in twohop.prompts.reasoning_styles."
        )
    return Prompt(text if text.rstrip().endswith(style.opening.strip()) else text + style.opening, start)


def reasoning_style(model: Model, own: Sequence[ReasoningStyle] = ()) -> ReasoningStyle | None:
    return style_of(model.tokenizer.get_chat_template(), own) if model.chat else None


def format_in_words(model: Model, thinking: bool = False, own: Sequence[ReasoningStyle] = ()) -> str:
    if not model.chat:
        return "plain questions and answers"
    if not reasoning_style(model, own):
        return "its chat template"
    return f"its chat template, with thinking {'on' if thinking else 'off'}"


def is_base_with_template(tokenizer: Any, end_tokens: object, name: str) -> bool:
    """Qwen's base models ship their chat models' template, but were never taught to end its turns."""
    ends = [tokenizer.eos_token_id, *(end_tokens if isinstance(end_tokens, list) else [end_tokens])]
    if _END_OF_TURN not in str(tokenizer.chat_template) or re.search("instruct|chat", name, re.IGNORECASE):
        return False
    return tokenizer.convert_tokens_to_ids(_END_OF_TURN) not in ends


def token_at(spans: Sequence[tuple[int, int]], character: int) -> int:
    """The first token that reaches past a character's start, given `Model.encode_with_spans`."""
    return next(index for index, (_, end) in enumerate(spans) if end > character)


def last_token_before(spans: Sequence[tuple[int, int]], end: int) -> int:
    """The last token of the text up to `end`. A character of several tokens has them all in its span."""
    return max(index for index, (start, _) in enumerate(spans) if start < end)


def _in_template(model: Model, messages: list[dict[str, str]], **options: Any) -> str:
    template = _undated(model.tokenizer.get_chat_template())
    return str(
        model.tokenizer.apply_chat_template(messages, tokenize=False, chat_template=template, **options)
    )


def as_text(model: Model, text: str) -> str:
    """A zero-width space keeps a name such as `</s>` from becoming a control token."""
    for token in model.control_tokens:
        text = text.replace(token, f"{token[0]}\u200b{token[1:]}")
    return text


def _undated(template: str) -> str:
    """Some templates print today's date, which would change every prompt overnight."""
    call = r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""
    return re.sub(call, lambda found: repr(datetime(2024, 7, 26).strftime(found[2])), template)
