"""The bridge study where the mechanism is known."""

from functools import cache
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from recallscope.config.twohop import TwoHop
from recallscope.summary.claims import EVERY_CLAIM
from recallscope.twohop.calibration import trained
from recallscope.twohop.calibration.readings import build_testbed, read_testbed
from recallscope.twohop.calibration.summary import TESTS, TESTS_OF_CLAIM, calibration, calibration_notes
from recallscope.twohop.calibration.tables import CALIBRATION

pytestmark = pytest.mark.xdist_group("testbeds")
HANDMADE = ("composer", "mixture", "memoriser")
# The weights behind docs/calibration.md, in float16. Training rounds otherwise on each kind of processor, and
# then ends in another model. The memoriser is trained anew, since no such model may pass.
COMPOSER = Path(__file__).with_name("trained-composer.safetensors")


@cache
def calibrated(name):
    with pytest.MonkeyPatch.context() as patch:
        if name == "trained_composer":
            patch.setattr(trained, "_train", lambda hf, *_: hf.load_state_dict(load_file(COMPOSER)))
        testbed = build_testbed(name)
    readings = read_testbed(testbed, TwoHop(), seed=0, papers=False)
    return CALIBRATION.frame(calibration(readings, seed=0)).set_index("test")


def test_the_handmade_models_give_the_same_logits():
    testbeds = list(map(build_testbed, HANDMADE))
    data, model = testbeds[0].data_set(), testbeds[0].model
    for questions in (data["chains"].question, data["facts"].stem):
        tokens = torch.tensor([model.encode(f"{question} Answer:") for question in questions])
        first, *others = (each.model.hf(tokens).logits[:, -1] for each in testbeds)
        torch.testing.assert_close(others, [first] * 2, atol=0.01, rtol=0)


@pytest.mark.parametrize("name", ["composer", "trained_composer"])
def test_the_bridge_alone_is_found_in_a_composer(name):
    assert calibrated(name).verdict["bridge_alone"] == "supported"
    assert calibrated(name).found["bridge_alone"] > calibrated(name).high["placebo"]


@pytest.mark.parametrize("name", ["memoriser", "trained_memoriser"])
def test_the_bridge_alone_is_not_found_in_a_memoriser(name):
    table = calibrated(name)
    assert table.clusters["bridge_alone"] >= 20
    assert table.verdict["bridge_alone"] in ("contradicted", "inconclusive")
    assert table.found["bridge_alone"] - table.found["placebo"] < 0.03


def test_an_unused_bridge_fools_the_readout_and_the_bridges_whole_direction():
    found = calibrated("memoriser").found
    assert found["readout"] == 1
    assert found["bridge"] > 0.1
    assert found["bridge_alone"] == pytest.approx(0, abs=0.001)


def test_the_mixture_lies_between():
    composer, mixture, memoriser = (calibrated(name).loc["bridge_alone"] for name in HANDMADE)
    assert memoriser.high < mixture.low < mixture.high < composer.low
    assert mixture.truth == 0.5


@pytest.mark.parametrize("name", HANDMADE)
@pytest.mark.parametrize("test", ["bridge_alone", "placebo", "rewrite", "bridge_absent"])
def test_each_chain_of_a_handmade_model_is_judged_rightly(name, test):
    assert calibrated(name).n[test] >= 24
    assert calibrated(name).right[test] == 1


def test_each_finding_is_told_how_its_test_did():
    assert set(TESTS_OF_CLAIM) <= {claim.name for claim in EVERY_CLAIM}
    assert {test for tests in TESTS_OF_CLAIM.values() for test in tests} <= set(TESTS)
    notes = calibration_notes(pd.concat(calibrated(name).reset_index() for name in ("composer", "memoriser")))
    assert notes["bridge_used_at_subject"] == "The bridge alone: composer 100%, memoriser 100%."
    assert notes["shortcuts_are_common"] == "The class TT: not measured."
