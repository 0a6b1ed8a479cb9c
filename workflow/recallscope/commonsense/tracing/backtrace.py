"""Back-tracing from the response to the question (§3.2, 3.3)."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from recallscope.commonsense.passages import Passage
from recallscope.config.commonsense import Backtrace
from recallscope.model.model import Model
from recallscope.model.patching import CleanRun, patch

_WRITTEN_BY_THE_MODEL = ("conclusion", "rationale", "restated_concept", "attribute")


def back_trace(
    model: Model, passage: Passage, reading: CleanRun, patched: Mapping[int, Tensor], settings: Backtrace
) -> list[dict[str, Any]]:
    """The edges of `EDGES`: from a token, by its top heads, to the tokens that they attend to, and on.

    `patched` has the heads' scores for the tokens that have a counterfactual. For any other, a head is
    patched with its mean output over the item. The walk ends at tokens that the model did not write.
    """
    means, edges = reading.mean_state(), []

    def node(side: str, index: int) -> dict[str, Any]:
        text = model.decode(passage.tokens[index : index + 1], passage.tokens[index - 1 : index])
        return {side: index - passage.start, f"{side}_token": text, f"{side}_role": passage.roles[index]}

    waiting = {passage.response}
    while waiting:
        waiting.remove(target := max(waiting))  # sources lie before their target, so none comes up twice
        scores = patched.get(target)
        if scores is None:
            scores = patch(
                model, reading.at(target - 1), means, passage.tokens[target], mode=settings.mode
            ).heads
        attention = reading.attention(target - 1)
        # A head that looks at its own position moves nothing. Following those would visit every token.
        end = target if passage.roles[target - 1] in ("attribute", "restated_concept") else target - 1
        for index in scores.flatten().argsort(stable=True)[: settings.heads].tolist():
            layer, head = divmod(index, model.heads)
            # The first token is where idle heads rest, and no source.
            sources = (attention[layer, head, 1:end] > settings.attention).nonzero().flatten() + 1
            for source in sources.tolist() if scores[layer, head] < 0 else ():
                edges.append(
                    node("target", target)
                    | node("source", source)
                    | {"layer": layer, "head": head, "score": float(scores[layer, head])}
                    | {"attention": float(attention[layer, head, source])}
                    | {"baseline": "counterfactual" if target in patched else "mean"}
                )
                if passage.roles[source] in _WRITTEN_BY_THE_MODEL:
                    waiting.add(source)
    return edges
