"""Each localizer against torch's own hooks, on every family."""

import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import pytest
import torch
from torch.nn.functional import softplus
from torch.testing import assert_close

from recallscope import RecallscopeError, find_neurons, load_model
from recallscope.bundle import ROOT
from recallscope.config.twohop import Locate
from recallscope.methods.localizers import direct, localize, mask
from recallscope.methods.probes import make_probe, sparing_one_each
from recallscope.model.traces import compute_prefix
from tests.methods import hooks
from tests.tiny import plain_model
from tests.twohop.planted import PLANTED

pytestmark = pytest.mark.filterwarnings("ignore:.*probability")
EXAMPLE = "Question: Who, where and when? Answer: yes\n"
WORDINGS = ["The author of {} was born in", "{} runs through", "Which language is spoken in {}"]
RIVALS = {"the old town": " France", "Tokyo": " that"}


def probes_for(model, lead="", subject="the book", answer=" the"):
    starts = [len(lead) + wording.index("{}") for wording in WORDINGS]
    return sparing_one_each(
        [
            make_probe(
                model,
                lead + text.format(subject),
                answer,
                (at, at + len(subject)),
                RIVALS.values(),
                RIVALS.items(),
            )
            for text, at in zip(WORDINGS, starts, strict=True)
        ]
    )


def scaled_logits(hf, tokens, multipliers, positions):
    """The next logits with the neurons at these positions times [layers, neurons], and the neurons."""
    seen, inside = [], torch.tensor([place in positions for place in range(len(tokens))])[:, None]

    def scale(_, inputs):
        seen.append(inputs[0][0].detach())
        return inputs[0] * torch.where(inside, multipliers[len(seen) - 1], 1)

    with ExitStack() as stack:
        for down in hooks.parts(hf)[1]:
            stack.enter_context(down.register_forward_pre_hook(scale))
        return hf(torch.tensor([tokens])).logits[0, -1], torch.stack(seen)


def plain_mask(hf, probe, shape):
    pull, budget, clean = torch.zeros(shape), mask.FIRST_BUDGET, None
    echo = replace(probe, prompt=list(probe.prompt))
    echo.prompt[probe.subject.start : probe.subject.stop] = probe.answer
    for step in range(mask.STEPS):
        floor = max(pull.ravel().sort(descending=True).values[min(budget, pull.numel() - 1)], 1e-12)
        multipliers = (1 - (pull / floor - 1).clamp(0, 1)).requires_grad_()
        odds = []
        for each in (probe, *probe.spared, echo):
            logits, _ = scaled_logits(hf, each.prompt, multipliers, range(each.start, len(each.prompt)))
            odds.append(logits.double().softmax(-1)[each.answer[0]].logit())
        clean = clean or [value.detach() for value in odds]
        loss = softplus(odds[0] - mask.BROKEN) + mask.SPARING * sum(
            softplus(clean[i] - odds[i]) for i in (1, 2)
        )
        pull += torch.autograd.grad(loss, multipliers)[0]
        if step:
            budget = budget * 2 if odds[0] > mask.BROKEN else max(budget // 2, 1)
    return pull / mask.STEPS


@torch.no_grad()
def plain_direct(hf, tokens, target, width):
    """Reads each neuron's output off the block's own, with and without it."""
    gains = []
    for block, down in zip(*hooks.parts(hf)[:2], strict=True):
        after = []
        keep = torch.cat([torch.ones(1, width), 1 - torch.eye(width)])[:, None]

        def run(silent, keep=keep, block=block, down=down, after=after):
            with (
                down.register_forward_pre_hook(lambda _, inputs: inputs[0] * keep),
                down.register_forward_hook(lambda _, __, output: output * (not silent)),
                block.register_forward_hook(
                    lambda _, __, y: after.append(y[0] if isinstance(y, tuple) else y)
                ),
            ):
                hf(torch.tensor([tokens] * len(keep)))
            return after[-1][:, -1]

        streams, before = run(False), run(True)[:1]
        read = hooks.unembedded(hf, torch.cat([before, before + streams[:1] - streams[1:]])).log_softmax(-1)
        gains.append(read[1:, target] - read[0, target])
    return torch.stack(gains)


def test_the_subjects_positions_spell_the_subject(model):
    for probe in probes_for(model, EXAMPLE):
        for each, name in [(probe, "the book"), *((other, None) for other in probe.spared)]:
            spelt = model.decode(each.prompt[each.subject.start : each.subject.stop]).strip()
            assert spelt == name if name else spelt in RIVALS


@pytest.mark.parametrize("lead", ["", EXAMPLE])
def test_contrast_equals_plain_hooks(model, plain, lead):
    facts = [probes_for(model, lead), probes_for(model, lead, "Japan", " river")]
    prefix = compute_prefix(model, model.encode(lead)) if lead else None
    for probes, found in zip(facts, localize(model, "contrast", facts, Locate(), prefix), strict=True):
        for probe, ours in zip(probes, found, strict=True):
            ones = torch.ones(model.layers, model.neurons, requires_grad=True)
            logits, values = scaled_logits(plain, probe.prompt, ones, probe.subject)
            (expected,) = torch.autograd.grad(
                logits[probe.answer[0]] - logits[list(probe.rivals)].mean(), ones
            )
            assert expected.abs().max() > 1e-3
            assert_close(ours.scores, expected, atol=2e-5, rtol=1e-3)
            assert_close(ours.activations, values[:, probe.subject].mean(1), atol=1e-4, rtol=1e-3)
            assert_close(ours.probabilities, logits.softmax(-1)[probe.answer[:1]], atol=1e-6, rtol=1e-3)


def test_mask_equals_plain_hooks(model, plain, monkeypatch):
    monkeypatch.setattr(mask, "FIRST_BUDGET", 4)
    monkeypatch.setattr(mask, "BROKEN", -7.0)  # near a random model's log-odds, so budgets rise and fall
    probes = probes_for(model, EXAMPLE)
    (found,) = localize(model, "mask", [probes], Locate())
    for probe, ours in zip(probes, found, strict=True):
        expected = plain_mask(plain, probe, ours.scores.shape)
        assert_close(ours.scores, expected, atol=2e-3 * float(expected.max()), rtol=0)


def test_direct_equals_plain_hooks_and_its_tangent_finds_the_top(model, plain, monkeypatch):
    probe = probes_for(model)[0]
    expected = plain_direct(plain, probe.prompt, probe.answer[0], model.neurons)
    assert_close(localize(model, "direct", [[probe]], Locate())[0][0].scores, expected, atol=2e-5, rtol=1e-3)
    monkeypatch.setattr(direct, "EXACT", 30)
    screened = localize(model, "direct", [[probe]], Locate())[0][0].scores
    assert_close(screened.ravel().topk(15), expected.ravel().topk(15), atol=2e-5, rtol=1e-3)
    # The log-probability is concave in the normed stream, so without a soft-cap its tangent lies above it.
    assert (screened - expected).max() > 1e-4
    assert model.anatomy.logit_cap or (screened - expected).min() > -1e-4


@pytest.mark.parametrize("name", ["contrast", "mask", "direct"])
def test_batches_and_skipped_layers(tiny, name):
    model = tiny("mistral")
    facts, settings = [probes_for(model), [], probes_for(model, EXAMPLE)], Locate(skip_layers=[1])
    together = localize(model, name, facts, settings)
    alone = localize(replace(model, batch_bytes=1), name, facts, settings)
    assert list(map(len, together)) == [3, 0, 3]
    for ours, theirs in zip(together[0] + together[2], alone[0] + alone[2], strict=True):
        assert_close(ours.scores, theirs.scores, atol=1e-4, rtol=1e-3)
        assert ours.scores[0].any() and not ours.scores[1].any()


@pytest.mark.parametrize("name", ["contrast", "mask", "direct"])
def test_bfloat16_and_a_model_in_memory_find_much_the_same(tiny, tiny_folder, name):
    model, options = tiny("qwen2"), {"localizer": name, "subject": "the book", "rivals": RIVALS, "top": 10}
    hf = plain_model(tiny_folder("qwen2")).to(torch.bfloat16).requires_grad_()
    prompts = [wording.format("the book") for wording in WORDINGS]
    with torch.inference_mode():
        ours, theirs = (
            find_neurons(each, prompts, " the", **options)
            for each in (model, load_model(hf, tokenizer=model.tokenizer))
        )
    assert len(ours.merge(theirs, on=["layer", "neuron"])) >= 7
    assert all(weight.grad is None for weight in hf.parameters())


@pytest.mark.parametrize("name", ["mask", "direct"])
def test_a_fact_built_by_hand_is_found_without_its_decoys(planted, name):
    options = {"localizer": name, "subject": "town2", "rivals": {"town3": " land3"}}
    found = find_neurons(planted, ["landof town2 :", "so landof town2 ? :"], " land2", **options)
    assert sorted(zip(found.layer, found.neuron, strict=True)) == PLANTED["town2"]


def test_the_subject_is_its_last_whole_mention(tiny):
    model, prompt = tiny("llama3"), "Japan? The capital of Japan is Japanese, in"
    found = find_neurons(
        model, prompt, " the", localizer="contrast", subject=" Japan", rivals=[" that"], top=5
    )
    at = prompt.index("Japan is")
    ((expected,),) = localize(
        model, "contrast", [[make_probe(model, prompt, " the", (at, at + 5), [" that"])]], Locate()
    )
    assert found.score.tolist() == pytest.approx(expected.scores.ravel().topk(5).values.tolist())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subject": None}, "needs the `subject`"),
        ({"subject": "Italy"}, "'Italy' is not in the prompt"),
        ({"subject": " "}, "`subject` must be text"),
        ({"subject": 3}, "`subject` must be text"),
        ({"rivals": " that"}, "a list of answers"),
        ({"rivals": [None]}, "`rivals` must be text"),
        ({"rivals": RIVALS, "subject": None, "localizer": "mask"}, "whose place they take"),
        ({"skip_layers": [3]}, "layers 0 to 2"),
    ],
)
def test_a_bad_argument_is_explained(tiny, options, message):
    options = {"localizer": "contrast", "subject": "the book", "rivals": [" that"]} | options
    with pytest.raises(RecallscopeError, match=message):
        find_neurons(tiny("qwen2"), hooks.PROMPT, " the", **options)


@pytest.mark.parametrize("rivals", [(), [" the river"]])
def test_with_no_rival_that_begins_otherwise_all_tokens_stand_in(tiny, rivals):
    model = tiny("qwen2")
    with pytest.warns(UserWarning, match="no `rivals`"):
        found = find_neurons(
            model, hooks.PROMPT, " the", localizer="contrast", subject="book", rivals=rivals, top=5
        )
    probe = make_probe(model, hooks.PROMPT, " the", (18, 22))
    ((against_all,),) = localize(
        model, "contrast", [[replace(probe, rivals=tuple(range(model.vocabulary)))]], Locate()
    )
    assert found.score.tolist() == pytest.approx(against_all.scores.ravel().topk(5).values.tolist(), rel=1e-4)


def test_the_warning_on_a_norm_after_the_mlp_names_what_to_use(tiny, recwarn):
    with pytest.warns(UserWarning, match="`contrast` or `mask`"):
        find_neurons(tiny("gemma2"), hooks.PROMPT, " the")
    find_neurons(tiny("gemma2"), hooks.PROMPT, " the", localizer="mask")
    assert not [each for each in recwarn if "norm follows" in str(each.message)]


def test_one_more_file_is_one_more_localizer_in_the_settings(tmp_path):
    package = shutil.copytree(ROOT / "workflow" / "recallscope", tmp_path / "recallscope")
    shutil.copy(package / "methods/localizers/direct.py", package / "methods/localizers/mine.py")
    code = """from recallscope.config.localizers import Localizers
assert Localizers(beside=["mine"]).compared_names()[-1] == "mine" """
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)
