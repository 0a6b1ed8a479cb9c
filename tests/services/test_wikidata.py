import pytest

from benchmarks.oxigraph import oxigraph_server
from recallscope.services.wikidata import UNKNOWN, EntityNames
from tests.graphs import turtle, wikidata

ODD_TITLE = 'A "title" } \\ with %KEYS% #'
GRAPH = r"""
wd:Q1 wdt:P169 wd:Q10, wd:Q11, wd:Q12, wd:Q13, wd:Q15 ; wdt:P112 wd:Q10 ; wdt:P17 wd:Q20 ; wdt:P999 wd:Q10 ;
  p:P169 [ a wikibase:BestRank ; ps:P169 wd:Q10 ; pq:P582 "2011-08-24T00:00:00Z"^^xsd:dateTime ],
         [ a wikibase:BestRank ; ps:P169 wd:Q11 ; pq:P580 "2011-08-24T00:00:00Z"^^xsd:dateTime ],
         [ a wikibase:BestRank ; ps:P169 wd:Q12 ; pq:P582 "2999-01-01T00:00:00Z"^^xsd:dateTime ],
         [ a wikibase:BestRank ; ps:P169 wd:Q13 ; pq:P580 "2999-01-01T00:00:00Z"^^xsd:dateTime ],
         [ a wikibase:BestRank ; ps:P169 wd:Q15 ; pq:P582 <http://www.wikidata.org/.well-known/genid/1> ],
         [ ps:P169 wd:Q14 ] ;
  p:P112 [ a wikibase:BestRank ; ps:P112 wd:Q10 ; pq:P582 "-0044-03-15T00:00:00Z"^^xsd:dateTime ] .
wd:Q2 wdt:P50 <http://www.wikidata.org/.well-known/genid/2> ; wdt:P170 [] ; wdt:P17 "text", wd:Q22 .
wd:Q20 owl:sameAs wd:Q21 . wd:Q21 owl:sameAs wd:Q22 .
wd:Q30 owl:sameAs wd:Q31 . wd:Q31 owl:sameAs wd:Q30 . wd:Q32 owl:sameAs <http://example.org/other> .
wd:Q1 rdfs:label "Eins"@de, "Uno"@mul, "One"@en ; skos:altLabel "I"@mul, "First"@en, "Un"@fr .
wd:Q2 rdfs:label "Two"@mul . wd:Q3 rdfs:label "Drei"@de . wd:Q4 rdfs:label "Z\\u00FCrich" .
wd:Q5 rdfs:label "Medal \\\"For Courage\\\"" .
wd:Q1 wikibase:sitelinks 310 . wd:Q2 wikibase:sitelinks 45 . wd:Q3 wikibase:sitelinks 1 .
<https://en.wikipedia.org/wiki/A> schema:about wd:Q1 ; schema:isPartOf <https://en.wikipedia.org/> ;
  schema:name "A \"title\" } \\ with %KEYS% #"@en .
<https://en.wikiquote.org/wiki/B> schema:about wd:Q2 ; schema:isPartOf <https://en.wikiquote.org/> ;
  schema:name "B"@en .
"""


@pytest.fixture(scope="module", params=["file", "server"])
def graph(request, tmp_path_factory):
    path = turtle(tmp_path_factory.mktemp("graph"), GRAPH)
    if request.param == "file":
        yield wikidata(path)
    else:
        with oxigraph_server(path) as url:
            yield wikidata(url)


def test_only_current_best_rank_values_count(graph):
    assert graph.values(["Q1"], ["P112", "P169"]) == {("Q1", "P169"): {"Q11", "Q12"}}


def test_values_that_are_no_items_are_unknown(graph):
    assert graph.values(["Q2"], ["P17", "P50", "P170"]) == {
        ("Q2", "P17"): {UNKNOWN, "Q22"},
        ("Q2", "P50"): {UNKNOWN},
        ("Q2", "P170"): {UNKNOWN},
    }


def test_redirects_are_followed_to_their_end(graph):
    assert graph.values(["Q1"], ["P17"]) == {("Q1", "P17"): {"Q22"}}
    assert graph.redirects(["Q31", "Q32"]) == {"Q30": "Q30", "Q31": "Q30"}


def test_names_are_english_or_for_all_languages(graph):
    assert graph.names(["Q1", "Q2", "Q3", "Q4"]) == {
        "Q1": EntityNames("One", ("First", "I", "Uno")),
        "Q2": EntityNames("Two", ()),
        "Q4": EntityNames("Zürich", ()),
    }


def test_a_title_stays_text_and_must_be_wikipedias(graph):
    assert graph.items_titled([ODD_TITLE, "B", "Main Page"]) == {ODD_TITLE: "Q1"}


def test_sitelinks_are_read_from_the_top_down(graph):
    assert graph.has_sitelinks()
    assert graph.most_sitelinks(2) == {"Q1": 310, "Q2": 45}
    assert graph.most_sitelinks(9) == {"Q1": 310, "Q2": 45, "Q3": 1}


def test_an_item_of_the_real_dump(real_data):
    graph = wikidata(real_data / "wikidata-responses" / "Q42.ttl")
    assert graph.names(["Q42"])["Q42"].label == "Douglas Adams"
    values = graph.values(["Q42"], ["P19", "P26"])
    assert values == {("Q42", "P19"): {"Q350"}}  # his marriage has an end date


def test_a_quotation_mark_that_was_escaped_twice_loses_its_backslash(graph):
    assert graph.names(["Q5"])["Q5"].label == 'Medal "For Courage"'
