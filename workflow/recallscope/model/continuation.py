"""A fixed number of greedy tokens, for attribution. Unlike a reply, they have no stages, edits or end."""

from collections.abc import Sequence

import torch

from recallscope.model.attention import Cache, PackedRows, Prefix
from recallscope.model.batching import cache_bytes, in_batches, pass_bytes
from recallscope.model.model import Model
from recallscope.model.traces import run


@torch.no_grad()
def continued(
    model: Model, prompts: Sequence[Sequence[int]], counts: Sequence[int], prefix: Prefix
) -> list[list[int]]:
    """Each prompt with so many greedy tokens after it, even past an end token. All go on from `prefix`."""

    def decode(batch: list[int]) -> list[list[int]]:
        cache, alive = Cache(len(batch), longest - len(prefix)), batch
        written: dict[int, list[int]] = {row: [] for row in batch}
        while alive:
            rows = PackedRows([written[r][-1:] or prompts[r][len(prefix) :] for r in alive], prefix, cache)
            states = run(model, rows)[rows.last].split(model.logit_rows)
            tokens = torch.cat([model.logits(part).argmax(-1) for part in states]).tolist()
            for row, token in zip(alive, tokens, strict=True):
                written[row].append(token)
            ended = [place for place, row in enumerate(alive) if len(written[row]) == counts[row]]
            alive = [alive[place] for place in cache.drop(ended)]
        return list(written.values())

    longest = max(len(prompt) + count for prompt, count in zip(prompts, counts, strict=True))
    cost = cache_bytes(model, longest - len(prefix)) + pass_bytes(model, longest - len(prefix), longest)
    going = [row for row, count in enumerate(counts) if count]
    further = dict(zip(going, in_batches(model, going, lambda _: cost, decode), strict=True))
    return [[*prompt, *further.get(row, ())] for row, prompt in enumerate(prompts)]
