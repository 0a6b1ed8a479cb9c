"""A bfloat16 model against the same weights in float32."""

from copy import deepcopy

import peft
import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModelForCausalLM, AutoTokenizer

from recallscope import load_model
from recallscope.model.activation_patching import patch_activations
from recallscope.model.attention import PackedRows, Prefix, Scoring
from recallscope.model.patching import State, patch, read
from recallscope.model.traces import compute_prefix

CLEAN, OTHER = [1, 30, 31, 32, 33, 34, 35], [1, 30, 31, 92, 33, 34, 35]
KINDS = ["llama2", "gemma2", "gpt2", "gpt_neox", "granite"]


@pytest.fixture
def both(tiny_folder):
    def load(family, adapter=None):
        hf = AutoModelForCausalLM.from_pretrained(tiny_folder(family), dtype=torch.bfloat16)
        hf = peft.get_peft_model(hf, adapter) if adapter else hf
        tokenizer = AutoTokenizer.from_pretrained(tiny_folder(family))
        return [load_model(each, tokenizer=tokenizer) for each in (hf, deepcopy(hf).float())]

    return load


def error(found, exact):
    return float((found - exact).norm() / exact.norm())


@pytest.mark.parametrize("family", KINDS)
@pytest.mark.parametrize("mode", ["through_mlps", "direct"])
def test_a_patch_far_below_the_streams_rounding_keeps_its_effect(both, family, mode):
    narrow, wide = both(family)
    clean, other = (read(narrow, tokens, 6).at(6) for tokens in (CLEAN, OTHER))
    # Only one element in sixteen moves, and by one step of bfloat16.
    for site in ("heads", "mlp_out"):
        other[site] = clean[site].clone()
        other[site][:, ::16] *= 1.008
    found = patch(narrow, clean, other, 50, 60, mode)
    widened = (State({site: values.float() for site, values in each.items()}) for each in (clean, other))
    exact = patch(wide, *widened, 50, 60, mode)
    assert error(found.heads, exact.heads) < 0.01
    assert error(found.mlps, exact.mlps) < 0.01


@pytest.mark.parametrize("family", [*KINDS, "opt", "mamba"])
def test_activation_patching_gives_the_float32_map_and_leaves_the_weights_as_they_were(both, family):
    narrow, wide = both(family)
    before = [(weight.dtype, weight.data_ptr()) for weight in narrow.hf.parameters()]
    site = "attn_out" if narrow.described else "resid_post"
    for prefix in (None, compute_prefix(narrow, CLEAN[:2])):
        with torch.inference_mode(prefix is None):
            found, exact = (
                patch_activations(model, CLEAN, OTHER, 50, 60, site=site, prefix=prefix)
                for model in (narrow, wide)
            )
        # Gemma scales its embeddings before they are upcast.
        assert error(found, exact) < (0.02 if family == "gemma2" else 1e-4)
    assert [(weight.dtype, weight.data_ptr()) for weight in narrow.hf.parameters()] == before


def test_one_layer_at_a_time_is_upcast_with_its_adapter(both):
    narrow, wide = both("llama3", peft.LoraConfig(target_modules="all-linear", init_lora_weights=False))
    upcast = []
    for block in narrow.anatomy.blocks:
        block.mlp.register_forward_hook(
            lambda *_: upcast.append(
                sum(each.input_layernorm.weight.dtype == torch.float32 for each in narrow.anatomy.blocks)
            )
        )
    found, exact = (patch_activations(model, CLEAN, OTHER, 50) for model in (narrow, wide))
    assert error(found, exact) < 1e-4
    assert set(upcast) == {1}


@pytest.mark.parametrize("family", ["llama3", "gptj"])
def test_logits_are_not_rounded_to_bfloat16(both, family):
    narrow, wide = both(family)
    normed = (20 * torch.randn(2, 3, narrow.width, generator=torch.Generator().manual_seed(0))).bfloat16()
    assert_close(narrow.logits(normed), wide.logits(normed.float()), atol=5e-3, rtol=0)


def test_attention_scores_are_not_rounded_to_bfloat16():
    # The scores are 256 + 0.5 to the prefix and 256 + 1 to the row. Both would round to 256.
    query = torch.tensor([[[16.0, 1.0]]]).bfloat16()
    earlier, own = (torch.tensor([[[16.0, rest]]]).bfloat16() for rest in (0.5, 1.0))
    rows = PackedRows([[0]], Prefix((0,), [(earlier, torch.zeros_like(own))]))
    mixed = rows.attend(0, query, own, torch.ones_like(own), Scoring(1.0, None, None))
    assert float(mixed[0, 0, 0]) == pytest.approx(float(torch.tensor(0.5).sigmoid()), abs=0.005)
