"""The statistics of tracing, on measurements with known effects planted in them."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from recallscope.commonsense.tracing.summary.heads import stability
from recallscope.commonsense.tracing.summary.run import TracingRun, column_means
from recallscope.commonsense.tracing.summary.stages import attention_to, by_heads, placebos, stages
from recallscope.methods.random_heads import matched_heads
from recallscope.report.statistics import mean

LAYERS, HEADS = 12, 8
SHALLOW, DEEP = (3.0 * np.isin(np.arange(LAYERS), layers) for layers in ([1, 2], [8, 9]))
KEY = [(7, 1), (7, 4), (8, 0), (9, 2), (10, 5)]
ON_KEY = np.isin(np.arange(LAYERS * HEADS), [layer * HEADS + head for layer, head in KEY])
CURVES = [
    *product(
        ("before_concept", "concept"), ("mlp", "residual"), ("predicted", "general", "unrelated", "shuffled")
    ),
    *product(("question_end", "other_question_end"), ["residual"], ("predicted", "general", "shuffled")),
    *product(["attribute"], ["attention"], ("general", "unrelated_general", "shuffled_general")),
]
SOURCES = [("attribute", "concept"), ("attribute", "question_end"), ("response", "last_sentence")]
ATTRIBUTE, RESPONSE = "attribute_runners_up", "response_runners_up"
EFFECTS = {
    "augmentation": {("concept", "mlp", "general"): SHALLOW},
    "broadcast": {("question_end", "residual", "general"): DEEP},
    "retrieval": {("attribute", "attention", "general"): DEEP, ("attribute", "concept"): 3 * ON_KEY},
    "reranking": {(ATTRIBUTE, "mlp"): DEEP},
    "answer_generation": {(RESPONSE, "mlp"): DEEP, ("response", "last_sentence"): 3 * ON_KEY},
}


def run_with(planted, items=60, halves=("choose", "measure"), seed=0, key=KEY):
    """Noise, plus `planted[key]` for the items of those halves."""
    random = np.random.default_rng(seed)
    rows = {name: [] for name in ("traced", "lens", "margins", "attention", "patching")}
    for index in range(items):
        item = {"model": "m", "dataset": "d", "item_id": str(index), "half": ("choose", "measure")[index % 2]}

        def values(key, size=LAYERS, item=item):
            return random.normal(size=size) + planted.get(key, 0) * (item["half"] in halves)

        rows["traced"].append(item)
        for curve in CURVES:
            place = dict(zip(("position", "stream", "tokens"), curve, strict=True))
            count = 1 if curve[2] == "predicted" else 3
            rows["lens"].append(item | place | {"count": count, "log_probability": values(curve)})
        for at in product((ATTRIBUTE, RESPONSE, "ordinary", "function_word"), ("mlp", "attention")):
            rows["margins"].append(item | {"position": at[0], "stream": at[1], "margin": values(at)})
        for at in SOURCES:
            weights = values(at, LAYERS * HEADS)
            rows["attention"].append(item | {"position": at[0], "source": at[1], "weights": weights})
        rows["patching"].append(
            item | {"position": "attribute", "mode": "direct", "heads": values("heads", LAYERS * HEADS)}
        )
    rows["key_heads"] = [
        {"model": "m", "dataset": "d", "position": position, "layer": layer, "head": head, "rank": rank}
        for position in ("attribute", "response")
        for rank, (layer, head) in enumerate(key, 1)
    ]
    return TracingRun(
        "m", "d", LAYERS, HEADS, {name: pd.DataFrame(table) for name, table in rows.items()}, seed
    )


def verdicts(run):
    return {row["stage"]: row["verdict"] for row in stages(run)}


def only(stage=None, verdict="found"):
    return {name: verdict if name == stage else "not found" for name in EFFECTS}


@pytest.mark.parametrize("stage", EFFECTS)
def test_a_planted_stage_is_found_in_its_layers_and_no_other_is(stage):
    run = run_with(EFFECTS[stage])
    assert verdicts(run) == only(stage)
    row = next(row for row in stages(run) if row["stage"] == stage and row["measure"] != "attention")
    assert (row["first_layer"], row["last_layer"]) == ((1, 2) if stage == "augmentation" else (8, 9))
    assert row["n"] == 30 and row["estimate"] == pytest.approx(row["statistic"] - row["control"])
    # Three of the four attribute tokens have the effect.
    assert row["estimate"] == pytest.approx(2.25 if stage in ("augmentation", "broadcast") else 3, abs=0.6)


def test_no_stage_is_found_without_its_effect_or_with_it_reversed():
    assert verdicts(run_with({})) == only()
    opposite = {key: -effect for planted in EFFECTS.values() for key, effect in planted.items()}
    assert verdicts(run_with(opposite)) == only()


def test_an_effect_in_another_component_or_depth_is_not_the_papers():
    elsewhere = {
        ("concept", "residual", "general"): SHALLOW,
        ("concept", "mlp", "general"): DEEP,
        (ATTRIBUTE, "mlp"): SHALLOW,
        ("attribute", "attention", "general"): SHALLOW,
        ("attribute", "concept"): 3 * ON_KEY,
    }
    assert verdicts(run_with(elsewhere)) == only()
    early = {
        (RESPONSE, "mlp"): DEEP,
        ("response", "last_sentence"): 9 * (np.arange(LAYERS * HEADS) % 8 == 0),
    }
    assert verdicts(run_with(early, key=[(layer, 0) for layer in range(5)])) == only()


def test_what_the_control_shares_or_only_the_choosing_half_shows_is_not_found():
    shared = {(position, "mlp"): DEEP for position in (ATTRIBUTE, "ordinary")}
    shared |= {("concept", "mlp", tokens): SHALLOW for tokens in ("predicted", "general", "unrelated")}
    key_layers = np.repeat(np.isin(np.arange(LAYERS), [layer for layer, _ in KEY]), HEADS)
    shared |= EFFECTS["retrieval"] | {("attribute", "concept"): 3 * key_layers}
    assert verdicts(run_with(shared)) == only()
    assert verdicts(run_with(EFFECTS["reranking"], halves=["choose"])) == only()


@pytest.mark.parametrize(
    ("stage", "artefact"),
    [
        ("augmentation", {("concept", "mlp", "shuffled"): SHALLOW}),
        ("broadcast", {("question_end", "residual", "shuffled"): DEEP}),
        ("retrieval", {("attribute", "attention", "shuffled_general"): DEEP}),
        ("reranking", {("function_word", "mlp"): DEEP}),
        ("answer_generation", {("function_word", "mlp"): DEEP}),
    ],
    ids=range(5),
)
def test_a_passing_placebo_withholds_the_verdict(stage, artefact):
    run = run_with(EFFECTS[stage] | artefact)
    assert all(row["found"] for row in stages(run) if row["stage"] == stage)
    assert verdicts(run)[stage] == "placebo passes"
    assert sum(row["passes"] for row in placebos(run) if row["stage"] == stage) == 1


def test_random_heads_that_pass_withhold_the_verdict(monkeypatch):
    sham = [(layer, head + 1) for layer, head in KEY]
    monkeypatch.setattr("recallscope.commonsense.tracing.summary.stages.matched_heads", lambda *_: sham)
    run = run_with(EFFECTS["retrieval"] | {("attribute", "concept"): 9 * ON_KEY + 3 * np.roll(ON_KEY, 1)})
    assert verdicts(run) == only("retrieval", "placebo passes")


def test_placebos_pass_at_about_the_nominal_rate():
    passes = [row["passes"] for seed in range(15) for row in placebos(run_with({}, items=40, seed=seed))]
    assert len(passes) == 105 and 0 < np.mean(passes) <= 0.06


def test_random_heads_seldom_pass_although_each_head_has_its_habits():
    random = np.random.default_rng(0)
    run = run_with({("attribute", "concept"): 3 * random.lognormal(size=LAYERS * HEADS)})
    weights = attention_to(run, "attribute", ["concept"])
    outcomes = [by_heads(run, weights, matched_heads(KEY, HEADS, random), KEY) for _ in range(100)]
    assert np.mean([outcome["estimate"] > 0.5 for outcome in outcomes]) > 0.2  # far beyond the items' noise
    assert np.mean([outcome["found"] for outcome in outcomes]) <= 0.05


def test_few_items_give_no_verdict():
    assert set(verdicts(run_with(EFFECTS["reranking"], items=38)).values()) == {"too few items"}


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
