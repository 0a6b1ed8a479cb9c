"""The fast draws of facts, against sorting and testing every fact."""

import numpy as np
import pytest

from recallscope.keys import digest
from recallscope.twohop.fact_pool import Fact, draw_facts
from recallscope.twohop.study import Chain, Study


def fact(subject, relation, object_):
    ids = f"Q{subject}", f"Q{object_}"
    return Fact(f"{ids[0]}{relation}", ids[0], relation, ids[1], *ids, (f"name {object_}",), "")


def by_sorting(facts, suits, count, *lot):
    salt = int(digest(*lot), 16) | 1
    ordered = sorted(facts, key=lambda each: int(digest(each.fact_id), 16) * salt % 2**128)
    return list(filter(suits, ordered))[:count]


def anything(_):
    return True


@pytest.mark.parametrize("size", [0, 1, 500])
def test_a_pool_gives_its_facts_in_the_order_of_their_lots(size):
    facts = [fact(i, "P1", i) for i in range(size)]
    for seed in range(5):
        assert draw_facts(facts, anything, size, seed, "x") == by_sorting(facts, anything, size, seed, "x")


@pytest.mark.parametrize("answers", [1, 4], ids=["no rival is known to end elsewhere", "some are"])
def test_a_study_draws_what_a_search_of_all_its_facts_does(answers):
    chance = np.random.default_rng(0)
    firsts = [fact(i, "P1", 100 + chance.integers(12)) for i in range(40)]
    seconds = {f"Q{i}": fact(i, "P2", 200 + i % answers) for i in range(100, 108)}
    facts = [*firsts, *seconds.values(), *(fact(i, "P3", 195 + i % 10) for i in range(20))]
    located = facts[::2]
    study = Study([], {f.fact_id: f for f in facts}, dict.fromkeys(f.fact_id for f in located), None)
    for first in (each for each in firsts if each.object_id in seconds):
        chain = Chain(first.fact_id, 0, "", {}, first, seconds[first.object_id], {})
        lot = 3, 0, chain.chain_id
        rivals = [each for each in firsts if each.object_id != first.object_id]
        onward = {each: seconds.get(each.object_id) for each in rivals}
        apart = [each for each, second in onward.items() if second and second.answers != chain.second.answers]
        elsewhere = apart or [each for each, second in onward.items() if not second]
        assert bool(apart) == (answers > 1) and elsewhere
        assert study.draw_leading_elsewhere(chain, *lot) == by_sorting(elsewhere, anything, *lot)
        assert study.draw_rivals(chain, first, *lot) == by_sorting(rivals, anything, *lot)
        assert study.draw_unrelated(chain, *lot) == by_sorting(facts, chain.is_unrelated, *lot)
        assert study.draw_unrelated_located(chain, *lot) == by_sorting(located, chain.is_unrelated, *lot)
