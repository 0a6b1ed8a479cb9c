"""Questions written by the assistant LLM, for each fact or as templates for each relation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from recallscope.bundle import prompts
from recallscope.config.dataset import Writing
from recallscope.services.assistant import Assistant
from recallscope.twohop.data.facts import CandidateChain, CandidateFact, Entity, Relation
from recallscope.twohop.data.questions import FAULTS, Question, TemplateWriter, fault, verdicts_on
from recallscope.twohop.data.wording import SLOT, Wording, fill, load_wordings, spoken

_ANYONE = Entity("", "[X]")


class Paraphrases(BaseModel):
    questions: list[str]

    def texts(self) -> list[str]:
        return self.questions


class TwoHopQuestion(BaseModel):
    question: str

    def texts(self) -> list[str]:
        return [self.question]


@dataclass(frozen=True)
class _WritingTask:
    prompt: str
    subject: Entity
    hidden: tuple[Entity, ...]
    count: int

    def complaint(self, texts: Sequence[str]) -> str | None:
        verdicts = verdicts_on([Question(text, "") for text in texts], self.subject, self.hidden)
        if self.subject is _ANYONE:
            verdicts = [v or _slot_fault(text) for v, text in zip(verdicts, texts, strict=True)]
        valid = verdicts.count(None)
        if valid >= self.count:
            return None
        words = prompts("questions")
        faults = " ".join(
            words["fault"].format(question=text, reason=FAULTS[verdict].format(subject=self.subject.label))
            for text, verdict in zip(texts, verdicts, strict=True)
            if verdict
        )
        return (
            faults
            if self.count == 1
            else words["too_few"].format(valid=valid, count=self.count, faults=faults)
        )


def open_writer(settings: Writing, assistant: Assistant | None) -> TemplateWriter:
    wordings = load_wordings(settings.templates)
    if assistant is None:
        return TemplateWriter(wordings, settings.paraphrases)
    return AssistantWriter(wordings, settings.paraphrases, assistant, settings.writer == "assistant_per_fact")


class AssistantWriter(TemplateWriter):
    def __init__(
        self, wordings: Mapping[str, Wording], paraphrases: int, assistant: Assistant, per_fact: bool
    ) -> None:
        super().__init__(wordings, paraphrases)
        self._assistant, self._per_fact = assistant, per_fact
        self._written: dict[_WritingTask, list[str]] = {}

    def draft_single_hop(self, facts: Sequence[CandidateFact]) -> list[list[Question]]:
        tasks = [
            self._task(
                "single_hop",
                fact.subject,
                fact.objects,
                self.paraphrases,
                relation=fact.relation.label,
                description=_described(fact.relation),
            )
            for fact in facts
        ]
        return self._drafts("single_hop", tasks, Paraphrases, [fact.subject for fact in facts])

    def draft_two_hop(self, chains: Sequence[CandidateChain]) -> list[list[Question]]:
        tasks = [
            self._task(
                "two_hop",
                chain.first.subject,
                chain.hidden,
                1,
                relation1=chain.first.relation.label,
                relation2=chain.second.relation.label,
                description1=_described(chain.first.relation),
                description2=_described(chain.second.relation),
            )
            for chain in chains
        ]
        return self._drafts("two_hop", tasks, TwoHopQuestion, [chain.first.subject for chain in chains])

    def _task(
        self, kind: str, subject: Entity, hidden: tuple[Entity, ...], count: int, **parts: str
    ) -> _WritingTask:
        words = prompts("questions")
        if self._per_fact:
            return _WritingTask(
                words[kind].format(subject=subject.label, count=count, **parts), subject, hidden, count
            )
        prompt = f"{words[kind]}\n{words['placeholder']}".format(subject=_ANYONE.label, count=count, **parts)
        return _WritingTask(prompt, _ANYONE, (), count)

    def _drafts(
        self,
        kind: str,
        tasks: list[_WritingTask],
        schema: type[Paraphrases | TwoHopQuestion],
        subjects: list[Entity],
    ) -> list[list[Question]]:
        if fresh := [task for task in dict.fromkeys(tasks) if task not in self._written]:
            self._ask(kind, fresh, schema)
        return [
            [
                Question(text if self._per_fact else fill(text, spoken(subject)), self._assistant.name)
                for text in self._written[task]
            ]
            for task, subject in zip(tasks, subjects, strict=True)
        ]

    def _ask(self, kind: str, tasks: list[_WritingTask], schema: type[Paraphrases | TwoHopQuestion]) -> None:
        replies = self._assistant.ask(
            [task.prompt for task in tasks],
            schema,
            check=lambda index, value: tasks[index].complaint(_tidied(value.texts())),
        )
        for task, reply in zip(tasks, replies, strict=True):
            self.verdicts[self._assistant.name, "reply", reply.failure or "valid"] += 1
            # A reply with too few valid questions still has some that can be used.
            values = [*reply.rejected, *filter(None, [reply.value])]
            texts = list(dict.fromkeys(_tidied([text for value in values for text in value.texts()])))
            self._written[task] = texts if self._per_fact else self._templates(kind, texts)

    def _templates(self, kind: str, texts: list[str]) -> list[str]:
        verdicts = [fault(text, _ANYONE, ()) or _slot_fault(text) for text in texts]
        self.verdicts.update((self._assistant.name, f"{kind}_template", v or "valid") for v in verdicts)
        return [text.replace(_ANYONE.label, SLOT) for text, v in zip(texts, verdicts, strict=True) if not v]


def _slot_fault(template: str) -> str | None:
    return None if template.count(_ANYONE.label) == 1 and SLOT not in template else "no subject"


def _tidied(texts: Sequence[str]) -> list[str]:
    return [" ".join(text.split()) for text in texts]


def _described(relation: Relation) -> str:
    if not relation.description:
        return ""
    sentence: str = prompts("questions")["description"]
    return sentence.format(relation=relation.label, description=relation.description.rstrip(". "))
