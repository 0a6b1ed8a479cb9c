"""The bridge study beside localizing the same chains: `python -m benchmarks.bridge`."""

import argparse

from benchmarks.common import SMALL, compare, timed
from recallscope.bundle import ROOT
from recallscope.config.dataset import Dataset
from recallscope.config.twohop import TwoHop
from recallscope.loading import load_model
from recallscope.model.batching import reuse_freed_memory
from recallscope.services.sparql import open_graph
from recallscope.services.wikidata import Wikidata
from recallscope.tables.store import Store
from recallscope.twohop.data.assistant_writer import open_writer
from recallscope.twohop.data.chains import find_chains, sampling_order
from recallscope.twohop.data.data_set import write_data_set
from recallscope.twohop.data.facts import Attrition
from recallscope.twohop.data.popularity import popular_items
from recallscope.twohop.data.tables import CHAINS, FACTS, QUESTIONS
from recallscope.twohop.pipeline import Tables, run_steps


def demo_chains(size: int) -> Tables:
    settings, attrition = Dataset(), Attrition()
    graph = Wikidata(open_graph(str(ROOT / "config" / "demo" / "graph.ttl"), settings.requests, Store()))
    scores = popular_items(graph, settings.relations, settings.popularity, settings.requests, Store())
    found = sampling_order(find_chains(graph, settings.relations, scores, settings.popularity, attrition), 0)
    data = write_data_set(found, size, open_writer(settings.questions, None), attrition)
    return {table.name: table.frame(getattr(data, table.name)) for table in (CHAINS, FACTS, QUESTIONS)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=SMALL)
    parser.add_argument(
        "--chains", type=int, default=40, help="sampled from the demo's graph, before the filter"
    )
    options = parser.parse_args()
    reuse_freed_memory()
    model, settings = load_model(options.model), TwoHop()
    known = run_steps(model, settings, demo_chains(options.chains), ["ask_facts"])
    made, bridge = timed(lambda: run_steps(model, settings, known, ["choose_donors", "measure_bridge"]))
    cohort = known["chains"].merge(made["bridge_replies"][["chain_id", "model"]])
    located, localizing = timed(
        lambda: run_steps(model, settings, known | {"cohort": cohort}, ["locate_facts"])
    )
    mapped, facts = made["bridge_cells"].chain_id.nunique(), located["attributions"].fact_id.nunique()
    print(f"{options.model}: {len(cohort)} chains, {mapped} of them mapped, with {facts} facts")
    compare("the bridge study against adaptive localization", localizing, bridge, goal=5)


if __name__ == "__main__":
    main()
