from types import SimpleNamespace

import pandas as pd
import pytest

from recallscope.config.twohop import Interventions, Score
from recallscope.report.claims.twohop import Evidence
from recallscope.report.claims.verdicts import claims
from recallscope.report.groups import where
from recallscope.report.twohop import interventions
from recallscope.report.twohop.design import Design
from recallscope.tables.claims import CLAIMS

SETTINGS = Interventions()


def design_of(study, promptings=("no_cot",)):
    return Design(study.cohort, list(promptings), Score(), 0)


def judge(study):
    flips = interventions.main_flips(study.edited, SETTINGS)
    raw = study.sets, study.answers, study.scores, study.baselines, flips, where(study.classes, tau=0.8)
    evidence = Evidence(design_of(study), 3, *raw, study.context_scores).comparisons()
    return CLAIMS.frame(claims({("planted", claim): each for claim, each in evidence.items()})).set_index(
        "claim"
    )


def test_verdicts_on_the_planted_model(planted_study):
    assert set(judge(planted_study).verdict) == {"inconclusive", "not run"}

    def tenfold(table):
        names = [column for column in ("chain_id", "bridge_id") if column in table]
        return pd.concat(
            [table.assign(**{name: table[name] + f"-{copy}" for name in names}) for copy in range(10)],
            ignore_index=True,
        )

    verdicts = judge(SimpleNamespace(**{name: tenfold(t) for name, t in vars(planted_study).items()})).verdict
    assert verdicts["shortcuts_are_common"] == "contradicted"  # it always recalls both hops
    assert verdicts["suppress_order"] == "inconclusive"  # either hop alone breaks every answer
    assert verdicts["upper_layers"] == "supported"
    assert verdicts["enhance_order"] == "not run"
    assert {verdict for claim, verdict in verdicts.items() if claim.startswith("cot_")} == {"not run"}


def test_cot_that_raises_both_scores_and_accuracy_is_no_link_between_them(planted_study):
    t = SimpleNamespace(**vars(planted_study))
    t.answers = pd.concat([t.answers.assign(right=False), t.answers.assign(prompting="few_shot")])
    t.scores = pd.concat([t.scores, t.scores.assign(prompting="few_shot", max=t.scores["max"] + 1)])
    estimates = judge(t).estimate
    assert estimates[["cot_raises_scores", "recall_goes_with_accuracy"]].tolist() == pytest.approx(
        [1, 0], abs=1e-6
    )


def test_with_every_set_empty_nothing_is_run(planted_study):
    t = SimpleNamespace(**vars(planted_study))
    t.classes = t.classes.assign(recalled=None)
    for name in ("sets", "scores", "baselines", "edited", "context_scores"):
        setattr(t, name, getattr(t, name)[:0])
    assert (judge(t).verdict == "not run").all()
