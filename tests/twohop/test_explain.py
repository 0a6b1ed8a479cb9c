import pytest

from recallscope import explain
from recallscope.errors import RecallscopeError

CHAIN = ("town1", "landof", "land1", "tongueof", "tongue1")


def test_a_right_answer_is_explained_and_its_page_saved(planted, tmp_path):
    explanation = explain(planted, *CHAIN)
    text = str(explanation)
    assert text.count("known, 6 of 6 wordings right, 2 neurons") == 2
    assert "Without reasoning: 'tongue1', which is right." in text
    assert "hop 1 100%, hop 2 100%" in text
    assert "Class TT" in text
    assert "hop 2's neurons: breaks it ('land1')" in text
    assert "as many equally active neurons: no" in text
    explanation.save_page(tmp_path / "chain.html")
    assert "Class TT" in (tmp_path / "chain.html").read_text()


def test_a_miss_that_enhancing_repairs(planted):
    text = str(explain(planted, *CHAIN, question="What is landof town1?"))
    assert "Without reasoning: 'land1', which is wrong." in text
    assert "hop 1 100%, hop 2 0%" in text
    assert "both hops' neurons: repairs it ('tongue1')" in text
    assert "repairs the answer, and no control does." in text


def test_a_fact_that_the_model_does_not_know(planted):
    text = str(explain(planted, *CHAIN[:4], "tongue2"))
    assert "not known, 0 of 6 wordings right; it says 'tongue1'" in text
    assert "does not know both facts" in text


def test_a_bad_chain_is_refused_before_any_model_loads():
    with pytest.raises(RecallscopeError, match="need a name"):
        explain("./no/such/model", *CHAIN[:4], " ")
