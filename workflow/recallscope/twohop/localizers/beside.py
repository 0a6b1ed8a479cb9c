"""Other localizers' neurons in the paper's experiments. Each is measured and summarised on its own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from recallscope.config.localizers import PAPERS_LOCALIZER
from recallscope.job import Job
from recallscope.report.groups import where
from recallscope.tables.schema import Table
from recallscope.twohop.design import RowStream


def save_as_localizers(job: Job, table: Table, rows: Iterable[Mapping[str, Any]]) -> None:
    """Saves rows of one of the paper's tables, with the job's localizer in each."""
    job.save(table, ({**row, "localizer": job.wildcards.localizer} for row in rows))


def by_localizer(
    summarise: Callable[..., RowStream], others: Sequence[str], *tables: tuple[pd.DataFrame, pd.DataFrame]
) -> RowStream:
    """One of the paper's summaries for each localizer. Each pair is the paper's table and the others'."""
    for name in (PAPERS_LOCALIZER, *others):
        own = (
            papers if name == PAPERS_LOCALIZER else where(theirs, localizer=name).drop(columns="localizer")
            for papers, theirs in tables
        )
        yield from (row | {"localizer": name} for row in summarise(*own))
