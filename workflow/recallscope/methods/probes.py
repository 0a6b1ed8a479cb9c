"""A prompt for a fact, in the tokens that a localizer needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from torch import Tensor

from recallscope.methods.attribution import Attribution
from recallscope.model.attention import Prefix
from recallscope.model.model import Model
from recallscope.model.prompts import last_token_before, token_at
from recallscope.model.tails import Tails, backward_bytes


@dataclass(frozen=True)
class Probe:
    prompt: list[int]
    answer: list[int]
    subject: range = range(0)
    """The subject's positions in the prompt, if they are known."""
    rivals: tuple[int, ...] = ()
    """The first tokens of other objects of the relation. The answer's own is not among them."""
    spared: tuple["Probe", ...] = ()
    """The same wording for other facts of the relation."""

    @property
    def start(self) -> int:
        """The subject's first position. With no subject, the one after the first, where attention rests."""
        return self.subject.start if self.subject else min(1, len(self.prompt) - 1)


def make_probe(
    model: Model,
    prompt: str,
    answer: str,
    subject: tuple[int, int] | None = None,
    rivals: Iterable[str] = (),
    spared: Iterable[tuple[str, str]] = (),
) -> Probe:
    """`subject` is a span of characters. `spared` holds other subjects to put there, each with its answer."""
    tokens, said = model.encode_answer(prompt, answer)
    if subject is None:
        return Probe(tokens, said)
    start, end = subject
    spans = model.encode_with_spans(prompt + answer)[1]
    last = last_token_before(spans[: len(tokens)], end)
    firsts = dict.fromkeys(model.encode_answer(prompt, rival)[1][0] for rival in rivals)
    others = (
        make_probe(model, prompt[:start] + name + prompt[end:], theirs, (start, start + len(name)))
        for name, theirs in spared
    )
    return Probe(
        tokens,
        said,
        range(min(token_at(spans, start), last), last + 1),
        tuple(token for token in firsts if token != said[0]),
        tuple(other for other in others if other.answer[0] != said[0]),
    )


def sparing_one_each(probes: Sequence[Probe]) -> list[Probe]:
    """A fact's prompts take the spared facts in turn, since each one costs as much as the prompt itself."""
    return [
        replace(probe, spared=(probe.spared[turn % len(probe.spared)],)) if probe.spared else probe
        for turn, probe in enumerate(probes)
    ]


def tails_of(model: Model, probes: Sequence[Probe], prefix: Prefix | None) -> Tails:
    """The prompts from their subjects on."""
    return Tails(model, [probe.prompt for probe in probes], [probe.start for probe in probes], prefix)


def pass_cost(model: Model, probe: Probe) -> float:
    """The bytes that a backward pass from the subject on holds."""
    return backward_bytes(model, len(probe.prompt) - probe.start, len(probe.prompt))


def first_token_attributions(
    probes: Sequence[Probe], scores: Tensor, activations: Tensor, logits: Tensor
) -> list[Attribution]:
    """For a localizer that looks at the answer's first token alone. Each tensor has a row for each probe."""
    rows = zip(probes, scores.cpu(), activations.cpu(), logits.softmax(-1).cpu(), strict=True)
    return [Attribution(own, active, chances[probe.answer[:1]], None) for probe, own, active, chances in rows]
