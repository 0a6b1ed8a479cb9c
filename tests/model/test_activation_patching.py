from contextlib import ExitStack
from itertools import product
from typing import get_args

import pytest
import torch
from torch.testing import assert_close

from benchmarks import activation_patching as benchmark
from recallscope import RecallscopeError, activation_patch, load_model
from recallscope.model import activation_patching
from recallscope.model.activation_patching import patch_activations
from recallscope.model.anatomy import dissect
from recallscope.model.batching import pass_bytes
from recallscope.model.sites import StreamSite
from recallscope.model.traces import compute_prefix
from tests.methods.hooks import PROMPT

# After their first difference they go on for longer than sliding windows of 4 and 5 reach in two layers.
CLEAN = [1, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43]
OTHER = [1, 30, 31, 92, 93, 34, 35, 36, 37, 38, 99, 40, 41, 42, 43]
TARGET, RIVAL = 50, 60
CLOSE = {"atol": 2e-5, "rtol": 1e-4}


@torch.no_grad()
def hooked_map(plain, clean, other, site):
    """The change of every logit, [layers, positions, vocabulary], from whole passes with torch's hooks."""

    def run(tokens, layer, edits):
        """Gives each site that `edits` names to its function. One row for each position."""
        with ExitStack() as hooks:
            for name, edit in edits.items():
                module, side = layer.place(name)
                if side == "input":
                    hook = module.register_forward_pre_hook(lambda _, x, edit=edit: (edit(x[0]), *x[1:]))
                else:
                    hook = module.register_forward_hook(lambda _, __, y, edit=edit: edit(y))
                hooks.enter_context(hook)
            return plain(torch.tensor([tokens] * len(tokens))).logits[:, -1]

    def patched(layer):
        seen, own = {}, torch.eye(len(clean))[..., None].bool()
        run(other, layer, {site: lambda value: seen.setdefault("other", value)})
        before = run(clean, layer, {site: lambda value: seen.setdefault("clean", value)})
        if site == "resid_mid":  # a hook on the MLP's input would miss the path around the MLP
            edits = {"attn_out": lambda value: value + own * (seen["other"] - seen["clean"])}
        else:
            edits = {site: lambda value: torch.where(own, seen["other"], value)}
        return run(clean, layer, edits) - before

    return torch.stack([patched(layer) for layer in dissect(plain).layers])


@pytest.mark.parametrize("site", get_args(StreamSite))
def test_every_cell_equals_a_hooked_pass(model, plain, site, monkeypatch):
    logits = hooked_map(plain, CLEAN, OTHER, site)
    expected = logits[..., TARGET] - logits[..., RIVAL]
    assert expected.abs().max() > 0.01
    assert_close(patch_activations(model, CLEAN, OTHER, TARGET, RIVAL, site=site), expected, **CLOSE)
    monkeypatch.setattr(activation_patching, "_SharedPasses", activation_patching._WholePasses)
    assert_close(patch_activations(model, CLEAN, OTHER, TARGET, RIVAL, site=site), expected, **CLOSE)


@pytest.mark.parametrize("family", ["gemma2", "gpt2"])
@pytest.mark.parametrize(
    ("clean", "other"), [([7], [8]), ([7, 9, 9], [8, 9, 9]), ([7, 9, 9], [7, 9, 8]), ([7, 9], (7, 9))]
)
def test_prompts_may_differ_at_either_end_or_nowhere(model, plain, clean, other):
    for site in ("resid_pre", "mlp_out"):
        expected = hooked_map(plain, clean, list(other), site)[..., TARGET]
        assert_close(patch_activations(model, clean, other, TARGET, site=site), expected, **CLOSE)


@pytest.mark.parametrize("family", ["mistral"])
@pytest.mark.parametrize("known", [CLEAN[:2], CLEAN[:3], CLEAN, OTHER, [1, 5, 6], [5]])
def test_a_known_prefix_changes_nothing(model, known):
    found = patch_activations(
        model, CLEAN, OTHER, TARGET, site="attn_out", prefix=compute_prefix(model, known)
    )
    assert_close(found, patch_activations(model, CLEAN, OTHER, TARGET, site="attn_out"), **CLOSE)


def test_every_site_agrees_with_transformer_lens(tiny, tiny_folder):
    peer, pair = benchmark.load_peer(str(tiny_folder("llama3"))), benchmark.Pair(CLEAN, OTHER, TARGET, RIVAL)
    cells = list(product(range(3), [4, 10, 14]))
    for site in ("resid_pre", "attn_out", "mlp_out", "resid_post"):
        found = patch_activations(tiny("llama3"), *pair, site=site)[torch.tensor(cells).unbind(1)]
        assert_close(found, benchmark.peer_effects(peer, pair, cells, site), atol=1e-4, rtol=1e-3)


def tokens_by_call(model, **options):
    """How many tokens each layer is given, call by call, after the clean and the counterfactual pass."""
    calls = []
    with ExitStack() as hooks:
        for layer in model.anatomy.layers:
            hooks.enter_context(
                layer.block.register_forward_pre_hook(lambda _, x: calls.append(x[0].shape[1]))
            )
        effects = patch_activations(model, CLEAN, OTHER, TARGET, **options)
    return calls[2 * model.layers :], effects


def test_only_cells_that_can_matter_are_run_and_only_from_their_own_layer_and_position(tiny):
    assert tokens_by_call(tiny("llama3"))[0] == [sum(range(13)), 2 * sum(range(13))]
    # Before the first layer only the three changed tokens differ.
    assert tokens_by_call(tiny("llama3"), site="resid_pre")[0][0] == 12 + 11 + 5
    # A window of 4 reaches three positions further with each layer.
    calls, effects = tokens_by_call(tiny("mistral"))
    assert calls[0] <= sum(range(8))
    assert all(effects[layer, -1 - back] == 0 for layer, back in product(range(3), range(7, 15)))


def test_a_small_memory_budget_gives_small_batches_and_the_same_map(tiny, tiny_folder):
    calls, effects = tokens_by_call(load_model(tiny_folder("gemma2"), batch_gb=1e-4))
    assert max(calls) * pass_bytes(tiny("gemma2"), 1, len(CLEAN)) <= 1e5
    assert_close(effects, patch_activations(tiny("gemma2"), CLEAN, OTHER, TARGET), **CLOSE)


def test_a_planted_fact_is_found_and_a_word_that_it_ignores_is_not(planted):
    effects = activation_patch(planted, "landof town2 :", "landof town3 :", " land2", rival=" land3")
    logits = planted.hf(torch.tensor([planted.encode(f"landof town{n} :") for n in (2, 3)])).logits[:, -1]
    own, other = (planted.encode(f"land{n}")[-1] for n in (2, 3))
    total = (logits[:, own] - logits[:, other]).diff()[0]
    assert total < -1
    assert_close(effects[-1, -1], total)
    placebo = activation_patch(planted, "landof town2 :", "landof town3 :", " land5", rival=" land6")
    assert placebo.abs().max() < 0.05 * -total


@pytest.mark.parametrize("family", ["qwen2"])
def test_words_count_by_their_first_token(model, plain):
    other = PROMPT.replace(" of the", " the the")
    tokens = model.encode(PROMPT)
    target, rival = (model.encode(PROMPT + word)[len(tokens)] for word in (" France", " the"))
    logits = hooked_map(plain, tokens, model.encode(other), "resid_post")
    found = activation_patch(model, PROMPT, other, " France or so", rival=" the")
    assert_close(found, logits[..., target] - logits[..., rival], **CLOSE)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"counterfactual_prompt": f"{PROMPT} the"}, r"clean one has \d+ and the counterfactual \d+"),
        ({"counterfactual_prompt": ""}, "`counterfactual_prompt` must be text"),
        ({"clean_prompt": [PROMPT]}, "`clean_prompt` must be text"),
        ({"rival": " the river"}, "begin with the same token"),
        ({"rival": 10_000}, "no token 10000"),
        ({"target": None}, "`target` must be text or a token's id"),
        ({"site": "heads"}, "no site 'heads', only resid_pre"),
    ],
)
def test_a_bad_argument_is_explained_in_one_line(tiny, arguments, message):
    usual = {"clean_prompt": PROMPT, "counterfactual_prompt": PROMPT, "target": " the town"}
    with pytest.raises(RecallscopeError, match=message) as raised:
        activation_patch(tiny("qwen2"), **usual | arguments)
    assert "\n" not in str(raised.value)
