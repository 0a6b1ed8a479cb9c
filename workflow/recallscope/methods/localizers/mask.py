"""Learnt multipliers in [0, 1], few of them below 1, that break a fact and spare its rivals' facts.

Each prompt learns its own, which act from the subject on. They are learnt by dual averaging (Xiao 2010): a
neuron's score is the mean, over the steps so far, of the loss's slope in its multiplier, and the multipliers
follow from the scores. So every neuron has a rank, and a set of any size can be taken.

The cheapest way to break a fact is to keep the model from saying the answer at all. So one more prompt is
spared: the same wording with the answer in the subject's place.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import softplus

from recallscope.config.twohop import Locate
from recallscope.methods.attribution import Attribution
from recallscope.methods.probes import Probe, first_token_attributions, pass_cost, tails_of
from recallscope.model.attention import Prefix
from recallscope.model.batching import in_batches
from recallscope.model.logits import log_odds
from recallscope.model.model import Model

VERSION = 1
READS = ("subject", "rivals")

STEPS = 4
FIRST_BUDGET = 16
"""How many multipliers may fall below 1. It doubles while the fact stands, and halves once it is broken."""
BROKEN = -2.0
"""The answer's log-odds at which the fact counts as broken."""
SPARING = 2.0
"""The weight of each spared prompt's loss."""


def score(
    model: Model, probes: Sequence[Probe], settings: Locate, prefix: Prefix | None
) -> list[Attribution]:
    def cost(probe: Probe) -> float:
        return sum(pass_cost(model, each) for each in (probe, *_spared(probe)))

    return in_batches(model, probes, cost, lambda batch: _learn(model, batch, settings.skip_layers, prefix))


def _spared(probe: Probe) -> tuple[Probe, ...]:
    if not probe.subject:
        return probe.spared
    before, after = probe.prompt[: probe.subject.start], probe.prompt[probe.subject.stop :]
    echo = Probe(before + probe.answer + after, probe.answer, range(len(before), len(before + probe.answer)))
    return *probe.spared, echo


def _learn(model: Model, probes: list[Probe], skipped: list[int], prefix: Prefix | None) -> list[Attribution]:
    count, device = len(probes), model.device
    spared = [(index, other) for index, probe in enumerate(probes) for other in _spared(probe)]
    rows = [*probes, *(other for _, other in spared)]
    owner = torch.tensor([*range(count), *(index for index, _ in spared)], device=device)
    targets = [row.answer[0] for row in rows]
    seen: list[Tensor] = []

    def loss(logits: Tensor) -> Tensor:
        odds = log_odds(logits.to(device), targets)
        seen.append(odds.detach())
        lost = (seen[0] - odds)[count:]
        return softplus(odds[:count] - BROKEN).sum() + SPARING * softplus(lost).sum()

    tails = tails_of(model, rows, prefix)
    pull = torch.zeros(count, model.layers, model.neurons, device=device)
    budgets = torch.full((count,), FIRST_BUDGET, device=device)
    clean = found = tails.slopes(loss)
    for step in range(STEPS):
        if step:
            found = tails.slopes(loss, multipliers(pull, budgets)[owner])
            budgets = torch.where(seen[-1][:count] > BROKEN, budgets * 2, (budgets // 2).clamp(min=1))
        pull.index_add_(0, owner, found.slopes)
        pull[:, skipped] = 0
    return first_token_attributions(probes, pull / STEPS, clean.activations[:count], clean.logits[:count])


def multipliers(pull: Tensor, budgets: Tensor) -> Tensor:
    """1 up to the highest pull that is outside a row's budget, and falling from there to 0 at twice that."""
    ranked = pull.flatten(1).sort(descending=True).values
    floor = ranked.gather(1, budgets.clamp(max=ranked.shape[1] - 1)[:, None])[..., None].clamp(min=1e-12)
    return (2 - pull / floor).clamp(0, 1)
