"""Several models in one study."""

import pandas as pd
import pytest

from recallscope.config.twohop import Cohort, Interventions, Score, TwoHop
from recallscope.errors import RecallscopeError
from recallscope.report.groups import where
from recallscope.summary.cautions import unknowing_models
from recallscope.twohop.breakdown.summary import chain_measures
from recallscope.twohop.comparison import figures
from recallscope.twohop.comparison.summary import known_chains, model_differences, neuron_overlap
from recallscope.twohop.comparison.tables import MODEL_DIFFERENCES, NEURON_OVERLAP
from recallscope.twohop.filter.cohort import choose_cohort
from recallscope.twohop.pipeline import BRIDGE_STEPS, run_steps
from tests.twohop.pipeline import SETTINGS, run_study
from tests.twohop.planted import planted_data


def with_copies(table, *names):
    return pd.concat([table, *(table.assign(model=name) for name in names)], ignore_index=True)


def forgetting(study, **forgotten):
    knowledge = with_copies(study.knowledge, *forgotten)
    for model, facts in forgotten.items():
        knowledge.loc[(knowledge.model == model) & knowledge.fact_id.isin(facts), "right"] = False
    return knowledge


def test_a_model_that_knows_no_chain_has_no_say_in_the_shared_cohort(planted_study):
    study = planted_study
    towns = list(study.chains.fact1_id)
    knowledge = forgetting(study, blank=towns, patchy=towns[:2])

    def chosen(model, knowledge=knowledge):
        return choose_cohort(model, study.chains, knowledge, [], 0.5, Cohort(), 0, may_know_none=True)

    assert sorted(chosen("planted")[0].chain_id) == sorted(chosen("patchy")[0].chain_id) == towns[2:]
    cohort, steps = chosen("blank")
    (caution,) = unknowing_models(pd.DataFrame([*steps, *chosen("patchy")[1]]))
    assert cohort.empty and caution.startswith("blank knows none of the chains")
    with pytest.raises(RecallscopeError, match="not known to every model: 3"):
        chosen("one", forgetting(study, one=towns[:3], other=towns[3:]))


def test_every_step_takes_an_empty_cohort(tiny):
    study = run_study(tiny("gpt2"), *planted_data())
    assert len(study.knowledge) and study.cohort.empty and study.edited.empty and study.classes.empty


@pytest.mark.parametrize(("family", "knows"), [("qwen3_next", True), ("gpt2", False)])
def test_the_bridge_study_runs_on_any_decoder_and_on_no_chain(tiny, family, knows):
    chains, facts, questions = planted_data()
    data = {"chains": chains, "facts": facts, "questions": questions}
    data |= {f"reserve_{name}": rows[:0] for name, rows in data.items()}
    settings = TwoHop.model_validate(
        {"promptings": ["few_shot"], "prompts": SETTINGS.prompts, "bridge": {"size": 2}}
    )
    data = run_steps(tiny(family), settings, data, ["ask_facts"])
    data["knowledge"] = data["knowledge"].assign(right=knows)
    made = run_steps(tiny(family), settings, data, BRIDGE_STEPS)
    assert len(made["bridge_replies"]) == len(made["rewritten"]) == 2 * knows
    assert (made["bridge_effects"].effect.abs() > 1e-4).any() == knows


def test_a_planted_difference_is_found_and_a_copy_has_none(planted_study):
    study, models = planted_study, ["planted", "copy", "worse", "blank"]
    answers, edited, classes = (
        with_copies(t, "copy", "worse") for t in (study.answers, study.edited, study.classes)
    )
    answers.loc[(answers.model == "worse") & answers.chain_id.isin(["town1", "town2"]), "right"] = False
    answers = answers[(answers.model != "worse") | (answers.chain_id != "town0")].iloc[::-1]
    classes.loc[classes.model == "worse", "hop2_ratio"] -= 0.25
    knowledge = forgetting(study, copy=[], worse=["land0"], blank=study.chains.fact1_id)
    known = known_chains(
        study.chains, knowledge[(knowledge.model != "blank") | (knowledge.fact_id != "town5")], 0.5
    )
    measured = chain_measures(answers, edited, classes, Interventions(), Score(), 0.8)
    table = MODEL_DIFFERENCES.frame(model_differences(models, study.chains, known, measured, 0))
    found = where(table, reference="planted").set_index(["model", "measure"])[["estimate", "n"]]
    assert set(found.loc["copy"].estimate.dropna()) == {0}
    expected = {"known": [-1 / 6, 6], "accuracy": [-2 / 5, 5], "hop2_ratio": [-0.25, 5], "hop1_ratio": [0, 5]}
    for measure, values in expected.items():
        assert list(found.loc["worse", measure]) == pytest.approx(values)
    assert list(found.loc["blank", "known"]) == [-1, 5] and found.n["blank", "accuracy"] == 0
    assert len(table.groupby(["model", "reference"])) == 6
    drawn = {line.get_label(): line.get_xdata() for line in figures.model_differences(table).axes[0].lines}
    assert list(drawn["worse"][:2]) == pytest.approx([-1 / 6, -2 / 5])


def test_neurons_overlap_only_where_they_were_kept_and_shapes_must_agree(planted_study):
    neurons = with_copies(planted_study.neurons, "copy", "half", "moved", "deeper")
    for model, change in [("half", lambda own: [own[0], own[1] + 99]), ("moved", lambda own: own + 99)]:
        neurons.loc[neurons.model == model, "neurons"] = neurons.neurons[neurons.model == model].map(change)
    pins = pd.DataFrame({"model": neurons.model.unique(), "layers": [3, 3, 3, 3, 4], "neurons": 200})
    table = NEURON_OVERLAP.frame(neuron_overlap(pins, neurons, planted_study.facts, 0))
    found = where(table, reference="planted").pivot(index="model", columns="facts", values="estimate")
    assert (
        found.same.to_dict() == found.gap.to_dict() == pytest.approx({"copy": 1, "half": 1 / 3, "moved": 0})
    )
    assert set(found.other) == {0}
    same_fact = figures.neuron_overlap(table).axes[0].lines[0]
    assert list(same_fact.get_xdata()) == pytest.approx([1, 1 / 3, 0])
    assert NEURON_OVERLAP.frame(neuron_overlap(pins, neurons[:0], planted_study.facts, 0)).n.max() == 0
