"""The commonsense tables, from items drawn with the paper's effects (1), none (0), or reversed (-1)."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtri

from recallscope.commonsense.features import summary as features
from recallscope.commonsense.features.tables import FEATURE_PRECISION, TUNED_FEATURE_PRECISION
from recallscope.commonsense.tracing.summary.counts import failures
from recallscope.commonsense.tracing.summary.run import TracingRun
from recallscope.commonsense.tracing.tables import FAILURES, STAGE_PLACEBOS, STAGES
from recallscope.report.statistics import mean
from recallscope.tuning import summary as tuning
from recallscope.tuning.tables import SSFT_DIFFERENCES
from tests.report.sample import frame

RUN = {"model": "m", "dataset": "strategyqa"}
STAGE_NAMES = ("augmentation", "broadcast", "retrieval", "reranking", "answer_generation")


def simulate(effect, seed, items=1500):
    chance = np.random.default_rng(seed)
    ease = chance.normal(size=items)

    def drawn(**columns):
        return pd.DataFrame(RUN | {"item_id": np.arange(items), "judge": "j"} | columns)

    def happens(percent):
        return 0.99 * ease + 0.141 * chance.normal(size=items) < ndtri(percent / 100)

    return {
        **_stages(effect, chance, items),
        FAILURES: _failures(effect, drawn, happens),
        SSFT_DIFFERENCES: _tuning(effect, drawn, happens),
        **_precision(effect, drawn, happens),
    }


def _stages(effect, chance, items):
    def measured(size):
        return mean(size + chance.normal(size=items), np.arange(items), seed=0).columns()

    keys = [
        RUN | {"stage": stage, "measure": name}
        for stage, name in product(STAGE_NAMES, ["margin", "attention"])
    ]
    placebo = {"placebo": "random heads", "passes": False}
    return {
        STAGES: frame(STAGES, [key | measured(0.5 * effect) for key in keys]),
        STAGE_PLACEBOS: frame(STAGE_PLACEBOS, [key | measured(0) | placebo for key in keys]),
    }


def _failures(effect, drawn, happens):
    tables = {
        "answers": drawn(outcome="wrong"),
        "errors": drawn(error_type=np.where(happens(50 + 24 * effect), "reference", "logic")),
        "top_five": drawn(among=happens(50 + 25 * effect)),
    }
    return frame(FAILURES, [RUN | row for row in failures(TracingRun(*RUN.values(), 1, 1, tables))])


def _tuning(effect, drawn, happens):
    """Llama-2-7B's Table 1. With no effect, SSFT trails SFT in domain by its claim's very limit."""
    answers = []
    for dataset, base, gain, lead in [
        ("strategyqa", 62.5, 16, -3 + 4.2 * effect),
        ("other", 58.2, 4.6, 7.3 * effect),
    ]:
        ssft = base + gain * effect
        for method, percent in {"base": base, "ssft": ssft, "sft": ssft - lead, "random": base}.items():
            outcome = np.where(happens(percent), "right", "wrong")
            answers.append(
                drawn(dataset=dataset, method=method, outcome=outcome, reply="So the answer is no.")
            )
    answers = pd.concat(answers)
    tuned = answers[answers.method != "base"].assign(trained_on="strategyqa", seed=0)
    return tuning.differences_table(answers[answers.method == "base"], tuned, 0)


def _precision(effect, drawn, happens):
    percents = {"no_cot": 50 - 15 * effect, "cot": 50, "other_concept": 10, "tuned": 50 + 15 * effect}
    *untuned, tuned = (
        drawn(condition=name, layer=0, latent=0, attributes=happens(percent))
        for name, percent in percents.items()
    )
    run, untuned = {"model": "m", "trained_on": "strategyqa", "method": "ssft"}, pd.concat(untuned)
    after = features.tuned_precision(untuned, tuned.assign(**run, seed=0), [run], ["strategyqa"], 0)
    return {
        FEATURE_PRECISION: FEATURE_PRECISION.frame(features.precision(untuned, ["m"], ["strategyqa"], 0)),
        TUNED_FEATURE_PRECISION: TUNED_FEATURE_PRECISION.frame(after),
    }
