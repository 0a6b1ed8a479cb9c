from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from benchmarks.attribution import captum_scores
from recallscope import attribute, load_model
from recallscope.errors import RecallscopeError
from recallscope.methods.attribution import attribute_tokens
from recallscope.methods.quadrature import estimate, four_step_rule, rough_layers

pytestmark = pytest.mark.filterwarnings("ignore:.*a norm follows each MLP")
PROMPT, ANSWER = "Question: What is the capital of Japan? Answer:", " the old town"
RULE = four_step_rule(20)
NODES = torch.tensor(RULE.steps) / 20


def gap(ours, theirs):
    return float((ours - theirs).abs().max() / theirs.abs().max())


@pytest.mark.parametrize("answer_prefix", ["gold", "greedy"])
def test_exact_equals_the_plain_loop_and_captum(model, plain, answer_prefix):
    tokens, answer = model.encode_answer(PROMPT, ANSWER)
    assert len(answer) >= 3
    theirs = []
    for target in answer:
        theirs.append(captum_scores(plain, tokens, target, 20))
        greedy = int(plain(torch.tensor([tokens])).logits[0, -1].argmax())
        tokens = [*tokens, target if answer_prefix == "gold" else greedy]
    exact = attribute(model, PROMPT, ANSWER, method="exact", answer_prefix=answer_prefix)
    assert exact.shape == (3, 48)
    assert gap(exact, torch.stack(theirs).mean(0)) < 1e-3
    assert (
        gap(exact, attribute(model, PROMPT, ANSWER, method="reference", answer_prefix=answer_prefix)) < 1e-3
    )


@pytest.mark.parametrize("method", ["exact", "adaptive"])
def test_neither_batching_nor_the_memory_budget_changes_scores(model, method):
    pairs = [
        (PROMPT, ANSWER),
        ("Question: Who? Answer:", " no"),
        ("Question: Which language?", " France yes"),
    ]
    asked = [model.encode_answer(*pair) for pair in pairs]
    for batched in (model, replace(model, batch_bytes=3e5)):
        for pair, found in zip(pairs, attribute_tokens(batched, asked, 20, method), strict=True):
            assert gap(found.scores, attribute(model, *pair, method=method)) < 1e-4


def test_adaptive_stays_within_a_hundredth_of_the_top_score(model):
    assert gap(attribute(model, PROMPT, ANSWER), attribute(model, PROMPT, ANSWER, method="exact")) < 0.01


def test_the_completeness_gap_shrinks_with_the_steps(tiny):
    model = tiny("gpt2")
    asked = [model.encode_answer(PROMPT, ANSWER)]
    coarse, fine = (attribute_tokens(model, asked, steps, "exact", gaps=True)[0] for steps in (4, 400))
    assert fine.gaps.abs().max() < coarse.gaps.abs().max() / 50
    assert fine.gaps.abs().max() < fine.scores.sum(1).abs().max() / 100


@pytest.mark.parametrize("steps", [5, 6, 20, 50])
def test_the_rule_is_exact_for_cubics(steps):
    rule, grid = four_step_rule(steps), torch.arange(1, steps + 1).double() / steps
    nodes = grid[torch.tensor(rule.steps) - 1]
    assert len(set(rule.steps)) == 4
    for degree in range(4):
        assert_close(rule.mean @ nodes**degree, (grid**degree).mean())
        assert_close(rule.stretches @ nodes**degree, (nodes ** (degree + 1)).diff() / (degree + 1))
    assert_close(rule.curvature @ (3 * nodes + 1), torch.zeros(2).double())


def rough_beside_a_smooth_layer(integrands, probabilities):
    """The verdicts on the first token, given a middle layer's [tokens, 4, neurons] and [tokens, 4]."""
    smooth = (1 + NODES[:, None]).expand(2, 4, 2), (2 * NODES + NODES**2).expand(2, 4)
    found = estimate(
        RULE, *(torch.stack([s, own, s]) for s, own in zip(smooth, (integrands, probabilities), strict=True))
    )
    return rough_layers(found, [2])[:2, 0].tolist()


def test_noise_in_the_first_layer_does_not_excuse_a_rough_layer():
    integrands = torch.stack([torch.full((4,), 1000.0), NODES**3]).view(2, 1, 4, 1)
    explained = torch.nn.functional.pad((integrands.sum(-1) @ RULE.stretches.float().T).cumsum(-1), (1, 0))
    assert rough_layers(estimate(RULE, integrands, explained), [1])[1].item()


@pytest.mark.parametrize("across", ["neurons", "tokens"])
@pytest.mark.parametrize("shape", ["bump", "wave"])
def test_contributions_that_cancel_do_not_hide_a_rough_layer(across, shape):
    rough = torch.exp(-((NODES - 0.525) ** 2) * 10) if shape == "bump" else torch.sin((NODES - 0.525) * 7)
    integrands = torch.zeros(2, 4, 2)
    integrands[0, :, 0] = rough
    integrands[(0, ..., 1) if across == "neurons" else (1, ..., 0)] = -rough
    explained = torch.nn.functional.pad((integrands.sum(-1) @ RULE.stretches.float().T).cumsum(-1), (1, 0))
    assert rough_beside_a_smooth_layer(integrands, explained) == [False, True]


@pytest.mark.parametrize(
    ("probabilities", "rough"), [([0, 1, 1, 1], True), ([0, 1, 1, 0], True), ([1, 1, 1, 1], False)]
)
def test_a_jump_between_the_four_steps_shows_in_the_probability(probabilities, rough):
    flat = torch.zeros(2, 4, 2)
    assert rough_beside_a_smooth_layer(flat, torch.tensor([probabilities] * 2).float()) == [False, rough]


@pytest.mark.parametrize("method", ["exact", "adaptive", "reference"])
def test_a_skipped_layer_scores_nothing_and_the_others_as_before(tiny, method):
    model = tiny("llama3")
    asked = [model.encode_answer(PROMPT, ANSWER)]
    (found,) = attribute_tokens(model, asked, 20, method, skip_layers=[0])
    assert not found.scores[0].any()
    assert gap(found.scores[1:], attribute(model, PROMPT, ANSWER, method="exact")[1:]) < 0.01
    for layers in ([3], [0, 1, 2]):
        with pytest.raises(RecallscopeError, match="layers 0 to 2"):
            attribute_tokens(model, asked, 20, method, skip_layers=layers)


def test_bfloat16_finds_the_neurons_of_an_unlikely_answer(tiny, tiny_folder):
    exact = attribute(tiny("llama3"), PROMPT, ANSWER, method="exact")
    rounded = attribute(load_model(tiny_folder("llama3"), "bfloat16"), PROMPT, ANSWER, method="exact")
    assert rounded.dtype == torch.float32
    assert gap(rounded, exact) < 0.15


def test_one_step_is_gradient_times_activation(tiny):
    model = tiny("qwen2")
    assert_close(attribute(model, PROMPT, ANSWER, 1), attribute(model, PROMPT, ANSWER, 1, "reference"))


def test_gemma_warns_that_the_method_does_not_carry_over(tiny):
    with pytest.warns(UserWarning, match="does not carry over"):
        scores = attribute(tiny("gemma2"), PROMPT, ANSWER, method="exact")
    assert scores.sum(1).abs().max() < 0.01 * scores.abs().max()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "fast"}, "no method 'fast', only .*exact"),
        ({"answer_prefix": "golden"}, "Did you mean 'gold'"),
        ({"steps": 0}, "`steps` must be a whole number above 0"),
        ({"steps": 20.5}, "`steps` must be a whole number above 0"),
    ],
)
def test_a_bad_argument_is_refused(tiny, options, message):
    with pytest.raises(RecallscopeError, match=message):
        attribute(tiny("gpt2"), PROMPT, ANSWER, **options)
