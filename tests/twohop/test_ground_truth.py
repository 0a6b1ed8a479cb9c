"""The whole study on a model whose facts are planted in known neurons."""

import pytest

from recallscope.report.groups import where
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.neurons.selection import pairs
from tests.twohop.pipeline import SETTINGS
from tests.twohop.planted import HOLDS, PLANTED


def test_localization_recovers_the_planted_neurons_and_no_decoy(planted_study):
    assert {row.fact_id: list(pairs(row)) for row in planted_study.neurons.itertuples()} == PLANTED


def test_suppression_removes_that_fact_and_no_other(planted, planted_study):
    asker, facts = Asker(planted, SETTINGS.prompts, "no_cot"), list(planted_study.neurons.itertuples())
    for edited in facts:
        replies = asker.ask(
            [Ask(fact.baseline_question, edited=pairs(edited), factor=0) for fact in facts], ""
        )
        lost = [
            f.fact_id
            for f, reply in zip(facts, replies, strict=True)
            if reply.answer.strip() != HOLDS[f.fact_id]
        ]
        assert lost == [edited.fact_id]


def test_own_neurons_break_every_chain_and_the_controls_none(planted_study):
    assert planted_study.answers.right.all()
    broken = 1 - where(planted_study.edited, asked="chain").groupby("neurons").right.mean()
    own = dict.fromkeys(["hop1", "hop2", "both", "specific", "logit_bias"], 1)
    assert broken.to_dict() == own | dict.fromkeys(
        ["random", "matched", "same_relation", "same_answer", "unchanged"], 0
    )
    held_out = where(planted_study.edited, asked="held_out").groupby("neurons").right.mean()
    assert held_out.to_dict() == {"own": 0, "matched": 1, "same_relation": 1}


def test_without_its_second_hop_the_model_names_the_bridge(planted_study):
    rows = where(planted_study.edited, asked="chain", neurons="hop2")
    assert rows.reply.tolist() == rows.chain_id.map(HOLDS).tolist()


def test_scores_see_the_recall_and_the_strict_score_leaves_out_saying_it(planted_study):
    scores = (
        where(planted_study.scores, neuron="gate").groupby("neurons")[["max", "last_prompt", "strict"]].mean()
    )
    assert scores.loc["own"].tolist() == pytest.approx([1, 1, 0], abs=0.01)
    assert scores.loc["matched", "max"] == pytest.approx(1, abs=0.01)
    assert scores.loc["same_relation", "max"] == 0
    assert set(where(planted_study.classes, position="max", tau=0.8).recalled) == {"TT"}
    assert where(planted_study.classes, position="strict").recalled.isna().all()


def test_the_baseline_question_played_no_part_in_finding_the_neurons(planted_study):
    used = planted_study.attributions[~planted_study.attributions.held_back]
    assert set(used.groupby("fact_id").size()) == {3}
    assert set(used.question).isdisjoint(planted_study.neurons.baseline_question)
    assert not planted_study.guesses.right.any()


def test_control_sets_are_as_large_as_the_own_and_share_nothing_with_it(planted_study):
    for (chain, target), rows in planted_study.sets.groupby(["chain_id", "target"]):
        own = {*PLANTED[chain], *PLANTED[HOLDS[chain]]}
        for row in rows[rows.kind.isin(["random", "matched", "same_relation", "same_answer"])].itertuples():
            assert len(set(pairs(row)) - own) == (4 if target == "both" else 2)


def test_a_conflict_is_never_true(planted_study):
    contexts = planted_study.context_answers.set_index(["chain_id", "context"]).sentence
    for town in planted_study.cohort.chain_id:
        for hop, subject in [(1, town), (2, HOLDS[town])]:
            assert contexts[town, f"true{hop}"].endswith(f" {subject} is {HOLDS[subject]}.")
            false = contexts[town, f"conflict{hop}"].removesuffix(".").split()
            assert false[2] == subject
            assert false[-1] != HOLDS[subject]
            assert HOLDS.get(false[-1]) != HOLDS[HOLDS[town]]
            assert subject in contexts[town, f"neutral{hop}"]
