"""The paper's rule for which of the attributed neurons are a fact's (Eq. 14)."""

from collections import Counter
from collections.abc import Sequence

Neuron = tuple[int, int]


def shared_neurons(kept: Sequence[set[Neuron]], sharing: float) -> list[Neuron]:
    """Those that more than this share of the paraphrases keep, and at least two."""
    votes = Counter(neuron for neurons in kept for neuron in neurons)
    return sorted(neuron for neuron, count in votes.items() if count >= 2 and count / len(kept) > sharing)
