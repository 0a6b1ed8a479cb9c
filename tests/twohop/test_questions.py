import itertools
import json
import re

import pytest

from recallscope.config.assistant import AssistantSettings
from recallscope.config.dataset import TEMPLATES_PER_RELATION, Dataset, Writing
from recallscope.errors import RecallscopeError
from recallscope.services.assistant import Assistant
from recallscope.services.chat import Completion
from recallscope.twohop.data.assistant_writer import open_writer
from recallscope.twohop.data.data_set import write_data_set
from recallscope.twohop.data.facts import Attrition, CandidateChain, CandidateFact, Entity, Relation
from recallscope.twohop.data.questions import fault
from recallscope.twohop.data.wording import bundled_wordings, load_wordings, spoken, wording_of
from tests.graphs import removed

CANADA = Entity("Q16", "Canada", ("CA", "CAN", "can", "🇨🇦"))
OTTAWA = Entity("Q1930", "Ottawa")
COUNTRY, CAPITAL = Relation("P17", "country", "the state that it is in"), Relation("P36", "capital")


def chain(subject="Banff", first=COUNTRY, second=CAPITAL):
    return CandidateChain(
        CandidateFact(Entity(subject, subject), first, (CANADA,)), CandidateFact(CANADA, second, (OTTAWA,))
    )


def written(chains, size=None, assistant=None, **settings):
    attrition = Attrition()
    attrition.start(len(chains), "")
    return write_data_set(chains, size, open_writer(Writing(**settings), assistant), attrition), attrition


class Scripted:
    """Stands in for an LLM: `write(subject, attempt, is_two_hop)` gives its questions, or None to refuse."""

    identity = "scripted"

    def __init__(self, write):
        self.write, self.requests = write, []
        self.assistant = Assistant(AssistantSettings(kind="openai", model="scribe"), self)

    def complete(self, requests, schema):
        for request in requests:
            self.requests.append(request)
            subject = re.search(r'must contain "(.*?)" exactly', request.turns[0][1])[1]
            (field,) = schema.model_fields
            value = self.write(subject, len(request.turns) // 2, field == "question")
            yield request, Completion(json.dumps({field: value}), "finished" if value else "refused")


def fluent(subject, attempt, is_two_hop):
    return f"Two steps from {subject}?" if is_two_hop else [f"Way {n} to ask of {subject}?" for n in range(7)]


def test_every_relation_has_templates_and_every_pair_composes():
    wordings = bundled_wordings()
    assert set(wordings) == set(Dataset().relations)
    relations = [Relation(id_, wording.labels[0]) for id_, wording in wordings.items()]
    data, _ = written([chain("Banff", *pair) for pair in itertools.product(relations, repeat=2)])
    assert len({row["question"] for row in data.chains}) == len(relations) ** 2
    assert len(data.questions) == TEMPLATES_PER_RELATION * len(data.facts)
    for row in data.chains + data.questions:
        assert re.fullmatch(r"[A-Z][\w -]+\w\?", row["question"])
        assert not re.search(r"\b(\w+) \1\b", row["question"])


def test_a_chains_row():
    (row,) = written([chain("{subject} {0} \\1")])[0].chains
    assert row["question"] == "What is the capital of the country where {subject} {0} \\1 is located?"
    assert row["blank_question"] == "What is the capital of the country where ___ is located?"
    assert row["direct_question"] == "What is the capital of {subject} {0} \\1?"
    assert (row["bridge_type"], row["author"]) == ("country", "template")


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Where can you find Banff?", None),
        ("Where is BANFF?", None),
        ("Is Banff in canada?", "gives it away"),
        ("Where is Banff, CA?", "gives it away"),
        ("Where is the town?", "no subject"),
        ("Banff is a town.", "not a question"),
        ("Where is Banff? And why?", "not a question"),
    ],
)
def test_faults(text, verdict):
    assert fault(text, Entity("1", "Banff"), [CANADA]) == verdict


def test_a_subject_must_be_named_as_a_whole_word():
    assert fault("Where is Romeo?", Entity("1", "Rome"), []) == "no subject"
    assert fault("Who sang Help?!?", Entity("1", "Help?!"), []) is None
    assert fault("Who sang ÷?", Entity("1", "÷"), []) is None


@pytest.mark.parametrize(
    ("label", "aliases", "expected"),
    [
        ("Netherlands", (), "the Netherlands"),
        ("People's Republic of China", (), "the People's Republic of China"),
        ("Eiffel Tower", ("the Eiffel Tower",), "the Eiffel Tower"),
        ("The Fifth Republic", (), "The Fifth Republic"),
        ("Japan", (), "Japan"),
    ],
)
def test_articles(label, aliases, expected):
    assert spoken(Entity("1", label, aliases)) == expected


@pytest.mark.parametrize(
    ("label", "phrase"),
    [
        ("spouse", "the spouse of {subject}"),
        ("has_part", "the part of {subject}"),
        ("owned by", "the one that {subject} is owned by"),
        ("shares border with", "the one that {subject} shares border with"),
        ("Place_of_Birth", "the birthplace of {subject}"),
    ],
)
def test_a_relation_is_worded_from_its_label(label, phrase):
    assert wording_of(Relation("x", label), bundled_wordings()).phrase == phrase
    assert len(written([chain(first=Relation("x", label))])[0].questions) == 12


def test_a_chain_without_valid_questions_makes_room_for_the_next():
    writer = Entity("Q36180", "writer", ("author",))
    leaking = CandidateChain(
        chain(first=Relation("P50", "author")).first,
        CandidateFact(CANADA, Relation("P106", "job"), (writer,)),
    )
    data, attrition = written([leaking, chain("Laval"), chain("Regina"), chain("Surrey")], size=2)
    assert [row["subject"] for row in data.chains] == ["Laval", "Regina"]
    assert removed(attrition) == {"not sampled": 1, "no valid two-hop question": 1}
    assert {fact["subject"] for fact in data.facts} == {"Laval", "Regina", "Canada"}


def test_own_templates(tmp_path):
    path = tmp_path / "own.yaml"
    entry = "P36:\n  phrase: the seat of {subject}\n  stem: The seat of {subject} is\n  questions:\n"
    path.write_text(entry + "".join(f"    - Seat {n} of {{subject}}?\n" for n in range(6)))
    data, _ = written([chain()], templates=str(path))
    assert data.chains[0]["question"] == "Seat 0 of the country where Banff is located?"
    assert data.facts[1]["stem"] == "The seat of Canada is"
    path.write_text(entry + "    - Which seat?\n")
    with pytest.raises(RecallscopeError, match=r"P36\.questions\.0: must hold \{subject\} exactly once"):
        load_wordings(str(path))


@pytest.mark.parametrize(("writer", "requests"), [("assistant_per_relation", 3), ("assistant_per_fact", 5)])
def test_the_assistant_writes_per_relation_or_per_fact(writer, requests):
    llm = Scripted(fluent)
    data, _ = written([chain(), chain("Laval"), chain("Regina")], 2, llm.assistant, writer=writer)
    assert len(llm.requests) == requests
    assert [row["question"] for row in data.chains] == ["Two steps from Banff?", "Two steps from Laval?"]
    assert data.chains[0]["blank_question"] == "Two steps from ___?"
    assert data.questions[5]["question"] == "Way 5 to ask of Banff?"
    assert len(data.questions) == 18
    assert {row["author"] for row in data.chains + data.questions} == {"scribe"}
    prompts = [request.turns[0][1] for request in llm.requests]
    assert COUNTRY.description in prompts[0]
    assert not any("Ottawa" in prompt or ("Banff" in prompt and "Canada" in prompt) for prompt in prompts)


def test_invalid_questions_are_asked_for_again_then_dropped_and_counted():
    def write(subject, attempt, is_two_hop):
        if subject == "Laval":
            return None
        if is_two_hop and (subject == "Regina" or attempt == 0):
            return f"What is the capital of Canada, where {subject} is?"
        return fluent(subject, attempt, is_two_hop)

    llm = Scripted(write)
    chains = [chain(), chain("Laval"), chain("Regina")]
    data, attrition = written(chains, None, llm.assistant, writer="assistant_per_fact")
    assert [row["question"] for row in data.chains] == ["Two steps from Banff?"]
    assert removed(attrition) == {"too few valid paraphrases": 1, "no valid two-hop question": 1}
    counts = {(row["kind"], row["verdict"]): row["count"] for row in data.writing}
    assert (counts["two_hop", "gives it away"], counts["reply", "refused"], counts["reply", "invalid"]) == (
        2,
        1,
        1,
    )
    assert "must not name what is to be found" in llm.requests[-1].turns[-1][1]


def test_a_template_must_hold_its_placeholder_once():
    def write(subject, attempt, is_two_hop):
        bad = ["Where is X?", "Is [X] in [X]?", "Where is {subject} [X]?"]
        return fluent(subject, attempt, True) if is_two_hop else bad + fluent(subject, attempt, False)

    data, _ = written([chain()], None, Scripted(write).assistant, writer="assistant_per_relation")
    assert all(row["question"].startswith("Way") for row in data.questions)
    assert {
        "author": "scribe",
        "kind": "single_hop_template",
        "verdict": "no subject",
        "count": 6,
    } in data.writing


def test_a_writer_that_always_fails_is_given_up():
    llm = Scripted(lambda *_: None)
    with pytest.raises(RecallscopeError, match="too few valid paraphrases"):
        written([chain(f"Town {n}") for n in range(500)], 300, llm.assistant, writer="assistant_per_fact")
    assert len(llm.requests) == 101
