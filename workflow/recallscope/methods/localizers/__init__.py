"""Ways to score each neuron for a fact. A file here is a localizer, under the file's name, if it has:

- `score(model, probes, settings, prefix)`, which gives an `Attribution` for each `Probe`;
- `READS`, those of `find_neurons`' arguments `subject` and `rivals` that its scores depend on;
- `VERSION`, a number to raise when its scores change, so that the workflow computes them again.
"""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from itertools import islice
from types import ModuleType

import torch

from recallscope.config.twohop import Locate
from recallscope.methods.attribution import Attribution, check_skipped, without_unconverged
from recallscope.methods.probes import Probe
from recallscope.model.attention import Prefix
from recallscope.model.model import Model


def localizer_named(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


def localize(
    model: Model, name: str, facts: Sequence[Sequence[Probe]], settings: Locate, prefix: Prefix | None = None
) -> list[list[Attribution]]:
    """The scores for each prompt of each fact. They are 0 in skipped and unconverged layers."""
    model.anatomy.require_parts(f"The localizer `{name}`")
    check_skipped(model, settings.skip_layers)
    probes = [probe for fact in facts for probe in fact]
    skipped = torch.tensor(settings.skip_layers, dtype=torch.long)
    scored = localizer_named(name).score(model, probes, settings, prefix) if probes else []
    found = (replace(each, scores=each.scores.index_fill(0, skipped, 0)) for each in scored)
    by_fact = [list(islice(found, len(fact))) for fact in facts]
    return by_fact if settings.keep_unconverged else list(map(without_unconverged, by_fact))
