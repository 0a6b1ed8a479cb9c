from itertools import product

import pytest
import torch
from torch.testing import assert_close

from benchmarks import patching as benchmark
from recallscope import load_model
from recallscope.errors import RecallscopeError
from recallscope.methods.lens import lens
from recallscope.methods.patching import path_patch
from recallscope.model.anatomy import dissect
from recallscope.model.logits import chosen_logits
from recallscope.model.patching import head_outputs, knock_out, read
from recallscope.model.traces import compute_prefix

CLEAN, OTHER = "The author of the book was born in", "The author of the old town runs through that"


@torch.no_grad()
def hooked(plain, tokens, held=None):
    """The last logits and activations, with `held[layer, site]` written over the last position's."""
    seen, handles, held = {}, [], held or {}

    def hook(key, value):
        value = value.clone()
        if key in held:
            value[0, -1] = torch.where(held[key].isnan(), value[0, -1], held[key])
        seen[key] = value[0, -1]
        return value

    for index, layer in enumerate(dissect(plain).layers):
        before = layer.attention_out.register_forward_pre_hook
        after = (layer.after_mlp or layer.mlp).register_forward_hook
        handles.append(before(lambda _, inputs, i=index: (hook((i, "heads"), inputs[0]),)))
        handles.append(after(lambda _, __, output, i=index: hook((i, "mlp"), output)))
    logits = plain(torch.tensor([tokens])).logits[0, -1]
    for handle in handles:
        handle.remove()
    return logits, seen


@pytest.mark.parametrize("mode", ["through_mlps", "direct"])
def test_patching_equals_a_whole_pass_for_each_component(model, plain, mode):
    tokens = model.encode(CLEAN)
    logits, clean = hooked(plain, tokens)
    _, other = hooked(plain, model.encode(OTHER))
    target = int(logits.argmax())
    frozen = {key: value for key, value in clean.items() if mode == "direct" or key[1] == "heads"}

    def score(key, value):
        return (hooked(plain, tokens, frozen | {key: value})[0][target] - logits[target]) / logits[
            target
        ].abs()

    heads = torch.zeros(model.layers, model.heads)
    for layer, head in product(range(model.layers), range(model.heads)):
        own = torch.arange(model.heads * model.head_size) // model.head_size == head
        key = (layer, "heads")
        heads[layer, head] = score(key, torch.where(own, other[key], clean[key]))
    mlps = torch.stack([score((layer, "mlp"), other[layer, "mlp"]) for layer in range(model.layers)])
    assert heads.abs().max() > 1e-3
    assert_close(path_patch(model, CLEAN, OTHER, mode=mode), heads, atol=1e-5, rtol=1e-4)
    assert_close(path_patch(model, CLEAN, OTHER, mode=mode, component="mlps"), mlps, atol=1e-5, rtol=1e-4)


def test_a_logit_difference_agrees_with_transformer_lens(tiny, tiny_folder):
    model, heads = tiny("llama3"), list(product(range(3), range(4)))
    peer = benchmark.load_peer(str(tiny_folder("llama3")))
    theirs = benchmark.peer_scores(peer, model.encode(CLEAN), model.encode(OTHER), [40, 50], heads)
    assert_close(path_patch(model, CLEAN, OTHER, 40, rival=50).flatten(), theirs, atol=1e-4, rtol=1e-3)


def test_gpt2s_published_heads_for_indirect_objects_are_found():
    order = benchmark.ranked(benchmark.indirect_object_scores(load_model("openai-community/gpt2"), 15))
    assert set(order[:3]) == benchmark.NAME_MOVERS
    assert set(order[-2:]) == benchmark.NEGATIVE_HEADS


def test_components_sum_to_the_residual_and_the_last_lens_is_the_models_output(model, plain):
    tokens = model.encode(CLEAN)
    with torch.no_grad():
        output = plain(torch.tensor([tokens]), output_hidden_states=True, output_attentions=True)
        reading = read(model, tokens, 3, compute_prefix(model, tokens[:2]))
    sites = reading.sites
    assert_close(
        output.hidden_states[0][0, 3:] + (sites["attn_out"] + sites["mlp_out"]).cumsum(0), sites["resid_post"]
    )
    everything = range(model.vocabulary)
    assert_close(lens(model, sites["resid_post"], everything)[-1], output.logits[0, 3:].log_softmax(-1))
    assert_close(chosen_logits(model, sites["resid_post"][-1], [7, 3]), output.logits[0, 3:, [7, 3]])
    assert_close(reading.attention(5), torch.stack(output.attentions)[:, 0, :, 5, :6])
    biases = [layer.attention_out.bias for layer in model.anatomy.layers]
    summed = head_outputs(model, reading.at(5)["heads"]).sum(1)
    summed += 0 if biases[0] is None else torch.stack(biases)
    assert_close(summed, reading.at(5)["attn_out"], atol=1e-4, rtol=1e-4)


def test_a_knockout_recomputes_everything_after_it(model, plain):
    tokens = model.encode(CLEAN)
    reading = read(model, tokens, 1)
    sets = torch.zeros(2, model.layers, model.heads, dtype=torch.bool)
    sets[1, 0, 1] = sets[1, 1, 3] = True
    means = (
        reading.sites["heads"].mean(1).masked_fill(~sets[1].repeat_interleave(model.head_size, -1), torch.nan)
    )
    held = {(layer, "heads"): means[layer] for layer in range(model.layers)}
    expected = torch.stack([hooked(plain, tokens[:6])[0], hooked(plain, tokens[:6], held)[0]])
    assert_close(knock_out(model, reading, 5, sets), expected, atol=1e-4, rtol=1e-4)


def test_neither_a_small_memory_budget_nor_bfloat16_changes_the_picture(tiny, tiny_folder):
    exact = path_patch(tiny("gemma2"), CLEAN, OTHER, " France")
    assert_close(path_patch(load_model(tiny_folder("gemma2"), batch_gb=1e-5), CLEAN, OTHER, " France"), exact)
    rounded = path_patch(load_model(tiny_folder("gemma2"), "bfloat16"), CLEAN, OTHER, " France")
    assert (rounded - exact).norm() < 0.1 * exact.norm()


def test_an_identical_prompt_has_no_effect(tiny):
    assert path_patch(tiny("qwen2"), CLEAN, CLEAN).abs().max() < 1e-5


@pytest.mark.parametrize(
    ("prompt", "options", "message"),
    [
        (CLEAN, {"mode": "directly"}, "Did you mean 'direct'"),
        ("", {}, "not empty"),
        (f"{CLEAN} ", {"target": "France"}, "ends in a space"),
        (CLEAN, {"target": " 1827"}, "blank token"),
        (CLEAN, {"target": 10_000}, "no token 10000"),
        (CLEAN, {"target": " France", "rival": " France"}, "same token"),
    ],
)
def test_wrong_arguments_are_explained(tiny, prompt, options, message):
    with pytest.raises(RecallscopeError, match=message):
        path_patch(tiny("qwen2"), prompt, OTHER, **options)
