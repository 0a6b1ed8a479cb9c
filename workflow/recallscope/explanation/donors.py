"""Donors for one chain: the user's, or chains of the same relations from the demo's graph."""

from collections.abc import Sequence
from contextlib import suppress

from recallscope.bundle import ROOT
from recallscope.config.dataset import Dataset
from recallscope.errors import RecallscopeError
from recallscope.methods.arguments import checked_names
from recallscope.services.sparql import open_graph
from recallscope.services.wikidata import Wikidata
from recallscope.tables.store import Store
from recallscope.twohop.bridge.reserve import write_reserve
from recallscope.twohop.bridge.tables import RESERVE
from recallscope.twohop.data.chain_files import ChainRecord
from recallscope.twohop.data.chains import find_chains, sampling_order
from recallscope.twohop.data.facts import Attrition, CandidateChain
from recallscope.twohop.data.own_chains import own_chains
from recallscope.twohop.data.popularity import popular_items
from recallscope.twohop.data.questions import TemplateWriter
from recallscope.twohop.pipeline import Tables

_ANSWERS = 6


def given_donor(own: ChainRecord, names: Sequence[str]) -> CandidateChain:
    subject, bridge, answer = checked_names("donor", names, 3)
    if subject == own.subject or bridge == own.bridge or answer == own.answer:
        raise RecallscopeError("The donor needs another subject, another bridge and another answer.")
    return own_chains([ChainRecord(subject, own.relation1, bridge, own.relation2, answer)], Attrition())[0]


def reserve_for(
    own: CandidateChain, donor: CandidateChain | None, writer: TemplateWriter, seed: int
) -> Tables:
    """The tables of `RESERVE`. Beside a given donor, the graph's chains only lend the placebo its bridges."""
    candidates = [own, *filter(None, [donor]), *sampling_order(_in_demo_graph(own.pair), seed)]
    rows = write_reserve(candidates, {own.id}, _ANSWERS, writer)
    tables = {table.name: table.frame(each) for table, each in zip(RESERVE, rows, strict=True)}
    if donor:
        asked = tables["reserve_questions"]
        tables["reserve_questions"] = asked[asked.fact_id.isin([donor.first.id, donor.second.id])]
    return tables


def _in_demo_graph(pair: tuple[str, str]) -> list[CandidateChain]:
    settings = Dataset()
    if set(pair) <= set(settings.relations):
        graph = Wikidata(open_graph(str(ROOT / "config" / "demo" / "graph.ttl"), settings.requests, Store()))
        with suppress(RecallscopeError):  # it has no such chain
            scores = popular_items(graph, sorted(set(pair)), settings.popularity, settings.requests, Store())
            return find_chains(graph, sorted(set(pair)), scores, settings.popularity, Attrition())
    return []
