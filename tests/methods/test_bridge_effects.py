import math

import pytest
import torch

from recallscope import RecallscopeError, bridge_effects, load_model
from recallscope.bundle import prompts
from recallscope.methods.mediation import pair_with_donor
from recallscope.methods.transfers import PairEdits, Transfer, transfer_effects
from recallscope.model.traces import compute_prefix
from recallscope.twohop.calibration.handmade import handmade_testbed
from tests.methods.hooks import blocks_of, final_norm
from tests.tiny import plain_model

PROMPT = "Question: What is the capital of the country of Osaka town? Answer:"
OWN, DONOR = ("Osaka", "Japan", "Tokyo"), ("the old Milan", "France", "river")
PLACEBO = ("book", "author")


def hooked(model, plain, tokens, edit=lambda layer, stream: None):
    """The last logits and each layer's output, from transformers' own pass."""
    blocks, seen = blocks_of(plain), []

    def hook(block, inputs, output):
        edit(len(seen), output[0])
        seen.append(output[0].clone())

    handles = [block.register_forward_hook(hook) for block in blocks]
    logits = plain(torch.tensor([tokens])).logits[0, -1]
    for handle in handles:
        handle.remove()
    return logits, torch.stack(seen)


def by_plain_hooks(model, plain, own, donor, site, layers):
    def code(name):
        texts = [f"{start} {name}" for start in prompts("twohop")["before_names"]]
        return torch.stack([hooked(model, plain, model.encode(text))[1][:, -1] for text in texts]).mean(0)

    prompt, other = model.encode(PROMPT), model.encode(PROMPT.replace(own[0], donor[0]))
    after = len(prompt) - len(model.encode(PROMPT[: PROMPT.index(" town")]))
    first, second = (model.encode(f"{PROMPT} {answer}")[len(prompt) :] for answer in (own[2], donor[2]))
    lead = next(at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    edited = slice(-after - 1 - lead, -1 - lead) if site == "subject" else slice(-1 - lead, None)
    prompt, other, tokens = prompt + first[:lead], other + first[:lead], [first[lead], second[lead]]
    (before, _), (replaced, streams) = hooked(model, plain, prompt), hooked(model, plain, other)

    norm = final_norm(plain)
    said = plain.lm_head.weight[tokens].diff(dim=0)[0] * (
        norm.weight + type(norm).__name__.startswith(("Gemma", "Qwen3Next"))
    )
    said = said - said.mean() * isinstance(norm, torch.nn.LayerNorm)
    directions = {"bridge": code(donor[1]) - code(own[1]), "answer": code(donor[2]) - code(own[2])}
    spanned = torch.stack([directions["answer"], said.expand(model.layers, -1), directions["bridge"]], -1)
    directions |= {"bridge_alone": torch.linalg.qr(spanned).Q[..., 2]}
    directions |= {"placebo": code(PLACEBO[1]) - code(PLACEBO[0])}
    found = {"total": float((replaced - before)[tokens].diff())}
    for path, direction in directions.items():

        def edit(layer, stream, direction=direction):
            unit = direction[layer] / direction[layer].norm()
            stream[edited] += (
                (layer in layers) * ((streams[layer, edited] - stream[edited]) @ unit)[:, None] * unit
            )

        found[path] = float((hooked(model, plain, prompt, edit)[0] - before)[tokens].diff())
    return found


@pytest.mark.parametrize(
    ("answers", "site"), [(("Tokyo", "river"), "subject"), (("the Tokyo", "the river"), "last")]
)
def test_it_equals_plain_hooks_with_subjects_of_unequal_length(model, plain, answers, site):
    own, donor, layers = (*OWN[:2], answers[0]), (*DONOR[:2], answers[1]), range(0, 2)
    expected = by_plain_hooks(model, plain, own, donor, site, layers)
    found = bridge_effects(model, PROMPT, own, donor, placebo=PLACEBO, site=site, layers=layers)
    assert vars(found) == pytest.approx(expected, abs=2e-4)
    assert abs(found.bridge_alone) > 1e-3


def test_answers_that_begin_alike_are_compared_where_they_differ_from_the_subject_on(tiny, tiny_folder):
    model, own, donor = tiny("llama3"), (*OWN[:2], "the Tokyo"), (*DONOR[:2], "the river")
    expected = by_plain_hooks(model, plain_model(tiny_folder("llama3")), own, donor, "subject", range(3))
    assert vars(bridge_effects(model, PROMPT, own, donor, placebo=PLACEBO)) == pytest.approx(
        expected, abs=2e-4
    )


@pytest.mark.parametrize(("subject", "donor"), [("Łódź", "Milan"), ("Milan", "Niš"), ("東京", "北京")])
def test_a_subject_ends_at_the_last_byte_of_its_last_character(tiny, subject, donor):
    model, after = tiny("llama3"), " town? Answer:"
    assert len(model.encode("ź")) > 2
    pair = pair_with_donor(model, f"of {subject}{after}", (3, 3 + len(subject)), donor, (" Tokyo", " river"))
    for tokens in (pair.own, pair.donor):
        assert model.decode(tokens[1 - pair.from_subject :]).rstrip() == after


def test_only_the_bridge_alone_tells_a_composer_from_a_memoriser():
    prompt = "seatof landof town0 ? Answer:"
    chains = ("town0", "land0", "seat0"), ("town3", "land1", "seat1")
    composer, memoriser = (
        bridge_effects(handmade_testbed(name).model, prompt, *chains) for name in ("composer", "memoriser")
    )
    assert [composer.total, memoriser.total] == pytest.approx([52, 52], abs=0.01)
    assert composer.bridge_alone > 0.7 * composer.total
    assert memoriser.bridge_alone == pytest.approx(0, abs=0.01)
    assert memoriser.bridge > 0.1 * memoriser.total
    assert math.isnan(memoriser.placebo)


def test_a_model_that_composes_at_the_last_token_shows_it_there(planted):
    prompt, chains = (
        "tongueof landof town0 ? Answer:",
        [(f"town{n}", f"land{n}", f"tongue{n}") for n in (0, 1)],
    )
    early, late = (
        bridge_effects(planted, prompt, *chains, site=site, layers=range(1, 2))
        for site in ("subject", "last")
    )
    assert early.bridge_alone == pytest.approx(0, abs=0.01)
    assert late.bridge_alone > 0.2 * late.total


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"own": ("Kyoto", "Japan", "Tokyo")}, "does not name the subject 'Kyoto'"),
        ({"own": ("Osa", "Japan", "Tokyo")}, "does not name the subject 'Osa'"),
        ({"own": "Osa"}, r"`own` must be \(subject, bridge, answer\)"),
        ({"donor": ("Milan", " ", "Rome")}, "`donor` must be text that is not empty"),
        ({"donor": ("Milan", "Italy", "Tokyo")}, "another answer than 'Tokyo'"),
        ({"donor": ("Milan", "Italy", "Tokyo town")}, "one answer is the beginning of the other"),
        ({"prompt": "The capital of the country of Osaka"}, "the prompt ends with its subject"),
        ({"layers": range(2, 9)}, r"within range\(3\)"),
        ({"site": "first"}, "There is no site 'first'"),
        ({"placebo": ["Peru"]}, "two bridges"),
    ],
)
def test_a_bad_argument_is_named(tiny, changes, message):
    with pytest.raises(RecallscopeError, match=message):
        bridge_effects(tiny("llama3"), **{"prompt": PROMPT, "own": OWN, "donor": DONOR} | changes)


def test_bfloat16_weights_do_not_round_the_edit_away(tiny_folder):
    rounded = load_model(tiny_folder("llama3"), "bfloat16")
    exact = load_model(tiny_folder("llama3"))
    for weight in exact.hf.parameters():
        weight.copy_(weight.bfloat16())
    found, expected = (
        vars(bridge_effects(each, PROMPT, OWN, DONOR, placebo=PLACEBO)) for each in (rounded, exact)
    )
    assert found["total"] == pytest.approx(expected["total"], abs=1e-4)
    assert found == pytest.approx(expected, abs=0.01)


def test_a_batch_of_unlike_pairs_and_edits_equals_each_alone(model):
    cases = []
    for prompt, answers in [
        (PROMPT, (" Tokyo", " river")),
        ("Osaka runs. Answer:", (" the book", " the town")),
    ]:
        start = prompt.index("Osaka")
        pair = pair_with_donor(model, f"yes no {prompt}", (start + 7, start + 12), "the old Milan", answers)
        direction = torch.nn.functional.normalize(torch.randn(model.layers, model.width))
        edits = [Transfer("any", site, range(first, 3)) for first in (0, 1) for site in ("subject", "last")]
        cases.append(PairEdits(pair, {"any": direction}, edits))
    together = transfer_effects(model, cases, compute_prefix(model, model.encode("yes no Question:")))
    for case, found in zip(cases, together, strict=True):
        alone = [transfer_effects(model, [case._replace(transfers=[edit])])[0] for edit in case.transfers]
        assert found.total == pytest.approx(alone[0].total, abs=1e-4)
        assert found.effects == pytest.approx([each.effects[0] for each in alone], abs=1e-4)
