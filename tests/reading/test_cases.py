"""Files in the shapes of public data sets, which are easy to misread. They are model-written."""

import json
import logging
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from recallscope.commonsense.data.datasets import items_and_sources, load_items
from recallscope.config.items import DatasetSettings
from recallscope.config.yaml_files import refuse_repeated_keys
from recallscope.errors import RecallscopeError
from recallscope.reading.counting import has_more_rows
from recallscope.twohop.data.chain_files import read_chain_file
from recallscope.twohop.data.data_set import write_data_set
from recallscope.twohop.data.facts import Attrition
from recallscope.twohop.data.own_chains import own_chains
from recallscope.twohop.data.questions import TemplateWriter
from recallscope.twohop.data.source_rows import with_fates
from recallscope.twohop.data.wording import bundled_wordings

CASES = Path(__file__).with_name("cases")
HEADER = "subject,relation1,bridge,relation2,answer"
LYON = "Lyon,country,France,capital,Paris"


@pytest.fixture
def written(tmp_path):
    def write(text, name="own.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def items(path, **columns):
    return load_items("mine", DatasetSettings(dev=str(CASES / path), columns=columns), 0, None)


def built(path, skip_checks=(), **columns):
    """The data set, and each row's fate."""
    attrition, writer = Attrition(), TemplateWriter(bundled_wordings(), 6)
    writer.skip_checks = skip_checks
    chains = own_chains(read_chain_file(CASES / path, columns), attrition, skip_checks)
    data = write_data_set(chains, None, writer, attrition)
    return data, [(row["source_row"], row["fate"]) for row in with_fates(attrition.sources, attrition)]


def warnings(caplog):
    return " ".join(record.getMessage() for record in caplog.records if record.levelno == logging.WARNING)


@pytest.mark.parametrize(
    ("file", "columns", "first", "right"),
    [
        (
            "premise-items.jsonl",
            {},
            "The pavement outside was soaked. What was the cause?",
            [
                "A storm had passed overnight.",
                "The loaf stayed flat.",
                "Its battery was spent.",
                "The goats wandered in.",
            ],
        ),
        ("passage-items.jsonl", {}, "rest of the year. does the ferry run in winter", ["no", "yes", "yes"]),
        ("endings.jsonl", {"endings": "options"}, "He opened the", ["door", "tea"]),
        ("candidates.csv", {"candidates": "options"}, "He opened the", ["door", "tea"]),
        ("numbered-choices.jsonl", {}, "floats on water?", ["a cork", "a candle", "an ice cube"]),
        (
            "goal-items.jsonl",
            {"goal": "question", "sol1": "option1", "sol2": "option2"},
            "To dry a wet towel",
            ["hang it in the sun", "turn it in a sharpener"],
        ),
        ("question-stem-items.jsonl", {"question_stem": "question"}, "on a flame will", ["boil", "fall"]),
        (
            "target-scores-task.json",
            {"input": "question", "target_scores": "options"},
            "a horse?",
            ["no", "yes"],
        ),
    ],
)
def test_items_keep_their_meaning(file, columns, first, right):
    read = items(file, **columns)
    assert read[0]["question"].endswith(first)
    assert [item["options"][item["answer"]] for item in read] == right


@pytest.mark.parametrize(
    ("file", "columns", "message"),
    [
        ("endings.jsonl", {}, "column 'endings': seems to hold options"),
        ("candidates.csv", {}, "column 'candidates': seems to hold options"),
        ("goal-items.jsonl", {}, r"no column 'question'\. Needed: .* Found: goal, sol1, sol2\. .*\.columns"),
        ("question-stem-items.jsonl", {}, "Is it 'question_stem'"),
        ("target-scores-task.json", {}, r"no column 'question'\. Needed"),
        ("premise-items.jsonl", {"premise": None}, "'cause' is no question"),
        ("endings.jsonl", {"ending": "options"}, "has no column 'ending'. Did you mean 'endings'"),
        ("endings.jsonl", {"options": "endings"}, "recallscope has no column 'endings'.*'yours: ours'"),
    ],
)
def test_items_that_would_lose_theirs_are_refused(file, columns, message):
    with pytest.raises(RecallscopeError, match=message):
        items(file, **columns)


def test_zero_and_one_are_no_and_yes_only_for_a_question_that_allows_it(written):
    assert items(written("question,tags,label\nIs ice cold?,a|b,1\n"))[0]["answer"] == 0
    for text in ("question,label\nWhich is colder?,1\n", "question,text_a,text_b,label\nIce is,cold,hot,0\n"):
        with pytest.raises(RecallscopeError, match="options"):
            items(written(text))


@pytest.mark.parametrize("word", ["Cause", "cause.", "cause?"])
def test_what_is_asked_of_a_premise_is_spelt_out_however_it_is_typed(written, word):
    (item,) = items(written(f"premise,question,options,answer\nIt is wet.,{word},rain|sun,A\n"))
    assert item["question"] == "It is wet. What was the cause?"


def test_an_unused_column_that_seems_to_matter_is_warned_of_until_it_is_dropped(written, caplog):
    path = written("idx,background,question,answer\n1,The mill was restored last year.,Is it standing?,yes\n")
    items(path, background=None)
    assert not warnings(caplog)
    items(path)
    assert "'background'" in warnings(caplog) and "idx" not in warnings(caplog)


def test_every_item_has_its_row(written):
    path = written("question,answer,split\nA?,yes,dev\n\nB?,,test\nC?,no,train\n")
    _, sources = items_and_sources("mine", DatasetSettings(source=str(path)), 0, None)
    assert [(row["source_row"], row["split"]) for row in sources] == [(2, "dev"), (4, "test"), (5, "train")]


def test_a_query_services_export_gives_labels_and_ids():
    first, _ = read_chain_file(CASES / "query-service-export.csv")
    assert (first.subject, first.subject_id, first.relation2, first.relation2_id, first.answer) == (
        *("Barcelona", "Q1492", "capital", "P36", "Madrid"),
    )


def test_an_id_never_goes_into_a_question(written):
    data, fates = built("unlabelled-entities.csv")
    assert fates == [(2, None), (3, "no label"), (4, None), (5, None)]
    assert data.chains[1]["question"] == data.chains[0]["question"].replace("Lyon", "Porto")
    assert data.chains[2]["answer"] == "23 September 1889"
    data, _ = built(written(f"{HEADER},subject_id\nQ7,manufacturer,Audi,country,Germany,Q758\n"))
    assert data.chains[0]["subject"] == "Q7"


def test_other_names_are_listed_and_then_mapped():
    with pytest.raises(
        RecallscopeError, match=r"no column 'subject'\. Needed: subject, .* Found: id, e1, r1"
    ):
        built("e1-r1-chains.csv")
    names = {
        "e1_label": "subject",
        "e2_label": "bridge",
        "e3_label": "answer",
        "e3_aliases": "answer_aliases",
    }
    data, _ = built("e1-r1-chains.csv", **names, r1="relation1", r2="relation2", e2="bridge_id")
    assert [data.chains[0][name] for name in ("subject", "relation2", "bridge_id")] == [
        "Lyon",
        "capital",
        "Q142",
    ]
    assert data.facts[1]["answers"] == ["Paris", "City of Light"]


def test_a_fact_may_be_a_triple_in_one_cell():
    data, _ = built("triple-cells-chains.csv")
    assert [(row["bridge"], row["answer"]) for row in data.chains] == [
        ("Kenya", "Nairobi"),
        ("Nintendo", "23 September 1889"),
    ]


@pytest.mark.parametrize(
    ("file", "field", "expected"),
    [
        ("nested-aliases.csv", "answer_aliases", ("Mumbai", "Bombay")),
        ("subject-aliases.csv", "answer_aliases", ()),
        ("subject-aliases.csv", "subject_aliases", ("NYC", "New York")),
        ("questions-column.csv", "question", "Where was the man who wrote Hamlet born?"),
        ("semicolon-question.csv", "fact1_questions", ("Hamlet is a play; who wrote it?",)),
    ],
)
def test_a_cell_goes_where_it_belongs(file, field, expected):
    assert getattr(read_chain_file(CASES / file)[0], field) == expected


def test_aliases_after_the_answer_are_its_own_and_a_semicolon_parts_whole_questions(written):
    (chain,) = read_chain_file(
        written(f"{HEADER},aliases,fact1_questions\n{LYON},Lutetia,Where is it?; And Lyon?\n")
    )
    assert (chain.answer_aliases, chain.fact1_questions) == (("Lutetia",), ("Where is it?", "And Lyon?"))


def test_names_without_spaces_give_their_bridge_away_too(written):
    text = (CASES / "cjk-chains.csv").read_text("utf-8") + f"{LYON},\n"
    assert built(written(text))[1] == [(2, "no valid two-hop question"), (3, "name gives it away"), (4, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((CASES / "unquoted-comma.csv").read_text(), "row 2, column 'bridge': 'country' is a relation"),
        (f"{HEADER},note\nObama,employer,Sidley, Austin,country,USA\n", "row 2, column 'answer'.* shifted"),
        (f"{HEADER},relation3,answer3\n{LYON},mayor,Hidalgo\n", "column 'relation3': belongs to a third hop"),
        (f"{HEADER},question\n{LYON},q_17\n", "'q_17' is no question"),
        (f"{HEADER},question\n{LYON},\"['Which?', 'What?']\"\n", "is a list, and should be one question"),
        (f"{HEADER}\nLyon,country,\"['France', 'FR']\",capital,Paris\n", "is a list, and should be one name"),
    ],
)
def test_chains_that_have_lost_their_meaning_are_refused(written, text, message):
    with pytest.raises(RecallscopeError, match=message):
        read_chain_file(written(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((CASES / "truncated.csv").read_text(), "row 3: the file ends within this row, after 'Tok'"),
        (f"{HEADER},note\nParis, Texas,river,Red,mouth,Gulf\n", "row 2 .* may be one name"),
        (f"{HEADER},my_prompt\n{LYON},Capital\n", "not used: 'my_prompt'"),
    ],
)
def test_what_cannot_be_told_from_a_right_row_is_warned_of(written, caplog, text, message):
    read_chain_file(written(text))
    assert pd.Series([warnings(caplog)]).str.contains(message).all()


@pytest.mark.parametrize(
    "text",
    [f"{HEADER},id\n{LYON},7", f'{HEADER}\n"Paris, Texas",a,b,c,d', f"{HEADER}\n{LYON}".replace(",", ", ")],
)
def test_an_ordinary_file_gets_no_warning(written, caplog, text):
    assert len(read_chain_file(written(text))) == 1 and not warnings(caplog)


def test_a_check_can_be_turned_off_and_repeats_keep_their_rows(written):
    path = written(f"{HEADER}\n{LYON}\nHonda Civic,manufacturer,Honda,country,Japan\n{LYON}\n")
    assert built(path)[1] == [(2, None), (3, "name gives it away"), (4, "repeated")]
    assert built(path, ["name gives it away"])[1] == [(2, None), (3, None), (4, "repeated")]


def test_a_repeated_key_is_named():
    with pytest.raises(RecallscopeError, match="'twohop' is on line 1 and again on line 7"):
        refuse_repeated_keys(CASES / "duplicate-key.yaml")


def as_workbook(frame, path):
    book = openpyxl.Workbook()
    for row in frame.itertuples(index=False):
        book.active.append(row)
    book.save(path)


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path),
    "utf-16": lambda frame, path: frame.to_csv(path, encoding="utf-16"),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "wrapped": lambda frame, path: path.write_text(json.dumps({"data": frame.to_dict("records")})),
    "xlsx": as_workbook,
}


@pytest.mark.parametrize("form", WRITERS)
def test_rows_are_counted_without_being_read(tmp_path, form):
    WRITERS[form](pd.DataFrame({"a": ['one\n"cell"\n{of} lines'] * 200, "b": "x"}), tmp_path / "file")
    data = (tmp_path / "file").read_bytes()
    assert has_more_rows(data, 100) and not has_more_rows(data, 200)


def test_a_stray_quotation_mark_hides_no_row_from_the_count():
    assert has_more_rows(b'a,b\n12" single,x\n' + b"y,z\n" * 200, 100)
