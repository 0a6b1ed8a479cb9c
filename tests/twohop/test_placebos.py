"""The nulls of the KN score, borrowed neurons, the password placebo, and layers that have not converged."""

import pandas as pd
import pytest
import torch

from recallscope import attribute, load_model
from recallscope.config.twohop import Locate, Selection, Sensitivity
from recallscope.report.groups import where
from recallscope.twohop.asking import Asker
from recallscope.twohop.fact_pool import Fact
from recallscope.twohop.neurons import passwords
from recallscope.twohop.neurons.locate import locate_facts
from recallscope.twohop.neurons.selection import knowledge_neurons, pairs, password_neurons
from recallscope.twohop.neurons.sets import SetMaker
from recallscope.twohop.neurons.tables import (
    ATTRIBUTIONS,
    KNOWLEDGE_NEURONS,
    NEURON_SETS,
    PASSWORD_ATTRIBUTIONS,
    PASSWORD_NEURONS,
)
from tests.twohop.pipeline import SETTINGS
from tests.twohop.planted import HOLDS, PLANTED, save_planted_model


def test_a_null_is_the_same_question_about_a_subject_that_leads_elsewhere(planted_study):
    nulls = where(planted_study.nulls, neurons="own", neuron="gate")
    assert set(nulls.groupby("chain_id").size()) == {4}
    assert (nulls["max"] == 0).all()
    assert set(where(nulls, draw=0).subject).isdisjoint(HOLDS)
    for row in where(nulls, draw=1).itertuples():
        assert HOLDS[HOLDS[row.subject]] != HOLDS[HOLDS[row.chain_id]]


@pytest.mark.parametrize(
    ("subject", "stem", "question", "found"),
    [
        ("Netherlands", "The capital of the Netherlands is", "Who rules the Netherlands?", "the Netherlands"),
        ("Who", "The singer of Who is", "who sings for Who?", "Who"),
        ("Oman", "Oman lies in", "Which woman rules OMAN?", "OMAN"),
        ("Malmö", "Malmö lies in", "Where is Malmo?", "Malmo"),
        ("Oman", "Oman lies in", "Which woman rules it?", None),
    ],
)
def test_the_subject_is_found_with_its_article(subject, stem, question, found):
    span = Fact("", subject, "", "", "", "", (), stem).subject_span(question)
    assert (span and question[slice(*span)]) == found


def test_borrowed_neurons_are_as_many_as_the_own_and_none_is_shared(planted_study):
    """Every fact gains one neuron that all have, so no single donor has enough of its own."""
    t, used = planted_study, planted_study.attributions
    gains = {"layers": 0, "neurons": 7, "scores": 9.0}
    used = used.assign(top=0.0, **{name: [[*own, gains[name]] for own in used[name]] for name in gains})
    matches = pd.concat([t.matches, t.matches.assign(layer=0, neuron=7)])
    maker = SetMaker(ATTRIBUTIONS.frame(used), matches, t.facts, (3, 48), Selection(), Sensitivity(), 1, 0)
    sets = where(NEURON_SETS.frame(maker.rows(t.cohort)), target="hop1", kind="same_relation")
    assert len(sets) == 6
    for row in sets.itertuples():
        assert len(pairs(row)) == 3
        assert set(pairs(row)) < {n for donor in row.donors for n in PLANTED[donor]}


def test_a_password_is_localized_only_if_the_model_copies_it(planted):
    """To the planted model, which knows no passwords, a land that it says for a town stands in for one."""
    wording = {"words": ["land1", "land2"], "questions": [f"{'so ' * n}landof town1 ?" for n in range(4)]}
    asker = Asker(planted, SETTINGS.prompts, "no_cot")
    asker.wording = {"password": wording}
    rows = passwords.locate_passwords(asker, 2, Locate(), 0)
    found = PASSWORD_NEURONS.frame(password_neurons(PASSWORD_ATTRIBUTIONS.frame(rows), Selection()))
    assert {row.password: list(pairs(row)) for row in found.itertuples()} == {"land1": PLANTED["town1"]}


@pytest.fixture(scope="module")
def spiky(tmp_path_factory):
    """The planted model, with a first layer whose gradient spikes at one of the 20 steps.

    Three neurons of the last layer make a narrow tent in what one neuron of the first writes. Its second
    side holds step 10, and the unscaled model is as it was.
    """
    model = load_model(save_planted_model(tmp_path_factory.mktemp("spiky")))
    first, last = (model.hf.transformer.h[layer].mlp for layer in (0, 2))
    first.c_fc.weight[3, 0] = first.c_proj.weight[0, 60] = 1
    first.c_proj.weight[0, 2] = -1
    for neuron, (corner, slope) in zip((0, 1, 3), [(0.47, 1), (0.49, -2), (0.51, 1)], strict=True):
        last.c_fc.weight[:, neuron], last.c_fc.bias[neuron] = 0, corner
        last.c_fc.weight[60, neuron] = -1
        last.c_proj.weight[neuron, 33:39], last.c_proj.weight[neuron, 2] = -800 * slope, 4800 * slope
    return model


def test_attribute_returns_the_papers_sum_and_warns_of_the_layer(spiky):
    with pytest.warns(UserWarning, match=r"not converged in layers \[0\].*skip_layers=\[0\]"):
        scores = attribute(spiky, "landof town1 :", " land1", method="exact")
    assert scores[0].abs().max() > 10 * scores[1:].max()
    skipped = attribute(spiky, "landof town1 :", " land1", method="exact", skip_layers=[0])
    assert not skipped[0].any()
    assert torch.allclose(skipped[1:], scores[1:], atol=1e-4)


@pytest.mark.parametrize("keep", [False, True])
def test_an_unconverged_layer_is_left_out_unless_a_setting_keeps_it(spiky, planted_study, keep):
    facts = where(planted_study.facts, fact_id="town1")
    asker, settings = Asker(spiky, SETTINGS.prompts, "no_cot"), Locate(keep_unconverged=keep)
    found = ATTRIBUTIONS.frame(locate_facts(asker, facts, planted_study.knowledge, settings, 0)[0])
    (row,) = KNOWLEDGE_NEURONS.frame(knowledge_neurons(found, Selection())).itertuples()
    assert (list(pairs(row)), list(row.left_out)) == (([(0, 0)], []) if keep else (PLANTED["town1"], [0]))
