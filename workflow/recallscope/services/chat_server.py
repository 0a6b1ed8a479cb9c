"""Completions from OpenAI or a compatible server."""

import logging
import os
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from json import JSONDecodeError
from typing import Any

import openai
from openai.types.chat import ChatCompletion
from pydantic import BaseModel

from recallscope.config.assistant import AssistantSettings
from recallscope.errors import RecallscopeError
from recallscope.services.chat import ChatRequest, Completion
from recallscope.services.downloads import TransientError, retry_after, with_retries

log = logging.getLogger(__name__)
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_not_active|spend_limit_exceeded"
)
_ABOUT_SCHEMA = re.compile(r"response_format|schema|grammar|structured", re.IGNORECASE)
# OpenAI's 400 when reasoning has used up the limit before any reply. It comes with no code.
_OUT_OF_TOKENS = re.compile(r"max_(completion_)?tokens or model output limit was reached")
_POLICY_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")


class ChatServer:
    def __init__(self, settings: AssistantSettings) -> None:
        self._settings = settings
        # OpenAI's key goes to another address only if the settings say so.
        self._variable = settings.access.key_variable or (None if settings.url else "OPENAI_API_KEY")
        self._key = os.environ.get(self._variable, "").strip() if self._variable else ""
        self._client = openai.OpenAI(
            api_key=self._key or "none", base_url=settings.url, timeout=settings.access.timeout, max_retries=0
        )
        self._what = f"The assistant at {self._client.base_url.host}"
        self._sends_schema = True
        # Ollama reads only the old name; OpenAI's reasoning models take only the new one.
        self._limit_name = "max_tokens" if settings.url else "max_completion_tokens"
        self.identity = (settings.model, settings.url or str(self._client.base_url), settings.temperature)

    def complete(
        self, requests: Sequence[ChatRequest], schema: type[BaseModel]
    ) -> Iterator[tuple[ChatRequest, Completion]]:
        if self._variable and not self._key:
            raise RecallscopeError(
                f"The assistant needs a key: set the environment variable {self._variable}."
            )
        strict = openai.pydantic_function_tool(schema)["function"]["parameters"]
        form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": strict, "strict": True}}
        stopped = threading.Event()
        errors: list[Exception] = []

        def send(request: ChatRequest) -> Completion | None:
            try:
                return with_retries(
                    lambda: None if stopped.is_set() else self._send(request, form), self._what
                )
            except Exception as error:
                errors.append(error)
                stopped.set()
                return None

        # After an error nothing new is sent, but replies under way are paid for, and so are still handed on.
        with ThreadPoolExecutor(self._settings.access.concurrency) as pool:
            try:
                futures = {pool.submit(send, request): request for request in requests}
                for future in as_completed(futures):
                    if completion := future.result():
                        yield futures[future], completion
            finally:
                stopped.set()
        if errors:
            raise errors[0]

    def _send(self, request: ChatRequest, form: dict[str, Any]) -> Completion:
        options: dict[str, Any] = {"messages": request.messages(), self._limit_name: request.tokens}
        if self._sends_schema:
            options["response_format"] = form
        if self._settings.temperature is not None:
            options["temperature"] = self._settings.temperature
        try:
            return _completion(
                self._client.chat.completions.create(model=self._settings.model or "", **options)
            )
        except (openai.APIConnectionError, JSONDecodeError) as error:
            raise TransientError(str(error)) from None
        except openai.APIStatusError as error:
            if error.code in _POLICY_CODES:
                return Completion(str(error.code), "refused")
            if error.status_code == 400 and _OUT_OF_TOKENS.search(error.response.text):
                return Completion("", "cut_off", reply_tokens=request.tokens)
            if not self._adapts_to(error, options):
                raise self._explained(error) from None
        return self._send(request, form)

    def _adapts_to(self, error: openai.APIStatusError, sent: dict[str, Any]) -> bool:
        """Stops sending an option that the server has turned down, if the error is about one."""
        if error.status_code not in (400, 422, 500, 501):
            return False
        if "max_tokens" in sent and error.code == "unsupported_parameter" and error.param == "max_tokens":
            self._limit_name = "max_completion_tokens"
            return True
        if "response_format" in sent and _ABOUT_SCHEMA.search(error.response.text):
            log.info("%s takes no schema; the prompt alone will ask for JSON", self._what)
            self._sends_schema = False
            return True
        return False

    def _explained(self, error: openai.APIStatusError) -> Exception:
        status = error.status_code
        if status == 402 or _NO_CREDIT.search(error.response.text):
            return RecallscopeError(
                f"{self._what} says that the quota or credit is used up. The replies so far are saved."
            )
        if status in (408, 409, 429) or status >= 500:
            return TransientError(f"status {status}", retry_after(error.response.headers.get("Retry-After")))
        if status in (401, 403):  # the server's own words may quote part of the key
            key = f"the key in {self._variable}" if self._variable else "assistant.access.key_variable"
            return RecallscopeError(f"{self._what} denies access (status {status}). Check {key}.")
        said = error.response.text.replace(self._key, "[key]") if self._key else error.response.text
        hint = " Check assistant.model, and that assistant.url ends in /v1." if status == 404 else ""
        return RecallscopeError(f"{self._what} turned a request down (status {status}): {said[:500]}{hint}")


def _completion(response: object) -> Completion:
    if not isinstance(response, ChatCompletion) or not response.choices or not response.choices[0].message:
        raise TransientError("the answer is not a chat completion")
    choice, usage = response.choices[0], response.usage
    tokens = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Completion(choice.message.refusal or "content_filter", "refused", *tokens)
    text = choice.message.content or ""
    return Completion(text, "cut_off" if choice.finish_reason == "length" else "finished", *tokens)
