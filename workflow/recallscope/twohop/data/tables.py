"""Tables of the two-hop data set."""

from recallscope.tables.schema import Table, flag, integer, number, text, texts

CHAINS = Table(
    "dataset/chains.parquet",
    "Two-hop chains: (subject, relation1, bridge), (bridge, relation2, answer).",
    chain_id=text("Stable: it follows from the chain's content, not from its row."),
    subject=text("The subject's label."),
    relation1=text("The first relation's label."),
    bridge=text("The bridge's label."),
    relation2=text("The second relation's label."),
    answer=text("The answer's label."),
    subject_id=text("Its id."),
    relation1_id=text("Its id."),
    bridge_id=text("Its id; chains are clustered by it."),
    relation2_id=text("Its id."),
    answer_id=text("Its id."),
    fact1_id=text("The first hop, in `facts`."),
    fact2_id=text("The second hop, in `facts`, which lists every right answer."),
    question=text("The two-hop question."),
    author=text("Who wrote the question: `template`, `user`, or the assistant's model."),
    blank_question=text("The question with its subject blanked, to see whether the answer can be guessed."),
    direct_question=text("Relation 2 asked of the subject itself, for the same purpose."),
    bridge_type=text("What kind of thing the bridge is, such as `person` or `country`."),
    popularity=number("The subject's popularity, if known."),
)

HOP_IDS = ["fact1_id", "fact2_id"]
PAIR_IDS = ["relation1_id", "relation2_id"]
FACTS = Table(
    "dataset/facts.parquet",
    "The distinct facts of the chains.",
    fact_id=text("Stable: it follows from the subject and the relation."),
    subject=text("The subject's label."),
    relation=text("The relation's label."),
    object=text("The object's label."),
    subject_id=text("Its id."),
    relation_id=text("Its id."),
    object_id=text("Its id."),
    answers=texts("The labels and aliases of every right object, `object` first."),
    stem=text("A sentence that the object completes, such as `The capital of Japan is`."),
)

QUESTIONS = Table(
    "dataset/questions.parquet",
    "Single-hop questions: the paraphrases of each fact.",
    fact_id=text("The fact asked for."),
    paraphrase=integer("Its number within the fact, from 0."),
    question=text("The question."),
    author=text("Who wrote it: `template`, `user`, or the assistant's model."),
)

CLOZES = Table(
    "dataset/clozes.parquet",
    "Each question as a sentence to complete, which base models get in its place.",
    question=text("A question of `questions` or `chains`."),
    cloze=text("The sentence. It is missing for the user's own questions, and empty if a fact has no more."),
    idiomatic=flag("Whether its relation has `clozes` among its templates. If not, it is made from a frame."),
)

_STEP = {
    "step": text("Why chains were removed. The first row, `found`, removes none."),
    "removed": integer("Chains that the step removed."),
    "left": integer("Chains left after it."),
}

ATTRITION = Table("dataset/attrition.parquet", "How many chains each step removed, in order.", **_STEP)

_SOURCE_ROW = {
    "source_row": integer("The row or record of the file; for a graph, the turn in sampling, from 1."),
    "chain_id": text("Its chain. A row of more than two hops has several."),
    "chain": text("Its entities and relations."),
    "fate": text("The step that removed it. Missing if none has."),
    "reason": text("Why."),
}
FILE_ROWS = Table("dataset/candidates/file_rows.parquet", "Each row of the file `chains`.", **_SOURCE_ROW)
SOURCE_ROWS = Table(
    "dataset/source_rows.parquet", "Each chain that came in, and whether the data set has it.", **_SOURCE_ROW
)

WRITING = Table(
    "dataset/writing.parquet",
    "How many of the questions and templates that were checked passed, and why the others did not.",
    author=text("Who wrote them: `template`, `user`, or the assistant's model."),
    kind=text("`single_hop` or `two_hop`; for the assistant also `reply`, and those two with `_template`."),
    verdict=text("`valid`, or the fault."),
    count=integer("How many."),
)

PAIRS = Table(
    "tables/dataset.parquet",
    "The data set by relation pair.",
    relation1=text("The first relation's label."),
    relation2=text("The second relation's label."),
    relation1_id=text("Its id."),
    relation2_id=text("Its id."),
    candidates=integer("Chains that could be sampled."),
    chains=integer("Chains in the data set."),
    bridges=integer("Distinct bridges among those."),
    answers=integer("Distinct answers among those."),
)

CANDIDATES = Table(
    "dataset/candidates/chains.parquet",
    "Every chain that can be sampled, in the order of sampling.",
    fact1_id=text("The first hop, in the candidates' facts."),
    fact2_id=text("The second hop."),
    popularity=number("The subject's popularity, if known."),
    question=text("The user's two-hop question, if any."),
)

CANDIDATE_FACTS = Table(
    "dataset/candidates/facts.parquet",
    "The distinct facts of the candidate chains.",
    fact_id=text("As in `facts`."),
    subject_id=text("The subject, in the candidates' entities."),
    relation_id=text("The relation's id."),
    relation=text("Its label."),
    description=text("Its description, or nothing."),
    object_ids=texts("Every right object, the most popular first."),
    questions=texts("The user's single-hop questions, if any."),
)

CANDIDATE_ENTITIES = Table(
    "dataset/candidates/entities.parquet",
    "The entities of the candidate chains.",
    id=text("The entity's id."),
    label=text("Its label."),
    aliases=texts("Its other names."),
)

CANDIDATE_ATTRITION = Table(
    "dataset/candidates/attrition.parquet", "How many chains each step before sampling removed.", **_STEP
)

CANDIDATE_TABLES = {
    "candidates": CANDIDATES,
    "candidate_facts": CANDIDATE_FACTS,
    "candidate_entities": CANDIDATE_ENTITIES,
    "candidate_attrition": CANDIDATE_ATTRITION,
}
"""Under the names that the rules give them."""
