from collections import Counter

import pyoxigraph
import pytest

from recallscope.errors import RecallscopeError
from tests.graphs import DEMO, candidates, data_set, removed, turtle

LABELS = ["Zed", "Uland", "Ucity", "Twin", "Vland", "Vcity", "Wland", "Wcity", "Tower"]
SMALL = "".join(f'wd:Q{n} rdfs:label "{label}"@en .\n' for n, label in enumerate(LABELS, 1))
GOOD = SMALL + "wd:Q1 wdt:P17 wd:Q2 . wd:Q2 wdt:P36 wd:Q3 .\n"


def paths(chains):
    return sorted((c.first.subject.id, *c.pair, c.second.subject.id) for c in chains)


@pytest.mark.parametrize(
    ("extra", "step"),
    [
        ("wd:Q4 wdt:P17 wd:Q2, wd:Q5 .", "several bridges"),
        ("wd:Q4 wdt:P17 wd:Q2, [] .", "several bridges"),
        ("wd:Q2 wdt:P17 wd:Q2 .", "loop"),
        ("wd:Q3 wdt:P17 wd:Q2 .", "loop"),
        ("wd:Q40 wdt:P17 wd:Q2 .", "no label"),
        ('wd:Q40 wdt:P17 wd:Q2 ; rdfs:label "Zed"@en .', "namesake"),
        ('wd:Q40 wdt:P17 wd:Q2 ; rdfs:label "Bank of Uland"@en .', "name gives it away"),
        ('wd:Q40 wdt:P17 wd:Q2 ; rdfs:label "Ucity Zoo"@en .', "name gives it away"),
        (
            'wd:Q40 wdt:P17 wd:Q2 ; rdfs:label "U.L. Open"@en . wd:Q2 skos:altLabel "UL"@en .',
            "name gives it away",
        ),
        (
            'wd:Q4 wdt:P17 wd:Q5 . wd:Q5 wdt:P36 wd:Q40 . wd:Q40 rdfs:label "Vland City"@en .',
            "name gives it away",
        ),
    ],
)
def test_each_unfit_chain_is_dropped_and_counted(tmp_path, extra, step):
    chains, attrition = candidates(turtle(tmp_path, GOOD + extra))
    assert paths(chains) == [("Q1", "P17", "P36", "Q2")]
    assert list(removed(attrition)) == [step]
    assert attrition.rows[-1]["left"] == 1


def test_codes_and_emoji_among_the_aliases_drop_nothing(tmp_path):
    text = GOOD + 'wd:Q2 skos:altLabel "IN"@en, "is"@en, "CAN"@en, "🇺🇳"@en, "zed"@fr .'
    assert len(data_set(turtle(tmp_path, text)).questions) == 12


def test_every_right_answer_counts_and_the_most_popular_leads(tmp_path):
    text = GOOD + 'wd:Q2 wdt:P36 wd:Q6, [] . wd:Q7 wdt:P36 wd:Q6 . wd:Q3 skos:altLabel "Old Town"@en .'
    data = data_set(turtle(tmp_path, text))
    assert [chain["answer"] for chain in data.chains] == ["Vcity"]
    assert data.facts[1]["answers"] == ["Vcity", "Ucity", "Old Town"]


@pytest.mark.parametrize(
    ("popularity", "subjects"),
    [
        ({"top": None}, ["Q1", "Q4", "Q9"]),
        ({"top": 2}, ["Q1", "Q4"]),
        ({"top": 5, "cut": "entities"}, ["Q4"]),
        ({"top": 2, "cut": "chains"}, ["Q4", "Q9"]),
        ({"top": None, "pool": 1}, ["Q1"]),
    ],
    ids=["lifted", "subjects", "entities", "chains", "pool"],
)
def test_popularity_cuts(tmp_path, popularity, subjects):
    text = GOOD + "wd:Q4 wdt:P17 wd:Q5 . wd:Q5 wdt:P36 wd:Q6 . wd:Q9 wdt:P17 wd:Q5 ."
    counts = {1: 90, 2: 80, 3: 2, 4: 70, 5: 60, 6: 50, 9: 10}
    text += "".join(f"wd:Q{item} wikibase:sitelinks {n} ." for item, n in counts.items())
    chains, _ = candidates(turtle(tmp_path, text), popularity=popularity)
    assert [path[0] for path in paths(chains)] == subjects


def test_an_empty_result_names_the_step_and_the_remedy(tmp_path):
    with pytest.raises(RecallscopeError, match=r"step 'not popular'.*dataset\.popularity\.top"):
        candidates(turtle(tmp_path, GOOD), popularity={"cut": "entities", "top": 2})
    with pytest.raises(RecallscopeError, match="No two-hop chain was found"):
        candidates(turtle(tmp_path, GOOD), relations=["P36"])


def test_a_relation_outside_the_list_is_worded_from_the_graph(tmp_path):
    text = GOOD + 'wd:Q9 wdt:P138 wd:Q2 . wd:P138 rdfs:label "named after"@en .'
    (chain,) = data_set(turtle(tmp_path, text), relations=["P138", "P36"]).chains
    assert chain["question"] == "What is the capital of the one that Tower is named after?"


def test_the_chains_are_those_of_a_plain_join():
    triples = [
        tuple(term.value.rpartition("/")[2] for term in quad.triple)
        for quad in pyoxigraph.parse(path=DEMO)
        if "/direct/" in quad.predicate.value
    ]
    values = Counter(triple[:2] for triple in triples)
    joined = {
        (s, r1, r2, b) for s, r1, b in triples for b2, r2, _ in triples if b == b2 and values[s, r1] == 1
    }
    assert paths(candidates(DEMO)[0]) == sorted(joined)


def test_every_beginning_of_the_order_is_even():
    chains, _ = candidates(DEMO)
    available = Counter(chain.pair for chain in chains)
    for size in range(1, len(chains)):
        taken = Counter(chain.pair for chain in chains[:size])
        assert all(taken[pair] >= min(n, max(taken.values()) - 1) for pair, n in available.items())
    bridges = [chain.second.subject.id for chain in chains if chain.pair == ("P17", "P36")]
    assert len(set(bridges[: len(set(bridges))])) == len(set(bridges)) < len(bridges)


def test_the_sample_follows_the_seed_and_grows_stably(tmp_path):
    small = data_set(DEMO, 20).chains
    assert data_set(DEMO, 50).chains[:20] == small
    assert data_set(DEMO, 20, seed=1).chains != small
    triples = list(pyoxigraph.parse(path=DEMO))[::-1]
    pyoxigraph.serialize(triples, tmp_path / "reversed.nq")
    assert data_set(tmp_path / "reversed.nq", 20).chains == small


def test_the_demo_gives_the_controls_what_they_need():
    data = data_set(DEMO)
    assert len(data.chains) == 30
    assert len({chain["bridge_id"] for chain in data.chains}) >= 20
    assert set(Counter(question["fact_id"] for question in data.questions).values()) == {6}
    for column in ("relation_id", "object_id"):
        sharing = Counter(fact[column] for fact in data.facts)
        assert sum(count for count in sharing.values() if count > 1) >= len(data.facts) / 3
