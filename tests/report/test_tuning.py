import numpy as np
import pandas as pd
import pytest

from recallscope.tuning.figures import accuracy_figure, lens_figure, loss_figure
from recallscope.tuning.summary import accuracy_table, differences_table, lens_table
from recallscope.tuning.tables import BASE_LENS, OUT_OF_DOMAIN, SSFT, SSFT_LENS, SSFT_LOSSES, TUNED_LENS

OUTCOMES = {"r": "right", "w": "wrong", "u": "unparsable", "R": "right", "W": "collapsed"}  # capitals loop
STUDY = {"model": "m", "trained_on": "a"}


def answers(keys, **by_dataset):
    return pd.DataFrame(
        {**keys, "dataset": dataset, "item_id": f"{i:03}", "outcome": OUTCOMES[letter], "cut_off": False}
        | {"reply": f"{'It is so. ' * (9 if letter.isupper() else 1)}So the answer is yes."}
        for dataset, letters in by_dataset.items()
        for i, letter in enumerate(letters)
    )


def run(method, seed=0, **by_dataset):
    return answers({**STUDY, "method": method, "seed": seed}, **by_dataset).sample(frac=1, random_state=seed)


def table_of(base, *runs):
    tuned = pd.concat(runs)
    table = accuracy_table(answers({"model": "m"}, **base), tuned, tuned.assign(parameters=7), seed=0)
    return table.set_index(["method", "measure", "evaluated_on"]).sort_index()


def test_learning_the_format_shows_as_such():
    table = table_of({"a": "rwuu"}, run("ssft", a="rwrr"))
    estimate = table["estimate"]
    assert (estimate["base", "accuracy", "a"], estimate["ssft", "accuracy", "a"]) == (0.25, 0.75)
    assert (estimate["base", "unparsable", "a"], estimate["ssft", "unparsable", "a"]) == (0.5, 0)
    assert (estimate["ssft", "change", "a"], estimate["ssft", "change_parsed", "a"]) == (0.5, 0)
    assert table["n"]["ssft", "change_parsed", "a"] == 2
    assert table["n"]["ssft", "change", OUT_OF_DOMAIN] == 0
    assert np.isnan(estimate["ssft", "change", OUT_OF_DOMAIN])


def test_a_reply_that_loops_is_left_out_whether_or_not_it_guesses_right():
    """Keeping the lucky guesses alone would make a model that loops more accurate."""
    table = table_of({"a": "rwrwrw"}, run("ssft", a="rwRWWR"))
    assert list(table.loc["ssft", "change_parsed", "a"][["estimate", "n"]]) == [0, 2]
    table = table_of({"a": "rwww"}, run("ssft", a="rwRW"))
    assert table["estimate"]["ssft", "change_parsed", "a"] == 0
    assert table["estimate"]["ssft", "collapsed", "a"] == table["estimate"]["ssft", "accuracy", "a"] == 0.5


def test_data_sets_count_alike_out_of_domain():
    table = table_of({"a": "ww", "b": "ww", "c": "wwwwwwww"}, run("ssft", a="rr", b="rw", c="wwwwwwww"))
    row = table.loc["ssft", "change", OUT_OF_DOMAIN]
    assert (row["estimate"], row["n"], row["parameters"]) == (0.25, 10, 7)
    assert row["low"] < 0.25 < row["high"]


def test_seeds_add_no_items_and_their_disagreement_widens_the_interval():
    base, good, bad = {"a": "rw" * 50}, "rr" * 50, "ww" * 50
    one = table_of(base, run("ssft", a=good)).loc["ssft", "change", "a"]
    same = table_of(base, run("ssft", a=good), run("ssft", 1, a=good)).loc["ssft", "change", "a"]
    mixed = table_of(base, run("ssft", a=good), run("ssft", 1, a=bad)).loc["ssft", "change", "a"]
    assert (same["n"], same["seeds"], same["error"]) == (100, 2, one["error"])
    assert mixed["estimate"] == 0
    # Two seeds give one degree of freedom: Student's 12.7, where the items have about 2.
    assert mixed["error"] == pytest.approx(np.hypot(0.5 * 12.7 / 1.984, one["error"]), rel=0.01)


def test_differences_are_paired_by_item():
    noisy = "rw" * 40
    tuned = pd.concat([run("ssft", a="r" * 20 + noisy, b=noisy), run("lora", a="w" * 20 + noisy, b=noisy)])
    table = differences_table(answers({"model": "m"}, a="w" * 100, b="w" * 80), tuned, seed=0)
    rows = table[(table["against"] == "lora") & (table["items"] == "all")].set_index("domain")
    assert rows["estimate"].to_dict() == {"in": pytest.approx(0.2), "out": 0}
    assert rows["error"]["in"] < 0.05  # unpaired, it would be 0.07
    assert differences_table(answers({"model": "m"}, a="w"), run("lora", a="r"), seed=0).empty


def test_the_lens_changes_item_by_item():
    def curves(shift, **keys):
        curve = {"position": "wrong_attribute", "stream": "mlp", "tokens": "right"}
        return [
            STUDY | keys | curve | {"item_id": str(i), "probability": [0, i / 8 + shift]} for i in range(4)
        ]

    tuned = TUNED_LENS.frame(curves(0.125, method="ssft", seed=0) + curves(0.375, method="ssft", seed=1))
    table = lens_table(BASE_LENS.frame(curves(0)), tuned, seed=0)
    row = table.set_index(["method", "measure", "layer"]).loc["ssft", "change", 1]
    assert (row["estimate"], row["n"]) == (0.25, 4)
    assert row["error"] == pytest.approx(0.125 * 12.706 / 3.182, rel=1e-3)  # the seeds' part alone
    assert [line.get_label() for line in lens_figure(table).axes[1].lines] == ["before tuning", "SSFT"]


def test_figures_say_when_they_are_empty():
    empty = lens_table(BASE_LENS.frame(), TUNED_LENS.frame(), seed=0)
    assert list(empty.columns) == list(SSFT_LENS.columns)
    for figure in (accuracy_figure(SSFT.frame()), loss_figure(SSFT_LOSSES.frame()), lens_figure(empty)):
        assert any("n = 0" in text.get_text() for text in figure.axes[0].texts)
