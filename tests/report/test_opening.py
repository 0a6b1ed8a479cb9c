"""The finding in words, where the bridge study cannot decide."""

import tarfile
from pathlib import Path

import pytest
from scipy.stats import t

from recallscope.summary.claims import EVERY_CLAIM
from recallscope.summary.closing import closing_finding
from recallscope.summary.opening import demo_facts, opening
from recallscope.tables.claims import CLAIMS
from recallscope.tables.parquet import write_table
from recallscope.twohop.bridge.claims import LEAST_SHARE
from recallscope.twohop.bridge.tables import BRIDGE, BRIDGE_GROUPS
from tests.report.sample import frame


def console(folder, subject, last=0.0, placebo=0.0, error=0.01, bridges=30):
    """After the target `bridge` alone, which judges no claims."""
    rows = [
        {"model": "M", "site": site, "split": "all", "path": path, "n": 2 * bridges, "clusters": bridges}
        | {"share": share, "error": error, "low": share - 2 * error, "high": share + 2 * error}
        for site, alone in [("subject", subject), ("last", last)]
        for path, share in [
            ("bridge_alone", alone),
            ("placebo", placebo),
            ("beyond_placebo", alone - placebo),
        ]
    ]
    write_table(folder / BRIDGE.path, BRIDGE, frame(BRIDGE, [{"model": "M"}]))
    write_table(folder / BRIDGE_GROUPS.path, BRIDGE_GROUPS, frame(BRIDGE_GROUPS, rows if bridges else []))
    return closing_finding(str(folder))


@pytest.mark.parametrize(
    ("shares", "words"),
    [
        ({"subject": 0.2}, "M uses the bridge. As it reads the question, 20.0% of the subject's effect on"),
        ({"subject": 0.2}, "(95% interval 18.0% to 22.0%; 60 questions, 30 bridges), against 0.0% for a"),
        ({"subject": 0, "last": 0.3}, "M uses the bridge. At the prompt's last token, 30.0% of the subject"),
        ({"subject": 0.2, "bridges": 19}, "It takes 20 bridges to tell"),
        ({"subject": 0.4, "placebo": 0.2}, "The test is not valid for M"),
        ({"subject": 0.05, "error": 0.03}, "It is not clear whether M uses"),
        ({"subject": 0.5, "error": float("nan")}, "(too uncertain for an interval; 60 questions"),
        ({"subject": 0, "bridges": 0}, "M could not be tested"),
    ],
)
def test_the_finding_says_no_more_than_the_rule_allows(tmp_path, shares, words):
    printed = console(tmp_path, **shares)
    assert words in printed and "lower bound" in printed and "model-written" not in printed


@pytest.mark.parametrize("site", ["subject", "last"])
@pytest.mark.parametrize(("null", "placebo"), [(LEAST_SHARE / 100, 0), (0.08, 0.08)])
def test_the_two_sites_share_one_error_rate(tmp_path, site, null, placebo):
    """Chance may lift either site's share above the least that counts, or above its placebo's."""

    def told(p):
        return console(tmp_path, **{"subject": 0, site: null + 0.01 * t.isf(p, 29)}, placebo=placebo)

    assert "M uses the bridge." in told(0.012).replace("whether M", "")
    assert "not clear whether M uses the bridge: the test passes alone" in told(0.013)


def test_a_run_without_a_finding_prints_none(tmp_path):
    assert closing_finding(str(tmp_path)) == ""


def test_an_earlier_releases_verdicts_are_not_told_as_this_runs(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released/study.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    results = tmp_path / "results"
    assert (results / "tables/claims.parquet").exists() and closing_finding(str(results)) == ""
    printed = console(results, subject=0.2)
    assert "M uses the bridge" in printed and "paper" not in printed


def test_only_the_demos_graph_is_called_model_written():
    for graph, parts in [(None, ["facts"]), ("config/demo/graph.ttl", ["facts"]), ("facts.ttl", [])]:
        assert demo_facts({"find_chains": {"graph": graph}}) == parts
    assert demo_facts({"read_chains": {}}) == []


@pytest.mark.parametrize(("verdict", "sentences"), [("not run", 0), ("inconclusive", 1)])
def test_a_paper_is_named_only_if_one_of_its_findings_was_tested(verdict, sentences):
    claims = frame(CLAIMS, [{"claim": "scores_fall", "study": "twohop", "model": "M", "verdict": verdict}])
    told = opening({CLAIMS.name: claims})
    assert (len(told.asked), len(told.found)) == (sentences, sentences)


def test_a_model_that_was_not_tested_on_a_paper_is_not_in_its_tally():
    rows = [
        {"claim": "scores_fall", "model": "M", "verdict": "supported", "replication": "replicates"},
        {"claim": "upper_layers", "model": "M", "verdict": "inconclusive", "replication": "underpowered"},
        *({"claim": name, "model": "B", "verdict": "not run"} for name in ("scores_fall", "upper_layers")),
    ]
    told = opening({CLAIMS.name: frame(CLAIMS, [row | {"study": "twohop"} for row in rows])})
    assert told.found[0][1] == "of its 2 findings, M bears out 1. The others stay open."
    assert told.trust[0].startswith("We ran 2 tests of a paper's finding: in 1 there are too few")


def test_the_tally_counts_only_what_was_tested():
    verdicts = {
        "Both": ["supported", "contradicted", "not run"],
        "Against": ["contradicted", "inconclusive", "not run"],
        "Open": ["inconclusive", "inconclusive", "not run"],
        "Untested": ["not run"] * 3,
    }
    names = [claim.name for claim in EVERY_CLAIM if claim.primary and claim.study == "twohop"]
    rows = [
        {"claim": name, "study": "twohop", "model": model, "verdict": verdict, "replication": "underpowered"}
        for model, own in verdicts.items()
        for name, verdict in zip(names, own, strict=False)
    ]
    rows[4]["validity"] = "placebo passes"
    told = opening({CLAIMS.name: frame(CLAIMS, rows)})
    assert told.found[0][1] == (
        "of its 3 findings, Both bears out 1 and contradicts 1; Against contradicts 1; "
        "none is decided for Open. The others stay open."
    )
    for words in ("We ran 6 tests", "in 2 there are too few questions", "in 1 a check of the test itself"):
        assert words in told.trust[0]
    told = opening({CLAIMS.name: frame(CLAIMS, rows[6:])})
    assert told.found[0][1] == "this run decides none of its 3 findings for Open."
