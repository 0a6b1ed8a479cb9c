"""Each method once on every further family, against plain hooks. The others run the whole suite."""

import warnings
from functools import cache
from itertools import product

import pytest
import torch
import transformers
from torch.testing import assert_close

import recallscope
from recallscope import RecallscopeError, load_model
from recallscope.config import families
from recallscope.config.families import bundled_families
from recallscope.methods.direct_path import direct_effects
from recallscope.model.attention import PackedRows
from recallscope.model.generation import Request, Stage, generate
from recallscope.model.hook_points import mlp_site, module_name, place_of_module
from recallscope.model.likelihood import Likelihood
from recallscope.model.logits import log_odds
from recallscope.model.neurons import Edit
from recallscope.model.patching import head_outputs, read
from recallscope.model.traces import capture, compute_prefix, run
from recallscope.tuning.parameters import selective_size
from tests.methods import hooks
from tests.methods import test_bridge_effects as bridge
from tests.methods import test_localizers as localizers
from tests.methods.hooks import OTHER, PROMPT
from tests.tiny import plain_model, save_tiny_model, tiny_config, tiny_tokenizer
from tests.tuning import test_parameters as tuning

FURTHER = [
    name for name in bundled_families("tested") if name not in ("llama", "mistral", "qwen2", "gemma2", "gpt2")
]
OTHERS = families.tested_others()
described, every = (pytest.mark.parametrize("family", each) for each in (FURTHER, FURTHER + OTHERS))
CLOSE = {"atol": 2e-4, "rtol": 1e-3}
SITES = ("resid_pre", "attn_out", "resid_mid", "mlp_out", "resid_post")
NEURONS = [(0, 3), (1, 7), (1, 8), (2, 30)]
_plain = cache(plain_model)


@pytest.fixture
def plain(tiny_folder, family):
    return _plain(tiny_folder(family))


def sites_of(model):
    return SITES if model.described else (SITES[0], SITES[-1])


@torch.no_grad()
def with_shift(plain, tokens, layer, site, shift):
    """The logits with `shift` added to a site, worked out from whole blocks' inputs and outputs."""
    block = hooks.blocks_of(plain)[layer]
    if site == "resid_pre":
        hook = block.register_forward_pre_hook(lambda _, inputs: (inputs[0] + shift, *inputs[1:]))
    else:
        if site in ("attn_out", "resid_mid") and plain.config.model_type not in ("gpt_neox", "gptj"):
            norm = getattr(block, "pre_feedforward_layernorm", block.post_attention_layernorm)
            norm = torch.nn.Identity() if "olmo" in plain.config.model_type else norm
            middle, after = hooks.streams(plain, tokens, "resid_mid")[layer], "post_feedforward_layernorm"
            moved, kept = (
                getattr(block, after, lambda x: x)(block.mlp(norm(x))) for x in (middle + shift, middle)
            )
            shift = shift + (moved - kept) * getattr(block, "residual_multiplier", 1)
        hook = block.register_forward_hook(lambda _, __, output: output + shift)
    with hook:
        return plain(torch.tensor([tokens])).logits[0]


@every
def test_rows_on_a_shared_prefix_each_take_their_own_edit_at_any_site(model, plain, family):
    assert model.described == (family in FURTHER)
    sequences = [model.encode(PROMPT), model.encode(OTHER)]
    rows = PackedRows([tokens[3:] for tokens in sequences], compute_prefix(model, sequences[0][:3]))
    shifts = torch.arange(len(rows.tokens) * 32).view(-1, 32).sin()
    for site in sites_of(model):
        ours = model.logits(run(model, rows, {(1, site): lambda value: value + shifts}))
        for tokens, *own in zip(
            sequences, *(x.split(rows.lengths.tolist()) for x in (ours, shifts)), strict=True
        ):
            shift = torch.cat([torch.zeros(3, 32), own[1]])
            assert_close(own[0], with_shift(plain, tokens, 1, site, shift)[3:], **CLOSE)


@every
def test_logit_lens(model, plain):
    for site in sites_of(model):
        ours = recallscope.logit_lens(model, PROMPT, 50, site=site)
        assert_close(ours, hooks.lens(plain, model.encode(PROMPT), 50, site), **CLOSE)


@every
def test_generation(model, plain):
    requests = [Request(tuple(model.encode(text))) for text in (PROMPT, OTHER, "Who?")]
    for request, reply in zip(
        requests, generate(model, requests, [Stage(3), Stage(3, cue="\nSo:")]), strict=True
    ):
        first, head = hooks.reply(plain, list(request.tokens), 3), reply.tokens[: reply.starts[1]]
        assert model.decode(head, request.tokens) == model.decode(first, request.tokens) + "\nSo:"
        assert reply.tokens[len(head) :] == hooks.reply(plain, [*request.tokens, *head], 3)


@every
def test_activation_patching(model, plain):
    texts = "The author of the old town", "The book of the old town"
    clean, other = map(model.encode, texts)
    before = plain(torch.tensor([clean])).logits[0, -1, 50]
    for site in sites_of(model):
        ours = recallscope.activation_patch(model, *texts, 50, site=site)
        change = hooks.streams(plain, other, site) - hooks.streams(plain, clean, site)
        assert ours.abs().max() > 1e-3
        for layer, position in [(0, 2), (1, 4), (2, len(clean) - 1)]:
            shift = change[layer] * (torch.arange(len(clean)) == position)[:, None]
            theirs = with_shift(plain, clean, layer, site, shift)[-1, 50] - before
            assert_close(ours[layer, position], theirs, **CLOSE)


@every
def test_bridge_effects(model, plain):
    layers, names = range(2), (bridge.OWN, bridge.DONOR)
    ours = recallscope.bridge_effects(
        model, bridge.PROMPT, *names, placebo=bridge.PLACEBO, site="subject", layers=layers
    )
    assert vars(ours) == pytest.approx(
        bridge.by_plain_hooks(model, plain, *names, "subject", layers), abs=5e-4
    )


@described
def test_attribution(model, plain):
    tokens, answer = model.encode_answer(PROMPT, " France")
    with warnings.catch_warnings(action="ignore"):  # that a norm follows the MLP, or about four steps
        ours = recallscope.attribute(model, PROMPT, " France", 4, "exact")
    theirs = hooks.attribution(plain, tokens, *answer, 4)[0]
    assert_close(ours / theirs.abs().max(), theirs / theirs.abs().max(), **CLOSE)


@described
def test_the_other_localizers(model, plain, monkeypatch):
    localizers.test_contrast_equals_plain_hooks(model, plain, localizers.EXAMPLE)
    localizers.test_mask_equals_plain_hooks(model, plain, monkeypatch)
    localizers.test_direct_equals_plain_hooks_and_its_tangent_finds_the_top(model, plain, monkeypatch)


@described
def test_neuron_edits(model, plain):
    tokens = model.encode(PROMPT)
    edited = Request(tuple(tokens), Edit(tuple(NEURONS), 40.0, 2))
    ours, unedited = generate(model, [edited, Request(edited.tokens)], [Stage(5)])
    assert unedited.tokens != ours.tokens == hooks.reply(plain, tokens, 5, NEURONS, 40.0, 2)
    late = [Request(edited.tokens, Edit(tuple(NEURONS[at:]), 40.0, 2), draft=(7, 8)) for at in (1, 3)]
    for request, reply in zip(late, generate(model, late, [Stage(3)]), strict=True):
        assert reply.tokens == hooks.reply(plain, tokens, 3, request.edit.neurons, 40.0, 2)
    (seen,) = capture(model, [tokens], [[-1]], ["gate"])
    with hooks.named(hooks.blocks_of(plain)[2].mlp, "act", "act_fn", "activation_fn").register_forward_hook(
        lambda _, __, gate: assert_close(seen["gate"][2, 0], gate[0, -1], **CLOSE)
    ):
        before = plain(torch.tensor([tokens])).logits[:, -1]
    # No layer follows the last one, so there the direct path is the whole effect.
    with hooks.parts(plain)[1][2].register_forward_pre_hook(
        lambda _, x: x[0] * (1 + 4 * (torch.arange(48) == 30))
    ):
        after = plain(torch.tensor([tokens])).logits[:, -1]
    (direct,) = direct_effects(model, [Request(edited.tokens, Edit(((2, 30),), 5.0))], [50])
    assert direct == pytest.approx(float(log_odds(after, [50]) - log_odds(before, [50])), abs=1e-4)


@described
def test_promoted_tokens(model, plain):
    ours = recallscope.promoted_tokens(model, [(1, 7)], 5)
    best = hooks.promotion(plain, 1, 7).topk(5)
    assert list(ours.token_id) == best.indices.tolist()
    assert list(ours.logit) == pytest.approx(best.values.tolist(), abs=1e-3)


@described
def test_path_patching(model, plain):
    clean, other = model.encode(PROMPT), model.encode(OTHER)
    ours = recallscope.path_patch(model, PROMPT, OTHER, 50)[:, 0]
    assert_close(ours, hooks.first_heads_patched(plain, clean, other, 50), **CLOSE)
    last, logit = (
        recallscope.path_patch(model, PROMPT, OTHER, 50, component="mlps")[-1],
        plain(torch.tensor([clean])).logits[0, -1, 50],
    )
    shift = hooks.streams(plain, other, "mlp_out")[-1, -1] - hooks.streams(plain, clean, "mlp_out")[-1, -1]
    assert_close(last, (with_shift(plain, clean, 2, "mlp_out", shift)[-1, 50] - logit) / logit.abs(), **CLOSE)
    heads = read(model, clean, 0).at(4)["heads"]
    without = model.anatomy.layers[1].attention_out.bias
    if without is None or not model.anatomy.layers[1].after_attention:
        bias = 0 if without is None else without * getattr(plain.config, "residual_multiplier", 1)
        assert_close(
            head_outputs(model, heads)[1].sum(0) + bias,
            hooks.streams(plain, clean, "attn_out")[1, 4],
            **CLOSE,
        )


@described
def test_autoencoders_read_the_module_that_they_are_named_after(model, plain):
    tokens, place = model.encode(PROMPT), (1, mlp_site(model))
    name = module_name(model, place)
    assert place_of_module(model, name) == place
    ours, seen = capture(model, [tokens], [[-1]], [place[1]])[0][place[1]][1, 0], []
    with (
        plain.base_model.get_decoder().get_submodule(name).register_forward_hook(lambda *x: seen.append(x[2]))
    ):
        plain(torch.tensor([tokens]))
    assert_close(ours, seen[0][0, -1], **CLOSE)


def own_weights(plain, shared_keys):
    """Where the chosen heads' queries, keys and values lie, from the names of the parameters."""
    config, found = plain.config.get_text_config(), {}
    heads = config.num_attention_heads
    groups = getattr(config, "num_key_value_heads", heads)
    for (name, weight), (layer, head) in product(plain.named_parameters(), tuning.CHOSEN.heads):
        mask = found.setdefault(name, torch.zeros_like(weight, dtype=torch.bool))
        if "vision" in name:
            continue
        mask |= ".1.mlp." in name
        keys = [head * groups // heads] if shared_keys or groups == heads else []
        if f".{layer}." not in name:
            continue
        if "q_proj" in name or "query_key_value" in name:
            mask.view(heads, -1)[head] = True
        elif "qkv_proj" in name:
            mask.view(heads + 2 * groups, -1)[
                [head, *(heads + key + part for key in keys for part in (0, groups))]
            ] = True
        elif "k_proj" in name or "v_proj" in name:
            mask.view(groups, -1)[keys] = True
        elif name.endswith(("o_proj.weight", "out_proj.weight", "attention.dense.weight")):
            mask.view(len(mask), heads, -1)[:, head] = True
    return found


@described
def test_tuning(tiny, tiny_folder, family, plain, tmp_path):
    tokens = torch.tensor([tuning.some_samples()[3].tokens])
    for method in ("sft", "lora", "ssft"):
        model, _ = tuning.trained(tiny_folder(family), method, shared_keys=True)
        (tmp_path / method).mkdir()
        merged = tuning.merged(model, tiny_folder(family), tmp_path / method)
        assert_close(
            Likelihood(model)(tuning.some_samples()),
            tuning.plain_loss(merged, tuning.some_samples()),
            **CLOSE,
        )
        assert (merged(tokens).logits - plain(tokens).logits).abs().max() > 0.02
    masks = own_weights(plain, True)
    for name, after in merged.named_parameters():
        assert torch.equal(after != plain.get_parameter(name), masks[name]), name
    alone = sum(int(mask.sum()) for mask in own_weights(plain, False).values())
    assert selective_size(tiny(family), tuning.CHOSEN, False) == alone


@pytest.mark.parametrize(
    ("method", "call"),
    [
        ("Attribution", lambda model: recallscope.attribute(model, PROMPT, " France")),
        ("find_neurons", lambda model: recallscope.find_neurons(model, [PROMPT], " France")),
        ("Naming neurons", lambda model: recallscope.generate(model, PROMPT, neurons=NEURONS)),
        ("Naming neurons", lambda model: recallscope.promoted_tokens(model, NEURONS)),
        ("Path patching", lambda model: recallscope.path_patch(model, PROMPT, OTHER)),
        ("The site 'mlp_out'", lambda model: recallscope.logit_lens(model, PROMPT, 5, site="mlp_out")),
        ("explain", lambda model: recallscope.explain(model, "a", "b", "c", "d", "e")),
    ],
)
def test_a_method_that_cannot_apply_is_refused_by_name(tiny, method, call):
    with pytest.raises(RecallscopeError, match=f"^{method} needs.*'mixtral'"):
        call(tiny("mixtral"))


def test_a_user_describes_a_family_and_a_wrong_description_is_refused(tmp_path):
    folder, tokens = save_tiny_model("phi", tmp_path), [5, 6, 7, 8]
    phi = {
        "final_norm": "final_layernorm",
        "attention_out": "self_attn.dense",
        "before_mlp": "input_layernorm",
    }
    phi |= {"activation": "mlp.activation_fn", "down": "mlp.fc2", "parallel": True}
    assert not load_model(folder, family="other").described
    (seen,) = capture(load_model(folder, family=phi), [tokens], [range(4)], ["resid_mid"])
    assert_close(seen["resid_mid"], hooks.streams(plain_model(folder), tokens, "resid_mid"), **CLOSE)
    for wrong, reason in [
        (phi | {"parallel": False, "before_mlp": None}, "not simply added"),
        (phi | {"down": "mlp.out"}, "does not fit.*`out`"),
        (phi | {"dwon": "mlp.fc2"}, "`family`"),
        ("lama", "Did you mean 'llama'"),
    ]:
        with pytest.raises(RecallscopeError, match=reason):
            load_model(folder, family=wrong)


def test_pythia_without_parallel_blocks_is_read_in_order(tmp_path):
    folder = save_tiny_model("gpt_neox", tmp_path, use_parallel_residual=False)
    model = load_model(folder)
    theirs = hooks.first_heads_patched(plain_model(folder), model.encode(PROMPT), model.encode(OTHER), 50)
    assert_close(recallscope.path_patch(model, PROMPT, OTHER, 50)[:, 0], theirs, **CLOSE)


@pytest.mark.parametrize("family", OTHERS)
def test_any_decoder_passes_the_check_in_bfloat16_and_in_memory(tiny_folder, model, family):
    hf = plain_model(tiny_folder(family)).bfloat16()
    ours = recallscope.logit_lens(load_model(hf, tokenizer=model.tokenizer), PROMPT, 50)[-1]
    theirs = hf(torch.tensor([model.encode(PROMPT)])).logits[0].float().log_softmax(-1)[:, 50]
    assert_close(ours, theirs, atol=0.05, rtol=0)


@pytest.mark.parametrize("wrapper", ["gemma3", "gemma4"])
def test_a_multimodal_model_caps_its_logits_as_transformers_does(wrapper):
    torch.manual_seed(0)
    tokenizer, cap = tiny_tokenizer(wrapper), {"final_logit_softcapping": 0.1}
    if wrapper == "gemma3":
        config = tiny_config(wrapper, len(tokenizer), **cap)
    else:
        small = {"head_dim": 8, "global_head_dim": 8, "hidden_size_per_layer_input": 0, "pad_token_id": 0}
        config = transformers.Gemma4Config(
            text_config=tiny_config("gemma4_text", len(tokenizer), **small, **cap)
        )
    hf = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    model = load_model(hf, tokenizer=tokenizer)
    theirs = hf(torch.tensor([model.encode(PROMPT)])).logits[0].log_softmax(-1)[:, 50]
    assert_close(recallscope.logit_lens(model, PROMPT, 50)[-1], theirs, atol=1e-4, rtol=0)


def test_a_model_that_reads_ahead_is_refused(tmp_path):
    with pytest.raises(RecallscopeError, match=r"'bert' is not supported.*depends on later tokens"):
        load_model(save_tiny_model("bert", tmp_path))
