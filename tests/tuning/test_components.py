import pandas as pd
import pytest

from recallscope.config.settings import load_settings
from recallscope.errors import RecallscopeError
from recallscope.tuning.components import Components, check_counts, choose, rank_components

ITEMS = pd.DataFrame({"item_id": ["t1", "t2", "d1"], "split": ["train", "train", "dev"]})
HEADS = [0.01, -0.5, 0.9, 0.0, -0.2, -0.02]  # three layers of two


def ranking(by="lens", item_ids=("t1", "t2")):
    patching = [
        {"item_id": item, "position": position, "mode": mode, "mlps": [-sign, 0.1, 0]}
        | {"heads": [sign * score for score in HEADS]}
        for item in item_ids
        for position, mode, sign in [
            ("attribute", "through_mlps", 1),
            ("attribute", "direct", -9),
            ("response", "through_mlps", -9),
        ]
    ]
    lens = [
        {
            "item_id": item,
            "position": "attribute",
            "stream": stream,
            "tokens": "predicted",
            "probability": curve,
        }
        for item in item_ids
        for stream, curve in [("mlp", [0.0, 0.3, 0.1]), ("residual", [0.0, 0.0, 0.9])]
    ]
    columns = ["item_id", "position", "mode", "mlps", "heads", "stream", "tokens", "probability"]
    tables = (pd.DataFrame(rows, columns=columns) for rows in (patching, lens))
    return rank_components(*tables, ITEMS, by, "through_mlps")


def test_each_method_gets_its_components():
    top = ((0, 1), (2, 0))
    assert choose(ranking(), "ssft", 2, 1, 0) == choose(ranking(), "lora", 2, 1, 0) == Components(top, (1,))
    assert choose(ranking(), "heads", 2, 1, 0) == Components(top, ())
    assert choose(ranking("patching"), "mlps", 2, 1, 0) == Components((), (0,))
    assert choose(ranking(), "bottom", 2, 1, 0) == Components(((0, 0), (1, 1)), (0,))


def test_random_components_follow_the_seed_keep_the_heads_layers_and_avoid_the_top_ones_while_they_can():
    table = ranking()
    draws = [choose(table, "random", 2, 1, seed) for seed in range(20)]
    assert draws[3] == choose(table, "random", 2, 1, 3)
    assert {head for draw in draws for head in draw.heads} == {(0, 0), (2, 1)}
    assert {draw.mlps for draw in draws} == {(0,), (2,)}
    top, drawn = (choose(table, method, 5, 3, 0).heads for method in ("ssft", "random"))
    assert [layer for layer, _ in drawn] == [layer for layer, _ in top]
    assert len(set(drawn)) == 5 and set(drawn) - set(top) == {(1, 0)}


@pytest.mark.parametrize(
    ("item_ids", "message"), [(("t1", "d1"), "'d1' is not a training"), ((), "No training")]
)
def test_components_need_training_items(item_ids, message):
    with pytest.raises(RecallscopeError, match=message):
        ranking(item_ids=item_ids)


def test_counts_beyond_the_model_are_refused():
    check_counts(6, 3, 6, 3)
    with pytest.raises(RecallscopeError, match="heads is 7, but the model has only 6"):
        check_counts(7, 3, 6, 3)
    with pytest.raises(RecallscopeError, match="mlps is 4, but the model has only 3"):
        check_counts(6, 4, 6, 3)


def test_a_model_can_leave_costly_methods_out():
    big = {"methods": ["ssft"], "seeds": 1, "sft_hardware": {"nodes": 2, "processes": 8}}
    tuning = load_settings(
        {"tuning": {"methods": ["ssft", "sft"], "seeds": 3, "per_model": {"big": big}}}
    ).tuning
    runs = tuning.runs(["small", "big"], ["first", "second"])
    assert [run for run in runs if run.model == "big"] == [("big", "first", "ssft", 0)]
    assert len(runs) == 7
    assert (tuning.hardware_of("big", "sft").nodes, tuning.hardware_of("big", "ssft").nodes) == (2, 1)
    with pytest.raises(RecallscopeError, match="'mlps' would train nothing"):
        load_settings({"tuning": {"mlps": 0, "per_model": {"big": {"methods": ["mlps"]}}}})
