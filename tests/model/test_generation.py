from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from recallscope.model import generation
from recallscope.model.anatomy import dissect
from recallscope.model.generation import Request, Stage, generate
from recallscope.model.neurons import Edit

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
