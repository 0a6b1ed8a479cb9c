import pytest
import torch

from recallscope.methods.direct_path import direct_effects
from recallscope.model.anatomy import dissect
from recallscope.model.generation import Request, next_log_odds
from recallscope.model.neurons import Edit
from recallscope.twohop.asking import Ask, Asker
from tests.twohop.pipeline import SETTINGS
from tests.twohop.planted import PLANTED, WORDS


@torch.no_grad()
def frozen_log_odds(plain, tokens, edit, target):
    """With every attention output and every MLP's activations held at their unedited values."""
    held, handles = {}, []

    def hold_input(index):
        def hook(module, inputs):
            value = held.setdefault(module, inputs[0]).clone()
            value[0, -1, [n for layer, n in edit.neurons if layer == index]] *= factor
            return (value,)

        return hook

    for index, layer in enumerate(dissect(plain).layers):
        handles.append(layer.attention_out.register_forward_pre_hook(hold_input(None)))
        handles.append(layer.down.register_forward_pre_hook(hold_input(index)))
    odds = []
    for factor in (1, edit.factor):  # noqa: B007
        odds.append(float(plain(torch.tensor([tokens])).logits[0, -1].softmax(-1)[target].logit()))
    for handle in handles:
        handle.remove()
    return odds[1] - odds[0]


def test_the_direct_effect_equals_a_plain_pass_in_which_nothing_else_may_react(model, plain):
    prompts = [tuple(model.encode(text)) for text in ("What is the capital of Japan?", "What is it?")]
    edits = [Edit(((0, 3), (0, 4), (2, 9)), 20.0), Edit(((1, 5),), 0.0)]
    expected = [frozen_log_odds(plain, *case, 17) for case in zip(prompts, edits, strict=True)]
    found = direct_effects(model, list(map(Request, prompts, edits)), [17, 17])
    assert found == pytest.approx(expected, abs=1e-4)
    assert abs(found[0]) > 1e-2


def test_neurons_that_act_through_a_later_layer_have_no_direct_effect(planted):
    """Hop 1's neurons feed hop 2's, which write the answer."""
    asker, answer = Asker(planted, SETTINGS.prompts, "no_cot"), [WORDS.index("tongue1")] * 3
    asks = [
        Ask("tongueof landof town1 ?", edited=tuple(PLANTED.get(f, ())), factor=0)
        for f in ("town1", "land1", "")
    ]
    requests = list(map(asker.request, asks))
    *edited, plain = next_log_odds(planted, requests, answer)
    first, second = direct_effects(planted, requests[:2], answer[:2])
    assert edited[0] - plain < -5 < 0 < first
    assert second == pytest.approx(edited[1] - plain, abs=0.01)
