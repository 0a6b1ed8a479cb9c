"""Writing a fact's or a chain's questions, and checking them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from recallscope.config.wording import is_english, read_wording
from recallscope.errors import RecallscopeError
from recallscope.twohop.data.facts import CandidateChain, CandidateFact, Entity, Relation
from recallscope.twohop.data.wording import Wording, bundled_wordings, fill, spoken, wording_key, wording_of
from recallscope.twohop.matching import as_word, normalise

TEMPLATE, USER = "template", "user"
ENOUGH = 5  # paraphrases, as in the paper's section 2.1
FAULTS = {
    "not a question": "it must be one short question that ends with a question mark",
    "no subject": 'it must contain "{subject}" exactly as written',
    "gives it away": "it must not name what is to be found",
    "repeated": "it repeats another question",
}
_LONGEST = 200  # characters beside the subject's name


class Question(NamedTuple):
    text: str
    author: str


def fault(text: str, subject: Entity, hidden: Iterable[Entity], author: str = "") -> str | None:
    """Why a question cannot be used. A user may phrase theirs freely, and call the subject as they like."""
    if author != USER:
        around = text.replace(subject.label, "")
        if not text.endswith("?") or around.count("?") > 1 or "\n" in text or len(around) > _LONGEST:
            return "not a question"
        named = f" {normalise(subject.label)} " in f" {normalise(text)} "
        if not named and not re.search(as_word(subject.label), text):
            return "no subject"
    return "gives it away" if any(entity.is_named_in(text) for entity in hidden) else None


def verdicts_on(drafts: Sequence[Question], subject: Entity, hidden: Sequence[Entity]) -> list[str | None]:
    """Each draft's fault, if any. One that says the same as an earlier valid one is `repeated`."""
    seen = set()
    verdicts = []
    for text, author in drafts:
        verdict = "repeated" if normalise(text) in seen else fault(text, subject, hidden, author)
        if verdict is None:
            seen.add(normalise(text))
        verdicts.append(verdict)
    return verdicts


class TemplateWriter:
    """Writes from templates. The user's own questions always come first."""

    prompts: Mapping[str, Any] = read_wording("twohop", None)
    """The wording around the questions. In another language than English, no bundled template is used."""

    def __init__(self, wordings: Mapping[str, Wording], paraphrases: int) -> None:
        self.paraphrases = paraphrases
        self.enough = min(paraphrases, ENOUGH)
        self.verdicts: Counter[tuple[str, str, str]] = Counter()
        """By author, kind and verdict."""
        self.skip_checks: Collection[str] = ()
        self.refused: dict[str, str] = {}
        """By a fact's or a chain's id, its last faulty draft with the fault."""
        self._wordings = wordings
        self._found: dict[Relation, Wording] = {}

    def wording(self, relation: Relation) -> Wording:
        if relation not in self._found:
            self._found[relation] = wording_of(relation, self._wordings)
            if not is_english(self.prompts) and not self.is_users(relation):
                raise RecallscopeError(
                    f"The prompts are in {self.prompts['language']}, and only English templates word the "
                    f"relation '{relation.label}'. Add it to a file named in dataset.questions.templates."
                )
        return self._found[relation]

    def is_users(self, relation: Relation) -> bool:
        """Whether the relation's templates come from the user's file."""
        found = wording_of(relation, self._wordings)
        return found in self._wordings.values() and found not in bundled_wordings().values()

    def lacks_templates(self, relation: Relation) -> bool:
        return relation.id not in self._wordings and not wording_key(relation.label, self._wordings)

    def single_hop(self, facts: Sequence[CandidateFact]) -> list[list[Question]]:
        """Each fact's valid paraphrases."""
        own = [self._accept(fact, [], [Question(text, USER) for text in fact.questions]) for fact in facts]
        lacking = [index for index, questions in enumerate(own) if len(questions) < self.paraphrases]
        for index, drafts in zip(lacking, self.draft_single_hop([facts[i] for i in lacking]), strict=True):
            own[index] = self._accept(facts[index], own[index], drafts)
        return own

    def two_hop(self, chains: Sequence[CandidateChain]) -> list[Question | None]:
        """Each chain's question, if it is valid. A user's faulty one is not replaced behind their back."""
        drafts = iter(self.draft_two_hop([chain for chain in chains if not chain.question]))
        questions: list[Question | None] = []
        for chain in chains:
            questions.append(None)
            for draft in [Question(chain.question, USER)] if chain.question else next(drafts):
                subject = chain.first.subject
                problem = fault(draft.text, subject, self._hidden(subject, chain.hidden), draft.author)
                self.verdicts[draft.author, "two_hop", problem or "valid"] += 1
                if problem is None:
                    questions[-1] = draft
                    break
                self.refused[chain.id] = f"'{draft.text}': {problem}."
        return questions

    def draft_single_hop(self, facts: Sequence[CandidateFact]) -> list[list[Question]]:
        return [
            [
                Question(fill(template, spoken(fact.subject)), TEMPLATE)
                for template in self.wording(fact.relation).questions
            ]
            for fact in facts
        ]

    def draft_two_hop(self, chains: Sequence[CandidateChain]) -> list[list[Question]]:
        return [[Question(self.composed(chain, spoken(chain.first.subject)), TEMPLATE)] for chain in chains]

    def composed(self, chain: CandidateChain, subject: str) -> str:
        """The second relation's question about the first relation's phrase."""
        bridge = fill(self.wording(chain.first.relation).phrase, subject)
        return fill(self.wording(chain.second.relation).questions[0], bridge)

    def _accept(
        self, fact: CandidateFact, kept: list[Question], drafts: Sequence[Question]
    ) -> list[Question]:
        verdicts = verdicts_on([*kept, *drafts], fact.subject, self._hidden(fact.subject, fact.objects))[
            len(kept) :
        ]
        kept = list(kept)
        for draft, verdict in zip(drafts, verdicts, strict=True):
            self.verdicts[draft.author, "single_hop", verdict or "valid"] += 1
            if verdict is None and (draft.author == USER or len(kept) < self.paraphrases):
                kept.append(draft)
            elif verdict:
                self.refused[fact.id] = f"'{draft.text}': {verdict}."
        return kept

    def _hidden(self, subject: Entity, sought: Sequence[Entity]) -> list[Entity]:
        """What a question must not name. Where its subject's name may give one away, the question may too."""
        if "question gives it away" in self.skip_checks:
            return []
        allowed = {"loop", "name gives it away"} & {*self.skip_checks}
        return [entity for entity in sought if not (allowed and entity.is_named_in(subject.label))]
