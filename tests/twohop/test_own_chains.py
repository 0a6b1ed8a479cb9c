import json
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from recallscope.bundle import ROOT
from recallscope.errors import RecallscopeError
from recallscope.twohop.data.chain_files import ChainRecord, read_chain_file
from recallscope.twohop.data.data_set import write_data_set
from recallscope.twohop.data.facts import Attrition
from recallscope.twohop.data.own_chains import own_chains
from recallscope.twohop.data.questions import TemplateWriter
from recallscope.twohop.data.wording import bundled_wordings
from tests.graphs import removed

NOVEL = ChainRecord("1984", "Author", "George Orwell", "spouse", "Eileen Blair", place="f.csv, row 2")


def built(*records):
    attrition = Attrition()
    chains = own_chains(records, attrition)
    return write_data_set(chains, None, TemplateWriter(bundled_wordings(), 6), attrition), attrition


def test_what_is_missing_is_generated():
    data, _ = built(NOVEL)
    (row,) = data.chains
    assert row["question"] == "Who is the spouse of the author of 1984?"
    assert (row["relation1_id"], row["relation2_id"], row["subject_id"]) == (
        "P50",
        "label:spouse",
        "label:1984",
    )
    assert len(data.questions) == 12


def test_the_users_questions_come_first_and_are_topped_up():
    own = ("Name the writer of the novel.", "Did George Orwell write 1984?", "Who wrote 1984?")
    data, _ = built(replace(NOVEL, question="Whom did 1984's writer marry?", fact1_questions=own))
    assert [(row["question"], row["author"]) for row in data.questions[:3]] == [
        (own[0], "user"),
        (own[2], "user"),
        ("Who is the author of 1984?", "template"),
    ]
    assert len({row["question"] for row in data.questions}) == 12
    assert (data.chains[0]["author"], data.chains[0]["blank_question"]) == (
        "user",
        "Whom did ___'s writer marry?",
    )


def test_rows_pool_their_ids_aliases_and_answers():
    other = replace(
        NOVEL, subject="Animal Farm", bridge_id="Q3335", bridge_aliases=("Orwell",), answer="Sonia"
    )
    data, attrition = built(NOVEL, other, replace(NOVEL, answer="Sonia"))
    assert [row["bridge_id"] for row in data.chains] == ["Q3335"] * 2
    assert [fact["answers"] for fact in data.facts[:2]] == [
        ["George Orwell", "Orwell"],
        ["Eileen Blair", "Sonia"],
    ]
    assert removed(attrition) == {"repeated": 1}


@pytest.mark.parametrize(
    ("changes", "step"),
    [
        ([{"bridge": "Ann"}, {"bridge": "Bob"}], "several bridges"),
        ([{"relation2": "notable work", "answer": "Essays"}], "loop"),
        ([{"subject": "George Orwell: A Life"}], "name gives it away"),
        ([{"question": "Who is the spouse of George Orwell?"}], "no valid two-hop question"),
    ],
    ids=["bridges", "loop", "name", "question"],
)
def test_unfit_rows_are_dropped_and_counted(changes, step):
    data, attrition = built(
        NOVEL, *(replace(NOVEL, **({"subject": "Essays"} | change)) for change in changes)
    )
    assert [row["subject"] for row in data.chains] == ["1984"]
    assert removed(attrition) == {step: len(changes)}


def test_a_label_with_two_ids_is_not_guessed():
    rows = [replace(NOVEL, subject=id_, bridge_id=id_) for id_ in ("Q1", "Q2")]
    with pytest.raises(RecallscopeError, match=r"f\.csv, row 2, column 'bridge_id'.*Q1, Q2"):
        built(NOVEL, *rows)


def test_mquake_becomes_a_data_set(real_data):
    records = read_chain_file(real_data / "mquake" / "MQuAKE-hard.json")
    data, attrition = built(*records)
    assert len(data.chains) == attrition.rows[-1]["left"] > len(records) / 2
    assert {row["author"] for row in data.questions if row["paraphrase"] == 0} == {"user"}


def test_the_workflow_takes_a_users_parquet_file(tmp_path):
    row = {
        "subject": "007",
        "relation1": "creator",
        "bridge": "Ian Fleming",
        "relation2": "spouse",
        "answer": "Ann",
    }
    pd.DataFrame([row]).to_parquet(tmp_path / "own.parquet")
    (tmp_path / "settings.json").write_text(json.dumps({"chains": "own.parquet"}))
    command = [sys.executable, "-m", "snakemake", "results/dataset/chains.parquet", "-s", ROOT / "Snakefile"]
    run = subprocess.run(
        [*command, "-c1", "--configfile", "settings.json"], cwd=tmp_path, capture_output=True
    )
    assert run.returncode == 0, run.stderr.decode()
    chains = pd.read_parquet(tmp_path / "results" / "dataset" / "chains.parquet")
    assert chains["question"].tolist() == ["Who is the spouse of the creator of 007?"]
