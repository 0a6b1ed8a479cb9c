from functools import partial

import pandas as pd
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from playwright.sync_api import expect

from recallscope.commonsense.explorer import item_entries, strongest_route
from recallscope.report.claims.rows import claim_row, contrast_rows
from recallscope.report.page import report as report_module
from recallscope.report.page.figures import LARGEST_PDF
from recallscope.report.page.report import Report, write_report
from recallscope.summary.claims import EVERY_CLAIM, findings
from recallscope.summary.page import CONDITIONS
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS
from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.explorer import Chains, write_chain_page
from recallscope.twohop.interventions.tables import EDITED
from tests.report.browser import DESKTOP, PHONE, chromium, opened, overflows
from tests.report.claims.simulated_twohop import simulate
from tests.report.sample import EXPERIMENTS, HOSTILE, chain_frames, final_tables, frame, item_frames

pytestmark = pytest.mark.xdist_group("page")
built_in_report = partial(Report, experiments=EXPERIMENTS, conditions=CONDITIONS)
MODELS = ["m", HOSTILE, "x" * 70]


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def two_hop_page(folder, frames):
    report = built_in_report(
        {}, [], MODEL_PIN.frame(), {"twohop": {}, "common": {}}, Chains(*frames).entries()
    )
    write_report(folder / "index.html", report)
    return folder / "index.html"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Three models and both studies, with markup wherever a user or a model writes."""
    folder = tmp_path_factory.mktemp("report")
    figures = [str(folder / f"{name}.png") for name in ("kn_scores", "stages")]
    (about := PngInfo()).add_text("Description", "n = 7 chains.")
    for figure in figures:
        Image.new("RGBA", (1500, 400), "orange").save(figure, pnginfo=about)
    report = built_in_report(
        tables=final_tables(MODELS),
        figures=figures,
        models=frame(MODEL_PIN, [{"model": HOSTILE, "source": HOSTILE, "delta": HOSTILE}]),
        settings={"twohop": {"graph": HOSTILE}, "commonsense": {}, "common": {"seed": 0}},
        chains=Chains(*chain_frames(12, HOSTILE, MODELS)).entries(),
        items=item_entries(*item_frames(HOSTILE)),
        cautions=[f"n is too small for {HOSTILE}"],
        not_run={"features": "They need `sae`."},
    )
    write_report(folder / "index.html", report)
    return folder / "index.html"


def test_the_claims_come_first_then_figures_with_captions_and_n(browser, report):
    with opened(browser, report) as page:
        expect(page.locator("main > .notice")).to_contain_text("too small")
        expect(page.locator("section").first.locator(".claims .inconclusive")).to_have_count(6)
        expect(page.locator(".claims .why").first).to_contain_text("A gap: 0.25 [0.24, 0.27] (n = 7)")
        figure = page.locator("#figure-kn_scores")
        expect(figure).to_contain_text("The KN score is the mean activation")
        expect(figure.locator("img")).to_have_js_property("naturalWidth", 1500)
        expect(page.locator("#commonsense .notice")).to_have_text("Not run. They need sae.")
        expect(page.locator(".sheet")).to_have_count(5)
        expect(page.locator("#twohop li").first).to_have_text("m: 12 chains in the paper's study")
        expect(figure).to_contain_text("n = 7 chains.")
        figure.get_by_role("link").click()
        page.locator("#table-kn_scores input").fill("few_shot xxx")
        expect(page.locator("#table-kn_scores tbody tr")).to_have_count(2)


def test_a_finding_shows_its_three_answers_and_opens_to_its_contrasts(browser, tmp_path):
    tables = simulate(1, 0, chains=300)
    tables[EDITED].loc[tables[EDITED].asked == "unrelated", "right"] = False
    ((_, found),) = findings(tables, [c for c in EVERY_CLAIM if c.name == "suppress_beats_random"])
    final = {
        "claims": CLAIMS.frame([claim_row(HOSTILE, found)]),
        "claim_tests": CLAIM_TESTS.frame(contrast_rows(HOSTILE, found)),
    }
    write_report(
        tmp_path / "index.html", built_in_report(final, [], MODEL_PIN.frame(), {"twohop": {}, "common": {}})
    )
    with opened(browser, tmp_path / "index.html", PHONE) as page:
        expect(page.locator(".answers .answer")).to_have_text(["replicates", "specific", "edit harms"])
        for summary in page.locator(".claims summary").all():
            summary.click()
        rows = page.locator(".contrasts tbody tr")
        for text in ("SR of both hops minus random neurons", "Log-odds", "38.3 to 88 points"):
            expect(rows.first).to_contain_text(text)
        expect(rows.nth(1).locator("td").first).to_have_text("beyond matched neurons")
        expect(rows.nth(1)).to_contain_text("Share left")
        assert not overflows(page)


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_names_stay_text_and_nothing_overflows(browser, report, width):
    with opened(browser, report, width) as page:
        page.locator("#table-claims summary").click()
        expect(page.locator("#table-claims tbody")).to_contain_text(HOSTILE)
        for place in (".claims", ".sheet", "#run", "#chains", "#items"):
            expect(page.locator(place).first).to_contain_text(HOSTILE)
        for explorer, index in [("chains", 1), ("chains", 2), ("items", 0), ("items", 1)]:
            page.locator(f"#{explorer} .entries a").nth(index).click()
            expect(page.locator("dialog[open] h2")).to_contain_text(HOSTILE)
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert not overflows(page)
            assert page.locator("img").count() == 2 and page.title().startswith("recallscope")
            page.keyboard.press("Escape")
            expect(page.locator("#opened")).to_be_hidden()


def test_chains_are_filtered_and_opened(browser, report):
    with opened(browser, report) as page:
        explorer, dialog = page.locator("#chains"), page.locator("#opened")
        expect(explorer.get_by_role("status")).to_have_text("1 to 20 of 36 chains")
        explorer.get_by_role("button", name="Next").click()
        expect(explorer.get_by_role("status")).to_have_text("21 to 36 of 36 chains")
        explorer.get_by_label("Model").select_option("m")
        for outcome, chains in {"repaired": [3, 9], "broken": [0, 6], "shortcut": [0, 4, 8]}.items():
            explorer.get_by_label("Outcome").select_option(outcome)
            expect(explorer.locator(".entries b")).to_contain_text([f"no.{i}?" for i in chains])
            expect(explorer.locator(".entries b")).to_have_count(len(chains))
        explorer.locator(".entries a").first.click()
        dialog.get_by_role("button", name="Next").click()
        expect(dialog.locator("h2")).to_contain_text("no.4?")
        for text in (
            "1004",
            "No knowledge neurons were found",
            "a shortcut: only hop 2 recalled",
            "hop 1 50%",
        ):
            expect(dialog).to_contain_text(text)
        answer = dialog.locator(".answer").first
        answer.locator(".activation button").first.click()
        expect(answer.get_by_role("status")).to_have_text(f"“🗻{HOSTILE}” hop 1: -1")
        assert answer.locator(".bars i").evaluate_all("b => b.map(i => i.style.height)")[:2] == [
            "25%",
            "100%",
        ]
        page.reload()
        expect(dialog.locator("h2")).to_contain_text("no.4?")
        page.go_back()
        expect(dialog).to_be_hidden()
        for label in ("Model", "Outcome"):
            explorer.get_by_label(label).select_option("")
        explorer.get_by_label("Relation").select_option(HOSTILE)
        expect(explorer.locator(".entries b")).to_have_count(3)
        explorer.get_by_label("Search").fill("atlantis")
        expect(explorer.get_by_role("status")).to_have_text("No chains match.")
        page.locator("#items input").fill("flíghtless")
        expect(page.locator("#items .entries a")).to_have_count(2)


def test_an_item_shows_its_anchors_back_trace_and_lens(browser, report):
    with opened(browser, report, PHONE, "#items/m%2Fd%2Fkept") as page:
        dialog = page.locator("#opened")
        expect(dialog.locator("mark")).to_have_text(["penguins", "Flightless", "no"])
        expect(dialog.locator(".route b")).to_have_text("no ← Flightless ← penguins")
        expect(dialog.locator(".baselines")).to_contain_text("2 of these 4 edges use a mean baseline")
        expect(dialog.locator(".trace + div td:last-child small")).to_have_text(["its mean"] * 2)
        dialog.locator(".trace").get_by_role("button", name="Flightless").click()
        expect(dialog.locator(".trace + div td:last-child small")).to_have_text(["edited text"] * 2)
        for shown in (".trace + div tbody tr:first-child td:last-child", ".readout .legend"):
            expect(dialog.locator(shown)).to_be_in_viewport(ratio=1)
        expect(dialog.locator(".trace + div tbody tr")).to_contain_text(["80%", "25%"])
        expect(dialog.locator("polyline")).to_have_attribute("points", "48,150 169,24 290,87")
        dialog.get_by_label("Where the model is").select_option("response")
        expect(dialog.locator("polyline")).to_have_attribute("points", "48,150 290,150")


def test_a_back_trace_may_never_reach_the_concept():
    assert strongest_route([{"target": 5, "source": 2, "attention": 0.9, "source_role": "question"}], 5) == []


def test_five_thousand_chains_can_be_mailed_and_searched(browser, tmp_path):
    path = two_hop_page(tmp_path, chain_frames(5000, length=80))
    assert path.stat().st_size < 10_000_000
    with opened(browser, path, PHONE) as page:
        expect(page.locator("#chains [role=status]")).to_have_text("1 to 20 of 5,000 chains")
        page.locator("#chains input").fill("no.4999?")
        page.locator("#chains .entries a").click()
        expect(page.locator("#opened")).to_contain_text("5999")
        expect(page.locator(".activation button")).to_have_count(160)
        assert page.locator("*").count() < 2000


def test_chains_beyond_the_budget_keep_their_answers_and_say_so(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(report_module, "CHAIN_BUDGET", 1)
    with opened(browser, two_hop_page(tmp_path, chain_frames(51)), fragment="#chains/m%2Fc50%2FFuji") as page:
        expect(page.locator("#opened")).to_contain_text("left out")
        expect(page.locator(".answer .reply")).to_have_text(["Final answer: right Fuji"] * 2)
        page.locator("#opened").get_by_role("button", name="Previous").click()
        expect(page.locator(".activation")).to_have_count(2)
        expect(page.locator("#opened")).not_to_contain_text("left out")


def test_an_item_beyond_the_budget_keeps_its_reply_and_says_so(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(report_module, "ITEM_BUDGET", 0)
    items, settings = item_entries(*item_frames("")), {"commonsense": {}, "common": {}}
    write_report(tmp_path / "index.html", built_in_report({}, [], MODEL_PIN.frame(), settings, items=items))
    with opened(browser, tmp_path / "index.html", fragment="#items/m%2Fd%2Fkept") as page:
        expect(page.locator("#opened .notice")).to_contain_text("left out")
        expect(page.locator("#opened .reply")).to_contain_text("Flightless. So no.")
        expect(page.locator("#opened .trace")).to_have_count(0)


def test_folded_figures_enlarge_too_and_a_large_or_empty_one_says_what_it_lacks(browser, tmp_path):
    sizes = {"kn_scores": LARGEST_PDF + 1, "accuracy": LARGEST_PDF, "errors": 1}
    for name, size in sizes.items():
        (about := PngInfo()).add_text("Warning", "No answer was wrong." * (name == "errors"))
        Image.new("RGB", (300, 100)).save(tmp_path / f"{name}.png", pnginfo=about)
        (tmp_path / f"{name}.pdf").write_bytes(bytes(size))
    figures, settings = [str(tmp_path / f"{name}.png") for name in sizes], {"twohop": {}, "common": {}}
    write_report(tmp_path / "index.html", built_in_report({}, figures, MODEL_PIN.frame(), settings))
    with opened(browser, tmp_path / "index.html") as page:
        large, folded, empty = (page.locator(f"#figure-{name}") for name in sizes)
        expect(large.get_by_role("button")).to_have_text(["Enlarge", "Download PNG"])
        expect(large).to_contain_text("For print: figures/kn_scores.pdf")
        expect(folded).to_be_hidden()
        page.get_by_text("2 more figures").click()
        expect(empty.locator("p, img")).to_have_text(["No answer was wrong."])
        expect(folded.get_by_role("button")).to_have_text(["Enlarge", "Download PNG", "Download PDF"])
        folded.get_by_role("button", name="Enlarge").click()
        expect(page.locator("#enlarged img")).to_have_attribute("alt", folded.locator("h4").inner_text())


@pytest.mark.parametrize("located", [True, False], ids=["located", "unknown"])
def test_the_page_of_one_chain(browser, tmp_path, located):
    chains, facts, neurons, answers, edited, classes = chain_frames(1, HOSTILE)
    classes = pd.concat([classes.assign(tau=0.5, recalled="FF"), classes])
    if not located:
        neurons, edited, classes = neurons[:0], edited[:0], classes[:0]
    write_chain_page(
        tmp_path / "one.html", HOSTILE, [HOSTILE], chains, facts, neurons, answers, edited, classes
    )
    with opened(browser, tmp_path / "one.html", PHONE) as page:
        expect(page.locator("h1, .summary li")).to_have_text([HOSTILE] * 2)
        expect(page.locator(".answer")).to_have_count(2)
        expect(page.get_by_text("only hop 2 recalled")).to_have_count(4 * located)
        expect(page.get_by_text("neither hop")).to_have_count(0)
        assert not overflows(page)
