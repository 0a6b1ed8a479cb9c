"""The bridge study's test, for one prompt of your own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from math import ceil, nan
from typing import get_args

import torch

from recallscope.bundle import prompts
from recallscope.config.bridge import PatchSite
from recallscope.errors import RecallscopeError
from recallscope.methods.arguments import check_choice, checked_names, prompt_tokens
from recallscope.methods.mediation import NameCodes, UnfitDonor, pair_with_donor, path_directions
from recallscope.methods.transfers import PairEdits, Transfer, transfer_effects
from recallscope.model.model import Model


@dataclass(frozen=True)
class BridgeEffects:
    """Changes in the log-odds of the donor's answer over the prompt's own, in nats."""

    total: float
    """When the donor's subject replaces the prompt's."""
    bridge: float
    """When only the bridge's direction gets the donor's value."""
    answer: float
    """Likewise the answer's: what those tokens already hold of it."""
    bridge_alone: float
    """The bridge's, without the answer's. Only this is evidence of a second hop, and it is a lower bound."""
    placebo: float = nan
    """Likewise that of two other bridges, if they were given."""

    def __repr__(self) -> str:
        shown = (f"{each.name}={getattr(self, each.name):.3f}" for each in fields(self))
        return f"BridgeEffects({', '.join(shown)})"


def usual_layers(layers: int) -> range:
    """For when no other chains can choose them. The first hold little but the token, the last the output."""
    return range(layers // 16, ceil(0.75 * layers))


@torch.inference_mode(False)
def bridge_effects(
    model: Model,
    prompt: str,
    own: Sequence[str],
    donor: Sequence[str],
    *,
    placebo: Sequence[str] | None = None,
    site: PatchSite = "subject",
    layers: range | None = None,
) -> BridgeEffects:
    """How much of the subject's effect on the answer runs through the bridge.

    `own` and `donor` are (subject, bridge, answer). The prompt names the own subject, and the answer is its
    next word. If it names the subject several times, the last is replaced. `placebo` is two other bridges
    of the same kind. The edit covers the tokens from the subject's last up to the prompt's last; with
    `site="last"` it covers that one alone. By default the layers are those from 1/16 to 3/4 of the depth.
    """
    prompt_tokens(model, prompt)
    check_choice("site", site, get_args(PatchSite))
    subjects, bridges, answers = zip(
        checked_names("own", own, 3), checked_names("donor", donor, 3), strict=True
    )
    for part, (first, second) in {"subject": subjects, "bridge": bridges, "answer": answers}.items():
        if first == second:
            raise RecallscopeError(f"The donor needs another {part} than {first!r}.")
    layers = usual_layers(model.layers) if layers is None else layers
    if not (isinstance(layers, range) and layers and set(layers) <= set(range(model.layers))):
        raise RecallscopeError(f"`layers` must be a range within range({model.layers}), and not empty.")
    # Latin letters alone, since other scripts may put no space between words.
    mentions = list(re.finditer(rf"(?<![A-Za-z]){re.escape(subjects[0])}(?![A-Za-z])", prompt))
    if not mentions:
        raise RecallscopeError(f"The prompt does not name the subject {subjects[0]!r}.")
    space = "" if prompt[-1].isspace() else " "
    try:
        pair = pair_with_donor(
            model, prompt, mentions[-1].span(), subjects[1], (space + answers[0], space + answers[1])
        )
    except UnfitDonor as reason:
        raise RecallscopeError(f"The prompt cannot be compared with the donor's: {reason}.") from None
    contrasted = [bridges, answers, *([] if placebo is None else [checked_names("placebo", placebo, 2)])]
    sentences = prompts("twohop")["before_names"]
    codes = NameCodes(model, sentences).of(name for names in contrasted for name in names)
    directions = path_directions(model, pair, *(codes[other] - codes[name] for name, other in contrasted))
    edits = PairEdits(pair, directions, [Transfer(path, site, layers) for path in directions])
    (found,) = transfer_effects(model, [edits])
    return BridgeEffects(found.total, **dict(zip(directions, found.effects, strict=True)))
