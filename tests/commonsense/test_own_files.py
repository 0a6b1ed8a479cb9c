import pandas as pd
import pytest

from recallscope.commonsense.demonstrations import demonstrations_for
from recallscope.commonsense.own_files import Audience, read_anchors, read_edits
from recallscope.commonsense.replies import parse_answer, worked_reply
from recallscope.errors import RecallscopeError

AUDIENCE = Audience("small", "pets", {"cat1", "dog1"}, ["small", "large"], ["pets", "cars"])
HEADER = "dataset,model,item_id,concept,attribute,general,attribute_occurrence\n"


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "own.csv").write_text(text)
        return str(tmp_path / "own.csv")

    return write


def items(benchmark, options=("yes", "no")):
    row = {"dataset": "pets", "benchmark": benchmark, "split": "dev", "question": "Do cats purr?"}
    return pd.DataFrame([row | {"options": list(options)}])


def test_a_job_reads_the_rows_for_its_model_and_data_set(file):
    rows = "Pets,org/small,cat1,cat,furry,tail|paws,2\npets,large,dog1,dog,loyal,,\ncars,,van1,van,big,,\n"
    (item_id, own), *others = read_anchors(file(HEADER + rows), AUDIENCE).items()
    assert (item_id, own.general, own.attribute_occurrence, others) == ("cat1", ["tail", "paws"], 2, [])
    edits = read_edits(
        file("dataset,id,position,original,replacement\npets,cat1,,cat,owl\npets,cat1,Response,a,b"), AUDIENCE
    )
    assert {key: [each.replacement for each in swaps] for key, swaps in edits.items()} == {
        ("cat1", "attribute"): ["owl"],
        ("cat1", "response"): ["b"],
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("pets,,cat2,cat,furry,,", "no item 'cat2'. Did you mean 'cat1'"),
        ("pet,,cat1,cat,furry,,", "none of pets, cars"),
        ("pets,tiny,cat1,cat,furry,,", "none of small, large"),
        ("pets,,cat1,cat,,,", "'attribute': is empty"),
        ("pets,,cat1,cat,furry,,0", "1 for the first"),
        ("pets,,cat1,cat,furry,,\npets,,cat1,cat,soft,,", "earlier row"),
    ],
)
def test_a_wrong_row_is_named(file, rows, message):
    with pytest.raises(RecallscopeError, match=message):
        read_anchors(file(HEADER + rows), AUDIENCE)


@pytest.mark.parametrize("benchmark", ["strategyqa", "commonsenseqa", "winogrande", "socialiqa", "custom"])
def test_our_examples_parse_to_their_own_answers(benchmark):
    examples = demonstrations_for(items(benchmark))
    assert len({example.answer for example in examples}) > 1
    for example in examples:
        reply = worked_reply(example.rationale, example.options[example.answer])
        assert parse_answer(reply, example.options)[0] == example.answer


def test_the_users_examples_replace_ours_but_may_not_be_evaluation_items(file):
    header = "question,options,rationale,answer\n"
    own = demonstrations_for(
        items("custom"), file(header + "Is ice hot?,,It is cold.,FALSE\nWho barks?,cat|dog,Dogs do.,Dog")
    )
    assert [each.options[each.answer] for each in own] == ["no", "dog"]
    with pytest.raises(RecallscopeError, match="evaluation items"):
        demonstrations_for(items("custom"), file(header + "Do cats purr?,,They do.,yes"))
