"""Activation times the gradient of the answer's logit less its rivals' mean, over the subject's tokens."""

import warnings
from collections.abc import Sequence

import torch

from recallscope.config.twohop import Locate
from recallscope.errors import RecallscopeError
from recallscope.methods.attribution import Attribution
from recallscope.methods.probes import Probe, first_token_attributions, pass_cost, tails_of
from recallscope.model.attention import Prefix
from recallscope.model.batching import in_batches
from recallscope.model.model import Model

VERSION = 1
READS = ("subject", "rivals")


def score(
    model: Model, probes: Sequence[Probe], settings: Locate, prefix: Prefix | None
) -> list[Attribution]:
    if not all(probe.subject for probe in probes):
        raise RecallscopeError("`contrast` needs the `subject`, as it stands in the prompts.")
    if not all(probe.rivals for probe in probes):
        warnings.warn(
            "`contrast` has no `rivals` that begin with another token than the answer, so the mean of all "
            "logits stands in. Its neurons may then stand for the kind of answer, and not for the fact.",
            stacklevel=2,
        )

    def measure(batch: list[Probe]) -> list[Attribution]:
        weights = torch.zeros(len(batch), model.vocabulary)
        for row, probe in zip(weights, batch, strict=True):
            row[list(probe.rivals) or slice(None)] = -1 / (len(probe.rivals) or model.vocabulary)
            row[probe.answer[0]] += 1
        found = tails_of(model, batch, prefix).slopes(
            lambda logits: (logits * weights.to(logits)).sum(), counts=[len(probe.subject) for probe in batch]
        )
        return first_token_attributions(batch, found.slopes, found.activations, found.logits)

    return in_batches(model, probes, lambda probe: pass_cost(model, probe), measure)
