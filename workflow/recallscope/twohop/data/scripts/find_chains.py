from recallscope.config.dataset import Dataset, Popularity
from recallscope.job import start
from recallscope.services.sparql import open_graph
from recallscope.services.wikidata import Wikidata
from recallscope.twohop.data.candidates import write_candidates
from recallscope.twohop.data.chains import find_chains, sampling_order
from recallscope.twohop.data.facts import Attrition
from recallscope.twohop.data.popularity import popular_items

with start() as job:
    # Read beside the rule's settings: these rerun nothing, and the contact stays out of the tables.
    dataset = Dataset.model_validate(job.config.get("dataset", {}))
    requests = dataset.requests
    place = job.setting("graph") or job.input.graph[0]
    relations, popularity = job.setting("relations"), job.setting("popularity", Popularity)
    graph = Wikidata(open_graph(place, requests, job.store("sparql", place)))
    scores = popular_items(graph, relations, popularity, requests, job.store("page_views"))
    attrition = Attrition()
    chains = find_chains(graph, relations, scores, popularity, attrition, job.setting("skip_checks"))
    dataset.check_size(len(chains))  # before an assistant is paid for their questions
    write_candidates(job, sampling_order(chains, job.setting("seed")), attrition)
