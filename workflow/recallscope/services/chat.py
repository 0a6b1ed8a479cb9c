"""What the assistant asks of whatever runs it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from pydantic import BaseModel


@dataclass(frozen=True)
class ChatRequest:
    turns: tuple[tuple[str, str], ...]
    """(role, text), from the user's first turn to their last."""
    tokens: int

    def messages(self) -> list[dict[str, str]]:
        return [{"role": role, "content": text} for role, text in self.turns]


@dataclass(frozen=True)
class Completion:
    text: str
    end: Literal["finished", "cut_off", "refused"] = "finished"
    prompt_tokens: int = 0
    reply_tokens: int = 0


class Backend(Protocol):
    @property
    def identity(self) -> object:
        """All that affects a completion, the request aside."""

    def complete(
        self, requests: Sequence[ChatRequest], schema: type[BaseModel]
    ) -> Iterator[tuple[ChatRequest, Completion]]:
        """Each request with its completion, as they finish."""
