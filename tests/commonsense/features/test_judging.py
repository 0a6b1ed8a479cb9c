"""From the active latents, through a judge on loopback, to the final tables and figures."""

import json

import pandas as pd
import pytest

from recallscope.commonsense.features import figures, tables
from recallscope.commonsense.features import summary as report
from recallscope.commonsense.features.judging import describe, judge_precision, judge_tuned, score_relevance
from recallscope.commonsense.features.readings import readings
from recallscope.commonsense.items import Item
from recallscope.commonsense.tables import ANCHORS
from recallscope.config.assistant import AssistantSettings
from recallscope.services.assistant import Assistant
from recallscope.services.chat_server import ChatServer
from tests.judges import case_of
from tests.scripted_server import Answer, serving

TOKENS = {1: ["water", "bank"], 2: ["{the}", "象"], 3: ["odd"]}
ITEMS = [{"model": "m", "dataset": dataset, "item_id": item} for dataset in "ab" for item in "12"]
ANCHORED = ANCHORS.frame(
    dict.fromkeys(ANCHORS.columns)
    | item
    | {"question": "Is the old river in Japan?", "concept": "old river", "concept_span": [7, 16]}
    | {"reply": "It runs through France. So the answer is no.", "attribute": "France", "general": ["town"]}
    | {"attribute_span": [16, 22], "response_span": [41, 43], "question_end": 26, "rationale_end": 23}
    | {"options": ["yes", "no"], "chosen": 1, "right": 1, "other_concept": "book", "unrelated": []}
    for item in ITEMS
)
LATENTS = tables.LATENTS.frame(
    {"model": "m", "layer": 4, "latent": latent, "promoted": tokens, "frequency": 0.1}
    | {"contexts": ["a« lake»"], "activating": ["lake"]}
    for latent, tokens in TOKENS.items()
)
PUBLISHED = tables.PUBLISHED_DESCRIPTIONS.frame(
    {"model": "m", "layer": 4, "latent": latent, "description": text}
    for latent, text in [(1, "streams"), (2, None)]
)


def active(prompting, position, latents, **run):
    return [
        item
        | {"prompting": prompting, "position": position, "layer": 4, "latent": latent, "rank": rank}
        | {"activation": 1.0, "tokens": TOKENS[latent], "error": 0.5, **run}
        for item in ITEMS
        for rank, latent in enumerate(latents, 1)
    ]


def judge(request):
    prompt, _ = case_of(request)
    if '["odd"]' in prompt:
        reply = {}
    elif "Topic: " in prompt:
        reply = {"reason": "", "score": 9 if '"France"' in prompt else 0}
    elif "Concept: " in prompt:
        reply = {"reason": "", "are_attributes": '"old river"' in prompt and '"water"' in prompt}
    else:
        reply = {"description": "articles"}
    message = {"role": "assistant", "content": json.dumps(reply)}
    return Answer({"choices": [{"finish_reason": "stop", "message": message}]})


def final_tables(assistant, count=None):
    base = (
        active("cot", "concept", [1, 2, 3])
        + active("no_cot", "concept", [2])
        + active("cot", "attribute", [1])
    )
    run = {"trained_on": "a", "method": "ssft"}
    tuned = active("cot", "concept", [1], **run, seed=0) + active("cot", "concept", [1, 2], **run, seed=1)
    base, tuned = tables.ACTIVE_LATENTS.frame(base[:count]), tables.TUNED_LATENTS.frame(tuned[:count])
    described = describe(LATENTS[:count], PUBLISHED, assistant)
    scores = tables.RELEVANCE.frame(score_relevance(base, ANCHORED, described, assistant))
    verdicts = tables.VERDICTS.frame(judge_precision(base, ANCHORED, assistant))
    after = tables.TUNED_VERDICTS.frame(judge_tuned(tuned, ANCHORED, assistant))
    scope = ["a", "b", "untraced"], 0
    return (
        tables.TOP_FEATURES.frame(report.top_features(base, tables.DESCRIPTIONS.frame(described), scores)),
        tables.FEATURE_RELEVANCE.frame(report.relevance(scores, ["m"], *scope)),
        tables.FEATURE_PRECISION.frame(report.precision(verdicts, ["m"], *scope)),
        tables.TUNED_FEATURE_PRECISION.frame(
            report.tuned_precision(verdicts, after, [{"model": "m", **run}], *scope)
        ),
    )


def overall(table, key="measure", column="estimate"):
    return table[table["dataset"] == tables.ALL_DATASETS].set_index(key)[column].to_dict()


@pytest.fixture(scope="module")
def judged():
    with serving(judge) as server:
        settings = AssistantSettings(kind="openai", model="judge", url=server.url, attempts=1)
        return final_tables(Assistant(settings, ChatServer(settings)))


def test_descriptions_come_from_neuronpedia_then_the_assistant_then_the_tokens(judged):
    assert set(
        zip(judged[0]["latent"], judged[0]["description"], judged[0]["described_by"], strict=True)
    ) == {
        (1, "streams", "neuronpedia"),
        (2, "articles", "assistant:judge"),
        (3, "fires on lake; promotes odd", "tokens"),
    }


def test_precision_leaves_out_failed_judgements_and_pairs_items(judged):
    _, relevance, precision, tuned = judged
    assert overall(precision) == {"no_cot": 0, "cot": 0.5, "other_concept": 0} | {
        "cot_minus_no_cot": 0.5,
        "cot_minus_other_concept": 0.5,
    }
    assert set(overall(precision, column="clusters").values()) == {4}
    assert set(precision.loc[precision["dataset"] == "untraced", "n"]) == {0}
    assert overall(tuned) == {"untuned": 0.5, "tuned": 0.75, "same_latents": 1, "tuned_minus_untuned": 0.25}
    assert overall(relevance, "target")["predicted_minus_general"] == 9


def test_with_no_assistant_judged_figures_are_missing():
    top, relevance, precision, tuned = final_tables(None)
    for table in (relevance, precision, tuned[tuned["measure"] != "same_latents"]):
        assert (set(table["n"]), table["estimate"].count(), table["judge"].count()) == ({0}, 0, 0)
    assert (len(top), top["relevance"].count(), overall(tuned, column="n")["same_latents"]) == (16, 0, 4)


def quality_table(ablated=5.0):
    keys = {"model": "m", "layer": 4}
    sequences = [
        keys
        | {
            "sequence": index,
            "tokens": 10,
            "variance": variance,
            "error": 1.0,
            "pca_error": 3.0,
            "active": 40,
        }
        | dict(zip(("loss", "spliced_loss", "ablated_loss"), losses, strict=True))
        for index, (variance, losses) in enumerate([(2.0, (3.0, 3.5, ablated)), (8.0, [None] * 3)])
    ]
    census = keys | {"origin": "trained", "site": "mlp", "latents": 50, "components": 4, "dead": 5}
    census |= {"sample_tokens": 100, "held_out_tokens": 20, "silent_held_out": 25}
    rows = report.quality(tables.RECONSTRUCTIONS.frame(sequences), tables.CENSUS.frame([census]), 0)
    return tables.FEATURE_QUALITY.frame(rows)


def test_quality_is_a_ratio_of_sums():
    expected = {"unexplained_variance": 0.2, "gain_over_pca": 0.4, "active_latents": 4, "dead_latents": 0.1}
    expected |= {"loss_increase": 0.5, "loss_recovered": 0.75}
    found = quality_table().set_index("measure")["estimate"]
    assert found[list(expected)].to_dict() == pytest.approx(expected)
    assert quality_table(ablated=2.0).set_index("measure").loc["loss_recovered", "n"] == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("models", [0, 3])
def test_figures_have_a_panel_for_each_model(judged, models):
    def repeated(table):
        return pd.concat([table.assign(model=name) for name in "xyz"]) if models else table

    top, relevance, precision, tuned = map(repeated, judged if models else final_tables(None, 0))
    quality = repeated(quality_table()) if models else tables.FEATURE_QUALITY.frame()
    drawn = [figures.example(top), figures.cases(top), figures.relevance(relevance)]
    drawn += [
        figures.precision(precision),
        figures.tuned_precision(precision, tuned),
        figures.quality(quality),
    ]
    for figure in drawn:
        figure.draw_without_rendering()
    assert [len(figure.axes) for figure in drawn] == [max(models, 1)] * 5 + [3 * max(models, 1)]


def test_both_prompts_are_read_at_the_concepts_last_token(model):
    examples = [Item("", "Is it?", ("yes", "no"), 0, rationale="Think step by step.")]
    traced = pd.DataFrame(ITEMS[:2]).assign(failure=["no anchors", None])
    cot, no_cot = readings(model, {"a": examples}, ANCHORED, traced, ["concept", "response"], True)
    for reading in (cot, no_cot):
        assert model.decode(reading.tokens[: reading.positions["concept"] + 1]).endswith("Is the old river")
        assert ("step by step" in model.decode(reading.tokens)) == (reading is cot)
    assert model.decode(cot.tokens[: cot.positions["response"] + 1]).rstrip().endswith("the answer is")
    assert (cot.item_id, list(no_cot.positions)) == ("2", ["concept"])
