"""The assistant LLM: prompts in, validated values out, whatever runs it.

    assistant = open_assistant(job)  # None if the settings name none
    replies = assistant.ask(prompts, Paraphrases, check=find_problem)

What is saved is each raw completion, so a stricter check needs no new request for a reply that passes it.
"""

import json
import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from pydantic import BaseModel

from recallscope import bundle
from recallscope.config.assistant import Access, AssistantSettings
from recallscope.errors import RecallscopeError
from recallscope.keys import digest
from recallscope.progress import Progress
from recallscope.services.chat import Backend, ChatRequest, Completion
from recallscope.services.structured import format_instruction, parse_reply
from recallscope.tables.store import Store

if TYPE_CHECKING:
    from recallscope.job import Job

T = TypeVar("T", bound=BaseModel)
Failure = Literal["refused", "cut_off", "invalid"]
log = logging.getLogger(__name__)
_STORE_VERSION = 1


@dataclass(frozen=True)
class AssistantReply(Generic[T]):
    value: T | None = None
    """Present exactly when there is no failure."""
    failure: Failure | None = None
    problem: str = ""
    """What was wrong with the last attempt."""
    rejected: tuple[T, ...] = ()
    """The attempts that had the right form but failed the check; parts of them may be usable."""
    attempts: int = 0


@dataclass(frozen=True)
class Briefing:
    """What comes before each prompt. It is the same for all, so a server can compute it once."""

    task: str
    examples: Sequence[tuple[str, Any]]
    """Prompts with their replies. They are earlier turns: a small model copies one that is in its prompt."""

    def turns(self, instruction: str) -> tuple[tuple[str, str], ...]:
        turns = []
        for index, (prompt, reply) in enumerate(self.examples):
            opening = "" if index else f"{self.task}\n\n{instruction}\n\n"
            turns += [("user", opening + prompt), ("assistant", json.dumps(reply, ensure_ascii=False))]
        return tuple(turns)


class Assistant:
    def __init__(self, settings: AssistantSettings, backend: Backend, store: Store | None = None) -> None:
        self.name = settings.model or ""
        """The model, to be recorded as the author of what it writes."""
        self.usage: Counter[str] = Counter()
        """`requests`, `prompt_tokens` and `reply_tokens` so far. Saved replies do not count."""
        self._settings, self._backend = settings, backend
        self._store = Store() if store is None else store

    def ask(
        self,
        prompts: Sequence[str],
        schema: type[T],
        check: Callable[[int, T], str | None] | None = None,
        briefing: Briefing | None = None,
    ) -> list[AssistantReply[T]]:
        """One reply for each prompt. The form of the reply is added here, to the briefing if there is one.

        `check(index, value)` returns what is wrong with the value for `prompts[index]`, or None. The
        assistant is shown that complaint and asked again. Checks run in the calling thread.
        """
        instruction = format_instruction(schema)
        lead, ending = (briefing.turns(instruction), "") if briefing else ((), f"\n\n{instruction}")
        pending = {
            index: ChatRequest((*lead, ("user", prompt + ending)), self._settings.reply_tokens)
            for index, prompt in enumerate(prompts)
        }
        replies: list[AssistantReply[T]] = [AssistantReply()] * len(prompts)
        for _ in range(self._settings.attempts):
            completions = self._complete(list(pending.values()), schema)
            asked, pending = pending, {}
            for (index, request), completion in zip(asked.items(), completions, strict=True):
                reply = replies[index] = _judge(completion, schema, index, check, replies[index])
                if reply.failure == "invalid":
                    complaint = f"That cannot be used: {reply.problem}\nTry again. {instruction}"
                    turns = (*request.turns, ("assistant", completion.text or "…"), ("user", complaint))
                    pending[index] = replace(request, turns=turns)
                elif reply.failure == "cut_off" and request.tokens == self._settings.reply_tokens:
                    pending[index] = replace(request, tokens=2 * request.tokens)
        self._summarise(replies)
        return replies

    def perform(
        self,
        file: str,
        task: str,
        cases: Sequence[Mapping[str, Any]],
        schema: type[T],
        check: Callable[[int, T], str | None] | None = None,
    ) -> list[AssistantReply[T]]:
        """`ask`, for a task of config/prompts/FILE.yaml that has examples. Its last paragraph is the case."""

        def parts(case: Mapping[str, Any]) -> list[str]:
            return bundle.prompt_for(file, task, **case).rsplit("\n\n", 1)

        examples = bundle.prompts(file)["examples"][task]
        text = parts(examples[0]["case"])[0]
        briefing = Briefing(text, [(parts(each["case"])[1], each["reply"]) for each in examples])
        return self.ask([parts(case)[1] for case in cases], schema, check, briefing)

    def _complete(self, requests: list[ChatRequest], schema: type[BaseModel]) -> list[Completion]:
        scope = digest(self._backend.identity, schema.model_json_schema())
        missing = [request for request in dict.fromkeys(requests) if (scope, request) not in self._store]
        needed, cap = self.usage["requests"] + len(missing), self._settings.access.max_requests
        if needed > cap:
            raise RecallscopeError(
                f"This step needs at least {needed} requests to the assistant, and "
                f"assistant.access.max_requests allows {cap}. The replies so far are saved."
            )
        progress = Progress(f"Replies of {self.name}", len(missing))
        for request, completion in self._backend.complete(missing, schema) if missing else ():
            self._store.save([((scope, request), asdict(completion))])
            self.usage.update(
                requests=1, prompt_tokens=completion.prompt_tokens, reply_tokens=completion.reply_tokens
            )
            progress.advance()
        return [Completion(**self._store[scope, request]) for request in requests]

    def _summarise(self, replies: Sequence[AssistantReply[T]]) -> None:
        outcomes = Counter(reply.failure for reply in replies)
        at_once = sum(reply.failure is None and reply.attempts == 1 for reply in replies)
        log.info(
            f"{self.name}: {outcomes[None]} of {len(replies)} replies valid ({at_once} at once), "
            f"{outcomes['invalid']} invalid, {outcomes['cut_off']} cut off, {outcomes['refused']} refused. "
            f"This job has used {self.usage['requests']} requests, {self.usage['prompt_tokens']} prompt "
            f"tokens and {self.usage['reply_tokens']} reply tokens."
        )
        if outcomes["cut_off"]:
            log.warning("To get the replies that were cut off, raise assistant.reply_tokens.")


def _judge(
    completion: Completion,
    schema: type[T],
    index: int,
    check: Callable[[int, T], str | None] | None,
    before: AssistantReply[T],
) -> AssistantReply[T]:
    reply = AssistantReply(rejected=before.rejected, attempts=before.attempts + 1)
    if completion.end != "finished":
        return replace(reply, failure=completion.end, problem=completion.text)
    try:
        value = parse_reply(completion.text, schema)
    except ValueError as error:
        return replace(reply, failure="invalid", problem=str(error))
    if check and (problem := check(index, value)):
        return replace(reply, failure="invalid", problem=problem, rejected=(*reply.rejected, value))
    return replace(reply, value=value)


def open_assistant(job: "Job") -> Assistant | None:
    """The assistant of a rule that declares it as rules/assistant.smk describes, if there is one."""
    settings = job.setting("assistant", AssistantSettings)
    if settings.kind == "none":
        return None
    # Read beside the rule's settings, so that another cap or concurrency reruns nothing.
    access = job.config.get("assistant", {}).get("access", {})
    settings = settings.model_copy(update={"access": Access.model_validate(access)})
    store = Store(job.results / "cache" / "assistant", _STORE_VERSION)
    return Assistant(settings, _backend(job, settings), store)


def _backend(job: "Job", settings: AssistantSettings) -> Backend:
    """Each is imported only when it is used: `openai` takes a second, and torch several."""
    if settings.kind == "openai":
        from recallscope.services.chat_server import ChatServer

        return ChatServer(settings)
    from recallscope.services.chat_local import LocalChat

    return LocalChat(job.load(job.read("assistant").iloc[0]))
