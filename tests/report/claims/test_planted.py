"""The claims on the tables of a real run: the planted model's."""

import pandas as pd
import pytest

from recallscope.config.twohop import Interventions, Score
from recallscope.report.claims.rows import claim_row, contrast_rows
from recallscope.report.groups import where
from recallscope.summary.claims import findings
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS
from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS, CONTEXT_SCORES
from recallscope.twohop.design import Design
from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.interventions import summary as interventions
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.neurons.tables import NEURON_SETS
from recallscope.twohop.scores import summary as scores
from recallscope.twohop.scores.tables import ANSWERS, BASELINES, GUESSES, NULL_SCORES, SCORES
from recallscope.twohop.shortcuts.tables import CLASSES

NAMES = {
    "cohort": COHORT,
    "guesses": GUESSES,
    "sets": NEURON_SETS,
    "answers": ANSWERS,
    "scores": SCORES,
    "nulls": NULL_SCORES,
    "baselines": BASELINES,
    "edited": EDITED,
    "classes": CLASSES,
    "context_answers": CONTEXT_ANSWERS,
    "context_scores": CONTEXT_SCORES,
}


def tables_of(study, copies=1, model="planted"):
    def repeated(table):
        names = [column for column in ("chain_id", "bridge_id") if column in table]
        parts = [table.assign(**{name: table[name] + f"-{copy}" for name in names}) for copy in range(copies)]
        return pd.concat(parts, ignore_index=True).assign(model=model)

    pin = pd.DataFrame({"model": [model], "layers": [3]})
    return {table: repeated(getattr(study, name)) for name, table in NAMES.items()} | {MODEL_PIN: pin}


def judge(tables):
    found = list(findings(tables))
    tests = CLAIM_TESTS.frame(row for each in found for row in contrast_rows(*each))
    return CLAIMS.frame(claim_row(*each) for each in found).set_index("claim"), tests


def test_verdicts_on_the_planted_model(planted_study):
    assert set(judge(tables_of(planted_study))[0].verdict) == {"inconclusive", "not run"}
    claims, _ = judge(tables_of(planted_study, 10))
    own = claims.loc["suppress_beats_random", ["replication", "specificity", "validity", "estimate", "share"]]
    assert own.tolist() == ["replicates", "specific", "unchecked", 100, 1]  # none of its facts is unrelated
    assert claims.verdict["shortcuts_are_common"] == "contradicted"  # it always recalls both hops
    assert claims.replication["upper_layers"] == "replicates"
    assert claims.replication["suppress_order"] == "smaller than reported"  # either hop breaks every answer
    assert set(claims.verdict[claims.index.str.contains("cot_|enhance|zero_shot")]) == {"not run"}


def test_contrasts_agree_with_the_studys_tables(planted_study):
    t = tables_of(planted_study, 4)
    t[SCORES]["max"] *= 1 + t[SCORES].index % 7 / 10
    tests = judge(t)[1].drop_duplicates("test").set_index("test")[["estimate", "low", "high", "n"]]
    design = Design(t[COHORT], ["no_cot"], Score(), 0)
    delta = next(scores.kn_scores(design, t[SCORES], t[BASELINES]))
    fall = tests.loc["Δ of hop 1's KN score, two-hop against single-hop"]
    assert fall.tolist() == pytest.approx([delta[key] for key in ("delta", "low", "high", "n")])
    gaps = pd.DataFrame(interventions.control_gaps(design, t[EDITED], Interventions()))
    gap = where(gaps, action="suppress", control="random")[list(tests)].iloc[0] * [100, 100, 100, 1]
    assert tests.loc["SR of both hops minus random neurons"].tolist() == pytest.approx(gap.tolist())


def test_another_model_changes_no_verdict_or_p_value(planted_study):
    one, other = tables_of(planted_study, 10), tables_of(planted_study, 5, "other")
    together = judge({table: pd.concat([one[table], other[table]]) for table in one})[0]
    pd.testing.assert_frame_equal(where(together, model="planted"), judge(one)[0])


@pytest.mark.parametrize("chains", [6, 0], ids=["every set empty", "no chains"])
def test_with_nothing_measured_nothing_is_run(planted_study, chains):
    tables = tables_of(planted_study)
    kept = {table: tables[table][:chains] for table in (COHORT, ANSWERS, GUESSES)}
    assert set(judge(kept | {MODEL_PIN: tables[MODEL_PIN]})[0].verdict) == {"not run"}
