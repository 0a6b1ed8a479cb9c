import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close

from recallscope import load_model
from recallscope.errors import RecallscopeError
from recallscope.model.attention import PackedRows
from recallscope.model.linear import linear
from recallscope.model.patching import read
from recallscope.model.traces import capture, compute_prefix, run
from tests.tiny import plain_model

START = "The river runs through the old town. "
TEXTS = [START + "Who?", START + "What is the capital of Japan? Answer:", START + "Which language"]
CLOSE = {"atol": 1e-4, "rtol": 1e-4}


def test_a_batch_on_a_shared_prefix_equals_each_row_alone(model, plain):
    sequences = [model.encode(text) for text in TEXTS]
    prefix = compute_prefix(model, sequences[0][:6])
    rows = PackedRows([tokens[6:] for tokens in sequences], prefix)
    ours = model.logits(run(model, rows)).split(rows.lengths.tolist())
    for tokens, logits in zip(sequences, ours, strict=True):
        assert_close(logits, plain(torch.tensor([tokens])).logits[0, 6:], **CLOSE)


def test_the_wrapped_model_still_runs_as_transformers_does(model, plain):
    tokens = torch.tensor([model.encode(TEXTS[1])])
    assert_close(model.hf(tokens).logits, plain(tokens).logits, **CLOSE)


def test_components_sum_to_the_residual_which_gives_the_logits(model, plain):
    sequences = [model.encode(text) for text in TEXTS]
    seen = capture(model, sequences, [[-1, 3]] * 3, ["residual", "mlp", "input", "attention"])
    for tokens, found in zip(sequences, seen, strict=True):
        at, theirs = found, plain(torch.tensor([tokens]), output_attentions=True)
        assert_close(at["input"][0] + (at["attention"] + at["mlp"]).sum(0), at["residual"][-1], **CLOSE)
        assert_close(model.unembed(at["residual"][-1]), theirs.logits[0, [-1, 3]], **CLOSE)
        patterns = torch.cat(theirs.attentions)[:, :, 3, :4]
        assert_close(read(model, tokens, 2).attention(3), patterns, **CLOSE)


def test_layers_come_back_in_the_order_asked(model):
    tokens = [model.encode(TEXTS[1])]
    every = capture(model, tokens, [[4]], ["neurons"])[0]["neurons"]
    assert_close(capture(model, tokens, [[4]], ["neurons"], layers=[1, 0])[0]["neurons"], every[[1, 0]])


def test_gradients_flow_through_the_shared_prefix(tiny_folder, family):
    model, plain = load_model(tiny_folder(family)), plain_model(tiny_folder(family))
    sequences = [model.encode(text) for text in TEXTS]
    for hf in (model.hf, plain):
        hf.requires_grad_()
    rows = PackedRows([tokens[6:] for tokens in sequences], compute_prefix(model, sequences[0][:6]))
    model.logits(run(model, rows))[:, 5].sum().backward()
    sum(plain(torch.tensor([tokens])).logits[0, 6:, 5].sum() for tokens in sequences).backward()
    for ours, theirs in zip(model.hf.parameters(), plain.parameters(), strict=True):
        assert_close(ours.grad, theirs.grad, atol=1e-3, rtol=1e-3)


def test_an_error_in_a_hook_is_raised_and_the_model_stays_usable(tiny):
    model = tiny("llama3")
    tokens = model.encode(TEXTS[0])

    def fail(_):
        raise RecallscopeError("no")

    with pytest.raises(RecallscopeError, match="no"):
        run(model, PackedRows([tokens]), {(1, "mlp"): fail})
    assert_close(
        run(model, PackedRows([tokens]), {(1, "mlp"): lambda _: None}), run(model, PackedRows([tokens]))
    )


def test_text_beyond_the_context_is_refused(tiny):
    with pytest.raises(RecallscopeError, match="4097 tokens do not fit"):
        run(tiny("gpt2"), PackedRows([[5] * 4097]))


@pytest.mark.parametrize("rows", [1, 7, 200])
def test_linear_equals_torchs_with_its_gradients(rows, monkeypatch):
    monkeypatch.setattr("recallscope.model.linear.USES_ONEDNN", torch.backends.mkldnn.is_available())
    torch.manual_seed(0)
    parts = [torch.randn(shape, requires_grad=True) for shape in [(1, rows, 24), (40, 24), (40,)]]
    ours, theirs = linear(*parts), torch.nn.functional.linear(*parts)
    assert_close(ours, theirs, **CLOSE)
    slope = torch.randn_like(ours)
    assert_close(torch.autograd.grad(ours, parts, slope), torch.autograd.grad(theirs, parts, slope), **CLOSE)


@pytest.mark.parametrize("known", [[5, 6, 7], [5, 6, 30, 31], [5, 6, 7, 8, 9, 10, 11, 12], [30]])
def test_a_prefix_that_builds_on_a_known_one_equals_a_new_one(model, known):
    tokens = [5, 6, 7, 8, 9, 10, 11]
    with torch.no_grad():
        built, new = (
            compute_prefix(model, tokens, compute_prefix(model, known)),
            compute_prefix(model, tokens),
        )
    assert built.tokens == new.tokens
    torch.testing.assert_close(built.layers, new.layers, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("autocast", [False, True])
def test_bfloat16_without_its_instructions_gives_torchs_products_and_gradients(monkeypatch, autocast):
    monkeypatch.setattr("recallscope.model.linear.HAS_BFLOAT16", False)
    chance, dtype = torch.Generator().manual_seed(0), torch.float32 if autocast else torch.bfloat16
    shapes = (2, 5, 64), (24, 64), (24,)
    parts = [torch.randn(shape, generator=chance).to(dtype).requires_grad_() for shape in shapes]
    with torch.autocast("cpu", enabled=autocast):
        ours, theirs = linear(*parts), torch.nn.functional.linear(*parts)
    upstream = torch.randn(ours.shape, generator=chance).bfloat16()
    found, expected = ([each, *torch.autograd.grad(each, parts, upstream)] for each in (ours, theirs))
    torch.testing.assert_close(found, expected, rtol=0.02, atol=0.02)


def test_an_http_client_can_be_imported_after_nnsight():
    code = "import recallscope.model.nnsight_classes, anyio.streams.file, anyio.streams.tls, openai"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
