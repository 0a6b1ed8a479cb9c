"""How much of a subject's effect on the answer runs along one direction of the residual stream.

1. A *donor* run is the prompt with another subject, which leads to another bridge and answer. The total
   effect is the change in the log-odds of the donor's answer over the prompt's own.
2. A name's *code* in a layer is the mean residual at its last token in a few neutral sentences.
   A path's direction is the difference of two codes.
3. In the prompt's own run, the residual's coordinate along that direction is set to the donor run's.
   The path's effect is the change in the same log-odds. `transfers.py` does this step.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from recallscope.model.anatomy import weight_of
from recallscope.model.model import Model, common_length
from recallscope.model.prompts import last_token_before
from recallscope.model.traces import capture, compute_prefix

_NEGLIGIBLE = 1e-3  # of a direction's length: what is left of it after a projection is then rounding


class UnfitDonor(ValueError):
    """The two runs cannot be compared. The message says why."""


@dataclass(frozen=True)
class DonorPair:
    """A prompt's tokens and the donor's. Both go on with whatever their answers begin with alike."""

    own: tuple[int, ...]
    donor: tuple[int, ...]
    from_subject: int
    """How many tokens each has from its subject's last on. All but the first of these are the same."""
    from_last: int
    """Likewise from the prompt's last token on."""
    answers: tuple[int, int]
    """The first token in which the answers differ: the own one, then the donor's."""


def pair_with_donor(
    model: Model, prompt: str, subject: tuple[int, int], donor_subject: str, answers: tuple[str, str]
) -> DonorPair:
    """`subject` is a span of characters. The runs are aligned from their ends, so lengths may differ."""
    start, end = subject
    other = prompt[:start] + donor_subject + prompt[end:]
    runs = []
    for text, stop, answer in zip((prompt, other), (end, start + len(donor_subject)), answers, strict=True):
        tokens, spelt = model.encode_answer(text, answer)
        runs.append((tokens, last_token_before(model.encode_with_spans(text + answer)[1], stop), spelt))
    (own, own_at, own_answer), (donor, donor_at, donor_answer) = runs
    if own_at >= len(own) - 1:
        raise UnfitDonor("the prompt ends with its subject")
    if own[own_at + 1 :] != donor[donor_at + 1 :]:
        raise UnfitDonor("the text after the subject is split into other tokens")
    shared = common_length([own_answer, donor_answer])
    if shared == min(len(own_answer), len(donor_answer)):
        raise UnfitDonor("one answer is the beginning of the other")
    lead, differing = own_answer[:shared], (own_answer[shared], donor_answer[shared])
    return DonorPair((*own, *lead), (*donor, *lead), len(own) - own_at + shared, 1 + shared, differing)


class NameCodes:
    """Each name's code, [layers, width]. The name ends each of the sentences."""

    def __init__(self, model: Model, sentences: Sequence[str]) -> None:
        self._model, self._sentences = model, sentences
        self._known: dict[str, Tensor] = {}
        with torch.no_grad():
            self._starts = [compute_prefix(model, model.encode(sentence)) for sentence in sentences]

    def of(self, names: Iterable[str]) -> Mapping[str, Tensor]:
        """With at least these names. Earlier ones are kept while they fit half of the batch memory."""
        model = self._model
        if 4 * model.layers * model.width * len(self._known) > model.batch_bytes / 2:
            self._known = {}
        new, readings = [name for name in dict.fromkeys(names) if name not in self._known], []
        for sentence, start in zip(self._sentences, self._starts, strict=True):
            texts = [model.encode(f"{sentence} {name}") for name in new]
            seen = capture(model, texts, [[-1]] * len(texts), ["resid_post"], prefix=start)
            readings.append([each["resid_post"][:, 0].float() for each in seen])
        self._known |= {name: torch.stack(own).mean(0) for name, *own in zip(new, *readings, strict=True)}
        return self._known


def path_directions(
    model: Model, pair: DonorPair, bridge: Tensor, answer: Tensor, placebo: Tensor | None = None
) -> dict[str, Tensor]:
    """Each path's unit direction, [layers, width], from the differences of its two names' codes.

    `bridge_alone` loses the answer in both its forms: as a name that is read, and as a token that is said.
    """
    answers = _unit(answer)
    said = _logit_direction(model, *pair.answers).to(answer).expand_as(answer)
    alone = _unit(bridge, without=[answers, _unit(said, without=[answers])])
    directions = {"bridge": _unit(bridge), "answer": answers, "bridge_alone": alone}
    return directions if placebo is None else directions | {"placebo": _unit(placebo)}


def _unit(vectors: Tensor, without: Sequence[Tensor] = ()) -> Tensor:
    """Less their parts along orthonormal directions. Zero where nothing is left."""
    left = vectors - sum((vectors * each).sum(-1, keepdim=True) * each for each in without)
    length = left.norm(dim=-1, keepdim=True)
    return torch.where(length > _NEGLIGIBLE * vectors.norm(dim=-1, keepdim=True), left / length, 0)


def _logit_direction(model: Model, own: int, donor: int) -> Tensor:
    """What the final norm and the unembedding read for the log-odds. At zero a norm is its linear part."""
    rows = weight_of(model.anatomy.unembedding)[[own, donor]]
    zero = torch.zeros(model.width, device=model.device, requires_grad=True)
    with torch.enable_grad():
        normed = model.normed(zero)
    return torch.autograd.grad(normed, zero, (rows[1] - rows[0]).to(normed))[0]
