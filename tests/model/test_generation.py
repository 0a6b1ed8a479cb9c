import random
from contextlib import ExitStack
from dataclasses import replace
from itertools import takewhile

import pytest
import torch
from torch.testing import assert_close

from recallscope.model import generation
from recallscope.model.anatomy import dissect
from recallscope.model.continuation import continued
from recallscope.model.generation import Request, Stage, generate
from recallscope.model.neurons import Edit
from recallscope.model.replies import Script, Writer
from recallscope.model.traces import compute_prefix
from tests.tiny import plain_model

START = "The river runs through the old town. "
TEXTS = [START + "Who?", START + "What is the capital of Japan? Answer:", START + "Which language"]
NEURONS = ((2, 5), (0, 3), (0, 40), (1, 7), (1, 8), (2, 30))


def plain_pass(plain, tokens, edit=None):
    """Logits, and [2, layers, positions, neurons] of act(gate) and the down input, by ordinary hooks."""
    gates, products, handles = [], [], []

    def before_down(index, values):
        products.append(values[0].clone())
        values = values.clone()
        for layer, neuron in edit.neurons if edit else ():
            if layer == index:
                values[0, edit.start :, neuron] *= edit.factor
        return values

    for index, layer in enumerate(dissect(plain).layers):
        handles.append(layer.activation.register_forward_hook(lambda _, __, out: gates.append(out[0])))
        handles.append(layer.down.register_forward_pre_hook(lambda _, args, i=index: before_down(i, args[0])))
    logits = plain(torch.tensor([tokens])).logits[0]
    for handle in handles:
        handle.remove()
    return logits, torch.stack([torch.stack(gates), torch.stack(products)])


def plain_reply(model, plain, tokens, count, edit=None):
    reply = []
    while len(reply) < count:
        token = int(plain_pass(plain, [*tokens, *reply], edit)[0][-1].argmax())
        if token in model.stop_tokens:
            break
        reply.append(token)
    return reply


def test_each_row_gets_its_own_edit(model, plain):
    edits = [None, Edit(NEURONS, 0.0, 7), Edit(NEURONS[:3], 40.0, 9), Edit(NEURONS, 1.0, 7)]
    requests = [Request(tuple(model.encode(text)), edit) for text in TEXTS for edit in edits]
    replies = [reply.tokens for reply in generate(model, requests, [Stage(6)])]
    assert replies == [plain_reply(model, plain, request.tokens, 6, request.edit) for request in requests]
    assert replies[0::4] == replies[3::4] != replies[2::4]


def test_activations_are_those_of_a_plain_pass_over_the_whole_reply(model, plain):
    sets = (NEURONS, NEURONS[:1], ())
    requests = [Request(tuple(model.encode(text)), watch=sets, watch_start=8) for text in TEXTS]
    for request, reply in zip(
        requests, generate(model, requests, [Stage(3), Stage(4, cue=" Answer:")]), strict=True
    ):
        values = plain_pass(plain, [*request.tokens, *reply.tokens])[1][:, :, 8:]
        for number, neurons in enumerate(sets[:2]):
            expected = torch.stack([values[:, layer, :, neuron] for layer, neuron in neurons]).mean(0)
            assert_close(reply.activations[..., number], expected, atol=1e-4, rtol=1e-4)
        assert reply.activations[..., 2].isnan().all()


def test_a_later_stage_goes_on_from_its_cue(model, plain):
    tokens = tuple(model.encode(TEXTS[1]))
    (reply,) = generate(model, [Request(tokens)], [Stage(3), Stage(4, cue="\nAnswer:")])
    head = reply.tokens[: reply.starts[1]]
    assert model.decode(head, after=tokens) == reply.texts[0] + "\nAnswer:"
    assert reply.tokens[len(head) :] == plain_reply(model, plain, [*tokens, *head], 4)


@pytest.mark.parametrize(
    ("script", "texts", "whole", "cut_off"),
    [
        (" the old\nAnswer:| Tokyo\n", [" the old\n", " Tokyo"], " the old\nAnswer: Tokyo\n", [False, False]),
        (" the old</s>| Tokyo</s>", [" the old", " Tokyo"], " the old\nAnswer: Tokyo", [False, False]),
        (" the#|\nTokyo\n", [" the", "\nTokyo"], " the\nAnswer:\nTokyo\n", [False, False]),
        (" the" * 12 + "| no\n", [" the" * 12, " no"], " the" * 12 + "\nAnswer: no\n", [True, False]),
    ],
    ids=["own cue", "end token", "stop string", "limit"],
)
def test_how_stages_end(tiny, monkeypatch, script, texts, whole, cut_off):
    model = tiny("gpt2")
    tokens = iter([token for part in script.split("|") for token in model.encode(part)])
    monkeypatch.setattr(generation, "_choose", lambda *_: [next(tokens)])
    stages = [Stage(12, ("#",)), Stage(12, ("\n",), cue="\nAnswer:")]
    (reply,) = generate(model, [Request(tuple(model.encode("Who?")))], stages)
    assert (reply.texts, model.decode(reply.tokens), reply.cut_off) == (texts, whole, cut_off)


def test_a_bias_acts_only_on_the_first_token_of_the_last_stage(tiny):
    model = tiny("llama3")
    request = Request(tuple(model.encode(TEXTS[0])), bias=((77, 100.0),))
    (reply,) = generate(model, [request], [Stage(3), Stage(3, cue=" Answer:")])
    assert [index for index, token in enumerate(reply.tokens) if token == 77] == [reply.starts[1]]


def test_batches_shrink_when_memory_runs_out(tiny, monkeypatch):
    model = replace(tiny("qwen2"))
    requests = [Request(tuple(model.encode(text))) for text in TEXTS]
    expected, run = generate(model, requests, [Stage(4)]), generation.run

    def small_card(model, rows, hooks):
        if len(rows.lengths) > 1:
            raise torch.OutOfMemoryError
        return run(model, rows, hooks)

    monkeypatch.setattr(generation, "run", small_card)
    assert generate(model, requests, [Stage(4)]) == expected
    assert model.batch_bytes < tiny("qwen2").batch_bytes


def drafts_of(reply):
    """Right, cut short, too long, and wrong from each of several tokens on."""
    wrong = [(*reply[:at], 9, *reply[at + 1 :]) for at in range(0, len(reply), 2)]
    return [tuple(reply), tuple(reply[:2]), (*reply, 9, 9), *wrong]


@pytest.mark.parametrize(("family", "batch_bytes"), [("llama2", 1e9), ("gemma2", 1e9), ("gpt2", 6e5)])
def test_a_draft_changes_nothing_and_gives_the_log_odds_after_it(model, plain, batch_bytes, monkeypatch):
    stages, tokens = [Stage(4), Stage(3, cue=" Answer:")], tuple(model.encode(TEXTS[1]))
    edits = [None, Edit(NEURONS, 0.0, 7), Edit(NEURONS[3:], 40.0, 9), Edit(NEURONS[:1], 40.0, 7)]
    requests = [Request(tokens, edit, (NEURONS[:1],), 8) for edit in edits]
    requests[1] = replace(requests[1], bias=((77, 100.0),))
    monkeypatch.setattr(generation, "_CHECKED", 3)
    alone = [generate(model, [request], stages)[0] for request in requests]
    drafts = drafts_of(alone[0].tokens)
    drafted = [replace(request, draft=draft, target=17) for draft in drafts for request in requests]
    replies = generate(replace(model, batch_bytes=batch_bytes), drafted, stages)
    for request, reply, expected in zip(drafted, replies, alone * len(drafts), strict=True):
        assert_close(reply.activations, expected.activations, atol=1e-4, rtol=1e-4)
        assert replace(reply, activations=None, log_odds=None) == replace(expected, activations=None)
        p = plain_pass(plain, [*tokens, *request.draft], request.edit)[0][-1].softmax(-1)[17]
        assert reply.log_odds == pytest.approx(float(p.logit()), abs=1e-3)


def test_rows_share_the_layers_below_their_edits_and_a_right_draft_spares_the_steps(tiny):
    model, seen = tiny("llama3"), []
    tokens = tuple(model.encode(TEXTS[0]))
    (reply,) = generate(model, [Request(tokens)], [Stage(5)])
    edits = [None, *(Edit(((layer, 3),), 1.0001) for layer in (0, 2, 2))]
    requests = [Request(tokens, edit, draft=tuple(reply.tokens), target=n) for n, edit in enumerate(edits)]
    with ExitStack() as hooks:
        for layer in model.anatomy.layers:
            hooks.enter_context(layer.down.register_forward_hook(lambda *io: seen.append(io[2].shape[1])))
        assert [each.tokens for each in generate(model, requests, [Stage(5)])] == [reply.tokens] * 4
    assert seen == [rows * (len(tokens) + 5) for rows in (2, 2, 4)]


def test_rows_that_end_early_leave_the_others_as_they_were(tiny, tiny_folder):
    model, plain = replace(tiny("qwen2")), plain_model(tiny_folder("qwen2"))
    model.stop_tokens = frozenset(range(0, model.vocabulary, 5))
    requests = [Request((5, 6, token), Edit(((token % 3, token),), 30.0)) for token in range(10, 40)]
    replies = [reply.tokens for reply in generate(model, requests, [Stage(8)])]
    assert replies == [plain_reply(model, plain, request.tokens, 8, request.edit) for request in requests]
    assert len(set(map(len, replies))) > 4


@pytest.mark.parametrize("family", ["llama2", "gpt2"])
def test_decoding_only_where_a_stage_may_end_equals_decoding_at_every_token(model, monkeypatch):
    stages = [Stage(40, ("Question", "é", "o t", "no ")), Stage(9, ("\n",), cue="\nAnswer:")]
    pieces = ["Quest", "ion", "Question", " the", "é", "è", "\n", " ", "Answer", ":", " no", " Tokyo", "t"]
    chance, request = random.Random(0), Request(tuple(model.encode("Who?")))

    def written(tokens):
        writer = Writer(Script(model, stages), request, 0)
        for token in takewhile(lambda _: not writer.done, tokens):
            writer.write(token)
        return writer.reply

    scripts = [model.encode("".join(chance.choices(pieces, k=30)))[1:] for _ in range(150)]
    replies = list(map(written, scripts))
    monkeypatch.setattr(Script, "may_end", lambda *_: True)
    assert replies == list(map(written, scripts))
    assert len({reply.starts[-1] for reply in replies}) > 10


def test_prompts_go_on_together_as_each_does_alone(model, plain):
    prompts, counts = [model.encode(text) for text in [*TEXTS, TEXTS[0]]], [1, 4, 0, 3]
    expected = [list(prompt) for prompt in prompts]
    for tokens, count in zip(expected, counts, strict=True):
        for _ in range(count):
            tokens.append(int(plain_pass(plain, tokens)[0][-1].argmax()))
    assert continued(model, prompts, counts, compute_prefix(model, prompts[0][:5])) == expected
