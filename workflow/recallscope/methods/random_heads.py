"""Random heads to compare chosen ones with. Heads differ by depth, so the draw keeps the layers."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

Head = tuple[int, int]
"""Its layer, and its index there."""


def matched_heads(chosen: Sequence[Head], heads_in_layer: int, random: np.random.Generator) -> list[Head]:
    """As many other heads from each layer. Chosen ones fill up only where a layer has too few others."""
    drawn = []
    for layer, count in sorted(Counter(layer for layer, _ in chosen).items()):
        shuffled = [(layer, int(head)) for head in random.permutation(heads_in_layer)]
        drawn += sorted(shuffled, key=lambda head: head in chosen)[:count]
    return drawn
