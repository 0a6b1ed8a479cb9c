import json
from dataclasses import asdict, replace

import pandas as pd
import pytest

from recallscope.errors import RecallscopeError
from recallscope.twohop.data.chain_files import ChainRecord, read_chain_file

LABELS = [["1984", "author", "George Orwell"], ["George Orwell", "place of birth", "Motihari"]]
IDS = [["Q1", "P50", "Q2"], ["Q2", "P19", "Q3"]]
BARE = ChainRecord(*LABELS[0], *LABELS[1][1:])
FULL = ChainRecord(
    *LABELS[0],
    *LABELS[1][1:],
    *IDS[0],
    *IDS[1][1:],
    bridge_aliases=("Eric Blair",),
    fact1_questions=("Who wrote 1984?",),
    fact2_questions=("Where was George Orwell born?",),
    question="Where was the author of 1984 born?",
)
TFRKN = {
    "case_id": 1,
    "two_hop": FULL.question,
    "fact1_query": FULL.fact1_questions,
    "fact1_ans": "Eric Blair",
    "fact2_query": FULL.fact2_questions,
    "fact2_ans": "Motihari",
    "two_hop_id": IDS,
    "two_hop_label": LABELS,
}
MQUAKE = {
    "questions": [FULL.question, "Another wording?"],
    "answer": "Motihari",
    "new_answer": "Oslo",
    "single_hops": [
        {"question": FULL.fact1_questions[0], "answer": "George Orwell", "answer_alias": ["Eric Blair"]},
        {"question": FULL.fact2_questions[0], "answer": "Motihari", "answer_alias": []},
    ],
    "orig": {"triples": IDS, "triples_labeled": LABELS, "new_triples_labeled": [["1984", "author", "Ibsen"]]},
}


def read(folder, *cases):
    (folder / "chains.json").write_text(json.dumps(cases))
    return read_chain_file(folder / "chains.json")


@pytest.mark.parametrize("case", [TFRKN, MQUAKE, asdict(FULL)], ids=["tfrkn", "mquake", "flat"])
def test_every_layout_gives_the_same_chain(tmp_path, case):
    assert read(tmp_path, case) == [FULL]


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("case", [TFRKN, asdict(FULL)], ids=["tfrkn", "flat"])
def test_a_layout_survives_pandas(tmp_path, case, form):
    getattr(pd.DataFrame([json.loads(json.dumps(case))]), f"to_{form}")(tmp_path / "chains")
    assert read_chain_file(tmp_path / "chains") == [FULL]


def test_labels_are_enough_and_wikidata_addresses_become_ids(tmp_path):
    (tmp_path / "chains.csv").write_text(
        "Subject;Relation 1;Bridge;Relation 2;Answer;Subject ID;Answer ID\n"
        "1984;author;George Orwell;place of birth;Motihari\n"
        "1984;author;George Orwell;place of birth;Motihari;http://www.wikidata.org/entity/Q1;town/q3\n"
    )
    assert read_chain_file(tmp_path / "chains.csv") == [
        BARE,
        replace(BARE, subject_id="Q1", answer_id="town/q3"),
    ]


def test_a_longer_case_gives_its_pairs_of_hops_but_not_its_question(tmp_path):
    case = MQUAKE | {
        "single_hops": [
            *MQUAKE["single_hops"],
            {"question": "Where is Motihari?", "answer_alias": ["Bharat"]},
        ],
        "orig": {
            "triples": [*IDS, ["Q3", "P17", "Q4"]],
            "triples_labeled": [*LABELS, ["Motihari", "in", "India"]],
        },
    }
    first, second = read(tmp_path, case)
    assert first == replace(FULL, question=None)
    assert (second.subject_id, second.answer, second.answer_aliases) == ("Q2", "India", ("Bharat",))
    assert second.fact1_questions == FULL.fact2_questions


def test_repeats_pool_their_paraphrases(tmp_path):
    again = TFRKN | {"two_hop": "Later?", "fact1_query": ["Whose novel is 1984?", *FULL.fact1_questions]}
    pooled = (*FULL.fact1_questions, "Whose novel is 1984?")
    assert read(tmp_path, TFRKN, again) == [replace(FULL, fact1_questions=pooled)]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (TFRKN | {"two_hop_id": [IDS[0], ["Q9", "P19", "Q3"]]}, "ends at 'Q2', but the next starts at 'Q9'"),
        (TFRKN | {"two_hop_label": LABELS[:1]}, "'two_hop_label': should hold two triples"),
        (
            TFRKN | {"two_hop_label": [LABELS[0], ["a", "", "c"]]},
            "is not a subject, a relation and an object",
        ),
        (MQUAKE | {"orig": {"triples": IDS}}, "'orig': should hold two or more"),
        (MQUAKE | {"single_hops": [{}]}, "one object for each fact"),
        (asdict(BARE) | {"bridge": " "}, "'bridge': is empty"),
    ],
)
def test_a_broken_case_is_named(tmp_path, case, message):
    with pytest.raises(RecallscopeError, match=f"chains.json, record 2.*{message}"):
        read(tmp_path, TFRKN, case)


def test_mquake_gives_exactly_its_true_pairs_of_facts(real_data):
    path = real_data / "mquake" / "MQuAKE-hard.json"
    paths = [case["orig"]["triples"] for case in json.loads(path.read_text())]
    expected = {(*facts[hop], *facts[hop + 1][1:]) for facts in paths for hop in range(3)}
    found = [
        (c.subject_id, c.relation1_id, c.bridge_id, c.relation2_id, c.answer_id)
        for c in read_chain_file(path)
    ]
    assert sorted(found) == sorted(expected)
