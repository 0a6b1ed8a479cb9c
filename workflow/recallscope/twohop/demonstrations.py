"""The worked examples that prompts show."""

from pathlib import Path

from pydantic import Field, TypeAdapter, ValidationError

from recallscope.bundle import ROOT
from recallscope.config.base import PromptText, Section
from recallscope.config.twohop import Prompts
from recallscope.config.yaml_files import read_as_text
from recallscope.errors import RecallscopeError

BUNDLED = ROOT / "config" / "prompts" / "twohop_demonstrations.yaml"


class Demonstration(Section):
    question: PromptText
    cloze: PromptText | None = None
    thoughts: list[PromptText] = Field(min_length=1)
    answer: PromptText
    entities: list[PromptText] = Field(min_length=1)


def read_demonstrations(settings: Prompts) -> list[Demonstration]:
    path = Path(settings.demonstrations or BUNDLED)
    try:
        examples = TypeAdapter(list[Demonstration]).validate_python(read_as_text(path))
    except ValidationError as error:
        problem = error.errors()[0]
        place = [f"example {part + 1}" if isinstance(part, int) else part for part in problem["loc"][:2]]
        raise RecallscopeError(f"{', '.join([str(path), *place])}: {problem['msg']}") from None
    if len(examples) < settings.shots:
        raise RecallscopeError(f"twohop.prompts.shots is {settings.shots}, but {path} has {len(examples)}.")
    return examples[: settings.shots]
