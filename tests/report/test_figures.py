"""Figures as they are printed: their type, their letters, and what their captions say of the run."""

import re

import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text
from PIL import Image

from recallscope.commonsense.features import figures as features
from recallscope.commonsense.tracing.figures import overview, paths
from recallscope.commonsense.tracing.figures.layout import TracingTables
from recallscope.report import fonts, paging, style
from recallscope.report.dots import dots, grouped_dots
from recallscope.report.drawing import finished, save_figures
from recallscope.report.page.report import Report, write_report
from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.scores import figures as scores
from tests.report import figure_sample as sample
from tests.report.figure_reading import dots_of, drawn_texts, faults_in_print, headings_of
from tests.report.sample import EXPERIMENTS, final_tables

pytestmark = pytest.mark.filterwarnings("error")  # matplotlib warns of a missing glyph and a failed layout
MODELS = ["Llama-3.1-8B-Instruct"]
UNKNOWN = "\U0010ff00"  # a letter for private use, which no real font has


@pytest.fixture(scope="module")
def drawings():
    return (
        sample.twohop_drawings(MODELS)
        | sample.own_study_drawings(MODELS)
        | sample.commonsense_drawings(MODELS)
    )


def test_the_sample_has_every_figure_or_its_twin(drawings):
    twins = {"activity_case", "conflict_hop2"}
    twins |= {f"lens_{position}" for position in ("question_end", "attribute", "connective", "response")}
    assert {name for each in EXPERIMENTS for name in each.figures} == {*drawings, *twins}


def test_every_figure_can_be_read_on_a_page_and_has_its_n(drawings):
    faults = []
    for name, draw in drawings.items():
        figure, metadata, _ = finished(draw())
        assert metadata["Description"].startswith("n = "), name
        faults += [f"{name}: {fault}" for fault in faults_in_print(figure)]
    assert not faults, "\n".join(faults)


def test_every_two_hop_figure_fits_one_page_with_three_models():
    models = [*MODELS, "Mistral-7B-Instruct-v0.3", "Qwen2.5-7B-Instruct"]
    drawings = sample.twohop_drawings(models) | sample.own_study_drawings(models)
    sizes = {name: draw().get_size_inches() for name, draw in drawings.items()}
    assert not {name: size for name, size in sizes.items() if (size > (6.5, 9)).any()}


def test_a_taller_figure_has_pages_of_whole_rows_that_each_have_the_legend(tmp_path, monkeypatch):
    def draw():
        figure, grid = style.panels(4, 1, width=2, height=3.5)
        for name, row in zip("abcd", grid, strict=True):
            row[0].plot([0, 1], label="the legend")
            style.heading(row, name)
        style.legend(figure)
        return figure

    def record(text, renderer):
        box = text.get_window_extent(renderer)
        if text.get_text() in (*"abcd", "the legend") and 0 <= box.y0 < box.y1 <= 72 * renderer.height:
            printed.append(text.get_text())
        plain(text, renderer)

    printed, plain, files = [], Text.draw, [str(tmp_path / f"tall.{kind}") for kind in ("pdf", "png")]
    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", record)
        save_figures(files[:1], {"tall": draw})
    assert printed == ["a", "b", "the legend", "c", "d", "the legend"]
    heights = re.findall(rb"/MediaBox \[ 0 0 \S+ (\S+)", (tmp_path / "tall.pdf").read_bytes())
    assert len(heights) == 2 and all(7 < float(points) / 72 <= paging.PAGE_HEIGHT for points in heights)
    save_figures(files, {"tall": draw})
    save_figures([str(tmp_path / "alone.png")], {"alone": draw})
    assert (tmp_path / "tall.png").read_bytes() == (tmp_path / "alone.png").read_bytes()
    with Image.open(files[1]) as image:
        assert image.info["Description"] == "The PDF has 2 pages."


@pytest.mark.parametrize("grouped", [False, True])
def test_a_dot_with_no_interval_is_hollow_and_the_caption_says_so(grouped):
    table = sample.estimates(n=5, group=[1], kind=[*"abc"]).assign(estimate=[0.1, 0.2, None])
    table.loc[1:, ["low", "high"]] = None
    figure, ((axes,),) = style.panels(1, 1)
    if grouped:
        grouped_dots(axes, table, "group", {1: ""}, "kind", {kind: (kind, "k") for kind in "abc"})
        assert axes.collections[1].get_facecolors()[:2, :3].tolist() == [[0, 0, 0], [1, 1, 1]]
    else:
        dots(axes, table, "kind", {kind: kind for kind in "abc"}, "group", {1: ("", "k")})
        assert [line.get_xydata().tolist() for line in axes.lines if line.get_mfc() == "w"] == [[[0.2, 1]]]
    assert figure.about() == "n = 5. A hollow dot has no interval."


def test_the_check_of_print_finds_each_fault():
    figure = Figure((7, 10))
    for x, words, size in [(0.1, "tiny", 6), (0.99, "outside", 8), (0.5, "over", 8), (0.51, "under", 8)]:
        figure.text(x, 0.5, words, size=size)
    assert list(faults_in_print(figure)) == [
        "wider than a page",
        "taller than a page",
        "'tiny' is small",
        "'outside' is cut off",
        "'over' meets 'under'",
    ]


def test_small_probabilities_have_plain_labels():
    _, ((axes,),) = style.panels(1, 1)
    axes.plot([0, 4e-4])
    style.probability_axis(axes)
    assert list(map(axes.yaxis.get_major_formatter(), [0, 2.5e-4, 3 * 1e-4])) == ["0", "2.5e-4", "3e-4"]


def test_n_is_that_of_the_rows_drawn_and_not_of_their_table(drawings):
    assert drawings["interventions"]().about() == "n = 31 to 1,040 chains."
    assert drawings["controls"]().about() == "n = 17 to 1,200 chains."


def test_a_zero_has_a_dot_and_no_observation_has_none():
    table = sample.estimates("rate", model=["m"], chains=["all"], prompting=["no_cot", "few_shot"])
    (axes,) = scores.accuracy(table.assign(rate=[0, None], n=[9, 0])).axes
    assert dots_of(axes) == {"no CoT": 0}
    assert [text.get_text() for text in axes.texts] == ["9", "0", "n", "m"]


def test_rows_keep_their_labels_where_a_model_lacks_a_prompting():
    table = sample.estimates(
        "rate", model=[*"ab"], prompting=["no_cot", "few_shot"], kind=["bridge", "other"]
    )
    figure = scores.errors(table[:6])
    assert headings_of(figure) == ["a", "b"]
    assert dots_of(figure.axes[2]) == {"the bridge": table.rate[4], "other": table.rate[5]}
    assert dots_of(figure.axes[3]) == {}


def test_panels_with_other_rows_cannot_share_their_labels():
    _, (row,) = style.panels(1, 2, sharey=True)
    table, names = sample.estimates(group=[1], kind=[*"ab"]), {kind: (kind, "k") for kind in "ab"}
    grouped_dots(row[0], table[:1], "group", {1: ""}, "kind", names)
    with pytest.raises(ValueError, match="misnamed"):
        grouped_dots(row[1], table[1:], "group", {1: ""}, "kind", names)


def test_without_an_assistant_failures_shows_the_answers_and_claims_no_labels():
    figure = overview.failures(TracingTables(sample.tracing_tables(["m"], judge=None)))
    assert list(dots_of(figure.axes[0])) == ["right", "wrong", "unparsable", "collapsed", "cut off"]
    assert figure.about().startswith("n = 240 items. No assistant labelled the wrong answers of m")


def test_the_page_gives_an_empty_figure_its_reason_and_folds_all_but_the_leading_ones(drawings, tmp_path):
    unjudged = sample.estimates(n=0, model=["m"], dataset=["d"], measure=["cot"], judge=[None])
    drawings = drawings | {"feature_precision": lambda: features.precision(unjudged)}
    files = [str(tmp_path / f"{name}.png") for name in ("accuracy", "kn_scores", "feature_precision")]
    save_figures(files, drawings)
    settings = {"twohop": {}, "commonsense": {}, "common": {}}
    write_report(
        tmp_path / "page.html", Report({}, files, MODEL_PIN.frame(), settings, experiments=EXPERIMENTS)
    )
    page = (tmp_path / "page.html").read_text()
    empty = page.partition('id="figure-feature_precision"')[2].partition("</figure>")[0]
    assert "Nothing to draw: no assistant model judged the latents (n = 0)." in empty
    assert "<img" not in empty and "The share of" not in empty
    assert "n = 240 chains." in page.partition('id="figure-accuracy"')[2].partition("</figure>")[0]
    assert page.index("figure-kn_scores") < page.index('class="folded"') < page.index("figure-accuracy")


def test_a_figure_that_counts_nothing_gets_its_tables_n(tmp_path):
    files, tables = [str(tmp_path / "kn_scores.png")], {"kn_scores": final_tables(["m"])["kn_scores"]}
    save_figures(files, {"kn_scores": own_figure})
    report = Report(tables, files, MODEL_PIN.frame(), {"twohop": {}, "common": {}}, experiments=EXPERIMENTS)
    write_report(tmp_path / "page.html", report)
    assert "In the table kn_scores, n = 7." in (tmp_path / "page.html").read_text()


def test_each_study_leads_with_a_few_figures():
    for study in ("twohop", "commonsense"):
        own = [each for each in EXPERIMENTS if each.study == study]
        assert 1 <= sum(each.leads_with(name) for each in own for name in each.figures) <= 5
        assert all(set(each.leading or ()) <= set(each.figures) for each in own)


def test_the_example_follows_the_strongest_whole_path_and_not_the_strongest_step():
    steps = [(9, 7, 0.9, "rationale"), (9, 5, 0.6, "attribute"), (7, 2, 0.2, "concept")]
    steps += [(5, 2, 0.5, "concept"), (5, 1, 0.9, "question")]
    steps = pd.DataFrame(steps, columns=["target", "source", "attention", "source_role"])
    assert [step.source for step in paths.strongest_path(steps)] == [5, 2]
    assert [step.source for step in paths.strongest_path(steps.assign(source_role="question"))] == [5, 1]


def own_figure():
    """As a user's experiment draws one, with no care for fonts."""
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.barh([f"a{UNKNOWN}"], [1], label=UNKNOWN)
    axes.set_title(UNKNOWN)
    axes.legend()
    return figure


@pytest.fixture
def install_font(tmp_path, monkeypatch):
    def install():
        pen = TTGlyphPen(None)
        pen.moveTo((0, 0)), pen.lineTo((500, 700)), pen.lineTo((1000, 0)), pen.closePath()
        builder, glyphs = FontBuilder(1000), dict.fromkeys([".notdef", "peak"], pen.glyph())
        builder.setupGlyphOrder(list(glyphs))
        builder.setupCharacterMap({ord(UNKNOWN): "peak"})
        builder.setupGlyf(glyphs)
        builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
        builder.setupHorizontalHeader(ascent=800, descent=-200)
        builder.setupNameTable({"familyName": "Peaks", "styleName": "Regular", "psName": "Peaks"})
        builder.setupOS2()
        builder.setupPost()
        builder.save(tmp_path / "peaks.ttf")
        (tmp_path / "damaged.ttf").write_text("no font")
        files = [str(tmp_path / name) for name in ("damaged.ttf", "peaks.ttf")]
        monkeypatch.setattr(fonts, "_installed", lambda: files)
        monkeypatch.setattr(fontManager, "ttflist", list(fontManager.ttflist))
        fonts._family.cache_clear()

    yield install
    fonts._family.cache_clear()


def test_a_letter_comes_from_an_installed_font_or_else_is_given_as_its_code(install_font, tmp_path):
    def foreign_texts():
        return sorted(text.get_text() for text in drawn_texts(finished(own_figure())[0]))[-3:]

    assert foreign_texts() == ["U+10FF00", "U+10FF00", "aU+10FF00"]
    table = sample.estimates("rate", model=[UNKNOWN], chains=["all"], prompting=["no_cot"])
    files = [str(tmp_path / f"accuracy.{kind}") for kind in ("png", "pdf")]
    save_figures(files[:1], {"accuracy": lambda: scores.accuracy(table)})
    with Image.open(files[0]) as image:
        assert "given as codes" in image.info["Description"]
    install_font()
    assert foreign_texts() == [f"a{UNKNOWN}", UNKNOWN, UNKNOWN]
    save_figures(files, {"accuracy": lambda: scores.accuracy(table)})
    assert b"Peaks" in (tmp_path / "accuracy.pdf").read_bytes()
