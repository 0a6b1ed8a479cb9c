"""A user's own transformers or peft model."""

import copy
import warnings

import peft
import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

import recallscope
from recallscope import RecallscopeError, load_model
from tests.methods import hooks
from tests.methods.hooks import OTHER, PROMPT

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(a norm follows each MLP|fan_in_fan_out|probability|converged)"
)
TOKEN = 40
EVERY_LAYER = {"target_modules": "all-linear"}
NAMED = {"target_modules": ["v_proj", "o_proj", "down_proj"]}


@pytest.fixture
def own(tiny_folder):
    def load(family="llama3", adapter=None, **options):
        folder = tiny_folder(family)
        hf = AutoModelForCausalLM.from_pretrained(folder, **options)
        if adapter:
            hf = peft.get_peft_model(hf, adapter)
            shake(hf)
        return hf, AutoTokenizer.from_pretrained(folder)

    return load


@torch.no_grad()
def shake(hf):
    """A new adapter changes nothing, and would hide that it is ignored."""
    torch.manual_seed(0)
    for parameter in hf.parameters():
        if parameter.requires_grad:
            parameter.add_(0.15 * torch.randn_like(parameter))


def train_a_step(hf):
    tokens = torch.arange(5, 15)[None]
    optimizer = torch.optim.AdamW([p for p in hf.parameters() if p.requires_grad], lr=0.02, fused=True)
    hf.train()(tokens, labels=tokens).loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def assert_measures(model, hf):
    """Every method gives what plain hooks on the user's model give."""
    tokens, answer = model.encode(PROMPT), " the"
    target = model.encode(PROMPT + answer)[len(tokens)]
    neurons = [(1, neuron) for neuron in range(20)]
    scores = recallscope.attribute(model, PROMPT, answer, steps=4, method="exact")
    lens = recallscope.logit_lens(model, PROMPT, target)
    heads = recallscope.path_patch(model, PROMPT, OTHER, target)
    promoted = recallscope.promoted_tokens(model, [(1, 7)], 3)
    reply = recallscope.generate(model, PROMPT, neurons=neurons, max_tokens=3)
    hf.eval()
    expected = hooks.attribution(hf, tokens, target, 4)[0]
    assert_close(scores, expected, rtol=1e-3, atol=1e-3 * float(expected.abs().max()))
    assert_close(lens, hooks.lens(hf, tokens, target), rtol=1e-4, atol=1e-4)
    expected = hooks.first_heads_patched(hf, tokens, model.encode(OTHER), target)
    assert_close(heads[:, 0], expected, rtol=1e-3, atol=1e-3)
    assert promoted.token_id.tolist() == hooks.promotion(hf, 1, 7).topk(3).indices.tolist()
    assert reply == model.decode(hooks.reply(hf, tokens, 3, neurons), after=tokens)


def state_of(hf, tokenizer):
    modules = [
        (name, module, type(module), module.training, sorted(vars(module)), len(module._forward_hooks))
        for name, module in hf.named_modules()
    ]
    weights = [(name, p.requires_grad, p.grad, p.tolist()) for name, p in hf.named_parameters()]
    configs = hf.config._attn_implementation, hf.config.to_dict(), hf.generation_config.to_dict()
    return (
        modules,
        weights,
        configs,
        tokenizer.padding_side,
        tokenizer.pad_token,
        torch.get_rng_state().tolist(),
    )


@pytest.mark.parametrize(
    "adapter", [None, peft.LoraConfig(**EVERY_LAYER, lora_dropout=0.5)], ids=["", "lora"]
)
def test_every_method_measures_a_model_in_memory(own, family, adapter):
    hf, tokenizer = own(family, copy.deepcopy(adapter), attn_implementation="eager")
    assert_measures(load_model(hf.train(), tokenizer=tokenizer), hf)


@pytest.mark.parametrize(
    "adapter",
    [
        peft.LoraConfig(**NAMED, use_dora=True),
        peft.LoraConfig(**NAMED, lora_bias=True, use_rslora=True),
        peft.LoraConfig(target_modules=["embed_tokens", "lm_head"]),
        peft.LoraConfig(**NAMED, modules_to_save=["lm_head", "norm"]),
        peft.LoraConfig(**NAMED, trainable_token_indices=[5, 6]),
        peft.AdaLoraConfig(**NAMED, total_step=10),
        peft.IA3Config(**NAMED, feedforward_modules=["down_proj"]),
        peft.LoHaConfig(**NAMED),
        peft.LoKrConfig(**NAMED),
    ],
    ids=["dora", "bias", "embeddings", "saved", "tokens", "adalora", "ia3", "loha", "lokr"],
)
def test_other_adapters_are_seen_too(own, adapter):
    hf, tokenizer = own("llama2", adapter)
    assert_measures(load_model(hf, tokenizer=tokenizer), hf)


@pytest.mark.parametrize("adapter", [None, peft.LoraConfig(**NAMED, use_dora=True)], ids=["", "dora"])
def test_the_users_model_is_left_as_it_was(own, adapter):
    hf, tokenizer = own("llama3", adapter, attn_implementation="sdpa")
    hf.train().activation_checkpointing_enable()
    tokens = torch.arange(5, 15)[None]
    logits, before = hf(tokens).logits, state_of(hf, tokenizer)
    model = load_model(hf, tokenizer=tokenizer)
    recallscope.find_neurons(model, PROMPT, " the")
    recallscope.path_patch(model, PROMPT, OTHER)
    recallscope.generate(model, PROMPT, neurons=[(0, 1)], max_tokens=2)
    with model.nnsight.trace(PROMPT):
        model.nnsight.model.layers[0].output[:] = 0
    assert state_of(hf, tokenizer) == before
    assert torch.equal(hf(tokens).logits, logits)
    logits.sum().backward()  # a pass that began before our calls can still be finished
    assert {p.data_ptr() for p in model.hf.parameters()} == {p.data_ptr() for p in hf.parameters()}


@pytest.mark.parametrize("adapter", [None, peft.LoraConfig(**EVERY_LAYER)], ids=["", "lora"])
def test_training_between_calls_is_as_without_us_and_is_followed(own, adapter):
    hf, tokenizer = own("llama3", adapter)
    untouched, model = copy.deepcopy(hf), load_model(hf, tokenizer=tokenizer)
    for _ in range(2):
        before = recallscope.logit_lens(model, PROMPT, TOKEN)
        train_a_step(hf)
        train_a_step(untouched)
        assert not torch.allclose(recallscope.logit_lens(model, PROMPT, TOKEN), before, atol=0.01)
        assert_measures(model, hf)
    assert_close(hf.state_dict(), untouched.state_dict(), rtol=0, atol=0)


def test_adapters_that_come_and_go_are_followed(own):
    base, tokenizer = own()
    model = load_model(base, tokenizer=tokenizer)
    hf = peft.get_peft_model(base, peft.LoraConfig(**NAMED))
    shake(hf)
    assert_measures(model, hf)
    model = load_model(hf, tokenizer=tokenizer)
    with hf.disable_adapter():
        assert_measures(model, hf)
    hf.add_adapter("second", peft.LoraConfig(**NAMED, r=2))
    hf.set_adapter("second")
    shake(hf)
    assert_measures(model, hf)
    hf.merge_adapter()
    assert_measures(model, hf)
    with hf.disable_adapter(), pytest.raises(RecallscopeError, match="both merged and disabled"):
        recallscope.generate(model, PROMPT)
    hf.unmerge_adapter()
    assert_measures(model, hf.merge_and_unload())


def test_replaced_weights_and_another_type_are_followed(own):
    hf, tokenizer = own()
    model = load_model(hf, tokenizer=tokenizer)
    down = hf.model.layers[1].mlp.down_proj
    down.weight.data = -down.weight.data
    assert_measures(model, hf)
    hf.bfloat16()
    assert recallscope.logit_lens(model, PROMPT, TOKEN).dtype == torch.float32
    assert model.dtype == torch.bfloat16


def test_the_users_hooks_are_not_run_and_the_user_is_told(own):
    hf, tokenizer = own()
    hf(torch.tensor([[5, 6]]), output_hidden_states=True)  # transformers leaves hooks of its own
    hf.enable_input_require_grads()
    with warnings.catch_warnings(action="error"):
        model = load_model(hf, tokenizer=tokenizer)
    assert len(model.hf(torch.tensor([[5, 6]]), output_hidden_states=True).hidden_states) == 4
    calls = []
    hf.model.layers[1].register_forward_hook(lambda *_: calls.append(1))
    with pytest.warns(UserWarning, match=r"does not run your hooks.*model\.layers\.1"):
        recallscope.logit_lens(model, PROMPT, TOKEN)
    hf.register_forward_pre_hook(lambda *_: calls.append(1))
    with pytest.warns(UserWarning, match="such as that on the model"):
        recallscope.logit_lens(model, PROMPT, TOKEN)
    assert not calls


def test_explain_tells_the_same_of_a_model_in_memory(own, tiny):
    hf, tokenizer = own("gpt2")
    chain = "Kyoto", "country", "Japan", "capital", "Tokyo"
    ours, loaded = (
        recallscope.explain(m, *chain) for m in (load_model(hf, tokenizer=tokenizer), tiny("gpt2"))
    )
    assert ours.answers.reply.tolist() == loaded.answers.reply.tolist() != []


def test_nnsight_traces_the_model_between_our_calls(tiny_folder, family, plain):
    model = load_model(tiny_folder(family))
    before = recallscope.logit_lens(model, PROMPT, TOKEN)
    with model.nnsight.trace(PROMPT):
        logits = model.nnsight.output.logits.save()
    assert_close(logits, plain(torch.tensor([model.encode(PROMPT)])).logits)
    assert_close(recallscope.logit_lens(model, PROMPT, TOKEN), before)


def test_a_model_that_nnsight_already_traces_can_be_loaded(own):
    from nnsight import NNsight

    hf, tokenizer = own()
    traced = NNsight(hf)
    assert_measures(load_model(hf, tokenizer=tokenizer), hf)
    with traced.trace(torch.tensor([[5, 6]])):
        stream = traced.model.layers[0].output.save()
    assert stream.shape == (1, 2, 32)


def test_what_cannot_be_measured_is_refused_in_one_line(own, tiny_folder):
    hf, tokenizer = own()
    small = copy.deepcopy(hf)
    small.resize_token_embeddings(50)
    prefix = peft.PrefixTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    activated = peft.LoraConfig(task_type="CAUSAL_LM", alora_invocation_tokens=[5])
    saved = peft.LoraConfig(target_modules=["c_attn"], modules_to_save=["attn.c_proj"])
    for given, options, message in [
        (hf, {"tokenizer": None}, "needs its tokenizer"),
        (hf, {"tokenizer": "gpt2"}, "needs its tokenizer"),
        (small, {}, "another model's"),
        (hf, {"dtype": "bfloat16"}, "leave `dtype` out"),
        (hf, {"device": "cuda"}, "leave `device` out"),
        (hf, {"delta": "tuned.safetensors"}, "leave `delta` out"),
        (tiny_folder("gpt2"), {}, "goes with a model in memory"),
        (torch.nn.Linear(2, 2), {}, "not Linear"),
        (None, {}, "not NoneType"),
        (hf, {"dtype": tokenizer}, "tokenizer by name"),
        (load_model(hf, tokenizer=tokenizer), {}, "already loaded"),
        (AutoModel.from_pretrained(tiny_folder("llama3")), {}, "AutoModelForCausalLM"),
        (own(dtype=torch.float16)[0], {}, "float16 is not supported"),
        (own()[0].to("meta"), {}, "offloaded"),
        (own(adapter=prefix)[0], {}, "PREFIX_TUNING is not supported"),
        (own(adapter=activated)[0], {}, "alora_invocation_tokens is not supported"),
        (own("gpt2", saved)[0], {}, r"adapter on .*c_proj is not supported"),
    ]:
        with pytest.raises(RecallscopeError, match=message) as raised:
            load_model(given, **{"tokenizer": tokenizer} | options)
        assert "\n" not in str(raised.value)
    assert load_model(hf, torch.float32, "cpu", tokenizer=tokenizer).layers == 3
