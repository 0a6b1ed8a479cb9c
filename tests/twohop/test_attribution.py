from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from benchmarks import gpu
from benchmarks.attribution import captum_scores
from recallscope import attribute, load_model
from recallscope.errors import RecallscopeError
from recallscope.twohop.attribution import attribute_tokens, rough_layers
from recallscope.twohop.quadrature import lobatto

pytestmark = pytest.mark.filterwarnings("ignore:.*a norm follows each MLP")
PROMPT, ANSWER = "Question: What is the capital of Japan? Answer:", " the old town"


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
    assert gap(attribute(model, PROMPT, ANSWER, method="adaptive"), attribute(model, PROMPT, ANSWER)) < 0.01


def test_the_completeness_gap_shrinks_with_the_steps(tiny):
    model = tiny("gpt2")
    asked = [model.encode_answer(PROMPT, ANSWER)]
    coarse, fine = (attribute_tokens(model, asked, steps, "exact", gaps=True)[0] for steps in (4, 400))
    assert fine.gaps.abs().max() < coarse.gaps.abs().max() / 50
    assert fine.gaps.abs().max() < fine.scores.sum(1).abs().max() / 100


@pytest.mark.parametrize("steps", [5, 20, 50])
def test_the_rule_is_exact_to_degree_five(steps):
    nodes, weights = map(np.array, lobatto(steps))
    for degree in range(6):
        assert weights[0] @ nodes**degree == pytest.approx(
            np.mean((np.arange(1, steps + 1) / steps) ** degree)
        )
    assert weights[1:] @ (3 * nodes + 1) == pytest.approx([0, 0])


@pytest.mark.parametrize("across", ["neurons", "tokens"])
@pytest.mark.parametrize("shape", ["bump", "wave"])
def test_contributions_that_cancel_do_not_hide_a_rough_layer(across, shape):
    nodes, weights = map(torch.tensor, lobatto(20))
    rough = torch.exp(-((nodes - 0.525) ** 2) * 10) if shape == "bump" else torch.sin((nodes - 0.525) * 7)
    integrands = torch.zeros(2, 2, 4, 2)  # layers, tokens, nodes, neurons
    integrands[0] = 1 + nodes[:, None]
    integrands[1, 0, :, 0] = rough
    integrands[(1, 0, ..., 1) if across == "neurons" else (1, 1, ..., 0)] = -rough
    assert rough_layers(weights @ integrands, [2])[:, 0].tolist() == [False, True]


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


def test_an_unknown_method_is_refused(tiny):
    with pytest.raises(RecallscopeError, match="method must be one of"):
        attribute(tiny("gpt2"), PROMPT, ANSWER, method="fast")


def test_the_gpu_benchmark_runs_on_a_tiny_shape(capsys):
    gpu.main(tiny=True)
    assert "the paper's 38592 tokens" in capsys.readouterr().out
