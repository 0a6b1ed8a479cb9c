import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM

from recallscope import load_model
from recallscope.config.tuning import Hardware, OptimizerSettings
from recallscope.distributed.team import Team
from recallscope.model.delta import save_delta
from recallscope.model.likelihood import Likelihood, Sample
from recallscope.tuning.components import Components
from recallscope.tuning.export import merge
from recallscope.tuning.parameters import changes, lora_ranks, make_trainable, selective_size
from recallscope.tuning.training import Trainer

CHOSEN = Components(heads=((0, 1), (2, 0), (2, 3)), mlps=(1,))
CPU = Team(torch.device("cpu"))
DECAY, RATE = 0.1, 1e-2


def some_samples(shared=9):
    random = np.random.default_rng(0)
    start = random.integers(4, 99, shared).tolist()
    return [Sample((*start, *random.integers(4, 99, n + 3).tolist()), n) for n in (1, 6, 3, 8, 2)]


def plain_loss(hf, samples):
    total = 0
    for sample in samples:
        tokens = torch.tensor(sample.tokens)
        logits = hf(tokens[None]).logits[0, -sample.scored - 1 : -1]
        total = total + torch.nn.functional.cross_entropy(logits, tokens[-sample.scored :], reduction="sum")
    return total


def trained(folder, method, shared_keys=False, dtype="float32", rate=RATE):
    model = load_model(folder, dtype)
    make_trainable(model, method, CHOSEN, shared_keys, seed=0)
    network = Likelihood(model)
    CPU.place(network, [], model.dtype)
    trainer = Trainer(network, OptimizerSettings(weight_decay=DECAY), rate, Hardware(micro_batch=2), CPU)
    for _ in range(2):
        trainer.step(some_samples(), rate)
    return model, trainer


def merged(model, folder, scratch):
    attention = "eager" if model.anatomy.logit_cap else None  # Gemma-2 has no other
    revision = model.identity["revision"]
    save_delta(scratch / "delta", dict(changes(model.hf, torch.float32)), "tiny", revision)
    pin = {"model": "tiny", "folder": folder, "revision": revision, "dtype": "float32", "chat": None}
    merge(pin, scratch / "delta", scratch / "merged")
    assert len({path.stat().st_mode for path in [scratch / "delta", *(scratch / "merged").iterdir()]}) == 1
    return AutoModelForCausalLM.from_pretrained(scratch / "merged", attn_implementation=attention)


def masks_of(plain, shared_keys):
    """Where CHOSEN lies, worked out from the config and the parameters' names alone."""
    config = plain.config
    heads, groups = config.num_attention_heads, getattr(config, "num_key_value_heads", 4)
    masks = {name: torch.zeros_like(p, dtype=torch.bool) for name, p in plain.named_parameters()}
    for name, mask in masks.items():
        mask |= any(f".{layer}.mlp." in name for layer in CHOSEN.mlps)
        for head in (head for layer, head in CHOSEN.heads if f".{layer}." in name):
            if "attn.c_attn" in name:
                mask.view(-1, 3, heads, 8)[:, :, head] = True
            elif "q_proj" in name or "attn.c_proj.weight" in name:
                mask.view(heads, -1)[head] = True
            elif "o_proj.weight" in name:
                mask.view(len(mask), heads, -1)[:, head] = True
            elif ("k_proj" in name or "v_proj" in name) and (shared_keys or groups == heads):
                mask.view(groups, -1)[head * groups // heads] = True
    return masks


@pytest.mark.parametrize(("shared", "recompute"), [(9, False), (9, True), (0, False)])
def test_the_packed_loss_and_its_gradients_equal_the_plain_ones(
    tiny_folder, family, plain, shared, recompute
):
    model = load_model(tiny_folder(family), batch_gb=1e-4 if recompute else None)  # logits in pieces, too
    samples = some_samples(shared)
    model.hf.requires_grad_(True)
    ours, theirs = Likelihood(model, recompute)(samples), plain_loss(plain.requires_grad_(True), samples)
    (ours + theirs).backward()
    torch.testing.assert_close(ours, theirs)
    for one, other in zip(model.hf.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(one.grad, other.grad, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("shared_keys", [False, True])
def test_only_the_chosen_slices_move_and_as_under_gradient_masks(
    tiny_folder, family, plain, shared_keys, tmp_path
):
    model, trainer = trained(tiny_folder(family), "ssft", shared_keys)
    masks, before = masks_of(plain, shared_keys), {name: p.clone() for name, p in plain.named_parameters()}
    optimiser = torch.optim.AdamW(plain.requires_grad_(True).parameters(), RATE, weight_decay=DECAY)
    for _ in range(2):
        (plain_loss(plain, some_samples()) / sum(sample.scored for sample in some_samples())).backward()
        for name, parameter in plain.named_parameters():
            parameter.grad *= masks[name]
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 1)
        # Adam blows rounding up to a whole step where the true gradient is zero, as for a key's bias.
        firm = {name: masks[name] & (p.grad.abs() > 1e-5) for name, p in plain.named_parameters()}
        optimiser.step()
        optimiser.zero_grad()
        for name, parameter in plain.named_parameters():
            parameter.data = torch.where(masks[name], parameter.data, before[name])

    for name, after in merged(model, tiny_folder(family), tmp_path).named_parameters():
        assert torch.equal(after != before[name], masks[name]), name
        torch.testing.assert_close(
            after[firm[name]], plain.get_parameter(name)[firm[name]], atol=2e-4, rtol=0
        )
    count = sum(int(mask.sum()) for mask in masks.values())
    assert count == selective_size(load_model(tiny_folder(family)), CHOSEN, shared_keys)
    assert count == sum(state["exp_avg"].numel() for state in trainer.optimiser.state.values())


@pytest.mark.parametrize("method", ["ssft", "sft", "lora"])
def test_the_merged_model_has_the_tuned_models_logits(tiny_folder, family, plain, method, tmp_path):
    model, _ = trained(tiny_folder(family), method)
    tokens = torch.tensor([some_samples()[3].tokens])
    tuned = model.hf(tokens).logits
    assert (tuned - plain(tokens).logits).abs().max() > 0.05
    loaded = merged(model, tiny_folder(family), tmp_path)
    torch.testing.assert_close(loaded(tokens).logits, tuned, atol=2e-5, rtol=1e-4)
    named = load_model(tiny_folder(family), delta=tmp_path / "delta")
    torch.testing.assert_close(named.hf(tokens).logits, tuned, atol=2e-5, rtol=1e-4)


def test_lora_has_as_many_parameters_as_ssft(tiny_folder, family):
    model = load_model(tiny_folder(family))
    budget = selective_size(model, CHOSEN, False)
    make_trainable(model, "lora", CHOSEN, False, seed=0)
    assert abs(sum(p.numel() for p in model.hf.parameters() if p.requires_grad) - budget) <= 64


@given(st.lists(st.integers(2, 500), min_size=1, max_size=40), st.integers(500, 10**6))
def test_lora_ranks_are_even_and_meet_the_budget(costs, budget):
    ranks = lora_ranks(costs, budget)
    assert max(ranks) - min(ranks) <= 1
    assert abs(np.dot(ranks, costs) - budget) <= max(costs) / 2


@pytest.mark.parametrize("method", ["ssft", "sft", "lora"])
def test_small_steps_are_not_rounded_away_in_bfloat16(tiny_folder, method):
    model, trainer = trained(tiny_folder("llama2"), method, dtype="bfloat16", rate=1e-5)
    assert {parameter.dtype for parameter in trainer.optimiser.state} == {torch.float32}
    values = torch.cat([parameter.detach().ravel() for parameter in trainer.optimiser.state])
    assert (values != values.bfloat16()).float().mean() > 0.7
    assert {p.dtype for p in model.hf.parameters() if not p.requires_grad} <= {torch.bfloat16}
