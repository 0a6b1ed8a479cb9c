"""The results within groups of chains."""

from recallscope.tables.schema import Table, text
from recallscope.twohop.columns import ESTIMATE, RUN

BREAKDOWN = Table(
    "tables/breakdown.parquet",
    "The main results by relation, bridge type and popularity (Figures 9, 10).",
    **RUN,
    by=text("`relation1`, `relation2`, `bridge_type` or `popularity`."),
    group=text("Its value. Popularity is the subject's, in thirds of the cohort."),
    measure=text(
        "`accuracy`; `enhance` and `suppress`, for both hops; `shortcut`; `hop1_ratio`, `hop2_ratio`."
    ),
    **ESTIMATE,
)
