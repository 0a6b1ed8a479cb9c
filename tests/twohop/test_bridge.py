"""The bridge study's donors, layers, rewriting and tables."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from recallscope.config.dataset import Writing
from recallscope.config.twohop import TwoHop
from recallscope.report.claims.verdicts import judge
from recallscope.report.groups import where
from recallscope.tables.store import Store
from recallscope.twohop.bridge import donors, figures, rewrites, tables
from recallscope.twohop.bridge.claims import AT_SITE, CLAIMS
from recallscope.twohop.bridge.intervals import share_of_total
from recallscope.twohop.bridge.layers import bands, best_range
from recallscope.twohop.bridge.measure import description_end
from recallscope.twohop.bridge.reserve import write_reserve
from recallscope.twohop.bridge.shares import chain_effects
from recallscope.twohop.bridge.summary import BridgeSummary, example_map
from recallscope.twohop.calibration.handmade import handmade_testbed
from recallscope.twohop.data.assistant_writer import open_writer
from recallscope.twohop.data.chain_files import ChainRecord
from recallscope.twohop.data.facts import Attrition
from recallscope.twohop.data.own_chains import own_chains
from recallscope.twohop.evidence import ChainEvidence
from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.pipeline import BRIDGE_STEPS, run_steps
from recallscope.twohop.scores.tables import GUESSES

pytestmark = pytest.mark.xdist_group("bridge")
SETTINGS = {"promptings": ["no_cot", "few_shot"], "prompts": {"shots": 1}, "bridge": {"mapped": 0.2}}


@pytest.fixture(scope="module")
def composer():
    return handmade_testbed("composer")


def run(testbed, chains, reserve=(), change=lambda data: None, steps=BRIDGE_STEPS, **options):
    data = replace(testbed, chains=chains).data_set()
    data |= {f"reserve_{name}": rows for name, rows in replace(testbed, chains=reserve).data_set().items()}
    change(data)
    return run_steps(testbed.model, TwoHop.model_validate(SETTINGS), data, ["ask_facts", *steps], **options)


def of_relation(testbed, relation):
    return [chain for chain in testbed.chains if chain.relation2 == relation and not chain.fault]


@pytest.fixture(scope="module")
def study(composer):
    return run(composer, composer.chains[:24])


def summary_of(study):
    chains = chain_effects(study["bridge_cohort"], study["bridge_replies"], study["bridge_effects"])
    return BridgeSummary(["composer"], chains, seed=0)


def test_a_donor_has_the_same_relations_and_another_bridge_and_answer(study):
    paired = study["bridge_cohort"].merge(study["chains"], left_on="donor_id", right_on="chain_id")
    assert len(paired) == 24
    assert (paired.relation2_x == paired.relation2_y).all()
    assert (paired.bridge_x != paired.bridge_y).all() and (paired.answer_x != paired.answer_y).all()
    for row in paired.itertuples():
        assert len({row.bridge_x, row.bridge_y, *row.placebo}) == 4


def test_chains_that_cannot_be_paired_are_counted_with_their_reason(composer):
    def rename(data):
        data["chains"].loc[0, "question"] = "What is seatof landof that place?"

    made = run(
        composer, [*of_relation(composer, "seatof")[:3], *of_relation(composer, "coinof")[:2]], (), rename
    )
    reasons = [donors.NO_SUBJECT, "", "", donors.NO_DONOR, donors.NO_DONOR]  # the last two share their answer
    assert (
        list(made["bridge_cohort"].set_index("chain_id").left_out[made["chains"].chain_id].fillna(""))
        == reasons
    )
    steps = made["bridge_steps"].set_index("step")
    assert list(steps.removed[list(donors.REASONS)]) == [1, 2, 0]
    assert steps.left.iloc[-1] == len(made["bridge_replies"]) == 2


def test_the_reserve_is_asked_only_where_a_chain_has_no_donor_and_must_be_known(composer):
    seats, coins = of_relation(composer, "seatof"), of_relation(composer, "coinof")
    false = coins[-1]._replace(answer="seat9")
    made = run(composer, [*seats[:2], coins[0]], [seats[5], coins[6], false], steps=["choose_donors"])
    assert set(made["reserve_knowledge"].fact_id.str.split().str[0]) == {*coins[6][0:3:2], *false[0:3:2]}
    assert where(made["bridge_cohort"], relation2="coinof").donor_id.item() == coins[6].chain_id
    assert len(made["bridge_cohort"]) == 3


def test_sampling_adds_chains_with_new_answers_to_the_sampled_pairs():
    rows = [
        ("Osaka", "Japan", "continent", "Asia"),
        ("Pune", "India", "continent", "Asia"),
        ("Lyon", "France", "capital", "Paris"),
        ("Milan", "Italy", "continent", "Europe"),
        ("Porto", "Portugal", "continent", "Europe"),
        ("Giza", "Egypt", "continent", "Africa"),
        ("Perth", "Australia", "continent", "Oceania"),
    ]
    chains = own_chains([ChainRecord(subject, "country", *rest) for subject, *rest in rows], Attrition())
    reserve = write_reserve(chains, {chains[0].id}, 3, open_writer(Writing(), None))[0]
    assert [row["subject"] for row in reserve] == ["Milan", "Giza"]
    assert write_reserve(chains, {chains[0].id}, 0, open_writer(Writing(), None)) == [[]] * 4


def test_each_half_is_measured_in_the_layers_that_the_other_chose(composer):
    class Misleading(Store):
        """Says that half of the chains' bridges are used in the last layer alone."""

        def complete(self, items, compute, batch, what, key=lambda item: item):
            for chain, found in zip(items, super().complete(items, compute, batch, what, key), strict=True):
                planted = what == "chains scanned" and chain.half == 0
                yield found | {"effects": [-9, -9, -9, 9] * 2} if planted else found

    made = run(composer, of_relation(composer, "seatof")[:6], stores=lambda *_: Misleading())
    ranges = made["bridge_effects"].merge(made["bridge_replies"]).groupby("half").first_layer.unique()
    assert ranges.map(list).to_dict() == {0: [0], 1: [3]}


def test_bands_cover_every_layer_once():
    assert [layer for band in bands(30, 8) for layer in band] == list(range(30))
    assert bands(3, 8) == [range(0, 1), range(1, 2), range(2, 3)]


@pytest.mark.parametrize(
    ("effects", "layers"), [([-1, 2, -1, 3, -2], range(2, 8)), ([0, 0, 0, 0, 0], range(10)), ([], None)]
)
def test_the_best_run_of_bands_is_chosen(effects, layers):
    scan = pd.DataFrame({"effect": effects, "total": 10.0, "first_layer": range(0, 2 * len(effects), 2)})
    assert best_range(scan.assign(last_layer=scan.first_layer + 1)) == layers


@pytest.mark.parametrize(
    ("question", "direct", "ending"),
    [
        ("What is the capital of the country where X is located?", "What is the capital of X?", "is located"),
        ("In which city did the author of X die?", "In which city did X die?", "of X"),
        ("Where was the person who wrote X in exile born?", "Where was X born?", "in exile"),
    ],
)
def test_the_description_ends_where_the_one_hop_question_goes_on(question, direct, ending):
    chain = SimpleNamespace(question=question, direct_question=direct, subject_end=question.index("X") + 1)
    assert question[: description_end(chain)].endswith(ending)


@pytest.mark.parametrize(
    ("subject", "reasoning", "expected"),
    [
        (
            "Osaka",
            " Osaka is in Japan.\n2. The capital of Japan is Tokyo.",
            {"bridge": " Osaka is in Italy", "other_word": " Osaka Italy in Japan"},
        ),
        (
            "St. Japan Hall",
            " Think.\n2. St. Japan Hall lies in Nippon.",
            {
                "bridge": " Think.\n2. St. Japan Hall lies in Italy",
                "other_word": " Think.\n2. St. Japan Hall Italy in Nippon",
            },
        ),
        ("Osaka", " Japan.", {"bridge": " Italy"}),
        ("Osaka", " Osaka is in China.", rewrites.NO_BRIDGE),
        ("Osaka", " Tokyo is the capital of Japan.", rewrites.ANSWER_FIRST),
    ],
)
def test_the_reasoning_is_rewritten_at_the_bridge_and_at_another_word(subject, reasoning, expected):
    names = {"bridges": ["Japan", "Nippon"], "answers": ["Tokyo"], "donor_bridge": "Italy"}
    chain = SimpleNamespace(question=subject, subject_start=0, subject_end=len(subject), **names)
    assert rewrites.rewritten(reasoning, chain) == expected


@pytest.mark.parametrize(
    ("bridge", "answer", "reasoning", "expected"),
    [
        ("America", "North America", " Dodge is from North America.", rewrites.NO_BRIDGE),
        ("America", "North America", " North America holds America.", rewrites.ANSWER_FIRST),
        ("Mexico City", "Mexico", " Mexico City is in Mexico.", {"bridge": " Italy"}),
    ],
)
def test_a_bridges_name_inside_the_answer_is_not_rewritten(bridge, answer, reasoning, expected):
    names = {"bridges": [bridge], "answers": [answer], "donor_bridge": "Italy"}
    chain = SimpleNamespace(question="Dodge", subject_start=0, subject_end=5, **names)
    assert rewrites.rewritten(reasoning, chain) == expected


@pytest.mark.parametrize(("kept", "verdict"), [("nothing", "not run"), ("bridge", "inconclusive")])
def test_the_rewrites_claim_is_undecided_without_rewrites_or_their_controls(study, kept, verdict):
    given = {table: study[table.name] for table in CLAIMS[-1].tables} | {GUESSES: GUESSES.frame()}
    given[tables.REWRITTEN] = where(study["rewritten"], rewritten=kept)
    (finding,) = judge([(CLAIMS[-1], ChainEvidence(given, 0))])
    assert finding.verdict == verdict


def test_a_share_is_a_ratio_of_sums_and_has_no_interval_while_the_total_is_unclear():
    rows = pd.DataFrame({"bridge_id": range(4), "effect": [1, 1, 1, 2], "total": [10, 11, 9, 20]})
    rows["donor_bridge_id"] = rows.bridge_id + 4
    clear, unclear = (share_of_total(rows.assign(total=t), "effect", 0) for t in (rows.total, [9, -9, 5, -4]))
    assert clear.low < clear.value == 0.1 < clear.high
    assert unclear.value == 5 and pd.isna(unclear.low)


@pytest.mark.parametrize("spread", [0, 0.1])
def test_a_shares_interval_covers_the_truth_when_chains_share_their_donors_bridges(spread):
    chance, covered = np.random.default_rng(0), []
    for _ in range(200):
        own, step = chance.integers(40, size=150), chance.integers(1, 40, size=150)
        donor, of_bridge, total = (own + step) % 40, chance.normal(0, spread, 40), chance.uniform(5, 15, 150)
        effect = total * (0.2 + of_bridge[own] + of_bridge[donor] + chance.normal(0, 0.1, 150))
        rows = pd.DataFrame({"bridge_id": own, "donor_bridge_id": donor, "effect": effect, "total": total})
        found = share_of_total(rows, "effect", 0)
        covered.append(found.low < 0.2 < found.high)
    assert 0.92 <= np.mean(covered) <= 0.99


def test_the_tables_find_the_planted_layers_and_tokens(study):
    summary = summary_of(study)
    scan = tables.BRIDGE_LAYERS.frame(summary.layers(study["bridge_scan"], study["bridge_effects"]))
    readout = tables.BRIDGE_READOUT.frame(summary.readout(study["bridge_lens"]))
    depths = tables.BRIDGE_DEPTHS.frame(summary.depths(readout, scan)).set_index(["measure", "place"])
    assert list(depths.loc["appears", "subject"][["first_layer", "last_layer"]]) == [1, 3]
    assert list(depths.loc["used", "subject"][["first_layer", "last_layer"]]) == [1, 1]
    cells = (
        tables.BRIDGE_MAP.frame(summary.mean_map(study["bridge_cells"])).set_index(["role", "layer"]).share
    )
    assert cells["subject_last", 1] > 0.8 and cells["last", 3] == pytest.approx(1)
    assert cells["subject_last", 2] == pytest.approx(0, abs=0.01)
    assert list(example_map(study["bridge_cells"]).drop_duplicates("position").role) == [
        *("subject_last", "question", "template", "last")
    ]


def test_each_wrong_answer_is_diagnosed(composer, study):
    states = summary_of(study).diagnoses(study["bridge_lens"]).set_index("chain_id").state
    expected = {None: "used", "faint": "used", "absent": "absent", "stalled": "unused"}
    assert states.to_dict() == {chain.chain_id: expected[chain.fault] for chain in composer.chains[:24]}


@pytest.mark.parametrize("guessed", [["other"], []], ids=["beside the paper's study", "alone"])
def test_guessable_chains_are_left_out_of_the_unguessable_finding(study, guessed):
    made = {table: study[table.name] for table in AT_SITE["subject"].tables}
    made[tables.BRIDGE_REPLIES] = study["bridge_replies"].assign(guessable=lambda rows: rows.index < 5)
    guesses = pd.DataFrame({"chain_id": guessed, "right": True})
    (finding,) = judge(
        [(AT_SITE["subject"], ChainEvidence(made | {GUESSES: guesses, COHORT: study["chains"]}))]
    )
    assert [each.contrast.estimate.n for each in (*finding.contrasts, *finding.unguessable.values())] == [
        24,
        19,
    ]


def test_with_no_donor_at_all_the_tables_say_so_and_the_figures_are_drawn(composer):
    made = run(composer, composer.chains[:1])
    summary = summary_of(made)
    assert list(tables.BRIDGE.frame(summary.headline()).n) == [0] * 4
    scan = tables.BRIDGE_LAYERS.frame(summary.layers(made["bridge_scan"], made["bridge_effects"]))
    readout = tables.BRIDGE_READOUT.frame(summary.readout(made["bridge_lens"]))
    assert tables.BRIDGE_DEPTHS.frame(summary.depths(readout, scan)).first_layer.isna().all()
    groups = tables.BRIDGE_GROUPS.frame(summary.groups())
    drawn = [
        figures.paths(groups),
        figures.by_group(groups, {"": ["all"]}),
        figures.layers(readout, scan),
        figures.maps(
            tables.BRIDGE_MAP.frame(summary.mean_map(made["bridge_cells"])), example_map(made["bridge_cells"])
        ),
        figures.states(tables.BRIDGE_STATES.frame(summary.states(summary.diagnoses(made["bridge_lens"])))),
        figures.rewrites(tables.BRIDGE_REWRITES.frame(summary.rewrites(made["rewritten"]))),
    ]
    assert all("n = 0" in figure.axes[0].texts[0].get_text() for figure in drawn)
