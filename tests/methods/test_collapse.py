import pytest

from recallscope.methods.collapse import has_collapsed


@pytest.mark.parametrize(
    "answer", ["::::::::::::", " ...", "the the the the the", "Paris" + ", of" * 6, "1" * 12]
)
def test_loops_and_punctuation_have_collapsed(answer):
    assert has_collapsed(answer)


@pytest.mark.parametrize("answer", ["", "?", "€", "1000000", "Walla Walla", "C++", "Mississippi", "北京"])
def test_an_odd_answer_has_not(answer):
    assert not has_collapsed(answer)


def test_reasoning_collapses_when_its_steps_repeat():
    assert has_collapsed("Rome", "\n".join(f"{n}. Milan is in Italy." for n in range(1, 6)))
    assert not has_collapsed("Rome", "Milan is in Italy.\n2. The capital of Italy is Rome.")
