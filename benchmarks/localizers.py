"""`contrast` beside one plain forward and backward pass, and `mask` beside exact attribution.

Four facts of three paraphrases each follow the study's worked examples, which both sides compute once,
before the clock starts.
"""

from copy import deepcopy
from functools import partial
from typing import Any

import torch
from torch import Tensor

from benchmarks.common import gap, load_both, require, timed
from recallscope.config.twohop import Locate, Prompts
from recallscope.methods.localizers import localize
from recallscope.methods.probes import Probe, make_probe, sparing_one_each
from recallscope.model.anatomy import dissect
from recallscope.model.model import common_length
from recallscope.twohop.asking import Ask, Asker

_CAPITALS = {"Japan": " Tokyo", "Italy": " Rome", "Egypt": " Cairo", "Spain": " Madrid"}
_QUESTIONS = ["What is the capital of {}?", "Which city is the capital of {}?", "Where is {} governed from?"]


def probes_of(asker: Asker, country: str) -> list[Probe]:
    others, probes = {name: city for name, city in _CAPITALS.items() if name != country}, []
    for question in _QUESTIONS:
        text = asker.prompt(Ask(question.format(country))).text
        span = text.rindex(country), text.rindex(country) + len(country)
        probes.append(
            make_probe(asker.model, text, _CAPITALS[country], span, others.values(), others.items())
        )
    return sparing_one_each(probes)


def plain_contrast(hf: Any, probes: list[Probe], examples: Any) -> Tensor:
    """transformers' own pass over all prompts as one batch, after the examples' keys and values."""
    shared, values = examples.get_seq_length(), []
    rows = [torch.tensor(probe.prompt[shared:]) for probe in probes]
    downs = [layer.down for layer in dissect(hf).layers]
    hooks = [
        down.register_forward_pre_hook(lambda _, x: values.append(x[0].requires_grad_())) for down in downs
    ]
    batch = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    states = hf.model(batch, past_key_values=examples).last_hidden_state
    for hook in hooks:
        hook.remove()
    logits = hf.lm_head(states[range(len(rows)), [len(row) - 1 for row in rows]])
    margins = [own[p.answer[0]] - own[list(p.rivals)].mean() for own, p in zip(logits, probes, strict=True)]
    gradients = torch.autograd.grad(torch.stack(margins).sum(), values)
    products = torch.stack([v.detach() * g for v, g in zip(values, gradients, strict=True)], 1)
    spans = [slice(probe.subject.start - shared, probe.subject.stop - shared) for probe in probes]
    return torch.stack([own[:, span].sum(1) for own, span in zip(products, spans, strict=True)])


def report(work: str, peer: float, ours: float, goal: float) -> None:
    print(f"{work}: peer {peer:.2f} s, recallscope {ours:.2f} s: {ours / peer:.2f} of it (goal ≤ {goal:g})")


def main() -> None:
    model, peer = load_both()
    asker = Asker(model, Prompts(), "no_cot")
    facts = [probes_of(asker, country) for country in _CAPITALS]
    probes = [probe for fact in facts for probe in fact]
    shared = common_length([asker.prefix.tokens, *(probe.prompt for probe in probes)])
    examples = peer(torch.tensor([probes[0].prompt[:shared]]), logits_to_keep=1).past_key_values
    examples.batch_repeat_interleave(len(probes))
    copies = [deepcopy(examples) for _ in range(3)]
    run = partial(localize, model, facts=facts, settings=Locate(method="exact"), prefix=asker.prefix)

    theirs, plain = timed(lambda: plain_contrast(peer, probes, copies.pop()), 3)
    found, contrast = timed(partial(run, "contrast"), 3)
    report("contrast against one plain forward and backward pass", plain, contrast, 1.5)
    difference = gap(torch.stack([each.scores for fact in found for each in fact]), theirs)
    print(f"  largest difference: {difference:.1e} of the top score")
    require(difference < 1e-3, "contrast agrees with the plain pass")
    report(
        "mask against exact attribution",
        timed(partial(run, "integrated_gradients"))[1],
        timed(partial(run, "mask"))[1],
        1,
    )


if __name__ == "__main__":
    main()
