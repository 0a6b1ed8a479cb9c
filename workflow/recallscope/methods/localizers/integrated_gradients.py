"""The paper's localizer: integrated gradients of the answer's probability, at the last position."""

from collections.abc import Sequence

from recallscope.config.twohop import Locate
from recallscope.methods.attribution import Attribution, attribute_tokens
from recallscope.methods.probes import Probe
from recallscope.model.attention import Prefix
from recallscope.model.model import Model

VERSION = 1
READS = ()


def score(
    model: Model, probes: Sequence[Probe], settings: Locate, prefix: Prefix | None
) -> list[Attribution]:
    asked = [(probe.prompt, probe.answer) for probe in probes]
    options = settings.model_dump(include={"steps", "method", "answer_prefix", "skip_layers"})
    size = 8 * min(1 + int(model.batch_bytes / 5e9), 8)  # eight prompts fill a CPU, but not a GPU
    return [
        found
        for start in range(0, len(asked), size)
        for found in attribute_tokens(model, asked[start : start + size], prefix=prefix, gaps=True, **options)
    ]
