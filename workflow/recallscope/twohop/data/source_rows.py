"""Each row of a file of chains, or each chain drawn from a graph, until the data set is written."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from recallscope.tables.schema import Row
from recallscope.twohop.data.facts import Attrition, CandidateChain


def source_row(number: int, chain_id: str | None, names: Sequence[str]) -> Row:
    """`names` are the subject, the first relation, the bridge, the second relation and the answer."""
    chain = "{} → {}: {} → {}: {}".format(*names)
    return {"source_row": number, "chain_id": chain_id, "chain": chain, "fate": None, "reason": None}


def drawn_rows(candidates: Sequence[CandidateChain], attrition: Attrition) -> Iterator[Row]:
    """Those that sampling reached."""
    unreached = next(row["removed"] for row in attrition.rows if row["step"] == "not sampled")
    for number, chain in enumerate(candidates[: len(candidates) - unreached], 1):
        first, second = chain.first, chain.second
        parts = first.subject, first.relation, second.subject, second.relation, second.object
        yield source_row(number, chain.id, [part.label for part in parts])


def with_fates(rows: Iterable[Mapping[str, Any]], attrition: Attrition) -> Iterator[Row]:
    """A row that has no fate yet takes its chain's."""
    for row in rows:
        fate = None if isinstance(row["fate"], str) else attrition.fates.get(row["chain_id"])
        yield {**row, "fate": fate[0], "reason": fate[1]} if fate else dict(row)
