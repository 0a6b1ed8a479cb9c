"""The statistics of tracing, on measurements with known effects planted in them."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from recallscope.report.statistics import mean
from recallscope.report.tracing.heads import stability
from recallscope.report.tracing.run import Run, column_means
from recallscope.report.tracing.stages import stages

LAYERS, HEADS = 12, 2
BUMP = 3.0 * np.isin(np.arange(LAYERS), [4, 5, 6])
POSITIONS = ("before_concept", "concept", "question_end", "other_question_end", "attribute")


def run_with(planted, items=60, halves=("choose", "measure")):
    """Noise, plus `planted[key]` for the items of those halves."""
    random, rows = (
        np.random.default_rng(0),
        {name: [] for name in ("traced", "lens", "margins", "attention", "patching")},
    )
    for index in range(items):
        item = {"model": "m", "dataset": "d", "item_id": str(index), "half": ("choose", "measure")[index % 2]}

        def values(key, size=LAYERS, item=item):
            return random.normal(size=size) + planted.get(key, 0) * (item["half"] in halves)

        rows["traced"].append(item)
        for key in product(POSITIONS, ("residual", "attention"), ("predicted", "general", "unrelated")):
            rows["lens"].append(
                item
                | dict(zip(("position", "stream", "tokens"), key, strict=True))
                | {"log_probability": values(key)}
            )
        for key in product(("attribute", "response", "ordinary"), ("mlp", "attention")):
            rows["margins"].append(item | {"position": key[0], "stream": key[1], "margin": values(key)})
        for position, (source, count) in product(
            ("attribute", "response"), {"concept": 1, "question": 9, "attribute": 1, "rationale": 9}.items()
        ):
            weights = count * (5 + values((position, source), LAYERS * HEADS))
            rows["attention"].append(
                item | {"position": position, "source": source, "count": count, "weights": weights}
            )
        rows["patching"].append(
            item | {"position": "attribute", "mode": "direct", "heads": values("heads", LAYERS * HEADS)}
        )
    rows["key_heads"] = [
        {"model": "m", "dataset": "d", "position": position, "layer": 7, "head": 1, "rank": 1}
        for position in ("attribute", "response")
    ]
    return Run("m", "d", LAYERS, HEADS, {name: pd.DataFrame(table) for name, table in rows.items()})


def found(run):
    return {row["stage"] for row in stages(run) if row["verdict"] == "found"}


@pytest.mark.parametrize(
    ("planted", "stage"),
    [
        ({("concept", "residual", "general"): BUMP}, "augmentation"),
        ({("question_end", "residual", "predicted"): BUMP}, "broadcast"),
        ({("attribute", "attention", "general"): BUMP, ("attribute", "concept"): 2}, "retrieval"),
        ({("attribute", "mlp"): BUMP}, "reranking"),
        ({("response", "mlp"): BUMP, ("response", "attribute"): 2}, "answer_generation"),
    ],
    ids=range(5),
)
def test_a_planted_stage_is_found_in_its_layers_and_no_other_is(planted, stage):
    run = run_with(planted)
    assert found(run) == {stage}
    row = next(row for row in stages(run) if row["stage"] == stage and row["measure"] != "attention")
    assert (row["first_layer"], row["last_layer"]) == pytest.approx((4, 6), abs=1) and row["n"] == 30
    assert row["estimate"] == pytest.approx(row["statistic"] - row["control"])


def test_what_the_control_shares_or_only_the_choosing_half_shows_is_not_found():
    everywhere = {(position, "mlp"): BUMP for position in ("attribute", "ordinary")}
    everywhere |= {("concept", "residual", tokens): BUMP for tokens in ("predicted", "general", "unrelated")}
    assert found(run_with(everywhere)) == set()
    assert found(run_with({("attribute", "mlp"): BUMP}, halves=["choose"])) == set()


def test_few_items_give_no_verdict():
    assert {row["verdict"] for row in stages(run_with({("attribute", "mlp"): BUMP}, items=38))} == {
        "too few items"
    }


def test_stability_compares_the_halves_mean_scores():
    run = run_with({"heads": np.arange(LAYERS * HEADS) / 10})
    halves = [run.matrix("patching", "heads", half=half).mean() for half in ("choose", "measure")]
    rows = {row["measure"]: row for row in stability(run, 5) if row["n"]}
    assert rows["spearman"]["estimate"] == pytest.approx(spearmanr(*halves).statistic)
    assert (
        rows["overlap"]["estimate"]
        == len({*halves[0].nsmallest(5).index} & {*halves[1].nsmallest(5).index}) / 5
    )


def test_column_means_have_the_bootstraps_intervals():
    values = np.random.default_rng(1).exponential(size=30)
    (quick,), drawn = column_means(pd.DataFrame(values)), mean(values, range(30), seed=0)
    assert (quick.value, quick.low, quick.high) == pytest.approx(
        (drawn.value, drawn.low, drawn.high), rel=0.03
    )
