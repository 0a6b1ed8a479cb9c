import pandas as pd

from recallscope.twohop.data.figures import draw_dataset
from recallscope.twohop.data.summary import pair_table
from recallscope.twohop.data.tables import ATTRITION, PAIRS


def test_pairs_count_candidates_chains_and_bridges():
    facts = pd.DataFrame({"fact_id": [*"abc"], "relation_id": ["P1", "P2", "P3"], "relation": [*"xyz"]})
    candidates = pd.DataFrame({"fact1_id": [*"aaaa"], "fact2_id": [*"cbbb"]})
    chains = pd.DataFrame(
        {
            "chain_id": [*"12"],
            "relation1_id": "P1",
            "relation2_id": "P2",
            "bridge_id": [*"uv"],
            "answer_id": "w",
        }
    )
    pairs = pair_table(chains, candidates, facts)
    assert pairs.to_numpy().tolist() == [
        ["x", "y", "P1", "P2", 3, 2, 2, 1],
        ["x", "z", "P1", "P3", 1, 0, 0, 0],
    ]
    left, right = draw_dataset(pairs, ATTRITION.frame([{"step": "loop", "removed": 1200, "left": 2}])).axes[
        :2
    ]
    assert left.get_title() == "2 chains over 1 relation pairs"
    assert [text.get_text() for text in left.texts + right.texts] == ["2", "2 (−1,200)"]


def test_an_empty_figure_says_so():
    figure = draw_dataset(PAIRS.frame(), ATTRITION.frame())
    assert all("n = 0" in axes.texts[0].get_text() for axes in figure.axes)
