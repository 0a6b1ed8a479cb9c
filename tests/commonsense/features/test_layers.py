import pandas as pd
import pytest

from recallscope.commonsense.features.layers import given_layers, peak_layers
from recallscope.config import features
from recallscope.config.features import Features
from recallscope.errors import RecallscopeError

LENS = pd.DataFrame(
    [
        ("concept", "mlp", "predicted", [0.0, 0.4, 0.5, 0.0, 0.2]),
        ("concept", "mlp", "general", [0.0, 0.3, 0.0, 0.0, 0.1]),
        ("concept", "mlp", "unrelated", [9.0, 0.0, 0.0, 0.0, 0.0]),
        ("attribute", "mlp", "predicted", [0.0, 0.0, 0.0, 0.1, 0.8]),
        ("attribute", "residual", "predicted", [9.0, 0.0, 0.0, 0.0, 0.0]),
    ],
    columns=["position", "stream", "tokens", "probability"],
)
POSITIONS = ["concept", "attribute", "response"]


def test_a_peaks_shoulder_is_no_second_peak():
    assert peak_layers(LENS, POSITIONS, 1) == {1: ["concept"], 4: ["attribute"]}
    assert peak_layers(LENS, POSITIONS, 2) == {1: ["concept"], 4: ["concept", "attribute"]}


def test_missing_layers_are_explained():
    with pytest.raises(RecallscopeError, match="No item was traced"):
        peak_layers(LENS[:0], POSITIONS, 1)
    with pytest.raises(RecallscopeError, match="layer 5; the model has 0 to 4"):
        given_layers([5], POSITIONS, 5)


def test_which_models_are_studied_and_why_none_can_be(monkeypatch):
    published = Features(train=False, published={"gemma": {"source": "release"}})
    assert published.studied(["llama", "gemma"]) == ["gemma"]
    with pytest.raises(RecallscopeError, match=r"features\.published: 'gemma' .* mean 'gemma2'"):
        published.studied(["gemma2"])
    assert "features.train is off" in Features(train=False).obstacle(["llama"])
    assert Features().obstacle(["llama"]) is None
    monkeypatch.setattr(features, "find_spec", lambda name: None)
    assert "recallscope[sae]" in Features().obstacle(["llama"])
