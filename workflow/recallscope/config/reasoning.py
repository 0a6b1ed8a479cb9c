"""How reasoning models mark their thinking."""

from collections.abc import Sequence

from pydantic import Field, JsonValue

from recallscope.bundle import prompts
from recallscope.config.base import Section


class ReasoningStyle(Section):
    """One entry in the form of `config/prompts/reasoning_styles.yaml`."""

    signs: list[str] = Field(min_length=1)
    """A model has this style if one of these is in its chat template."""
    opening: str
    """Begins the thinking."""
    end: str = Field(min_length=1)
    """What the model writes when it has finished thinking."""
    closing: str
    """Leads from the thinking to the reply."""
    switches: dict[str, JsonValue] = {}
    """Passed to the chat template, such as `enable_thinking: true` or `reasoning_effort: low`."""


def style_of(template: str, own: Sequence[ReasoningStyle] = ()) -> ReasoningStyle | None:
    styles = [*own, *map(ReasoningStyle.model_validate, prompts("reasoning_styles"))]
    return next((style for style in styles if any(sign in template for sign in style.signs)), None)


def cannot_think(model: str) -> str:
    return (
        f"The prompting `thinking` needs a reasoning model, and no chat template of {model} marks thinking. "
        "Leave it out in twohop.per_model, or give its markers in twohop.prompts.reasoning_styles."
    )
