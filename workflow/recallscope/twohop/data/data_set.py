"""Taking chains that get valid questions until the data set has its size, and making its rows."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from recallscope.twohop.data.cloze_writer import ClozeWriter
from recallscope.twohop.data.facts import (
    Attrition,
    CandidateChain,
    CandidateFact,
    Entity,
    Relation,
    distinct_facts,
)
from recallscope.twohop.data.questions import TEMPLATE, USER, Question, TemplateWriter
from recallscope.twohop.data.wording import Wording, fill, spoken
from recallscope.twohop.matching import as_word

log = logging.getLogger(__name__)
BLANK = "___"
_TOO_FEW, _NO_QUESTION = "too few valid paraphrases", "no valid two-hop question"
_TOO_FEW_WRITTEN = "Too few questions were written."
_GIVE_UP = 100  # chains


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
        text, count = re.subn(as_word(name), BLANK, question.text)
        if count == 1:
            return text
    return None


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
