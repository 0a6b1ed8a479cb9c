import multiprocessing
import os
import random
import signal
from dataclasses import replace
from functools import partial
from itertools import product

import pytest
from pandas.testing import assert_frame_equal

from recallscope.config.twohop import Locate
from recallscope.model import generation
from recallscope.tables.store import Store
from recallscope.twohop import asking
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.neurons import locate
from tests.twohop.pipeline import SETTINGS, run_study
from tests.twohop.planted import planted_data


def stores_in(folder):
    return lambda name, *scope: Store(folder / name, *scope)


def count_calls(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args, **options: calls.append(args) or real(*args, **options))
    return calls


def die_during(step, batches, how, work):
    """Runs the work, and ends the process after one of a step's batches is computed but not yet saved."""
    complete, left = Store.complete, iter(range(batches, -1, -1))

    def doomed(store, items, compute, batch, what, **options):
        def computing(part):
            values = compute(part)
            if what == step and not next(left):
                os.kill(os.getpid(), how)
            return values

        return complete(store, items, computing, batch, what, **options)

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Store.complete = doomed
    work()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_study_killed_at_random_points_resumes_to_the_same_tables(
    planted, planted_study, tmp_path, monkeypatch
):
    small_batches = replace(planted, batch_bytes=2e7)
    work = partial(run_study, small_batches, *planted_data(), stores_in(tmp_path))
    chance = random.Random(0)
    for step, how in product(
        ["single-hop questions", "facts", "edited replies"], [signal.SIGKILL, signal.SIGTERM]
    ):
        arguments = step, chance.randint(1, 3), how, work
        child = multiprocessing.get_context("fork").Process(target=die_during, args=arguments)
        child.start()
        child.join(300)
        child.kill()
        assert child.exitcode == -how
    located = count_calls(monkeypatch, locate, "attribute_tokens")
    for name, table in vars(work()).items():
        assert_frame_equal(table, getattr(planted_study, name), atol=1e-5, obj=name)
    assert not located
    passes = count_calls(monkeypatch, generation, "run")
    work()
    assert not passes


def test_more_facts_or_other_shards_locate_nothing_twice(planted, planted_study, tmp_path, monkeypatch):
    located = count_calls(monkeypatch, locate, "attribute_tokens")

    def work(facts, **settings):
        asker = Asker(planted, SETTINGS.prompts, "no_cot", stores_in(tmp_path))
        return locate.locate_facts(asker, facts, planted_study.knowledge, Locate(**settings), 0)

    facts = planted_study.facts
    work(facts[:3], shards=4)
    work(facts[:5], shards=1)
    assert len(located) == 5
    work(facts[:5], steps=10)
    assert len(located) == 10


def test_facts_in_one_batch_get_the_scores_that_they_get_alone(planted, planted_study, monkeypatch):
    located = count_calls(monkeypatch, locate, "attribute_tokens")
    tables = run_study(replace(planted, batch_bytes=4e10), *planted_data())
    assert len(located) == 2
    assert_frame_equal(tables.attributions, planted_study.attributions, atol=1e-5)


def test_saved_replies_are_never_stale(planted, tmp_path, monkeypatch):
    passes, ask = count_calls(monkeypatch, generation, "_decode"), Ask("landof town1 ?")
    other_weights = replace(planted, identity=planted.identity | {"revision": "other"})
    more_shots = SETTINGS.prompts.model_copy(update={"shots": 2})
    cases = [
        (planted, SETTINGS.prompts, ask),
        (other_weights, SETTINGS.prompts, ask),
        (planted, more_shots, ask),
    ]
    cases += [(planted, SETTINGS.prompts, replace(ask, edited=((1, 2),), factor=factor)) for factor in (0, 2)]
    for model, prompts, asked in cases * 2:
        list(Asker(model, prompts, "no_cot", stores_in(tmp_path)).ask([asked], ""))
    assert len(passes) == len(cases)


def test_replies_bring_their_log_odds_along_and_older_ones_get_them_later(planted, tmp_path, monkeypatch):
    def asker(*stores):
        return Asker(planted, SETTINGS.prompts, "few_shot", *stores)

    asks = [Ask("landof town1 ?", edited=((0, n), (1, n)), factor=n) for n in (0, 2, 4)]
    cases = [(ask, [5, 6], 7) for ask in asks]
    expected = asker().log_odds(cases)
    list(asker(stores_in(tmp_path)).ask(asks[:1], ""))
    measured = count_calls(monkeypatch, asking, "next_log_odds")
    assert list(asker(stores_in(tmp_path)).ask(asks, "", cases)) == list(asker().ask(asks, ""))
    assert asker(stores_in(tmp_path)).log_odds(cases) == pytest.approx(expected, abs=1e-4)
    assert [len(requests) for _, requests, *_ in measured] == [1]
