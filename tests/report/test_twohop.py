from types import SimpleNamespace

import pandas as pd
import pytest

from recallscope.config.twohop import Interventions, Score, Shortcuts
from recallscope.report.groups import where
from recallscope.summary.cautions import cut_off_replies
from recallscope.twohop.breakdown import figures as breakdown_figures
from recallscope.twohop.breakdown import summary as breakdown
from recallscope.twohop.breakdown.tables import BREAKDOWN
from recallscope.twohop.conflicts import figures as conflict_figures
from recallscope.twohop.conflicts import summary as conflicts
from recallscope.twohop.conflicts.tables import CONFLICTS
from recallscope.twohop.design import Design
from recallscope.twohop.interventions import figures as intervention_figures
from recallscope.twohop.interventions import summary as interventions
from recallscope.twohop.interventions.tables import CONTROL_GAPS, FACT_CHECKS, INTERVENTIONS
from recallscope.twohop.neurons import figures as neuron_figures
from recallscope.twohop.neurons import summary as neurons
from recallscope.twohop.neurons.tables import LOCALIZATION, NEURON_LAYERS, NEURON_SHARES
from recallscope.twohop.scores import figures as score_figures
from recallscope.twohop.scores import summary as scores
from recallscope.twohop.scores.tables import SCORE_SENSITIVITY
from recallscope.twohop.shortcuts import figures as shortcut_figures
from recallscope.twohop.shortcuts import summary as shortcuts
from recallscope.twohop.shortcuts.classes import recall_classes
from recallscope.twohop.shortcuts.tables import RECALL_NULLS, SHORTCUTS
from tests.report.figure_reading import dots_of, headings_of

SETTINGS = Interventions()


def design_of(study, promptings=("no_cot",)):
    return Design(study.cohort, list(promptings), Score(), 0)


def with_wrong_answers(study):
    """Towns 0 to 3 are answered wrongly; hop 2 repairs three, and one random draw of three repairs one."""
    wrong = {"town0": "land0", "town1": "tongue0", "town2": "I don't know", "town3": "blue"}
    answers = study.answers.assign(
        reply=study.answers.chain_id.map(wrong), right=~study.answers.chain_id.isin(wrong)
    )
    edited = study.edited.copy()
    own = edited.chain_id.isin(wrong) & (edited.asked == "chain")
    edited.loc[own, ["action", "right"]] = "enhance", False
    edited.loc[own & (edited.factor == 0), "factor"] = 2
    edited.loc[own & (edited.neurons == "hop2") & (edited.chain_id != "town3"), "right"] = True
    edited.loc[(edited.neurons == "random") & (edited.chain_id == "town0") & (edited.draw == 1), "right"] = (
        True
    )
    return answers, edited


def test_rates_counts_and_the_change_in_accuracy(planted_study):
    answers, edited = with_wrong_answers(planted_study)
    rows = interventions.interventions(design_of(planted_study), edited, answers, SETTINGS)
    table = INTERVENTIONS.frame(rows).set_index(["action", "neurons", "factor"])
    columns = ["n", "flipped", "rate", "accuracy_change"]
    assert table.loc[("enhance", "hop2", 2), columns].tolist() == pytest.approx([4, 3, 3 / 4, 3 / 6])
    assert table.loc[("enhance", "random", 2), columns].tolist() == pytest.approx([4, 1 / 3, 1 / 12, 1 / 18])
    assert table.loc[("suppress", "both", 0), columns].tolist() == pytest.approx([2, 2, 1, -2 / 6])
    gaps = CONTROL_GAPS.frame(interventions.control_gaps(design_of(planted_study), edited, SETTINGS))
    assert where(gaps, action="enhance", control="same_answer").estimate.item() == 3 / 4


def test_an_empty_group_is_missing_with_n_0(planted_study):
    rows = interventions.interventions(
        design_of(planted_study), planted_study.edited, planted_study.answers, SETTINGS
    )
    enhanced = where(INTERVENTIONS.frame(rows), action="enhance")
    assert len(enhanced) == 12
    assert (enhanced.n == 0).all()
    assert enhanced[["rate", "flipped", "accuracy_change"]].isna().all(axis=None)


def test_errors_are_sorted_by_kind(planted_study):
    answers, _ = with_wrong_answers(planted_study)
    answers = answers.assign(
        right=False, collapsed=answers.chain_id == "town4", cut_off=answers.chain_id >= "town4"
    ).fillna({"reply": "land4 land4"})
    rows = scores.error_kinds(design_of(planted_study), answers, planted_study.facts)
    assert {row["kind"]: row["rate"] for row in rows} == dict.fromkeys(scores.ERROR_KINDS, 1 / 6)
    row = next(scores.accuracy(design_of(planted_study), answers, planted_study.guesses))
    assert (row["wrong"], row["collapsed"], row["cut_off"]) == (4, 1, 1)


def test_collapsed_and_cut_off_replies_are_not_counted_as_broken_answers(planted_study):
    edited = planted_study.edited
    edited = edited.assign(
        collapsed=edited.chain_id.isin(["town0", "town1"]),
        cut_off=(edited.chain_id == "town1")
        | ((edited.chain_id == "town2") & (edited.neurons == "unchanged")),
        right=edited.right | (edited.chain_id == "town3"),
    )
    rows = interventions.interventions(design_of(planted_study), edited, planted_study.answers, SETTINGS)
    table = INTERVENTIONS.frame(rows)
    row = where(table, action="suppress", neurons="both").iloc[0]
    columns = ["n", "flipped", "rate", "collapsed", "cut_off", "rate_as_graded", "accuracy_change"]
    assert row[columns].tolist() == pytest.approx([3, 2, 2 / 3, 2, 1, 5 / 6, -5 / 6])
    assert row.log_odds_high < 0
    assert cut_off_replies(table) == []
    (caution,) = cut_off_replies(table.assign(cut_off=5 * table.cut_off))
    assert caution.startswith("50% of planted's replies under no_cot ran into their token limit")


def test_a_hop_whose_null_passes_is_not_called_recalled(planted_study):
    t = planted_study
    assert set(where(t.classes, position="max", tau=0.8).recalled_beyond_null) == {"TT"}
    generic = (t.nulls.hop == 1) & (t.nulls.draw == 1) & (t.nulls.chain_id < "town3")
    answers = t.answers.assign(right=t.answers.chain_id != "town5")
    nulls = t.nulls.assign(max=t.nulls["max"].mask(generic, 1))[t.nulls.chain_id != "town4"]
    classes = recall_classes(answers, t.scores, t.baselines, Score(), Shortcuts(), nulls)
    own = where(classes, position="max", tau=0.8).sort_values("chain_id")
    assert own.recalled.fillna("").tolist() == ["TT"] * 5 + [""]
    assert own.recalled_beyond_null.fillna("").tolist() == ["?T", "?T", "?T", "TT", "??", ""]
    assert own.hop1_ratio.tolist() == pytest.approx([1] * 6, abs=0.01)  # the wrong answer's too
    row = next(shortcuts.shortcuts(design_of(t), classes, ["max"], [0.8]))
    assert [row[key] for key in ("rate", "rate_beyond_null", "hop1_null", "n")] == [1, 0.2, 1.5 / 4, 5]
    table = RECALL_NULLS.frame(shortcuts.recall_nulls(design_of(t), classes, 0.8))
    rows = where(table, position="max", answers="right", hop=1)
    assert rows.estimate.tolist() == [1, 1.5 / 4, 2.5 / 4, 1 / 4]
    drawn = shortcut_figures.recall_nulls(table, "max").axes[0]
    assert dots_of(drawn) == {
        "in the question": 1,
        "about another subject (null)": 1.5 / 4,
        "in the question and in no null": 1 / 4,
    }


def test_delta_leaves_out_and_counts_baselines_that_are_not_positive(planted_study):
    single = {"town0": -1.0, "town1": 0.0, "town2": 1.0, "town3": 1.0, "town4": 2.0, "town5": 4.0}
    baselines = planted_study.baselines.assign(max=planted_study.baselines.chain_id.map(single))
    row = next(scores.kn_scores(design_of(planted_study), planted_study.scores, baselines))
    assert [row[key] for key in ("baseline", "delta", "n", "missing")] == pytest.approx(
        [2, -50, 4, 2], abs=0.1
    )


def test_guessable_chains_are_reported_apart(planted_study):
    guesses = planted_study.guesses.assign(right=planted_study.guesses.chain_id == "town5")
    rows = scores.accuracy(design_of(planted_study), with_wrong_answers(planted_study)[0], guesses)
    assert [(row["chains"], row["rate"], row["n"]) for row in rows] == [
        ("all", 2 / 6, 6),
        ("unguessable", 1 / 5, 5),
    ]


@pytest.mark.parametrize("neurons_found", [True, False], ids=["full", "every set empty"])
def test_every_table_and_figure_is_made(planted_study, neurons_found):
    t = SimpleNamespace(**vars(planted_study))
    if not neurons_found:
        t.neurons = t.neurons.assign(
            **{name: t.neurons[name].map(lambda a: a[:0]) for name in ("layers", "neurons", "shares")}
        )
        t.classes = t.classes.assign(recalled=None)
        for name in ("sets", "scores", "baselines", "edited", "context_scores"):
            setattr(t, name, getattr(t, name)[:0])
    design, found = design_of(t), (t.neurons, t.facts, pd.DataFrame({"model": ["planted"], "layers": [3]}), 0)
    sizes = where(LOCALIZATION.frame(neurons.localization(*found)), measure="neurons")
    assert sizes.estimate.item() == 2 * neurons_found
    rates = INTERVENTIONS.frame(interventions.interventions(design, t.edited, t.answers, SETTINGS))
    classes = SHORTCUTS.frame(shortcuts.shortcuts(design, t.classes, ["max"], [0.8]))
    assert (rates.n.max(), classes.n.max(), classes.unclassified.max()) == (
        (6, 6, 0) if neurons_found else (0, 0, 6)
    )
    groups = BREAKDOWN.frame(breakdown.breakdown(design, t.answers, t.edited, t.classes, SETTINGS, 0.8))
    assert where(groups, by="popularity", measure="accuracy").n.tolist() == [2, 2, 2]
    others = SCORE_SENSITIVITY.frame(scores.score_sensitivity(design, t.scores, t.baselines))
    layers = NEURON_LAYERS.frame(neurons.neuron_layers(*found))
    drawn = [
        intervention_figures.interventions(rates, 2),
        intervention_figures.controls(rates, 2),
        intervention_figures.doses(rates),
        shortcut_figures.shortcuts(classes),
        score_figures.score_sensitivity(others, "max", "gate"),
        intervention_figures.fact_checks(FACT_CHECKS.frame(interventions.fact_checks(design, t.edited))),
        conflict_figures.conflicts(CONFLICTS.frame(conflicts.conflicts(design, t.context_scores)), 1),
        breakdown_figures.breakdown(groups, ["relation1", "popularity"]),
        neuron_figures.neuron_layers(layers, NEURON_SHARES.frame(neurons.neuron_shares(t.neurons))),
        score_figures.activity(pd.concat([t.baseline_activity, t.activity])),
    ]
    assert all(headings_of(figure) == ["planted"] for figure in drawn)


def test_a_prompting_that_one_model_leaves_out_has_an_empty_panel(planted_study):
    direct = pd.concat([planted_study.baseline_activity, planted_study.activity])
    reasoned = where(direct, prompting="no_cot").assign(prompting="few_shot")
    figure = score_figures.activity(pd.concat([direct, reasoned, direct.assign(model="large")]))
    assert [len(axes.images) for axes in figure.axes[:6]] == [1, 1, 1, 1, 1, 0]
    assert [text.get_text() for text in figure.axes[5].texts] == ["not run"]
