"""The page that the jobs' own scripts make of simulated models, with the chains' size cut-offs in force.

Three models get the whole two-hop study, and a fourth only the bridge study.
"""

import io
import logging
import runpy

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from recallscope import job as job_module
from recallscope.report import statistics
from recallscope.report.groups import where
from recallscope.report.page import packing
from recallscope.report.page import report as report_module
from recallscope.summary import chains as chains_module
from recallscope.summary.closing import closing_finding, closing_words
from recallscope.tables.parquet import read_table, write_table
from recallscope.twohop.data.tables import FACTS
from recallscope.twohop.filter.tables import CHAIN_FATES, COHORT
from tests.report.browser import DESKTOP, PHONE, chromium, opened, overflows
from tests.report.script_runner import as_snakemake
from tests.report.simulated_jobs import jobs
from tests.report.simulated_run import write_run

pytestmark = pytest.mark.xdist_group("whole_page")
EFFECTS = {"Composer-7B": 1, "Memoriser-7B": 0, "Contrarian-7B": -1}
UNFOLLOWED = "Large-70B"
CHAINS, BRIDGE_ONLY = 120, 5
MAPPED = f"{BRIDGE_ONLY:016x}"


def keep_to_the_bridge_study(results, model):
    for path in (results / "twohop" / model).rglob("*.parquet"):
        if not any(part in str(path.relative_to(results)) for part in ("/bridge_", "/knowledge/", "_fates")):
            path.unlink()
    fates = read_table(path := results / CHAIN_FATES.path.format(model=model))
    fates.loc[:16, "fate"] = ["first hop not known"] * 7 + ["beyond the cohort's size"] * 10
    write_table(path, CHAIN_FATES, fates)


def make_results(results, patch):
    for module, name, value in [
        (statistics, "DRAWS", 100),
        (report_module, "TABLE_ROWS", 50),
        (report_module, "DROPPED_ROWS", 5),
        (packing, "MOST_IN_FULL", 100),
        (chains_module, "MOST_IN_FULL", 100),
        (job_module, "log", logging.Logger("apart")),
    ]:
        patch.setattr(module, name, value)
    write_run(results, EFFECTS | {UNFOLLOWED: 1}, CHAINS)
    keep_to_the_bridge_study(results, UNFOLLOWED)
    facts = results / FACTS.path
    write_table(facts, FACTS, read_table(facts), {"settings": {"find_chains": {"graph": None}}})  # the demo's
    for job in jobs(results, [*EFFECTS, UNFOLLOWED], ["bridge", "shortcuts"]):
        if job["rule"] != "summarise_bridge":
            job["settings"]["models"] = list(EFFECTS)
        job["output"]["figures"] = [f for f in job["output"].get("figures", []) if "/bridge." in f]
        if job["rule"] == "write_report":
            for path in job["input"]["cohort"]:
                write_table(path, COHORT, read_table(path)[BRIDGE_ONLY:])
        runpy.run_path(job["script"], {"snakemake": as_snakemake(job)}, "__main__")
    return results


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        return make_results(tmp_path_factory.mktemp("results"), patch)


@pytest.fixture(scope="module")
def visit(results):
    with chromium() as browser:
        yield lambda *place: opened(browser, results / "report" / "index.html", *place)


def stored(results, pattern, **wanted):
    return where(read_table(*sorted(results.glob(pattern))), **wanted)


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


def test_the_page_opens_with_the_finding_that_the_console_ends_with(visit, results):
    row = stored(results, "tables/bridge.parquet", model="Composer-7B", path="bridge_alone").iloc[0]
    verdicts = stored(results, "tables/claims.parquet", claim="bridge_used_at_subject").verdict
    assert list(verdicts) == ["supported", "contradicted", "contradicted", "supported"]
    console = closing_finding(str(results))
    with visit() as page:
        opening = page.locator("section").first
        found = opening.locator("dd").nth(1).locator("p").all_text_contents()
        assert all(f"  {sentence}\n" in console for sentence in found)
        assert found[0].startswith("Composer-7B uses the bridge.")
        interval = f"95% interval {row.low:.1%} to {row.high:.1%}; {CHAINS} questions, {row.clusters} bridges"
        share = f"{row.share:.1%} of the subject's effect on the answer"
        assert f"{share} runs through the bridge alone ({interval})" in found[0]
        assert all("little or no use" in sentence for sentence in found[1:3])
        assert "Composer-7B bears out" in found[4]
        expect(opening).to_contain_text("The demo's facts are model-written")
        assert "The demo's facts are model-written" in console
        assert "twohop." not in opening.inner_text() and opening.locator("img").count() == 1


def test_a_model_with_only_the_bridge_study_is_not_counted_for_or_against_the_paper(visit, results):
    claims = stored(results, "tables/claims.parquet")
    ours = claims.finding.str.startswith("Our own test")
    assert set(claims.verdict[~ours & (claims.model == UNFOLLOWED)]) == {"not run"}
    not_run = (claims.verdict[ours | (claims.model != UNFOLLOWED)] == "not run").sum()
    account = f"{UNFOLLOWED} passed the filter on 113 of 120 chains (first hop not known: 7)."
    cohorts = list(map(str, results.glob(COHORT.path.format(model="*"))))
    assert account in closing_words(str(results), "", cohorts, []).splitlines()
    with visit() as page:
        bridge, paper = page.locator("#opening dd").nth(1).locator("p").all_text_contents()[3:]
        assert bridge.startswith(f"{UNFOLLOWED} uses the bridge.") and UNFOLLOWED not in paper
        for table, models in enumerate([[*EFFECTS, UNFOLLOWED], list(EFFECTS)]):
            assert page.locator(".claims > thead").nth(table).locator("th").all_text_contents()[2:] == models
        expect(page.locator(".untested")).to_have_text(f"These findings were not tested on {UNFOLLOWED}.")
        expect(page.locator(".verdicts .not-run")).to_have_text(f"{not_run} not run")
        expect(page.locator("#fates li").first).to_have_text("Composer-7B was studied on 120 of 120 chains.")
        expect(page.locator("#fates li").last).to_have_text(account)
        dropped = page.locator("#fates details", has_text="first hop not known (7)")
        expect(dropped.locator("tbody tr")).to_have_count(5)
        expect(dropped).to_contain_text("These are the first 5.")


def test_on_a_laptop_the_claims_can_be_read_and_everything_downloads_whole(visit, results):
    with visit(DESKTOP, "#table-claims") as page:
        expect(page.locator("#table-claims tbody tr")).to_have_count(20)
        page.locator("#table-claim_tests summary").click()
        expect(page.locator("#table-claim_tests")).to_contain_text("These are the first 50 of")
        tables = page.locator("table.claims, #table-claims table, #table-claim_tests table")
        assert (
            tables.evaluate_all("all => all.map(t => t.offsetWidth <= t.parentNode.clientWidth)")
            == [True] * 4
        )
        assert page.locator("#table-claims tbody tr").first.bounding_box()["height"] < 160
        fall = page.locator(".claims .contrast", has_text="hop 1's KN score, two-hop").locator("b")
        ours = stored(results, "tables/claim_tests.parquet", claim="scores_fall").estimate.iloc[0]
        assert fall.all_inner_texts()[:2] == ["−13.2% to −10.8%", f"−{-ours:.3g}%"]
        for name, path in {
            "claim_tests.csv": "tables/claim_tests.csv",
            "paper-twohop_table5.tex": "tables/paper/twohop_table5.tex",
            "bridge.pdf": "figures/bridge.pdf",
        }.items():
            button = page.locator(f"[data-file='{name}']").first
            assert downloaded(page, button) == (results / path).read_bytes()
        assert page.locator("details.table [data-file]").count() == len(list(results.glob("tables/*.csv")))
        picture = Image.open(io.BytesIO(downloaded(page, page.locator("[data-png]").first)))
        assert np.array_equal(
            picture.convert("RGB"), Image.open(results / "figures/bridge.png").convert("RGB")
        )
        page.get_by_role("button", name="Enlarge").first.click()
        small, large = (page.locator(f"{place} img").bounding_box() for place in ("#opening", "dialog[open]"))
        assert large["width"] > 1.2 * small["width"]


def test_back_reload_and_close_return_to_the_filtered_list(visit):
    with visit() as page:
        explorer, dialog = page.locator("#chains"), page.locator("#opened")
        explorer.get_by_label("Model").select_option("Memoriser-7B")
        explorer.get_by_label("Search").fill("what is")
        expect(explorer.get_by_role("status")).to_have_text(f"1 to 20 of {CHAINS} chains")
        explorer.get_by_role("button", name="Next").click()
        second = explorer.locator(".entries b").nth(1).inner_text()
        close = dialog.get_by_role("button", name="Close").click
        for leave in (page.go_back, close, lambda: page.keyboard.press("Escape")):
            explorer.locator(".entries a").first.click()
            dialog.get_by_role("button", name="Next").click()
            expect(dialog.locator("h2")).to_have_text(second)
            link = page.url
            if leave is close:
                page.reload()
                expect(dialog.locator("h2")).to_have_text(second)
            leave()
            expect(dialog).to_be_hidden()
            expect(explorer.get_by_role("status")).to_have_text(f"21 to 40 of {CHAINS} chains")
            assert page.url.endswith("#chains?search=what+is&model=Memoriser-7B&from=20")
    with visit(DESKTOP, link[link.index("#") :]) as page:
        page.locator("#opened").get_by_role("button", name="Close").click()
        expect(page.locator("#chains").get_by_label("Model")).to_have_value("Memoriser-7B")
        expect(page.locator("#chains .entries")).to_be_in_viewport()
        for name in ("chain", "item"):
            page.evaluate(f"location.hash = '#{name}s/gone%2Fc1'")
            expect(page.locator("dialog[open]")).to_contain_text(f"no such {name}The link asks for gone/c1.")


def test_search_finds_words_of_the_reasoning_whatever_their_accents(visit, results):
    answer = stored(results, "twohop/Composer-7B/answers/few_shot/*", chain_id=MAPPED).iloc[0]
    words = "".join(answer.tokens[:12]).upper().replace("A", "Á").replace("O", "Ø").replace("E", "É")
    with visit() as page:
        page.locator("#chains input").fill(words)
        expect(page.locator(f"#chains a[href^='#chains/Composer-7B%2F{MAPPED}']")).to_be_visible()
        expect(page.locator("#chains .entries a").nth(3)).to_have_count(0)


def test_a_chain_on_a_phone_prints_its_tables_numbers_in_view(visit, results):
    def own(table):
        return stored(results, f"twohop/Composer-7B/{table}", chain_id=MAPPED)

    with visit(PHONE) as page:
        expect(page.locator("#opening img")).to_be_visible()
        assert page.locator("#opening img").bounding_box()["width"] <= PHONE and not overflows(page)
        page.locator("#chains").get_by_label("Bridge test").select_option("mapped")
        expect(page.locator("#chains [role=status]")).to_have_text("1 to 20 of 48 chains")
        page.locator("#chains .entries a").first.click()
        dialog = page.locator("#opened")
        panel, answer = dialog.locator(".answer", has_text="With few-shot"), own("answers/few_shot/*").iloc[0]
        printed = panel.locator(".activation button").evaluate_all(
            "all => all.map(b => (b.click(), b.parentNode.previousSibling.lastChild.textContent))"
        )
        gates = zip(answer.tokens, answer.hop1_gate, answer.hop2_gate, strict=True)
        assert printed == [f"“{token}” hop 1: {a:.3g}, hop 2: {b:.3g}" for token, a, b in gates]
        for token in (0, 99):
            panel.locator(".activation button").nth(token).evaluate(
                "b => b.scrollIntoView({block: 'center'})"
            )
            expect(panel.locator(".readout")).to_be_in_viewport(ratio=1)
            assert (
                panel.locator(".readout").bounding_box()["y"]
                > dialog.locator("header").bounding_box()["height"] - 2
            )
        cell = where(own("bridge_cells.parquet"), position=1, layer=3).iloc[0]
        dialog.locator(".map div").nth(1).locator("i").nth(3).click()
        expect(dialog.locator(".bridge [role=status]")).to_contain_text(f"layer 3: {cell.effect:.2f} nats")
        expect(dialog.locator(".bridge .readout")).to_be_in_viewport(ratio=1)
        conflict = where(own("context_answers/*/*"), context="conflict2").iloc[0]
        row = dialog.locator(".contexts tr", has_text="a false hop 2")
        expect(row.locator(".text")).to_have_text([conflict.sentence, conflict.reply])
        assert not overflows(page)


def test_late_chains_say_what_they_lack_and_those_of_the_bridge_study_alone_are_listed(visit):
    with visit(DESKTOP, f"#chains/Composer-7B%2F{CHAINS - 1:016x}") as page:
        dialog = page.locator("#opened")
        expect(dialog.locator(".notice")).to_contain_text("left out")
        expect(dialog.locator(".answer")).to_have_count(3)
        expect(dialog.locator(".activation")).to_have_count(0)
        page.evaluate(f"location.hash = '#chains/Composer-7B%2F{0:016x}'")
        expect(dialog.locator(".map")).to_be_visible()
        expect(dialog.locator(".answer, .notice")).to_have_count(0)
        expect(page.locator("#twohop li").first).to_have_text(
            "Composer-7B: 120 chains in the bridge study, 115 chains in the paper's study"
        )
