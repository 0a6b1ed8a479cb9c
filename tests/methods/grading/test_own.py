import pandas as pd
import pytest

from recallscope.config.grading import Grading
from recallscope.config.settings import load_settings
from recallscope.errors import RecallscopeError
from recallscope.methods.grading.corrections import Corrections, warning_of_unmatched
from recallscope.methods.grading.own import OwnGrades
from recallscope.tuning.tables import BASE_ANSWERS
from recallscope.twohop.data.tables import CHAINS
from recallscope.twohop.filter.tables import KNOWLEDGE
from recallscope.twohop.scores.tables import ANSWERS, GUESSES


@pytest.fixture
def saved(tmp_path):
    def save(text, name="grades.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return str(tmp_path / name)

    return save


@pytest.mark.parametrize("form", ["to_csv", "to_parquet", "to_excel"])
def test_a_reply_table_is_a_file_of_corrections(form, tmp_path):
    replies = [" Oslo,\u00a0Norway", "", "None", "007"]
    table = pd.DataFrame({"model": "m", "question": "Where?", "reply": replies, "right": [True, False] * 2})
    getattr(table, form)(path := tmp_path / f"grades.{form[3:].replace('excel', 'xlsx')}")
    corrections = Corrections(str(path))
    assert [corrections.of(reply, {"question": "Where?"}) for reply in [*replies, "7"]] == [
        *table.right,
        None,
    ]
    assert corrections.of("None", {"question": "Who?"}) is None


def test_grades_as_people_write_them(saved):
    corrections = Corrections(
        saved("Question;Reply;Outcome\nQ;a;Right\nQ;b;unparsable\nQ;c;\nQ;'-4;1\nQ;a;yes\n")
    )
    grades = [corrections.of(reply, {"question": "Q"}) for reply in ("a", "b", "c", "-4")]
    assert grades == [True, False, None, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,reply,right\nQ,a,true\nQ,b,true\nQ, a,false\n", r"2 and .* 4 give one reply opposite"),
        ("question,chain_id,reply,right\nQ,,a,true\n,c,a,false\n", "opposite grades"),
        ("question,reply,right\nQ,a,perhaps\n", "true or false, not 'perhaps'"),
        ("question,reply,rihgt\nQ,a,true\n", "no column 'right'. Is it 'rihgt'"),
        ("question,answer,right\nQ,a,true\n", "no column 'reply'"),
        ("reply,right\na,true\n", "say what was asked"),
    ],
)
def test_corrections_that_cannot_be_used_are_named(text, message, saved):
    with pytest.raises(RecallscopeError, match=message):
        Corrections(saved(text)).of("a", {"question": "Q", "chain_id": "c"})


def test_rows_that_match_no_stored_reply_are_reported(saved, tmp_path):
    for table, row in [
        (CHAINS, {"chain_id": "c", "question": "Two?"}),
        (KNOWLEDGE, {"fact_id": "f", "question": "One?", "reply": " Oslo"}),
        (ANSWERS, {"chain_id": "c", "reply": "Bergen"}),
        (GUESSES, {"chain_id": "c", "question": "Blank?", "reply": "Rome"}),
        (BASE_ANSWERS, {"item_id": "i", "reply": "No."}),
    ]:
        path = tmp_path / table.path.format(model="m", shard=0, prompting="no_cot")
        path.parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame([row]).to_parquet(path)
    used = "question,chain_id,item_id,reply,right\nOne?,,,Oslo,1\nTwo?,,,Bergen,1\n,c,,Bergen,1\n,,i,No.,0\n"
    assert warning_of_unmatched(saved(used), tmp_path) == warning_of_unmatched(None, tmp_path) == ""
    path = saved(used + "One?,,,Olso,1\n,c,,Rome,1\n")
    places = Corrections(path).unmatched(tmp_path)
    assert [place[-1] for place in places] == ["6", "7"]
    assert all(place in warning_of_unmatched(path, tmp_path) for place in places)


def test_a_function_gets_the_question_if_it_asks_and_may_pass(saved):
    code = "def grade(reply, names, question):\n    return reply in names if question == 'Mine?' else None\n"
    grades = OwnGrades(Grading(function=saved(code, "mine.py") + ":grade"))
    asked = [(" a", "Mine?"), ("b", "Mine?"), ("a", "Other?")]
    assert [grades.by_function(reply, ("a",), question) for reply, question in asked] == [True, False, None]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def grade(reply, names):\n    return 'no'\n", "must return True, False or None, but gave 'no'"),
        ("def grade(reply, names):\n    return 1 / 0\n", "failed on the reply 'a': ZeroDivisionError"),
        ("def grades(reply, names): ...\n", "no function 'grade'. Did you mean 'grades'"),
        ("def grade(\n", "cannot be run: SyntaxError"),
    ],
)
def test_a_faulty_function_is_named(code, message, saved):
    with pytest.raises(RecallscopeError, match=message):
        OwnGrades(Grading(function=saved(code, "mine.py") + ":grade")).by_function("a", ["a"], "Q")


@pytest.mark.parametrize(
    ("place", "message"), [("mine.py", "as 'my_grader.py:grade'"), ("no.py:f", "no file")]
)
def test_the_setting_must_name_a_function_in_a_file(place, message):
    with pytest.raises(RecallscopeError, match=f"grading.function: .*{message}"):
        load_settings({"grading": {"function": place}})
