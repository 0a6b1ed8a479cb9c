"""A placebo that passes, harm or collapse withholds a verdict, and a failed control withholds support."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from recallscope.commonsense.tracing.tables import STAGE_PLACEBOS
from recallscope.report.claims.rows import claim_row, contrast_rows
from recallscope.report.groups import where
from recallscope.summary.claims import EVERY_CLAIM, findings
from recallscope.tables.claims import CLAIM_TESTS
from recallscope.tuning.tables import SSFT_DIFFERENCES
from recallscope.twohop.bridge.tables import BRIDGE_EFFECTS, REWRITTEN
from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS, CONTEXT_SCORES
from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.neurons.tables import PASSWORD_NEURONS
from recallscope.twohop.scores.tables import ANSWERS, BASELINES, GUESSES, NULL_SCORES, SCORES
from recallscope.twohop.shortcuts.tables import CLASSES
from tests.report.claims import simulated_commonsense, simulated_twohop

pytestmark = pytest.mark.xdist_group("validity")
CLAIM = {claim.name: claim for claim in EVERY_CLAIM}
ENHANCING = ["enhance_beats_random", "third_are_recall_failures", "cot_raises_enhance"]
SUPPRESSING = ["suppress_beats_random", "suppress_order", "cot_lowers_suppress"]


@cache
def study(effect=1):
    tables = simulated_twohop.simulate(effect, 0, chains=3000, skew=0.3)
    return tables | simulated_commonsense.simulate(effect, 0, items=600)


def judge(name, changed=None, effect=1):
    ((model, finding),) = findings(study(effect) | (changed or {}), [CLAIM[name]])
    return claim_row(model, finding) | {"rows": list(contrast_rows(model, finding))}


def with_values(table, wanted, effect=1, **values):
    rows = study(effect)[table].copy()
    for column, value in values.items():
        rows.loc[where(rows, **wanted).index, column] = value(rows) if callable(value) else value
    return {table: rows}


def percent_of_rows(percent):
    return lambda rows: pd.Series(np.random.default_rng(0).random(len(rows)) < percent / 100, rows.index)


def assert_withheld(name, changed, validity, words):
    assert judge(name)["verdict"] == "supported"
    row = judge(name, changed)
    assert (row["replication"], row["validity"], row["verdict"]) == ("replicates", validity, "inconclusive")
    assert words in row["reason"]


@pytest.mark.parametrize(
    ("name", "action"),
    [(name, "enhance") for name in ENHANCING] + [(name, "suppress") for name in SUPPRESSING],
)
def test_an_edit_that_harms_unrelated_facts_gives_no_verdict(name, action):
    harm = with_values(EDITED, {"asked": "unrelated", "action": action}, right=percent_of_rows(82))
    assert_withheld(name, harm, "edit harms", "the edit harms unrelated facts")


def test_harm_counts_collapsed_replies_and_only_for_its_own_edit():
    wanted = {"asked": "unrelated", "action": "suppress"}
    harm = with_values(EDITED, wanted, right=True, collapsed=percent_of_rows(18))
    assert judge("suppress_beats_random", harm)["validity"] == "edit harms"
    assert judge("enhance_beats_random", harm)["verdict"] == "supported"
    slight = with_values(EDITED, wanted, right=percent_of_rows(88))
    assert judge("suppress_beats_random", slight)["verdict"] == "supported"


@pytest.mark.parametrize("name", ["enhance_order", "suppress_order"])
def test_harm_withholds_a_contradiction_too(name):
    assert judge(name, effect=-1)["verdict"] == "contradicted"
    row = judge(name, with_values(EDITED, {"asked": "unrelated"}, -1, right=False), -1)
    assert (row["replication"], row["verdict"]) == ("reversed", "inconclusive")


def test_harm_that_was_not_measured_gives_no_verdict():
    unasked = {EDITED: where(study()[EDITED], asked="chain")}
    assert_withheld("suppress_order", unasked, "unchecked", "unrelated facts")


@pytest.mark.parametrize(
    ("name", "table", "wanted"),
    [
        ("suppress_beats_random", EDITED, {"asked": "chain", "neurons": "both"}),
        ("cot_raises_enhance", EDITED, {"prompting": "few_shot"}),
        ("cot_raises_scores", ANSWERS, {"prompting": "zero_shot"}),
        ("conflict_raises_recall", CONTEXT_ANSWERS, {"context": "conflict2"}),
    ],
)
def test_collapsed_replies_give_no_verdict(name, table, wanted):
    changed = with_values(table, wanted, collapsed=percent_of_rows(20))
    assert_withheld(name, changed, "replies collapse", "replies collapse")


def test_a_rate_that_rests_on_leaving_out_cut_off_replies_gives_no_verdict():
    """With no effect of CoT, dropping its broken replies would make one."""
    rows = study(0)[EDITED]
    lost = (rows.prompting != "no_cot") & (rows.neurons == "both") & ~rows.right & percent_of_rows(80)(rows)
    row = judge("cot_lowers_suppress", {EDITED: rows.assign(cut_off=lost)}, 0)
    assert (row["validity"], row["verdict"]) == ("replies cut off", "inconclusive")
    at_random = with_values(EDITED, {"neurons": "both"}, cut_off=percent_of_rows(30))
    assert judge("cot_lowers_suppress", at_random)["verdict"] == "supported"


def test_a_few_unharmed_facts_do_not_show_that_an_edit_is_harmless():
    rows = study()[EDITED]
    few = pd.concat(
        [where(rows, asked="chain"), where(rows, asked="unrelated", action="suppress", right=True)[:3]]
    )
    assert_withheld("suppress_order", {EDITED: few}, "unchecked", "unrelated facts")


def test_both_facts_are_not_said_to_rise_where_only_zero_shot_ran():
    changed = {t: study()[t].query("prompting != 'few_shot'") for t in (ANSWERS, SCORES, NULL_SCORES)}
    assert judge("cot_raises_scores", changed)["verdict"] == "inconclusive"


def test_an_edit_after_which_every_reply_collapses_was_still_run():
    row = judge("suppress_beats_random", with_values(EDITED, {"neurons": "both"}, collapsed=True))
    assert (row["validity"], row["verdict"]) == ("edit harms", "inconclusive")


def test_neurons_that_copy_a_password_from_as_high_up_give_no_verdict():
    passwords = study()[PASSWORD_NEURONS]
    high = passwords.assign(layers=[np.array([30, 31, 29])] * len(passwords))
    assert_withheld("upper_layers", {PASSWORD_NEURONS: high}, "placebo passes", "password")
    assert_withheld("upper_layers", {PASSWORD_NEURONS: high[:2]}, "unchecked", "password")
    about_as_high = high[:20].assign(layers=[np.array([30])] * 14 + [np.array([1])] * 6)
    assert_withheld("upper_layers", {PASSWORD_NEURONS: about_as_high}, "unchecked", "password")


def test_harmlessness_needs_neurons_that_a_sentence_can_move_more_than_control_neurons():
    scores = study()[CONTEXT_SCORES]
    own = where(scores, neurons="own")
    noise = np.random.default_rng(0).normal(0, 0.2, len(own))
    alike = pd.concat([own, own.assign(neurons="matched", max=own["max"] + noise)])
    assert_withheld("distraction_is_harmless", {CONTEXT_SCORES: alike}, "placebo passes", "matched")


@pytest.mark.parametrize("name", ["shortcuts_are_common", "shortcuts_skip_hop1", "cot_reduces_shortcuts"])
@pytest.mark.parametrize("hop", [1, 2])
def test_classes_give_no_verdict_where_another_subject_passes_for_recall(name, hop):
    changed = with_values(CLASSES, {}, **{f"hop{hop}_null": 0.5})
    assert_withheld(name, changed, "placebo passes", "another subject")


@pytest.mark.parametrize("stage", simulated_commonsense.STAGE_NAMES)
def test_a_stage_whose_placebo_passes_gives_no_verdict(stage):
    changed = with_values(STAGE_PLACEBOS, {"stage": stage, "measure": "attention"}, passes=True)
    assert_withheld(stage, changed, "placebo passes", "random heads")
    assert judge("broadcast" if stage != "broadcast" else "retrieval", changed)["verdict"] == "supported"


def copied(table, column, source, target):
    """A control that does just what the treatment does."""
    rows = study()[table]
    return {
        table: pd.concat(
            [rows[rows[column] != target], rows[rows[column] == source].assign(**{column: target})]
        )
    }


CONTROLS = {
    "matched": ("suppress_beats_random", lambda: copied(EDITED, "neurons", "both", "matched")),
    "same relations": (
        "enhance_beats_random",
        lambda: copied(EDITED, "neurons", "both", "same_relation"),
    ),
    "widely shared": ("enhance_beats_random", lambda: copied(EDITED, "neurons", "random", "specific")),
    "same answer": ("suppress_order", lambda: copied(EDITED, "neurons", "hop2", "same_answer")),
    "logit bias": ("third_are_recall_failures", lambda: copied(EDITED, "neurons", "hop2", "logit_bias")),
    "random neurons": ("cot_raises_enhance", lambda: copied(EDITED, "neurons", "both", "random")),
    "matched neurons": ("cot_raises_scores", lambda: copied(SCORES, "neurons", "own", "matched")),
    "another subject": ("cot_raises_scores", lambda: {NULL_SCORES: study()[SCORES]}),
    "names the answer": ("cot_raises_scores", lambda: with_values(SCORES, {}, before_answer=1.0)),
    "strict": (
        "recall_goes_with_accuracy",
        lambda: with_values(SCORES, {}, strict=study(0)[SCORES].strict),
    ),
    "a true sentence": (
        "conflict_raises_recall",
        lambda: copied(CONTEXT_SCORES, "context", "conflict1", "true1"),
    ),
    "random components": (
        "ssft_beats_base",
        lambda: with_values(SSFT_DIFFERENCES, {"against": "random"}, estimate=0.0),
    ),
}


@pytest.mark.parametrize("words", CONTROLS)
def test_an_effect_that_a_control_explains_replicates_but_is_not_supported(words):
    name, changed = CONTROLS[words]
    assert judge(name)["verdict"] == "supported"
    row = judge(name, changed())
    assert (row["replication"], row["specificity"], row["verdict"]) == (
        "replicates",
        "not specific",
        "inconclusive",
    )
    assert "A control fails" in row["reason"]
    assert words in row["reason"]
    assert row["share_low"] <= 0 <= row["share_high"] < 0.5


def test_the_strict_score_is_no_control_for_what_cot_writes():
    assert judge("cot_raises_scores", with_values(SCORES, {}, strict=1.0))["verdict"] == "supported"
    unread = with_values(CLASSES, {"position": "strict"}, recalled="FF")
    assert judge("cot_reduces_shortcuts", unread)["verdict"] == "supported"


def test_an_effect_of_guessable_chains_alone_is_absent_from_the_others():
    ids = study()[COHORT].chain_id
    guessed = ids.astype(int) % 2 == 0
    edited = study()[EDITED]
    unbroken = edited.right | (edited.chain_id.isin(ids[~guessed]) & (edited.action == "suppress"))
    guesses = pd.concat(
        pd.DataFrame({"model": "m", "chain_id": ids, "right": each}) for each in (guessed, False)
    )
    row = judge("suppress_beats_random", {EDITED: edited.assign(right=unbroken), GUESSES: guesses})
    assert (row["verdict"], row["unguessable_replication"]) == ("supported", "absent")
    main = CLAIM_TESTS.frame(row["rows"]).iloc[0]
    right = where(study()[ANSWERS], prompting="no_cot").right.to_numpy()
    assert (main.n, main.unguessable_n, main.unguessable_estimate) == (
        right.sum(),
        (right & ~guessed).sum(),
        0,
    )


def test_cot_that_raises_both_scores_and_accuracy_is_no_link_between_them():
    raised = with_values(SCORES, {"prompting": "few_shot"}, 0, max=lambda rows: rows["max"] + 1)
    better = with_values(ANSWERS, {"prompting": "few_shot"}, 0, right=percent_of_rows(95))
    assert judge("recall_goes_with_accuracy", raised | better, 0)["replication"] == "absent"
    assert judge("accuracy_follows_recall", raised | better, 0)["replication"] == "replicates"
    assert judge("accuracy_follows_recall", better, 0)["replication"] == "absent"
    assert judge("accuracy_follows_recall", raised, 0)["replication"] in ("absent", "underpowered")


def test_without_the_cohorts_guesses_only_the_bridge_claims_are_repeated_on_unguessable_chains():
    assert (
        judge("bridge_used_at_subject", {GUESSES: GUESSES.frame()})["unguessable_replication"] == "replicates"
    )
    assert judge("scores_fall", {GUESSES: GUESSES.frame()})["unguessable_replication"] is None


@pytest.mark.parametrize(("column", "neurons"), [("max", "matched"), ("strict", "own")])
def test_a_controls_change_in_recall_is_from_its_own_single_hop_score(column, neurons):
    """Neurons that are more active for some chains, with one hop as with two, have not changed."""
    easy = where(study()[ANSWERS], prompting="no_cot", right=True).chain_id

    def raised(rows):
        is_easy = rows.chain_id.isin(easy)
        return rows[column] + (is_easy - is_easy.mean()) / 10  # the mean, which is Δ's unit, stays

    changed = {}
    for table in (SCORES, BASELINES):
        changed |= with_values(table, {"neurons": neurons}, **{column: raised})
    before, after = (
        [row["estimate"] for row in judge("recall_goes_with_accuracy", tables)["rows"]]
        for tables in (None, changed)
    )
    assert after == pytest.approx(before)


def rescaled(tables, factor):
    """The scores at the other positions, as a fixed part of the default score."""
    return {
        table: rows.assign(strict=factor * rows["max"], before_answer=factor * rows["max"])
        for table, rows in tables.items()
    }


@pytest.mark.parametrize(
    "name",
    [
        "scores_fall",
        "cot_raises_scores",
        "zero_shot_misses_hop2",
        "recall_goes_with_accuracy",
        "accuracy_follows_recall",
        "conflict_raises_recall",
    ],
)
def test_a_score_that_is_lower_throughout_keeps_the_whole_effect(name):
    lower = rescaled({table: study()[table] for table in (SCORES, BASELINES, CONTEXT_SCORES)}, 0.25)
    ends = ("on the strict score", "before the reply names the answer")
    shares = [row["share"] for row in judge(name, lower)["rows"] if row["test"].endswith(ends)]
    assert shares and shares == pytest.approx([1] * len(shares))


def test_a_sentence_that_takes_a_quarter_off_a_low_strict_score_is_not_harmless():
    scores = rescaled({CONTEXT_SCORES: study()[CONTEXT_SCORES]}, 0.25)[CONTEXT_SCORES]
    scores.loc[scores.context == "distraction", "strict"] *= 0.75
    row = judge("distraction_is_harmless", {CONTEXT_SCORES: scores})
    assert (row["specificity"], row["verdict"]) == ("not specific", "inconclusive")
    assert row["control_estimate"] == pytest.approx(-25, abs=2)


def test_leaving_out_collapsed_replies_is_not_blamed_on_a_cut_off_one():
    rows = study()[EDITED].copy()
    both = where(rows, asked="chain", prompting="no_cot", action="suppress", neurons="both")
    rows.loc[both.index[both.right][: len(both) // 8], "collapsed"] = True
    rows.loc[both.index[~both.right][0], "cut_off"] = True
    row = judge("suppress_beats_random", {EDITED: rows})
    (shift,) = (each for each in row["rows"] if each["test"].startswith("the shift in SR of both hops"))
    assert abs(shift["estimate"]) < 0.1
    assert row["validity"] == "valid"


def test_a_gain_in_accuracy_that_rests_on_leaving_out_cut_off_replies_gives_no_verdict():
    """CoT answers no better here, but its wrong replies are the ones that run on."""
    raised = with_values(
        SCORES,
        {"prompting": "few_shot", "neurons": "own"},
        0,
        max=lambda rows: rows["max"] + 1,
        before_answer=lambda rows: rows.before_answer + 1,
    )
    lost = with_values(ANSWERS, {"prompting": "few_shot"}, 0, cut_off=lambda rows: ~rows.right)
    row = judge("accuracy_follows_recall", raised | lost, 0)
    assert (row["verdict"], row["validity"]) == ("inconclusive", "replies cut off")
    at_random = with_values(ANSWERS, {"prompting": "few_shot"}, cut_off=percent_of_rows(30))
    assert judge("accuracy_follows_recall", at_random)["verdict"] == "supported"


@pytest.mark.parametrize(
    ("name", "table", "kind", "control", "column", "nothing"),
    [
        ("bridge_used_at_subject", BRIDGE_EFFECTS, "path", "placebo", "effect", 0.0),
        ("answer_follows_reasoning", REWRITTEN, "rewritten", "other_word", "follows", False),
    ],
)
def test_a_bridge_controls_share_is_of_the_effect_in_the_chains_that_have_it(
    name, table, kind, control, column, nothing
):
    """The control does nothing, and the chains that lack it have no effect either."""
    rows = study()[table].copy()
    is_control, lacks = rows[kind] == control, rows.chain_id.astype(int) % 2 == 0
    rows.loc[is_control | lacks, column] = nothing
    assert judge(name, {table: rows[~(is_control & lacks)]})["share"] == pytest.approx(1)


def test_passwords_for_which_no_neuron_was_found_check_nothing():
    passwords = study()[PASSWORD_NEURONS]
    empty = passwords.assign(layers=[np.array([], int)] * len(passwords))
    assert_withheld("upper_layers", {PASSWORD_NEURONS: empty}, "unchecked", "password")


def test_a_control_of_another_effect_than_its_contrasts_says_whose():
    tests = {row["test"]: row["estimate"] for row in judge("suppress_order")["rows"]}
    alone = {row["test"]: row["estimate"] for row in judge("suppress_beats_random")["rows"]}
    assert (
        tests["SR of both hops minus hop 2, for both hops, beyond matched neurons"]
        == alone["SR of both hops minus random neurons, beyond matched neurons"]
    )
