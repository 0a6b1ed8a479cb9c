import gzip
import re
import unicodedata
from collections import defaultdict
from types import SimpleNamespace

import pandas as pd
import pytest
from pyoxigraph import RdfFormat, parse

from recallscope.config.grading import Grading
from recallscope.tables.store import Store
from recallscope.twohop import asking
from recallscope.twohop.filter.knowledge import ask_facts
from recallscope.twohop.filter.tables import KNOWLEDGE
from recallscope.twohop.grader import Grader, job_grader
from tests.twohop.pipeline import SETTINGS
from tests.twohop.planted import planted_data


def facts_table(*facts):
    return pd.DataFrame(facts, columns=["subject", "relation_id", "answers"])


FACTS = facts_table(
    ("Ada", "born in", ["Milan", "Milan, Italy"]),
    ("Bo", "born in", ["Turin"]),
    ("Cy", "born in", ["Italy"]),
    ("Di", "born in", ["Austin"]),
    ("Austin", "state", ["Texas"]),
    ("Milan", "country", ["Italy"]),
    ("Turin", "country", ["Italy"]),
    ("Milan Kundera", "language", ["Czech"]),
)


@pytest.mark.parametrize(
    ("reply", "name", "right"),
    [
        ("Milan Kundera", "Milan", False),
        ("Milan, Turin", "Milan", False),
        ("Turin, Italy", "Turin", True),
        ("Milan, Italy", "Italy", True),
        ("Austin, Texas", "Austin", True),
        ("Austin, Texas", "Texas", True),
    ],
)
def test_other_entities_are_rivals_but_only_those_of_one_relation_make_a_list(reply, name, right):
    assert Grader(FACTS).is_right("?", reply, [name]) is right


def test_a_correction_may_give_the_id_of_a_chain_or_a_fact(tmp_path):
    path = tmp_path / "grades.csv"
    path.write_text("chain_id,fact_id,reply,right\nc1,,Milano,true\nc1,f1,Torino,true\n")
    inputs = {
        "facts": FACTS,
        "cohort": pd.DataFrame({"question": ["Two?", "Other?"], "chain_id": ["c1", "c2"]}),
        "neurons": pd.DataFrame({"baseline_question": ["One?"], "fact_id": ["f1"]}),
    }
    settings = Grading(corrections=str(path))
    grader = job_grader(
        SimpleNamespace(read=inputs.get, paths=inputs.__contains__, setting=lambda *_: settings)
    )
    asked = [(question, reply) for question in ("One?", "Two?", "Other?") for reply in ("Milano", "Torino")]
    assert [each for each in asked if grader.is_right(*each, ["Rome"])] == [
        ("One?", "Torino"),
        ("Two?", "Milano"),
    ]


def test_a_new_grade_or_alias_asks_the_model_nothing(planted, tmp_path, monkeypatch):
    _, facts, questions = planted_data()
    calls, generate = [], asking.generate
    monkeypatch.setattr(asking, "generate", lambda *args: calls.append(args) or generate(*args))

    def knowledge(facts, **grading):
        calls.clear()
        asker = asking.Asker(
            planted, SETTINGS.prompts, "no_cot", lambda name, *scope: Store(tmp_path / name, *scope)
        )
        return KNOWLEDGE.frame(ask_facts(asker, facts, questions, Grader(facts, Grading(**grading))))

    first = knowledge(facts.assign(answers=[["nowhere"]] * len(facts)))
    assert calls and not first.right.any()
    assert knowledge(facts).right.all() and not calls

    first[:1].to_csv(tmp_path / "grades.csv")
    corrected = knowledge(facts, corrections=str(tmp_path / "grades.csv"))
    assert list(corrected.index[~corrected.right]) == [0] and not calls

    (tmp_path / "mine.py").write_text("def grade(reply, names):\n    return False\n")
    assert not knowledge(facts, function=f"{tmp_path}/mine.py:grade").right.any() and not calls


def test_no_object_of_the_wikidata_sample_is_right_for_another_of_its_relation(real_data):
    names, facts, objects = defaultdict(list), [], defaultdict(set)
    for quad in parse(gzip.open(real_data / "wikidata-sample.ttl.gz"), RdfFormat.TURTLE):  # noqa: SIM115
        subject, relation, value = quad.subject.value, quad.predicate.value, quad.object.value
        if relation.endswith(("#label", "#altLabel")):
            names[subject].insert(0 if relation.endswith("#label") else len(names[subject]), value)
        elif "/prop/direct/" in relation:
            facts.append((subject, relation, value))
            objects[relation].add(value)
    grader = Grader(
        facts_table(*((names[each][0], relation, names[value]) for each, relation, value in facts))
    )

    def plain(name):
        """Written apart from the rule, which must not be its own judge of a shared name."""
        return tuple(
            re.findall(
                r"\w+", re.sub(r"^the |[\u0300-\u036f]", "", unicodedata.normalize("NFD", name.lower()))
            )
        )

    # A label can pass for another object only if it holds one of that object's names.
    pairs = set()
    for entities in objects.values():
        named = defaultdict(set)
        for entity in entities:
            for name in names[entity]:
                named[plain(name)].add(entity)
        for entity in entities:
            label, alike = (
                plain(names[entity][0]),
                set().union(*(named[plain(name)] for name in names[entity])),
            )
            runs = (label[first:last] for last in range(len(label) + 1) for first in range(last))
            pairs |= {(entity, other) for run in runs for other in named[run] - alike}
    assert len(pairs) > 400
    assert [
        (names[said][0], names[asked][0])
        for said, asked in pairs
        if grader.is_right("", names[said][0], names[asked])
    ] == []
    assert all(
        grader.is_right("", f"It is {names[each][0]}.", names[each])
        for each in set().union(*objects.values())
    )
