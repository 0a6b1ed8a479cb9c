import pytest

from recallscope.bundle import ROOT
from recallscope.config.twohop import Prompts
from recallscope.errors import RecallscopeError
from recallscope.twohop.data.wording import bundled_wordings, load_wordings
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
