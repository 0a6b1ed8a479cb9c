"""What a reader gets from the small end-to-end run."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.report.browser import PHONE, chromium, opened, overflows
from tests.report.examples import run_examples
from tests.workflow.project import snakemake

pytestmark = pytest.mark.xdist_group("finished")


def test_the_worked_questions_run(finished):
    found = run_examples(finished / "results")
    for name in ("claims", "gaps", "answers", "edited", "shares", "top", "best", "tuned"):
        assert len(found[name]), name


def test_the_run_says_where_its_results_are_and_that_they_are_few(finished):
    printed = (finished / "printed.txt").read_text()
    assert str((finished / "results/report/index.html").resolve()) in printed
    assert printed.count("n is too small for conclusions") == 2
    assert "What was found" in printed and "The bridge's share is a lower bound" in printed


def test_every_table_is_exported(finished):
    tables = finished / "results" / "tables"
    for suffix in ("csv", "md", "tex"):
        assert {p.stem for p in tables.glob(f"*.{suffix}")} == {p.stem for p in tables.glob("*.parquet")}
        assert len(list(tables.glob(f"paper/*.{suffix}"))) == 5


def test_the_page_shows_the_whole_run(finished):
    results = finished / "results"
    with chromium() as browser, opened(browser, results / "report" / "index.html", PHONE) as page:
        expect(page.locator("[id^=figure-]")).to_have_count(len(list(results.glob("figures/*.png"))))
        expect(page.locator("main > .notice")).to_contain_text("too small for conclusions")
        for explorer, drawing in [("chains", ".activation"), ("items", "polyline")]:
            page.locator(f"#{explorer} .entries a").first.click()
            expect(page.locator(f"dialog[open] {drawing}").first).to_be_attached()
            assert not overflows(page)
            page.get_by_role("button", name="Close").click()
            expect(page.locator("dialog[open]")).to_have_count(0)


def test_snakemakes_own_report_has_the_captions(finished, tmp_path):
    snakemake(finished, "--report", tmp_path / "report.zip")
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        assert {"index.html", "kn_scores.png", "claims.csv"} <= {n.split("/")[-1] for n in archive.namelist()}
        assert (
            "Recall of each hop, against asking for it directly"
            in archive.read("report/report.html").decode()
        )
