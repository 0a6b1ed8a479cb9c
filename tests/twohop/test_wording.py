from unicodedata import normalize

import pytest

from recallscope.bundle import ROOT
from recallscope.config.twohop import Prompts
from recallscope.errors import RecallscopeError
from recallscope.twohop.data.facts import Relation
from recallscope.twohop.data.wording import bundled_wordings, fill, load_wordings, wording_of
from recallscope.twohop.demonstrations import BUNDLED, read_demonstrations


def test_no_break_spaces_in_templates_and_examples_read_as_spaces(tmp_path):
    def pasted(path):
        (copy := tmp_path / path.name).write_text(path.read_text("utf-8").replace(" is ", "\xa0is "), "utf-8")
        return str(copy)

    assert load_wordings(pasted(ROOT / "config/prompts/relations.yaml")) == bundled_wordings()
    assert read_demonstrations(Prompts(demonstrations=pasted(BUNDLED))) == read_demonstrations(Prompts())


def test_a_blank_answer_is_refused_with_its_place(tmp_path):
    (path := tmp_path / "own.yaml").write_text(
        '- {question: Who, thoughts: [So], answer: " ", entities: [X]}'
    )
    with pytest.raises(RecallscopeError, match="example 1, answer"):
        read_demonstrations(Prompts(demonstrations=str(path), shots=1))


@pytest.mark.parametrize(
    ("label", "question", "phrase"),
    [
        ("chemical symbol", "What is the chemical symbol of X?", "the chemical symbol of X"),
        ("atomicNumber", "What is the atomic number of X?", "the atomic number of X"),
        ("Spouse", "Who is the spouse of X?", "the spouse of X"),
        ("has_mother", "Who is the mother of X?", "the mother of X"),
        ("head of the family", "Who is the head of the family of X?", "the head of the family of X"),
        ("produced by", "What is X produced by?", "the one that X is produced by"),
        ("was painted by", "Who was X painted by?", "the one that X was painted by"),
        ("member of", "What is X a member of?", "the one that X is a member of"),
        ("shares border with", "What does X share border with?", "the one that X shares border with"),
        ("drains into", "What does X drain into?", "the one that X drains into"),
        ("invented", "What did X invent?", "the one that X invented"),
        ("{odd} name", "What is the {odd} name of X?", "the {odd} name of X"),
    ],
)
def test_a_relation_without_templates_is_worded_as_people_ask(label, question, phrase):
    wording = wording_of(Relation("P0", label), bundled_wordings())
    assert (fill(wording.questions[0], "X"), fill(wording.phrase, "X")) == (question, phrase)
    assert len(set(wording.questions)) == 6


def test_templates_read_the_same_with_detached_accents(tmp_path):
    text = "Währung: {phrase: 'für {subject}', stem: '{subject} zählt', questions: ['Wofür {subject}?']}"
    (tmp_path / "own.yaml").write_text(normalize("NFD", text), encoding="utf-8")
    found = wording_of(Relation("x", "Währung"), load_wordings(str(tmp_path / "own.yaml")))
    assert found.questions == ["Wofür {subject}?"]
