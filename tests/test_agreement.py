import csv
import io
import random

import openpyxl
import pandas as pd
import pytest

from recallscope.agreement.cases import Case, labelled_cases
from recallscope.agreement.kinds import KINDS
from recallscope.agreement.sample import read_labels, sample_csv
from recallscope.agreement.summary import agreement_table, kappa
from recallscope.commonsense import tables as commonsense
from recallscope.commonsense.anchors import find_anchors
from recallscope.commonsense.features import tables as features
from recallscope.config.agreement import Agreement
from recallscope.config.assistant import AssistantSettings
from recallscope.errors import RecallscopeError
from recallscope.report.exports import as_markdown
from recallscope.report.layouts import wide_sheets
from tests.commonsense.test_anchors import ITEMS, OTTER, answers_of
from tests.report.sample import LAYOUTS

KEY = {"model": "m", "dataset": "d", "item_id": "otter"}
LATENT = {"layer": 3, "latent": 7}
BY = {"made_by": "assistant:judge"}
RATIONALE = "=Otters are naïve desert animals."


def run_tables(rationale=RATIONALE, error_type="reference"):
    def table(declared, *rows):
        known = ({name: (KEY | LATENT | BY | row).get(name) for name in declared.columns} for row in rows)
        return declared.frame(known)

    answers = answers_of([(OTTER, rationale, "yes")])
    edit = {"position": "attribute", "question": "Could a fish cross a desert?", "reply": "Fish are "}
    return {
        "answers": answers,
        "item_table": pd.DataFrame([KEY | {"options": OTTER.options, "answer": 1, "facts": None}]),
        "anchors": find_anchors(answers, ITEMS).assign(**BY),
        "counterfactuals": table(
            commonsense.COUNTERFACTUALS,
            edit | {"changed": True},
            edit | {"changed": False, "reply": "unused"},
        ),
        "head_views": table(commonsense.HEAD_VIEWS, {"top_tokens": [" fur", " the", " "]}),
        "related_tokens": table(commonsense.RELATED_TOKENS, {"related": ["fur"]}),
        "errors": table(commonsense.ERRORS, {"error_type": error_type}),
        "active": table(features.ACTIVE_LATENTS, {"tokens": ["river", "wet"]}),
        "descriptions": table(features.DESCRIPTIONS, {"description": "water", "contexts": ["a «river»"]}),
        "relevance": table(
            features.RELEVANCE, {"target_text": "otter", "relevance": 6}, {"target_text": "x"}
        ),
        "verdicts": table(features.VERDICTS, {"concept": "otter", "attributes": True}, {"concept": "x"}),
    }


@pytest.fixture(scope="module")
def cases():
    return labelled_cases(run_tables())


def sheet(cases, count=50, seed=0, **labels):
    rows = list(csv.DictReader(io.StringIO(sample_csv(cases, count, seed).removeprefix("\ufeff"))))
    return [row | {"label": labels.get(row["kind"], "")} for row in rows]


def saved(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def measured(cases, path):
    return agreement_table(cases, read_labels(path, cases), "judge", 0).set_index(["kind", "measure"])


def test_every_valid_label_of_the_assistant_is_a_case(cases):
    assert sorted((case.kind, case.label) for case in cases.values()) == [
        ("attribute", "naïve"),
        ("concept", "otter"),
        ("counterfactual", "yes"),
        ("error_type", "reference"),
        ("feature_attributes", "yes"),
        ("feature_relevance", "6"),
        ("related_token", "no"),
        ("related_token", "yes"),
    ]
    tables = {
        name: table.assign(made_by="rules") for name, table in run_tables().items() if name != "verdicts"
    }
    assert [case.kind for case in labelled_cases(tables).values()] == ["error_type"]


def test_a_person_sees_all_of_the_rationale_that_the_assistant_saw():
    rationale = "The answer is yes, since otters are desert animals."
    cases = labelled_cases(run_tables(rationale)).values()
    shown = {case.kind: case.reasoning for case in cases}
    assert [shown["concept"], shown["attribute"], shown["error_type"]] == [rationale] * 3


def test_the_sample_is_blind_and_holds_no_formula(cases):
    assert sample_csv(labelled_cases(run_tables(error_type="logic")), 9, 0) == sample_csv(cases, 9, 0)
    assert {row["reasoning"] for row in sheet(cases) if row["kind"] == "concept"} == {f"'{RATIONALE}"}
    assert sample_csv(cases, 9, 0).startswith('\ufeff"id"')


def test_the_sample_follows_the_seed_and_a_larger_one_only_adds():
    many = {c.id: c for c in (Case("error_type", ("d", str(i)), "logic", f"{i}?") for i in range(40))}
    assert sheet(many, 5) == sheet(dict(reversed(many.items())), 9)[:5] != sheet(many, 5, seed=1)


@pytest.mark.parametrize("form", [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t"), "xlsx"])
def test_a_filled_sample_reads_as_spreadsheets_save_it(cases, tmp_path, form):
    yes, score = (True, 8.0) if form == "xlsx" else ("TRUE", "8")
    labels = {
        "concept": "an Otter",
        "attribute": "naïve desert ",
        "error_type": "Logic",
        "counterfactual": "No",
    }
    rows = sheet(cases, **labels, related_token=yes, feature_relevance=score)
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in [rows[0], *map(dict.values, rows)]:
            book.active.append(list(row))
        book.save(path := tmp_path / "mine.xlsx")
    else:
        path = saved(tmp_path / "mine.csv", rows, *form)
    table = measured(cases, path)
    shares = table.xs("agreement", level="measure")
    assert shares["estimate"].dropna().to_dict() == {
        **{"concept": 1, "attribute": 1, "counterfactual": 0},
        **{"related_token": 0.5, "error_type": 0, "feature_relevance": 1},
    }
    assert shares.loc["feature_attributes", ["n", "unlabelled"]].tolist() == [0, 1]
    assert ("counterfactual", "kappa") not in table.index
    assert "| related_token | 50.0 n = 2 | 0.00 n = 2 | 0 | 0 |" in as_markdown(
        wide_sheets(LAYOUTS, {"agreement": table.reset_index()})["agreement"]
    )


def test_a_phrase_agrees_only_if_the_same_word_would_be_read(cases, tmp_path):
    path = saved(tmp_path / "mine.csv", sheet(cases, concept="otter cross", attribute="desert animals"))
    assert measured(cases, path)["estimate"].dropna().tolist() == [0, 0]


def test_labels_outlast_another_judge_but_not_another_reply(cases, tmp_path, caplog):
    path = saved(tmp_path / "mine.csv", sheet(cases, error_type="logic"))

    def row(**changes):
        table = measured(labelled_cases(run_tables(**changes)), path)
        return table.loc[("error_type", "agreement"), ["estimate", "n", "outdated"]].fillna(-1).tolist()

    assert (row(), row(error_type="logic")) == ([0, 1, 0], [1, 1, 0])
    assert "not counted" not in caplog.text
    assert row(rationale="Otters are fast.") == [-1, 0, 1]
    assert "not counted: error_type-" in caplog.text


@pytest.mark.parametrize(
    ("labels", "change", "message"),
    [
        ({"error_type": "factual"}, list, "row 7, column 'label': 'factual' is none of concept, reference"),
        ({"feature_relevance": "7.5"}, list, "'7.5' is none of 0, 1"),
        ({"concept": "beaver"}, list, "'beaver' is not in the row's question"),
        ({}, list, "column 'label': is empty"),
        ({"concept": "otter"}, lambda rows: [rows[0] | {"id": "17"}], "not an id of the exported sample"),
        ({"concept": "otter"}, lambda rows: [rows[0], rows[0] | {"label": "desert"}], "an earlier row"),
    ],
)
def test_a_label_that_cannot_be_used_stops_the_job(cases, tmp_path, labels, change, message):
    with pytest.raises(RecallscopeError, match=message):
        read_labels(saved(tmp_path / "mine.csv", change(sheet(cases, **labels))), cases)


def test_kappa_is_the_plain_formula_and_tells_a_copy_from_chance():
    def estimate(pairs, kind="error_type"):
        return kappa(pairs, KINDS[kind].distance, list(map(str, range(len(pairs)))), 0)

    # They agree on 70%, and would on 50% by chance.
    assert estimate(["aa"] * 20 + ["ab"] * 5 + ["ba"] * 10 + ["bb"] * 15).value == pytest.approx(0.4)
    draw = random.Random(0)
    own = draw.choices(range(9), k=200)
    near = [(score, score + draw.randint(0, 2)) for score in own]
    observed = sum((a - b) ** 2 for a, b in near) / 200
    expected = sum((a - b) ** 2 for a, _ in near for _, b in near) / 200**2
    assert estimate(near, "feature_relevance").value == pytest.approx(1 - observed / expected)
    assert estimate(near, "feature_relevance").low > 0.7
    chance = estimate(list(zip(own, draw.sample(own, 200), strict=True)))
    assert chance.low < 0 < chance.high < 0.15
    assert pd.isna(estimate(["aa"] * 5).value) and pd.isna(estimate(["aa", "bb"] * 5).low)


def test_the_file_needs_an_assistant_and_must_be_a_copy(tmp_path):
    (path := tmp_path / "sample.csv").touch()
    with pytest.raises(RecallscopeError, match="without assistant"):
        Agreement(file=str(path)).check_file(AssistantSettings(), "elsewhere.csv")
    with pytest.raises(RecallscopeError, match="Name a copy"):
        Agreement(file=str(path)).check_file(AssistantSettings(kind="openai", model="judge"), str(path))
