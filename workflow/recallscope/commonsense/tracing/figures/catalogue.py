"""Every figure of the commonsense study, by the name of its file."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from recallscope.commonsense.tracing.figures import heads, lens, overview, paths
from recallscope.commonsense.tracing.figures.layout import TracingTables


def drawings(study: TracingTables, mode: str) -> dict[str, Callable[[], Figure]]:
    figures: dict[str, Callable[[TracingTables], Figure]] = {
        "stages": overview.stages,
        "trace_attrition": overview.attrition,
        "failures": overview.failures,
        "heads": partial(heads.patching, mode=mode),
        "knockout": heads.knockout,
        "head_attention": heads.attention,
        "head_attention_example": heads.attention_example,
        "head_projections": heads.projections,
        "backtrace": paths.average,
        "backtrace_example": paths.example,
    }
    for position in ("concept", "question_end", "attribute", "connective", "response"):
        figures[f"lens_{position}"] = partial(lens.lens_at, position=position)
    return {name: partial(draw, study) for name, draw in figures.items()}
