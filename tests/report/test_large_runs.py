"""What keeps a large run's summaries small, against the plain way."""

import numpy as np
import pandas as pd
from pandas.testing import assert_frame_equal

from recallscope.config.twohop import Score
from recallscope.report import statistics
from recallscope.report.claims.declare import Claim, Contrast
from recallscope.report.claims.rows import contrast_rows
from recallscope.report.groups import Lookup
from recallscope.summary.claims import EVERY_CLAIM, findings, stored_findings, tables_read
from recallscope.tables.claims import CLAIM_TESTS
from recallscope.tables.parquet import read_provenance, read_table, write_table
from recallscope.twohop.comparison.summary import neuron_overlap
from recallscope.twohop.scores.tables import ANSWERS
from tests.report.sample import chain_frames
from tests.report.simulated_run import write_run


def test_a_table_is_read_in_part(tmp_path):
    answers = chain_frames(4, models=["a", "b"])[3]
    write_table(path := tmp_path / "answers.parquet", ANSWERS, answers)
    for models in (["b"], ["c"]):
        part = read_table(path, path, without=["tokens"], where={"model": models, "right": [True]})
        plain = answers[answers.model.isin(models) & answers.right].drop(columns="tokens")
        assert_frame_equal(part, pd.concat([plain, plain], ignore_index=True))


def test_a_lookup_gives_plain_records_in_their_order():
    table = pd.DataFrame({"key": ["a", "b", "a"], "text": ["x", "y", None], "number": [np.nan, 1, 2]})
    found = Lookup(table, "key")
    assert found["a",] == [{"text": "x", "number": None}, {"text": None, "number": 2}]
    assert found["c",] == Lookup(table[:0], "key")["a",] == []


def test_judging_one_model_at_a_time_changes_nothing_and_hides_nothing_from_a_users_claim(
    tmp_path, monkeypatch
):
    def lengths(chains):
        words = chains.values(lambda _: chains.rows(ANSWERS).eval("size = reasoning.str.len()"), "size")
        yield Contrast("length", chains.mean(words))

    monkeypatch.setattr(statistics, "DRAWS", 20)
    write_run(tmp_path, {"b": 1, "a": 0}, 40)
    own = Claim("own", "twohop", "", lengths, [ANSWERS])
    stored = {path: read_provenance(path)["table"] for path in sorted(tmp_path.rglob("*.parquet"))}
    files = {table: [p for p in stored if stored[p] == table.path] for table in tables_read("twohop")}
    files = {table: paths for table, paths in files.items() if paths}
    whole = {table: read_table(*paths) for table, paths in files.items()}
    paths = [path for each in files.values() for path in each]
    claims = [*EVERY_CLAIM, own]
    lean, plain = (
        CLAIM_TESTS.frame(row for each in found for row in contrast_rows(*each))
        for found in (stored_findings(paths, claims, score=Score()), findings(whole, claims))
    )
    assert_frame_equal(lean, plain)
    assert (lean[lean.claim == "own"].estimate > 100).tolist() == [True, True]


def test_the_overlap_of_many_facts_neurons_is_that_of_every_pair():
    chance, count = np.random.default_rng(0), 260
    sets = {model: [set(chance.integers(30, size=4)) for _ in range(count)] for model in "ab"}
    neurons = pd.DataFrame(
        {"model": model, "fact_id": f"{i:03}", "layers": [0] * len(own), "neurons": list(own)}
        for model in sets
        for i, own in enumerate(sets[model])
    )
    facts = pd.DataFrame({"fact_id": neurons.fact_id[:count], "object_id": np.arange(count) % 26})
    pins = pd.DataFrame({"model": list(sets), "layers": 1, "neurons": 30})
    jaccard = np.array([[len(a & b) / len(a | b) for a in sets["a"]] for b in sets["b"]])
    apart = facts.object_id.to_numpy()[:, None] != facts.object_id.to_numpy()
    found = [row["estimate"] for row in neuron_overlap(pins, neurons, facts, 0)]
    np.testing.assert_allclose(found[:2], [jaccard.diagonal().mean(), jaccard[apart].mean()])
