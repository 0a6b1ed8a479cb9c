"""Tables of the two-hop data set."""

from recallscope.tables.schema import Table, integer, number, text, texts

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
