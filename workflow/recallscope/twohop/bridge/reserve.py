"""Sampling provides for donors: further chains, which leave the data set itself as it is."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from recallscope.tables.schema import Rows
from recallscope.twohop.data.data_set import write_data_set
from recallscope.twohop.data.facts import Attrition, CandidateChain
from recallscope.twohop.data.questions import TemplateWriter


def write_reserve(
    candidates: Sequence[CandidateChain], sampled: Collection[str], answers: int, writer: TemplateWriter
) -> list[Rows]:
    """The rows of `RESERVE`: the next candidates that bring a sampled pair a new answer, up to so many."""
    found = defaultdict(set)
    for chain in (chain for chain in candidates if chain.id in sampled):
        found[chain.pair].add(chain.second.object.id)
    reserve = []
    for chain in (chain for chain in candidates if chain.pair in found):
        if len(found[chain.pair]) < answers and chain.second.object.id not in found[chain.pair]:
            found[chain.pair].add(chain.second.object.id)
            reserve.append(chain)
    attrition = Attrition()
    attrition.start(len(sampled) + len(reserve), "")
    written = write_data_set(reserve, None, writer, attrition)
    return [written.chains, written.facts, written.questions, written.clozes]
