"""Writing and checking questions, and taking chains until the data set has its size."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from recallscope.config.wording import is_english, read_wording
from recallscope.errors import RecallscopeError
from recallscope.twohop.data.cloze_writer import ClozeWriter
from recallscope.twohop.data.facts import (
    Attrition,
    CandidateChain,
    CandidateFact,
    Entity,
    Relation,
    distinct_facts,
)
from recallscope.twohop.data.wording import Wording, bundled_wordings, fill, spoken, wording_key, wording_of
from recallscope.twohop.matching import normalise

log = logging.getLogger(__name__)
TEMPLATE, USER = "template", "user"
BLANK = "___"
ENOUGH = 5  # paraphrases, as in the paper's section 2.1
FAULTS = {
    "not a question": "it must be one short question that ends with a question mark",
    "no subject": 'it must contain "{subject}" exactly as written',
    "gives it away": "it must not name what is to be found",
    "repeated": "it repeats another question",
}
_LONGEST = 200  # characters beside the subject's name
_TOO_FEW, _NO_QUESTION = "too few valid paraphrases", "no valid two-hop question"
_TOO_FEW_WRITTEN = "Too few questions were written."
_GIVE_UP = 100  # chains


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
        if not named and not re.search(_as_word(subject.label), text):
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


@dataclass
class DataSet:
    """The rows of the tables of the same names."""

    chains: list[dict[str, Any]]
    facts: list[dict[str, Any]]
    questions: list[dict[str, Any]]
    writing: list[dict[str, Any]]
    clozes: list[dict[str, Any]] = field(default_factory=list)


def write_data_set(
    candidates: Sequence[CandidateChain], size: int | None, writer: TemplateWriter, attrition: Attrition
) -> DataSet:
    """The first `size` candidates that get valid questions. Nothing is written for the others."""
    wanted = size or len(candidates)
    paraphrases: dict[str, list[Question]] = {}
    kept: list[tuple[CandidateChain, Question]] = []
    tried = too_few = 0
    while len(kept) < wanted and tried < len(candidates):
        # A writer that always fails is not sent through the whole graph.
        room = _GIVE_UP - tried if size and not kept else wanted
        if not room:
            break
        wave = candidates[tried : tried + min(room, wanted - len(kept))]
        tried += len(wave)
        fresh = [fact for fact in distinct_facts(wave) if fact.id not in paraphrases]
        paraphrases |= zip((fact.id for fact in fresh), writer.single_hop(fresh), strict=True)
        ready = []
        for chain in wave:
            if few := [f for f in (chain.first, chain.second) if len(paraphrases[f.id]) < writer.enough]:
                attrition.fates[chain.id] = _TOO_FEW, writer.refused.get(few[0].id, _TOO_FEW_WRITTEN)
            else:
                ready.append(chain)
        too_few += len(wave) - len(ready)
        for chain, question in zip(ready, writer.two_hop(ready), strict=True):
            if question:
                kept.append((chain, question))
            else:
                attrition.fates[chain.id] = _NO_QUESTION, writer.refused.get(chain.id, _TOO_FEW_WRITTEN)
    _log_verdicts(writer.verdicts)
    advice = "The log counts the faults. Choose another dataset.questions.writer, or mend the questions."
    attrition.record("not sampled", len(candidates) - tried)
    attrition.record(_TOO_FEW, too_few, advice)
    attrition.record(_NO_QUESTION, tried - too_few - len(kept), advice)
    if size and len(kept) < size:
        log.warning("There are only %d of the %d chains that dataset.size asks for", len(kept), size)
    facts = distinct_facts(chain for chain, _ in kept)
    _warn_of_made_up(facts, paraphrases, writer)
    _warn_of_english(kept, facts, paraphrases, writer)
    chains = [_chain_row(chain, question, writer) for chain, question in kept]
    clozes = _clozes(zip((chain for chain, _ in kept), chains, strict=True), facts, paraphrases, writer)
    return DataSet(
        chains,
        [_fact_row(fact, writer.wording(fact.relation)) for fact in facts],
        [
            {"fact_id": fact.id, "paraphrase": number, "question": text, "author": author}
            for fact in facts
            for number, (text, author) in enumerate(paraphrases[fact.id])
        ],
        [
            {"author": author, "kind": kind, "verdict": verdict, "count": count}
            for (author, kind, verdict), count in sorted(writer.verdicts.items())
        ],
        [{"question": text, "cloze": cloze, "idiomatic": own} for text, (cloze, own) in clozes.items()],
    )


def _clozes(
    chains: Iterable[tuple[CandidateChain, dict[str, Any]]],
    facts: Sequence[CandidateFact],
    paraphrases: Mapping[str, list[Question]],
    writer: TemplateWriter,
) -> dict[str, tuple[str | None, bool]]:
    """The rows of `CLOZES`. A chain's question that has no valid cloze stands for itself."""
    written = ClozeWriter(writer.wording, writer.prompts["cloze"]["frames"])
    clozes: dict[str, tuple[str | None, bool]] = {}
    for chain, row in chains:
        made = {
            "direct_question": written.direct(chain),
            "blank_question": written.two_hop(chain, BLANK),
            "question": written.two_hop(chain, spoken(chain.first.subject)),
        }
        idiomatic = bool(writer.wording(chain.second.relation).clozes)
        clozes |= {
            row[key]: (None if row["author"] == USER else made[key] or row[key], idiomatic) for key in made
        }
    for fact in facts:
        own, idiomatic = written.single_hop(fact), bool(writer.wording(fact.relation).clozes)
        for text, author in paraphrases[fact.id]:
            clozes[text] = None if author == USER else next(own, ""), idiomatic
    return clozes


def _warn_of_made_up(
    facts: Sequence[CandidateFact], paraphrases: Mapping[str, list[Question]], writer: TemplateWriter
) -> None:
    one_of_each = {fact.relation: fact for fact in reversed(facts)}
    made_up = [
        f"{relation.label} ('{text}')"
        for relation, fact in reversed(one_of_each.items())
        if writer.lacks_templates(relation)
        for text in [text for text, author in paraphrases[fact.id] if author == TEMPLATE][:1]
    ]
    if made_up:
        log.warning(
            "These relations have no templates, so their questions were made from their labels: %s. An odd "
            "question makes a known fact look unknown. Give better ones in dataset.questions.templates.",
            "; ".join(made_up[:10]),
        )


def _warn_of_english(
    chains: Sequence[tuple[CandidateChain, Question]],
    facts: Sequence[CandidateFact],
    paraphrases: Mapping[str, list[Question]],
    writer: TemplateWriter,
) -> None:
    """The user's questions may be in another language, which nothing here can tell."""
    own = {fact.id for chain, (_, author) in chains if author == USER for fact in (chain.first, chain.second)}
    added = [
        text
        for fact in facts
        if (fact.questions or fact.id in own) and not writer.is_users(fact.relation)
        for text, author in paraphrases[fact.id]
        if author == TEMPLATE
    ]
    if added:
        log.warning(
            "Your questions were topped up with %d in English, such as '%s'. If yours are in another "
            "language, give that in twohop.prompts.wording, and templates in dataset.questions.templates.",
            len(added),
            added[0],
        )


def _log_verdicts(verdicts: Counter[tuple[str, str, str]]) -> None:
    for group in sorted({key[:2] for key in verdicts}):
        counts = {key[2]: count for key, count in sorted(verdicts.items()) if key[:2] == group}
        total, valid = sum(counts.values()), counts.pop("valid", 0)
        faults = "".join(f"; {name}: {count}" for name, count in counts.items())
        log.info("%s, %s: %d of %d valid (%.0f%%)%s", *group, valid, total, 100 * valid / total, faults)


def _chain_row(chain: CandidateChain, question: Question, writer: TemplateWriter) -> dict[str, Any]:
    first, second = chain.first, chain.second
    parts: dict[str, Entity | Relation] = {
        "subject": first.subject,
        "relation1": first.relation,
        "bridge": second.subject,
        "relation2": second.relation,
        "answer": second.object,
    }
    return {
        "chain_id": chain.id,
        **{name: part.label for name, part in parts.items()},
        **{f"{name}_id": part.id for name, part in parts.items()},
        "fact1_id": first.id,
        "fact2_id": second.id,
        "question": question.text,
        "author": question.author,
        "blank_question": _blanked(question, first.subject) or writer.composed(chain, BLANK),
        "direct_question": fill(writer.wording(second.relation).questions[0], spoken(first.subject)),
        "bridge_type": writer.wording(first.relation).kind,
        "popularity": chain.popularity,
    }


def _blanked(question: Question, subject: Entity) -> str | None:
    """None for a template's question, which is composed anew, and where the subject's place is unclear."""
    if question.author == TEMPLATE:
        return None
    for name in (subject.label, *sorted(subject.aliases, key=len, reverse=True)):
        text, count = re.subn(_as_word(name), BLANK, question.text)
        if count == 1:
            return text
    return None


def _as_word(name: str) -> str:
    return rf"(?<!\w){re.escape(name)}(?!\w)"


def _fact_row(fact: CandidateFact, wording: Wording) -> dict[str, Any]:
    names = [
        *(entity.label for entity in fact.objects),
        *(a for entity in fact.objects for a in entity.aliases),
    ]
    return {
        "fact_id": fact.id,
        "subject": fact.subject.label,
        "relation": fact.relation.label,
        "object": fact.object.label,
        "subject_id": fact.subject.id,
        "relation_id": fact.relation.id,
        "object_id": fact.object.id,
        "answers": list(dict.fromkeys(names)),
        "stem": fill(wording.stem, spoken(fact.subject)),
    }
