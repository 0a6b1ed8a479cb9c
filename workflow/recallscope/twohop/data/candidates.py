"""Candidate chains as tables, between the job that finds them and the one that words them."""

from collections.abc import Sequence

import pandas as pd

from recallscope.job import Job
from recallscope.twohop.data.facts import (
    Attrition,
    CandidateChain,
    CandidateFact,
    Entity,
    Relation,
    distinct_facts,
)
from recallscope.twohop.data.tables import (
    CANDIDATE_ATTRITION,
    CANDIDATE_ENTITIES,
    CANDIDATE_FACTS,
    CANDIDATES,
)


def write_candidates(job: Job, chains: Sequence[CandidateChain], attrition: Attrition) -> None:
    facts = distinct_facts(chains)
    entities = {entity.id: entity for fact in facts for entity in (fact.subject, *fact.objects)}
    chain_rows = (
        {"fact1_id": c.first.id, "fact2_id": c.second.id, "popularity": c.popularity, "question": c.question}
        for c in chains
    )
    fact_rows = (
        {
            "fact_id": fact.id,
            "subject_id": fact.subject.id,
            "relation_id": fact.relation.id,
            "relation": fact.relation.label,
            "description": fact.relation.description,
            "object_ids": [entity.id for entity in fact.objects],
            "questions": list(fact.questions),
        }
        for fact in facts
    )
    entity_rows = ({"id": e.id, "label": e.label, "aliases": list(e.aliases)} for e in entities.values())
    job.write("candidates", CANDIDATES, chain_rows)
    job.write("candidate_facts", CANDIDATE_FACTS, fact_rows)
    job.write("candidate_entities", CANDIDATE_ENTITIES, entity_rows)
    job.write("candidate_attrition", CANDIDATE_ATTRITION, attrition.rows)


def read_candidates(job: Job) -> tuple[list[CandidateChain], Attrition]:
    entities = {
        row.id: Entity(row.id, row.label, tuple(row.aliases))
        for row in job.read("candidate_entities").itertuples()
    }
    facts = {
        row.fact_id: CandidateFact(
            entities[row.subject_id],
            Relation(row.relation_id, row.relation, row.description),
            tuple(entities[id_] for id_ in row.object_ids),
            tuple(row.questions),
        )
        for row in job.read("candidate_facts").itertuples()
    }
    chains = [
        CandidateChain(
            facts[row.fact1_id],
            facts[row.fact2_id],
            None if pd.isna(row.popularity) else row.popularity,
            None if pd.isna(row.question) else row.question,
        )
        for row in job.read("candidates").itertuples()
    ]
    return chains, Attrition(job.read("candidate_attrition").to_dict("records"))
