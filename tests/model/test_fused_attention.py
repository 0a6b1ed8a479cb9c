"""The attention of a GPU, run on the CPU against transformers' own."""

import pytest
import torch
from torch.testing import assert_close

from recallscope.model import attention
from recallscope.model.attention import PackedRows, Prefix, Scoring
from recallscope.model.patching import read
from recallscope.model.traces import compute_prefix, run
from tests.model import test_generation as generation
from tests.model import test_traces as traces


@pytest.fixture(autouse=True)
def fused(monkeypatch):
    """The shapes of the keys that the fused kernel gets."""
    calls, kernel = [], torch.nn.functional.scaled_dot_product_attention

    def counted(queries, keys, *others, **options):
        calls.append(keys.shape)
        return kernel(queries, keys, *others, **options)

    monkeypatch.setattr(attention, "FUSED_ON", ("cpu",))
    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", counted)
    return calls


def test_logits_gradients_and_replies_are_the_plain_ones(model, plain, tiny_folder, family, fused):
    traces.test_a_batch_on_a_shared_prefix_equals_each_row_alone(model, plain)
    assert len(fused) == (0 if family == "gemma2" else 2 * model.layers)  # Gemma 2 caps its scores
    traces.test_gradients_flow_through_the_shared_prefix(tiny_folder, family)
    generation.test_each_row_gets_its_own_edit(model, plain)


def test_a_pattern_is_still_read_and_a_decoding_step_copies_no_prefix(tiny, fused):
    model = tiny("llama3")
    prefix = compute_prefix(model, [5, 6, 7])
    fused.clear()
    assert_close(read(model, [5, 6, 7, 8], 0).attention(3).sum(-1), torch.ones(model.layers, model.heads))
    run(model, PackedRows([[8], [9]], prefix))
    assert not fused


def test_scores_are_not_rounded_to_bfloat16(fused):
    # The scores are 256 + 0.5 to the prefix and 256 + 1 to the row. Both would round to 256.
    query = torch.tensor([[[16.0, 1.0]]]).bfloat16()
    earlier, own = (torch.tensor([[[16.0, rest]]]).bfloat16() for rest in (0.5, 1.0))
    rows = PackedRows([[0]], Prefix((0,), [(earlier, torch.zeros_like(own))]))
    mixed = rows.attend(0, query, own, torch.ones_like(own), Scoring(1.0, None, None))
    assert fused and float(mixed[0, 0, 0]) == pytest.approx(0.6225, abs=0.005)
