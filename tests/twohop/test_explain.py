from dataclasses import replace

import pytest

from recallscope import explain
from recallscope.errors import RecallscopeError
from recallscope.twohop.calibration.handmade import handmade_testbed

CHAIN = ("town1", "landof", "land1", "tongueof", "tongue1")


def test_a_right_answer_is_explained_and_its_page_saved(planted, tmp_path):
    explanation = explain(planted, *CHAIN)
    text = str(explanation)
    assert text.count("known, 6 of 6 wordings right, 2 neurons") == 2
    assert "Without reasoning: 'tongue1', which is right." in text
    assert "hop 1 100%, hop 2 100%" in text
    assert "also reach τ = 80%: hop 1 0%, hop 2 0%." in text
    assert (
        "Class TT by the paper's rule. Allowing for those, hop 1 was recalled and hop 2 was recalled." in text
    )
    assert "hop 2's neurons: breaks it ('land1')" in text
    assert "as many equally active neurons: no" in text
    explanation.save_page(tmp_path / "chain.html")
    assert "Class TT" in (tmp_path / "chain.html").read_text()


def test_a_hop_is_not_called_recalled_if_its_null_passes(planted):
    explanation = explain(planted, *CHAIN)
    doubted = replace(explanation, classes=explanation.classes.assign(recalled_beyond_null="?T"))
    assert "hop 1 cannot be called recalled and hop 2 was recalled" in str(doubted)


def test_a_collapsed_reply_is_not_called_a_broken_answer(planted):
    explanation = explain(planted, *CHAIN)
    text = str(
        replace(explanation, edited=explanation.edited.assign(collapsed=True, right=False, reply="::::"))
    )
    assert "hop 2's neurons: the reply is collapsed ('::::')" in text
    assert "No conclusion, since the reply collapsed" in text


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


@pytest.mark.parametrize(
    ("name", "conclusion", "rewritten"),
    [("composer", "In part, it seems", "'seat1': the donor's"), ("memoriser", "no sign", "still its own")],
)
def test_it_leads_with_the_bridge_and_shows_the_reasoning(name, conclusion, rewritten):
    model, chain = handmade_testbed(name).model, ("town0", "landof", "land0", "seatof", "seat0")
    text = str(explain(model, *chain, "What is seatof landof town0?", donor=("town3", "land1", "seat1")))
    assert conclusion in text.splitlines()[2]
    assert "The donor is town3 (land1, seat1)" in text and rewritten in text
    assert "Its reasoning: 'land0'" in text


def test_without_a_donor_it_says_how_to_give_one(planted):
    assert "--donor SUBJECT BRIDGE ANSWER" in str(explain(planted, *CHAIN))
    with pytest.raises(RecallscopeError, match="another answer"):
        explain(planted, *CHAIN, donor=("town4", "land4", "tongue1"))
