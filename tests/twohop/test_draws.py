"""The fast draws of facts, against sorting and testing every fact."""

import numpy as np
import pytest

from recallscope.twohop.fact_pool import Fact, FactPool, draw_facts
from recallscope.twohop.study import Chain, Study


def fact(subject, relation, object_):
    ids = f"Q{subject}", f"Q{object_}"
    return Fact(f"{ids[0]}{relation}", ids[0], relation, ids[1], *ids, (f"name {object_}",), "")


def anything(_):
    return True


@pytest.mark.parametrize("size", [0, 1, 500])
def test_a_pool_gives_its_facts_in_the_order_of_their_lots(size):
    facts = [fact(i, "P1", i) for i in range(size)]
    for seed in range(5):
        assert FactPool(facts).draw(anything, size, seed, "x") == draw_facts(facts, anything, size, seed, "x")


@pytest.mark.parametrize("answers", [1, 4], ids=["no rival is known to end elsewhere", "some are"])
def test_a_study_draws_what_a_search_of_all_its_facts_does(answers):
    chance = np.random.default_rng(0)
    firsts = [fact(i, "P1", 100 + chance.integers(12)) for i in range(40)]
    seconds = {f"Q{i}": fact(i, "P2", 200 + i % answers) for i in range(100, 108)}
    facts = [*firsts, *seconds.values(), *(fact(i, "P3", 195 + i % 10) for i in range(20))]
    study = Study([], {each.fact_id: each for each in facts}, {}, None)
    for first in (each for each in firsts if each.object_id in seconds):
        chain = Chain(first.fact_id, 0, "", {}, first, seconds[first.object_id], {})
        lot = 3, 0, chain.chain_id
        rivals = [each for each in firsts if each.object_id != first.object_id]
        onward = {each: seconds.get(each.object_id) for each in rivals}
        apart = [each for each, second in onward.items() if second and second.answers != chain.second.answers]
        elsewhere = apart or [each for each, second in onward.items() if not second]
        assert bool(apart) == (answers > 1) and elsewhere
        assert study.draw_leading_elsewhere(chain, *lot) == draw_facts(elsewhere, anything, *lot)
        assert study.draw_rivals(chain, first, *lot) == draw_facts(rivals, anything, *lot)
        assert study.draw_unrelated(chain, *lot) == draw_facts(facts, chain.is_unrelated, *lot)
