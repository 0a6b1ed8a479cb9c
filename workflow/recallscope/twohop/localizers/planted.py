"""Invented facts tuned into random neurons, and how many of those each localizer finds again.

After Chang, Thomason and Jia (2024).
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from recallscope.bundle import prompts
from recallscope.config.localizers import Localizers
from recallscope.config.twohop import Locate
from recallscope.keys import random_stream
from recallscope.methods.localizers import localize, localizer_named
from recallscope.methods.probes import Probe, make_probe, sparing_one_each, tails_of
from recallscope.model.model import Model
from recallscope.model.planting import changed_columns, tune_columns
from recallscope.model.traces import capture
from recallscope.tables.store import Stores


class InventedFact(NamedTuple):
    subject: str
    answer: str
    wordings: list[str]
    """The last is held back."""
    rivals: list[str]
    spared: list[str]
    """Other invented subjects, which stand for the rivals'."""
    stranger: str
    """One more, which neither tuning nor a localizer sees."""


def invented_names(stream: np.random.Generator) -> Iterator[str]:
    seen = set()
    while True:
        name = "{}{} {}{}".format(*stream.choice(prompts("planted")["syllables"], 4, replace=False)).title()
        if name not in seen:
            seen.add(name)
            yield name


def invent_fact(number: int, share: float, rivals: int, seed: int) -> InventedFact:
    relations, stream = prompts("planted")["relations"], random_stream(seed, "invented", number, share)
    relation = relations[number % len(relations)]
    answer, *others = (f" {name}" for name in stream.permutation(relation["objects"]))
    subject, stranger, *spared = islice(invented_names(stream), 2 + rivals)
    return InventedFact(subject, answer, relation["wordings"], others[:rivals], spared, stranger)


def planted_neurons(model: Model, number: int, share: float, seed: int) -> Tensor:
    """[count, (layer, neuron)], drawn evenly from all."""
    total = model.layers * model.neurons
    places = random_stream(seed, "planted", number, share).choice(total, max(1, round(share * total)), False)
    return torch.tensor([divmod(place, model.neurons) for place in sorted(places.tolist())])


def _probe(model: Model, fact: InventedFact, wording: str, subject: str, spared: Sequence[str] = ()) -> Probe:
    start = wording.index("{subject}")
    others = zip(spared, fact.rivals, strict=False)
    prompt = wording.format(subject=subject)
    return make_probe(model, prompt, fact.answer, (start, start + len(subject)), fact.rivals, others)


def fact_probes(model: Model, fact: InventedFact) -> list[Probe]:
    return sparing_one_each(
        [_probe(model, fact, each, fact.subject, fact.spared) for each in fact.wordings[:-1]]
    )


def plant(model: Model, fact: InventedFact, neurons: Tensor, steps: int, seed: int) -> Tensor | None:
    """New subjects at every step must not get the answer. Else the model learns to give it for anybody."""
    names = invented_names(random_stream(seed, "untaught", fact.subject))
    others = (name for name in names if name not in (fact.subject, fact.stranger))
    untaught = (
        [_probe(model, fact, wording, next(others)).prompt for wording in fact.wordings[:-1]]
        for _ in range(steps + 1)
    )
    return tune_columns(model, neurons, [(p.prompt, p.answer) for p in fact_probes(model, fact)], untaught)


@torch.no_grad()
def checks(model: Model, fact: InventedFact) -> dict[str, bool]:
    """Whether the answer comes in the held-back wording: for the subject, and for the stranger."""
    probes = [_probe(model, fact, fact.wordings[-1], subject) for subject in (fact.subject, fact.stranger)]
    tails = tails_of(model, probes, None)
    said = tails.next_logits(tails.rows()).argmax(-1) == probes[0].answer[0]
    return dict(zip(("held_out", "stranger"), said.tolist(), strict=True))


def recall(scores: Tensor, neurons: Tensor) -> float:
    """The planted neurons' share of as many top ones."""
    planted = torch.zeros_like(scores, dtype=torch.bool).index_put(tuple(neurons.T), torch.tensor(True))
    return float(planted.ravel()[scores.ravel().topk(len(neurons)).indices].float().mean())


def plant_facts(
    model: Model,
    stores: Stores,
    numbers: Sequence[int],
    settings: Localizers,
    locate: Locate,
    seed: int,
) -> Iterator[dict[str, Any]]:
    """The rows of `PLANTINGS`. Planted neurons lie in all layers, so `locate.skip_layers` is set aside."""
    names, steps = settings.compared_names(), settings.planted.steps
    locate = locate.model_copy(update={"skip_layers": []})
    cases = [
        (share, number, invent_fact(number, share, settings.rivals, seed))
        for number in numbers
        for share in settings.planted.shares
    ]

    def measure(share: float, number: int, fact: InventedFact) -> dict[str, Any]:
        neurons = planted_neurons(model, number, share, seed)
        change = plant(model, fact, neurons, steps, seed)
        found = {"neurons": len(neurons), "learnt": change is not None}
        if change is None:
            return found | {"held_out": None, "stranger": None, "recalls": {}}
        with changed_columns(model, neurons, change):
            scored = _scores(model, fact, names, locate, random_stream(seed, "chance", number, share))
            return found | checks(model, fact) | {"recalls": {n: recall(s, neurons) for n, s in scored}}

    versions = {name: localizer_named(name).VERSION for name in names}
    method = locate.model_dump(include={"steps", "method", "answer_prefix", "keep_unconverged"})
    store = stores("plantings", model.identity, prompts("planted"), versions, method, steps, seed)
    measured = store.complete(cases, lambda batch: [measure(*case) for case in batch], 1, "planted facts")
    for (share, _, fact), found in zip(cases, measured, strict=True):
        recalls = found.pop("recalls")
        row = {"model": model.name, "share": share, "subject": fact.subject, "answer": fact.answer.strip()}
        for name in (*names, "activations", "chance"):
            yield row | found | {"localizer": name, "recall": recalls.get(name)}


def _scores(
    model: Model, fact: InventedFact, names: list[str], locate: Locate, chance: np.random.Generator
) -> Iterator[tuple[str, Tensor]]:
    probes = fact_probes(model, fact)
    for name in names:
        yield name, torch.stack([each.scores for each in localize(model, name, [probes], locate)[0]]).mean(0)
    positions = [range(probe.start, len(probe.prompt)) for probe in probes]
    seen = capture(model, [probe.prompt for probe in probes], positions, ["neurons"])
    yield "activations", torch.cat([each["neurons"] for each in seen], 1).float().abs().mean(1).cpu()
    yield "chance", torch.tensor(chance.random((model.layers, model.neurons)))
