import os

import pandas as pd

from recallscope.summary.cautions import noisy_neurons, small_samples
from recallscope.summary.closing import closing_words
from recallscope.tables.parquet import write_table
from recallscope.twohop.filter.tables import COHORT
from tests.report.sample import chain_frames


def test_bridges_count_and_not_chains():
    cohort = pd.DataFrame({"model": ["few"] * 40 + ["enough"] * 20, "bridge_id": [0, 1] * 20 + [*range(20)]})
    (caution,) = small_samples(cohort, None)
    assert "40 questions with 2 different bridges for few." in caution and "enough" not in caution
    assert small_samples(cohort[40:], None) == []


def test_only_traced_items_count():
    traced = pd.DataFrame({"model": "m", "dataset": "d", "failure": ["no concept"] + [None] * 40})
    assert small_samples(None, traced) == []
    assert "39 traced questions of 'd' for m" in small_samples(None, traced[:40])[0]


def test_only_a_model_with_many_unconverged_scores_is_named():
    rows = [("noisy", "unconverged", 0.4), ("clean", "unconverged", 0.02), ("clean", "overlap", 0.5)]
    (caution,) = noisy_neurons(pd.DataFrame(rows, columns=["model", "measure", "estimate"]))
    assert "noisy's" in caution and "40%" in caution and "skip_layers" in caution


def test_the_closing_words_name_only_what_is_there_and_current(tmp_path):
    page, cohort, table = tmp_path / "index.html", tmp_path / "cohort.parquet", tmp_path / "tables/a.parquet"

    def words():
        return closing_words(str(tmp_path), str(page), [str(cohort)], [str(tmp_path / "absent.parquet")])

    assert words().strip() == f"The results are in {tmp_path}"
    write_table(cohort, COHORT, chain_frames(3)[0])
    write_table(table, COHORT, [])
    page.touch()
    assert str(page) in words() and "too small for conclusions: 3 questions with 2" in words()
    os.utime(page, (0, 0))
    assert str(page) not in words() and "not up to date" in words()
    cohort.write_text("damaged")
    assert "cohort.parquet is damaged" in words()
