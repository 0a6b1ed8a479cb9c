"""Every final table of the commonsense study."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from recallscope.commonsense.tracing import tables as tracing
from recallscope.commonsense.tracing.summary import counts, heads, lens, stages
from recallscope.commonsense.tracing.summary.run import TracingRun
from recallscope.tables.schema import Rows, Table


def final_tables(
    runs: Sequence[TracingRun], top_heads: int, related_share: float
) -> Iterator[tuple[Table, Rows]]:
    makers: dict[Table, Callable[[TracingRun], Rows]] = {
        tracing.OUTCOMES: counts.outcomes,
        tracing.ATTRITION: counts.attrition,
        tracing.HEADS: heads.components,
        tracing.STABILITY: partial(heads.stability, top=top_heads),
        tracing.KNOCKOUT: heads.knockout,
        tracing.HEAD_ATTENTION: heads.attention,
        tracing.HEAD_PROJECTIONS: partial(heads.projections, threshold=related_share),
        tracing.LENS: lens.lens,
        tracing.STAGES: stages.stages,
        tracing.STAGE_PLACEBOS: stages.placebos,
        tracing.BACKTRACE: counts.backtrace,
        tracing.FAILURES: counts.failures,
    }
    for table, make in makers.items():
        yield table, [{"model": run.model, "dataset": run.dataset} | row for run in runs for row in make(run)]
