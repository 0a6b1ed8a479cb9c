"""The comparisons of localizers, on models whose neurons are known."""

from types import SimpleNamespace

import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from recallscope import RecallscopeError, load_model
from recallscope.config.localizers import Localizers
from recallscope.config.settings import load_settings
from recallscope.config.twohop import Locate
from recallscope.model.planting import changed_columns
from recallscope.report.groups import where
from recallscope.tables.store import Store
from recallscope.twohop.asking import Asker, in_memory
from recallscope.twohop.fact_pool import Fact
from recallscope.twohop.grader import Grader
from recallscope.twohop.localizers import planted as planting
from recallscope.twohop.localizers import ranking, tables
from recallscope.twohop.localizers.neighbours import Neighbours
from recallscope.twohop.localizers.summary import compare_localizers, planted_checks, planted_recall
from recallscope.twohop.localizers.trials import Examiner
from recallscope.twohop.neurons.locate import Cloze, plan_facts
from recallscope.twohop.neurons.selection import pairs
from tests.twohop.pipeline import SETTINGS
from tests.twohop.planted import PLANTED


@pytest.fixture(scope="module")
def by_hand(planted, planted_study):
    t, asker = planted_study, Asker(planted, SETTINGS.prompts, "no_cot")
    neighbours = Neighbours(t.facts, t.facts, 0)
    held_back = dict(zip(t.neurons.fact_id, t.neurons.baseline_question, strict=True))
    examiner = Examiner(asker, Grader(t.facts), neighbours, held_back, t.cohort)

    def rank(name, asker=asker, rivals=3):
        rows, matches = ranking.rank_neurons(
            asker, name, t.facts, t.knowledge, neighbours, Locate(), rivals, 0
        )
        return tables.RANKINGS.frame(rows), tables.RANKED_MATCHES.frame(matches)

    def compared(rankings, matches, sizes, matched_sizes=None):
        trials = tables.LOCALIZER_TRIALS.frame(examiner.trials(rankings, matches, sizes, 2, matched_sizes))
        table = tables.LOCALIZERS.frame(compare_localizers(trials, rankings, t.facts, sizes, 0))
        return table.set_index(["localizer", "size", "measure"]).sort_index()

    return SimpleNamespace(rank=rank, compared=compared, neighbours=neighbours, held_back=held_back)


def test_the_right_neurons_earn_the_whole_margin_and_placebos_none(by_hand):
    papers, matches = by_hand.rank("integrated_gradients")
    assert {row.fact_id: sorted(pairs(row)[:2]) for row in papers.itertuples()} == PLANTED
    assert dict(zip(papers.fact_id, papers.baseline_question, strict=True)) == by_hand.held_back
    decoys = papers.assign(localizer="decoys", neurons=papers.neurons.map(lambda own: own + 1))
    layers, neurons = map(list, zip(*(at for own in PLANTED.values() for at in own), strict=True))
    everything = papers.assign(localizer="everything", layers=[layers] * 12, neurons=[neurons] * 12)
    rankings = tables.RANKINGS.frame(pd.concat([papers, decoys, everything]).to_dict("records"))
    unmatched = [(r.fact_id, *at, []) for r in rankings.itertuples() for at in pairs(r)]
    matches = pd.concat([pd.DataFrame(unmatched, columns=["fact_id", "layer", "neuron", "matches"]), matches])
    found = by_hand.compared(rankings, matches, [2, 24])
    own = found.loc["integrated_gradients", 2]
    ones, zeros = ["held_out", "two_hop", "hop1", "hop2", "margin", "agreement"], ["others", "same_answer"]
    assert own.estimate[ones].eq(1).all() and own.estimate[[*zeros, "held_out_matched"]].eq(0).all()
    assert own.n[["held_out", "hop1", "same_answer", "same_subject", "repaired"]].tolist() == [12, 6, 6, 0, 0]
    assert own.estimate[["neurons", "layer"]].tolist() == [2, 1.5] and own.estimate["seconds"] > 0
    assert found.estimate["decoys", 2][["held_out", "margin", "margin_gain"]].tolist() == [0, 0, -1]
    assert found.estimate["everything", 24][["held_out", "others", "margin"]].tolist() == [1, 1, 0]


def test_a_localizer_that_finds_nothing_breaks_nothing(by_hand):
    """This model has no neuron at the subject."""
    found = by_hand.compared(*by_hand.rank("contrast"), [2]).loc["contrast", 2]
    assert found.estimate[["neurons", "held_out", "others"]].eq(0).all() and found.n["held_out"] == 12


def test_a_wrong_two_hop_answer_is_enhanced_and_counts_as_repaired(tmp_path, planted_study):
    from tests.twohop.planted import save_planted_model

    model, t = load_model(save_planted_model(tmp_path)), planted_study
    model.hf.transformer.h[1].mlp.c_proj.weight *= 0.4  # the bridge reaches hop 2 too faintly
    asker, neighbours = Asker(model, SETTINGS.prompts, "no_cot"), Neighbours(t.facts, t.facts, 0)
    rows, matches = ranking.rank_neurons(asker, "mask", t.facts[:6], t.knowledge, neighbours, Locate(), 3, 0)
    rankings, held_back = tables.RANKINGS.frame(rows), t.neurons.set_index("fact_id").baseline_question
    examiner = Examiner(asker, Grader(t.facts), neighbours, dict(held_back), t.cohort)
    trials = pd.DataFrame(examiner.trials(rankings, pd.DataFrame(matches), [2], 2.5))
    found = pd.DataFrame(compare_localizers(trials, rankings, t.facts, [2], 0)).set_index("measure")
    assert found.estimate[["repaired", "repaired_matched"]].tolist() == [1, 0]
    assert found.n[["repaired", "two_hop"]].tolist() == [6, 0]


def test_no_localizer_sees_the_facts_that_judge_it(by_hand):
    for fact in by_hand.neighbours.facts.values():
        rivals, bystanders = by_hand.neighbours.rivals(fact, 6), by_hand.neighbours.bystanders(fact)
        assert rivals and not any(a.shares_an_entity(b) for a in rivals for b in (fact, *bystanders.values()))
        objects = [each.object for each in (fact, *rivals)]
        assert len(set(objects)) == len(objects) and {each.relation_id for each in rivals} == {
            fact.relation_id
        }


def test_known_rivals_come_first_and_others_make_up_the_number(planted_study):
    facts = planted_study.facts
    neighbours = Neighbours(facts, facts[:4], 0)
    for town in facts.fact_id[:4]:
        rivals = neighbours.rivals(neighbours.facts[town], 3)
        assert [rival.fact_id in set(facts.fact_id[:4]) for rival in rivals] == [True, True, False]


@pytest.mark.parametrize("seed", range(6))
def test_paraphrases_that_run_into_one_prompt_count_once(seed):
    replies = {
        "Ibsen died in": " the city of Oslo",
        "Ibsen died in the city of": " Oslo",
        "Ibsen's end:": " Oslo",
    }
    knowledge = pd.DataFrame({"question": list(replies), "reply": list(replies.values())})
    knowledge = knowledge.assign(fact_id="Ibsen", paraphrase=range(3), right=True)
    plan = plan_facts(pd.DataFrame({"fact_id": ["Ibsen"], "answers": [["Oslo"]]}), knowledge, True, seed)
    prompts = [cloze.question + cloze.lead for _, cloze in plan["Ibsen"]]
    assert sorted(prompts) == ["Ibsen died in the city of", "Ibsen's end:"]


@pytest.mark.parametrize("family", ["llama3", "gpt2"])
@pytest.mark.parametrize("question", ["Who is the author of the book?", "The book was born in"])
def test_in_the_studys_prompts_the_subjects_positions_spell_the_subject(model, question):
    fact, rival = (
        Fact(name, name, "P", answer, name, answer, (answer,), f"The author of {article}{name} is")
        for article, name, answer in [("the ", "book", "river"), ("", "Japan", "town")]
    )
    asker = Asker(model, SETTINGS.prompts, "no_cot", cloze=True)
    (probe,) = ranking.probes_of(asker, ranking.fact_to_rank(fact, [Cloze(question, "", " river")], [rival]))
    spelt = [
        (
            model.decode([each.prompt[at] for at in each.subject]).strip().lower(),
            model.decode(each.answer).strip(),
        )
        for each in (probe, *probe.spared)
    ]
    assert spelt == [("the book", "river"), ("japan", "town")]
    assert probe.rivals == (probe.spared[0].answer[0],)


def test_matched_neurons_are_edited_only_at_the_sizes_asked_for(by_hand):
    found = by_hand.compared(*by_hand.rank("direct"), [1, 2], [2]).n["direct"]
    assert [found[size, f"held_out{kind}"] for size in (1, 2) for kind in ("", "_matched")] == [12, 0, 12, 12]


def test_a_fact_alone_in_its_relation_has_other_rivals_and_nothing_to_spare(planted_study):
    facts = planted_study.facts[5:]
    neighbours = Neighbours(facts, facts, 0)
    fact = neighbours.facts["town5"]
    case = ranking.fact_to_rank(fact, [], neighbours.rivals(fact, 2))
    assert len(case.rivals) == 2 and case.spared == []


def test_saved_rankings_are_reused_unless_what_the_localizer_reads_changes(
    by_hand, planted, tmp_path, monkeypatch
):
    asker = Asker(planted, SETTINGS.prompts, "no_cot", lambda name, *scope: Store(tmp_path / name, *scope))
    first = {name: by_hand.rank(name, asker)[0] for name in ("direct", "contrast")}
    monkeypatch.setattr(ranking, "localize", None)
    assert by_hand.rank("direct", asker, rivals=1)[0].equals(first["direct"])
    assert by_hand.rank("contrast", asker)[0].equals(first["contrast"])
    with pytest.raises(TypeError, match="not callable"):
        by_hand.rank("contrast", asker, rivals=1)


def test_stand_ins_are_the_nearest_free_ones_and_never_shared():
    activity = torch.tensor([[5.0, 4.9, 4.0, 3.0, -5.0], [1, 1, 1, 1, 4.9]])
    found = ranking._stand_ins(activity, torch.tensor([0, 0, 1]), torch.tensor([0, 1, 4]))
    assert [own[:2] for own in found] == [[2, 3], [3, 2], [0, 1]]


def test_agreement_is_the_jaccard_index_at_each_size():
    assert ranking._overlaps([[1, 2, 3], [2, 1, 4]])[:4] == [0, 1, 0.5, 0.5]
    assert ranking._overlaps([[1, 2, 3]]) == []


def test_planting_changes_only_the_chosen_columns_and_teaches_the_fact(tiny_folder, family, monkeypatch):
    monkeypatch.setattr("recallscope.model.planting.LEARNT", 0.02)  # a random model's is 0.004
    model = load_model(tiny_folder(family))
    fact = planting.invent_fact(0, 0.2, 2, 0)
    fact = fact._replace(answer=" the", wordings=["The author of {subject} was"] * 2)
    neurons, before = planting.planted_neurons(model, 0, 0.2, 0), _weights(model)
    change = planting.plant(model, fact, neurons, 60, 0)
    with changed_columns(model, neurons, change):
        (probe,) = planting.fact_probes(model, fact)
        assert model.hf(torch.tensor([probe.prompt])).logits[0, -1].softmax(-1)[probe.answer[0]] >= 0.02
        changed = sum(int((old != new).sum()) for old, new in zip(before, _weights(model), strict=True))
        assert changed == change.count_nonzero() > 0.9 * len(neurons) * model.width
    assert_close(_weights(model), before, atol=0, rtol=0)


def _weights(model):
    return [weight.clone() for weight in model.hf.parameters()]


def test_localizers_find_planted_neurons_and_chance_does_not(tiny_folder, monkeypatch):
    model = load_model(tiny_folder("llama3"))
    wordings = ["The author of {subject} was", "Who was {subject}"]
    monkeypatch.setattr("recallscope.model.planting.LEARNT", 0.1)
    invent = planting.invent_fact
    monkeypatch.setattr(
        planting, "invent_fact", lambda *a: invent(*a)._replace(answer=" the", wordings=wordings)
    )
    settings = Localizers.model_validate({"planted": {"shares": [0.1], "steps": 40}})
    rows = tables.PLANTINGS.frame(
        planting.plant_facts(model, in_memory, range(5), settings, Locate(steps=4), 0)
    )
    found = pd.DataFrame(planted_recall(rows, 0)).set_index(["measure", "localizer"]).estimate
    assert found["recall", "chance"] < 0.15 and found["recall"].drop(["chance", "activations"]).min() > 0.2
    assert found["ratio", "mask"] == pytest.approx(
        found["recall", "mask"] / found["recall", "integrated_gradients"]
    )


def test_facts_that_are_not_learnt_are_counted_and_left_out(tiny_folder):
    settings = Localizers.model_validate({"planted": {"shares": [0.01, 0.02], "steps": 1}})
    model = load_model(tiny_folder("gpt2"))
    rows = tables.PLANTINGS.frame(planting.plant_facts(model, in_memory, range(2), settings, Locate(), 0))
    checks = pd.DataFrame(planted_checks(rows, 0))
    assert checks.n.tolist() == [2, 0, 0] * 2 and where(checks, measure="learnt").estimate.tolist() == [0, 0]
    assert rows.subject.nunique() == 4
    assert set(pd.DataFrame(planted_recall(rows, 0)).n) == {0}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"beside": ["contrst"]}, "no localizer 'contrst'.*Did you mean 'contrast'"),
        ({"beside": ["integrated_gradients"]}, "always runs"),
        ({"compared": ["mask", "mask"]}, "listed twice"),
        ({"matched_sizes": [10]}, "matched_sizes has 10, which is not in sizes"),
        ({"sizes": [300]}, "less than or equal to 256"),
    ],
)
def test_a_bad_setting_is_explained(given, message):
    with pytest.raises(RecallscopeError, match=message):
        load_settings({"twohop": {"localizers": given}})
