import numpy as np
import pandas as pd
import pytest
import torch
from matplotlib.figure import Figure

from recallscope import BridgeEffects, RecallscopeError, plot

FOUND = pd.DataFrame({"layer": [7, 2, 7], "neuron": [10, 300, 4], "score": [0.5, 0.2, 0.1]})
PROMOTED = pd.DataFrame(
    [(7, 10, 0, " Paris", 9.0), (7, 10, 1, "$x^$", 8.0), (2, 300, 0, "\n", 5.0), (2, 300, 1, "東", 4.0)],
    columns=["layer", "neuron", "rank", "token", "logit"],
)
GRID = -torch.arange(12.0).view(3, 4)


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()


def texts(labels):
    return [label.get_text() for label in labels]


def test_neurons_are_bars_from_the_top_down(ax):
    assert plot.neurons(FOUND, ax, top=2) is ax
    assert [bar.get_width() for bar in ax.patches] == [0.5, 0.2]
    assert texts(ax.get_yticklabels()) == ["7, 10", "2, 300"]
    assert ax.yaxis_inverted()
    assert ax.get_title() == "the first 2 of 3 neurons"


@pytest.mark.filterwarnings("error")
def test_tokens_are_drawn_as_text_in_their_neurons_row(ax):
    assert plot.promoted_tokens(PROMOTED, ax) is ax
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells == {(0, 0): "·Paris", (1, 0): "$x^$", (0, 1): "\\n", (1, 1): "U+6771"}
    assert ax.images[0].get_array().tolist() == [[9, 8], [5, 4]]


@pytest.mark.parametrize(("draw", "table"), [(plot.neurons, FOUND), (plot.promoted_tokens, PROMOTED)])
def test_an_empty_table_says_so(ax, draw, table):
    assert draw(table[:0], ax).get_title() == "no neurons"


def test_attribution_names_the_highest_neurons(ax):
    assert plot.attribution(-GRID.bfloat16(), ax, top=1) is ax
    assert [(text.get_text(), text.xy) for text in ax.texts] == [("3", (2, 11))]


def test_the_lens_has_layer_0_at_the_bottom_and_names_its_positions(ax):
    assert plot.lens(GRID, ax, tokens=["<s>", "It", " is", " $_$"]) is ax
    assert np.array_equal(ax.images[0].get_array(), GRID)
    assert not ax.yaxis_inverted()
    labels = dict(zip(ax.get_xticks(), texts(ax.get_xticklabels()), strict=True))
    assert labels == {0: "<s>", 1: "It", 2: "·is", 3: "·$_$"}


@pytest.mark.parametrize("effects", [GRID, GRID[:, 3]])
def test_no_effect_is_the_middle_of_a_patching_maps_colours(ax, effects):
    assert plot.patching(effects, ax) is ax
    assert ax.images[0].get_clim() == (-11, 11)
    assert np.array_equal(ax.images[0].get_array(), effects.view(3, -1))


@pytest.mark.parametrize(("silent", "start"), [(0, 0), (8, 0), (100, 96)])
def test_an_activation_patching_map_leaves_out_a_long_start_with_no_effect(ax, silent, start):
    effects = torch.cat([torch.zeros(3, silent), GRID], 1)
    assert plot.activation_patching(effects, ax, tokens=[f"t{at}" for at in range(silent + 4)]) is ax
    assert np.array_equal(ax.images[0].get_array(), effects)
    assert ax.images[0].get_clim() == (-11, 11)
    assert ax.get_xlim() == (start - 0.5, silent + 3.5)
    labels = dict(zip(ax.get_xticks(), texts(ax.get_xticklabels()), strict=True))
    assert labels == {at: f"t{at}" for at in range(start, silent + 4)}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.neurons(GRID), "the table of find_neurons"),
        (lambda: plot.neurons(FOUND, top=0), "`top`"),
        (lambda: plot.promoted_tokens(FOUND), "the table of promoted_tokens"),
        (lambda: plot.attribution(FOUND), r"\[layers, neurons\]"),
        (lambda: plot.lens(GRID[0]), r"\[layers, positions\]"),
        (lambda: plot.lens(GRID, tokens="text"), "all 4 positions"),
        (lambda: plot.lens(GRID, ["It", " is"]), "one matplotlib Axes"),
        (lambda: plot.activation_patching(GRID[0]), r"activation_patch's \[layers, positions\]"),
        (lambda: plot.patching(None), r"\[layers, heads\]"),
    ],
)
def test_a_bad_argument_is_explained(call, message):
    with pytest.raises(RecallscopeError, match=message):
        call()


def test_the_paths_are_drawn_without_a_placebo_that_was_not_given():
    ax = plot.bridge_effects(BridgeEffects(20, 10, 5, -4), Figure().subplots())
    assert [bar.get_width() for bar in ax.patches] == [20, 10, 5, -4]
