import numpy as np
import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from recallscope import (
    RecallscopeError,
    attribute,
    bridge_effects,
    generate,
    logit_lens,
    path_patch,
    promoted_tokens,
)
from tests.methods import hooks
from tests.methods.hooks import PROMPT
from tests.twohop.planted import PLANTED

NEURONS = [(2, 3), *((0, neuron) for neuron in range(24)), (1, 47)]


@pytest.mark.parametrize("site", ["resid_pre", "attn_out", "resid_mid", "mlp_out", "resid_post"])
def test_the_lens_equals_plain_hooks(model, plain, site):
    tokens = model.encode(PROMPT)
    first = model.encode(PROMPT + " France or so")[len(tokens)]
    found = logit_lens(model, PROMPT, " France or so", site=site)
    assert_close(found, hooks.lens(plain, tokens, first, site), rtol=1e-4, atol=1e-4)
    assert found.shape == (model.layers, len(model.tokenize(PROMPT)))


def test_the_last_layers_lens_is_the_models_prediction(model, plain):
    expected = plain(torch.tensor([model.encode(PROMPT)])).logits[0].log_softmax(-1)[:, 40]
    assert_close(logit_lens(model, PROMPT, np.int64(40))[-1], expected, rtol=1e-4, atol=1e-4)


def test_replies_equal_plain_hooks(model, plain):
    tokens, replies = model.encode(PROMPT), set()
    for neurons, factor, text, before in [
        ([], 0.0, None, ""),
        (NEURONS, 0.0, None, ""),
        (NEURONS, -8, None, ""),
        (NEURONS, -8, "born in", "The author of the book was"),
        (NEURONS, -8, " the book", "The author of"),
    ]:
        start = len(model.encode(before)) if text else 0
        reply = generate(model, PROMPT, neurons=neurons or None, factor=factor, edit_from=text, max_tokens=6)
        assert reply == model.decode(hooks.reply(plain, tokens, 6, neurons, factor, start), after=tokens)
        replies.add(reply)
    assert len(replies) >= 3


def test_suppressing_a_planted_fact_removes_it_and_no_other(planted):
    prompt = "landof town2 :"
    assert generate(planted, prompt).strip() == "land2"
    assert generate(planted, prompt, neurons=PLANTED["town2"], edit_from=":") == ""
    assert generate(planted, prompt, neurons=PLANTED["town3"], edit_from=":").strip() == "land2"


def test_neurons_may_come_in_any_usual_form(tiny):
    model = tiny("llama3")
    table = pd.DataFrame(NEURONS, columns=["layer", "neuron"]).assign(score=0.5)
    forms = [table, table.astype(float), np.array(NEURONS), torch.tensor(NEURONS), iter(NEURONS), NEURONS * 2]
    replies = {generate(model, PROMPT, neurons=form, factor=-8, max_tokens=4) for form in [NEURONS, *forms]}
    assert len(replies) == 1
    assert generate(model, PROMPT, neurons=table[:0], max_tokens=4) == generate(model, PROMPT, max_tokens=4)
    assert promoted_tokens(model, table.iloc[0]).equals(promoted_tokens(model, NEURONS[:1]))
    assert list(promoted_tokens(model, [])) == list(promoted_tokens(model, NEURONS[:1]))


def test_promoted_tokens_equal_the_neurons_own_output_unembedded(model, plain):
    neurons = [(2, 5), (0, 47), (2, 1)]
    found = promoted_tokens(model, neurons, count=4)
    assert list(zip(found.layer, found.neuron, found["rank"], strict=True)) == [
        (*pair, rank) for pair in neurons for rank in range(4)
    ]
    expected = [hooks.promotion(plain, *pair).topk(4) for pair in neurons]
    assert found.token_id.tolist() == [token for best in expected for token in best.indices.tolist()]
    logits = torch.cat([best.values for best in expected])
    assert_close(torch.tensor(found.logit.tolist()), logits, rtol=1e-3, atol=1e-3)


def test_a_neuron_that_fires_negatively_promotes_the_other_end(tiny):
    model = tiny("mistral")
    every = promoted_tokens(model, [(1, 2)], count=10_000)
    negative = promoted_tokens(model, pd.DataFrame({"layer": [1], "neuron": [2], "activation": [-0.3]}), 5)
    assert negative.token_id.tolist() == every.token_id[::-1][:5].tolist()
    assert " the" in set(every.token)  # with its space, which this tokenizer drops from a token on its own


def test_a_word_without_its_space_is_pointed_out(tiny):
    with pytest.warns(UserWarning, match="Did you mean ' Tokyo'"):
        logit_lens(tiny("qwen2"), PROMPT, "Tokyo")


def test_methods_that_need_gradients_run_in_inference_mode(tiny):
    model, chains = tiny("llama3"), [("author", "Japan", "Tokyo"), ("town", "France", "river")]

    def measured():
        return attribute(model, PROMPT, " the").tolist(), bridge_effects(model, PROMPT, *chains).bridge_alone

    with torch.inference_mode():
        inside = measured()
    assert inside == measured()


def test_a_model_shows_itself_in_one_line(tiny):
    assert repr(tiny("gpt2")).endswith("', 3 layers, 4 heads, 48 neurons a layer, float32 on cpu)")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: generate(m.hf, PROMPT), "load_model, but is of type Qwen2ForCausalLM"),
        (lambda m: promoted_tokens("gpt2", NEURONS), "load_model, but is 'gpt2'"),
        (lambda m: generate(m, ""), "`prompt` must be text that is not empty"),
        (lambda m: generate(m, [PROMPT]), "`prompt` must be text.*list"),
        (lambda m: generate(m, "x " * 5000), "do not fit the 4096"),
        (lambda m: generate(m, PROMPT, max_tokens=5000), "do not fit the 4096"),
        (lambda m: generate(m, PROMPT, max_tokens=0), "`max_tokens` must be a whole number above 0"),
        (lambda m: generate(m, PROMPT, max_tokens=2.5), "`max_tokens`.*2.5"),
        (lambda m: generate(m, PROMPT, neurons=[(3, 0)]), r"no neuron \(3, 0\).*layers 0 to 2"),
        (lambda m: generate(m, PROMPT, neurons=[(0, 48)]), "neurons 0 to 47"),
        (lambda m: generate(m, PROMPT, neurons=[(0, -1)]), "no neuron"),
        (lambda m: generate(m, PROMPT, neurons=(1, 2)), "pairs such as"),
        (lambda m: generate(m, PROMPT, neurons=[(1, 2.5)]), "pairs such as"),
        (lambda m: generate(m, PROMPT, neurons=pd.DataFrame({"layer": [1]})), "columns `layer` and `neuron`"),
        (lambda m: generate(m, PROMPT, factor="0"), "`factor` must be a finite number"),
        (lambda m: generate(m, PROMPT, factor=float("nan")), "`factor` must be a finite number"),
        (lambda m: generate(m, PROMPT, edit_from="Japan"), "'Japan' is not"),
        (lambda m: generate(m, PROMPT, edit_from="he "), "more than once"),
        (lambda m: generate(m, PROMPT, edit_from=3), "`edit_from` must be text"),
        (lambda m: promoted_tokens(m, None), "pairs such as"),
        (lambda m: promoted_tokens(m, NEURONS, 0), "`count`"),
        (lambda m: logit_lens(m, PROMPT, " the", site="mlp"), "no site 'mlp', only resid_pre.*'mlp_out'"),
        (lambda m: logit_lens(m, PROMPT, ""), "`token` must be text that is not empty"),
        (lambda m: logit_lens(m, PROMPT, None), "`token` must be text or a token's id"),
        (lambda m: logit_lens(m, PROMPT, 400), "no token 400"),
        (lambda m: logit_lens(m, "x " * 5000, " the"), "do not fit the 4096"),
        (lambda m: m.tokenize([PROMPT]), "`prompt` must be text"),
        (lambda m: path_patch(m, PROMPT, None), "`counterfactual_prompt` must be text"),
        (lambda m: path_patch(m, PROMPT, PROMPT, [" the"]), "`target` must be text or a token's id"),
    ],
)
def test_a_bad_argument_is_explained_in_one_line(tiny, call, message):
    with pytest.raises(RecallscopeError, match=message) as raised:
        call(tiny("qwen2"))
    assert "\n" not in str(raised.value)
