"""The assistant LLM, which writes questions, anchors and counterfactuals and judges features."""

from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from recallscope.config.base import Count, Section, is_url


class Access(Section):
    """How the assistant's server is called. None of it changes a reply or causes a rerun."""

    key_variable: str | None = None
    """The environment variable that holds the key. By default `OPENAI_API_KEY`, or no key with a `url`."""
    concurrency: Count = 4
    """Requests under way at once."""
    max_requests: Count = 20_000
    """A job that would send more requests than this stops instead. Saved replies do not count."""
    timeout: float = Field(300, gt=0)
    """Seconds to wait for one reply."""

    @field_validator("key_variable")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not (name.isidentifier() and name.isupper()):
            raise ValueError("give the upper-case name of an environment variable, not the key itself")
        return name


class AssistantSettings(Section):
    """The assistant LLM. The demo needs none."""

    kind: Literal["none", "openai", "local"] = "none"
    """`openai` is OpenAI or any compatible server; `local` runs a Hugging Face model inside the job."""
    model: str | None = None
    """The server's name for the model; for `local`, a hub id, a folder or a name from `models`."""
    url: str | None = None
    """A compatible server's address, such as `http://localhost:8000/v1`. By default OpenAI's."""
    temperature: float | None = Field(None, ge=0, le=2)
    """By default the server's own, since reasoning models reject any other. `local` is always greedy."""
    reply_tokens: Count = 1024
    """The longest reply, hidden reasoning included. One that is cut off gets twice as many, once."""
    attempts: Count = 3
    """How often a prompt is asked, in all, before its reply counts as invalid."""
    access: Access = Access()

    def model_names(self) -> list[str]:
        return [self.model] if self.kind == "local" and self.model else []

    def affecting_replies(self) -> dict[str, Any]:
        return {"kind": "none"} if self.kind == "none" else self.model_dump(exclude={"access"})

    @field_validator("url")
    @classmethod
    def _is_a_plain_address(cls, url: str | None) -> str | None:
        if url is not None and not is_url(url):
            raise ValueError("the address must start with http:// or https://")
        if url is not None and ("@" in urlsplit(url).netloc or urlsplit(url).query):
            raise ValueError("the address is stored with the results: keep keys in access.key_variable")
        return url

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind != "none" and not self.model:
            raise ValueError(f"the kind '{self.kind}' needs a 'model'")
        if (self.model or self.url) and "kind" not in self.model_fields_set:
            raise ValueError("set 'kind' too: 'openai' for a server, or 'local'")
        if self.kind == "local" and (self.url or self.temperature):
            raise ValueError("the kind 'local' takes no 'url' and no 'temperature'")
        return self
