"""Running a study's own steps on a testbed, and holding what each test says against the truth."""

from collections.abc import Iterator

import pandas as pd

from recallscope.config.bridge import TestbedName
from recallscope.config.twohop import Cohort, Prompts, TwoHop
from recallscope.report.claims.verdicts import judge
from recallscope.report.groups import where
from recallscope.twohop.bridge.claims import AT_SITE
from recallscope.twohop.bridge.diagnoses import diagnose
from recallscope.twohop.bridge.shares import PATHS, chain_effects
from recallscope.twohop.calibration.handmade import handmade_testbed
from recallscope.twohop.calibration.tables import TESTBEDS
from recallscope.twohop.calibration.testbed import Testbed
from recallscope.twohop.calibration.trained import trained_testbed
from recallscope.twohop.evidence import ChainEvidence
from recallscope.twohop.pipeline import BRIDGE_STEPS, Tables, run_steps
from recallscope.twohop.scores.tables import GUESSES

_PAPERS_STEPS = (
    *("choose_cohort", "locate_facts", "select_neurons", "measure_baselines", "measure_scores"),
    *("intervene", "classify_shortcuts"),
)


def build_testbed(name: TestbedName) -> Testbed:
    return trained_testbed(name) if name.startswith("trained") else handmade_testbed(name)


def read_testbed(testbed: Testbed, settings: TwoHop, seed: int, papers: bool = True) -> pd.DataFrame:
    """`TESTBEDS`, with the thresholds and factors of these settings. `papers` adds the paper's tests."""
    own: dict[str, object] = {"prompts": Prompts(shots=1, answer_tokens=1 + testbed.speaks)}
    own |= {
        "bridge": settings.bridge.model_copy(update={"mapped": 0, "size": None, "rewritten": ["few_shot"]})
    }
    edits = settings.interventions.model_copy(update={"controls": [], "doses": [], "draws": 1})
    own |= {"promptings": ["no_cot"], "cohort": Cohort(size=None), "interventions": edits}
    settings = settings.model_copy(update=own)
    steps = ["ask_facts", *BRIDGE_STEPS, *_PAPERS_STEPS * papers]
    tables = run_steps(testbed.model, settings, testbed.data_set(), steps, seed)
    reasoning = settings.model_copy(update={"promptings": ["few_shot"] * testbed.speaks})
    tables = run_steps(testbed.model, reasoning, tables, ["rewrite_bridges"], seed)
    truth = pd.DataFrame(testbed.chains).assign(chain_id=[chain.chain_id for chain in testbed.chains])
    truth = truth.assign(bridge_id=truth.bridge, testbed=testbed.model.name).set_index("chain_id")
    truth["donor_bridge_id"] = tables["bridge_cohort"].set_index("chain_id").donor_bridge_id
    parts = [*_bridge_tests(tables, truth, seed), *(_papers_tests(tables, truth, settings) if papers else ())]
    return TESTBEDS.frame(pd.concat(parts).reset_index()[list(TESTBEDS.columns)])


def _reading(
    test: str, truth: pd.DataFrame, says: pd.Series, true: pd.Series | bool | None = None
) -> pd.DataFrame:
    """`says` is by chain. Unless given, the truth is whether the chain is composed."""
    rows = truth.loc[says.index].assign(
        test=test, says=says, effect=says.astype(float), total=1.0, verdict=None
    )
    return rows.assign(truth=rows.composed if true is None else true)


def _bridge_tests(tables: Tables, truth: pd.DataFrame, seed: int) -> Iterator[pd.DataFrame]:
    chains = chain_effects(tables["bridge_cohort"], tables["bridge_replies"], tables["bridge_effects"])
    diagnosed = diagnose(chains, tables["bridge_lens"]).set_index("chain_id").dropna(subset="readout")
    right, needed = chains[chains.right].set_index("chain_id"), diagnosed.effect_needed.max()
    claim = AT_SITE["subject"]
    evidence = ChainEvidence(
        {table: tables[table.name] for table in claim.tables} | {GUESSES: GUESSES.frame()}, seed
    )
    (finding,) = judge([(claim, evidence)])
    rows = where(right, site="subject")
    for path in PATHS:
        reading = _reading(path, truth, rows[path].dropna() > needed, False if path == "placebo" else None)
        verdict = finding.verdict if path == "bridge_alone" else None
        yield reading.assign(effect=rows[path], total=rows.total, verdict=verdict)
    yield _reading("readout", truth, diagnosed.state[diagnosed.right] != "absent")
    if "rewritten" in tables:
        follows = where(tables["rewritten"], rewritten="bridge").set_index("chain_id").follows
        yield _reading("rewrite", truth, follows[follows.index.isin(right.index)])
    faulty = diagnosed[diagnosed.index.isin(truth.fault.dropna().index)]
    yield _reading("bridge_absent", truth, faulty.state == "absent", truth.fault[faulty.index] == "absent")


def _papers_tests(tables: Tables, truth: pd.DataFrame, settings: TwoHop) -> Iterator[pd.DataFrame]:
    classes = where(
        tables["classes"], position=settings.score.position, tau=settings.shortcuts.tau, right=True
    )
    classes = classes.set_index("chain_id")
    for hop in (1, 2):
        yield _reading(
            f"kn_score_hop{hop}", truth, classes[f"hop{hop}_ratio"].dropna() >= settings.shortcuts.tau
        )
    yield _reading("class_tt", truth, classes.recalled.dropna() == "TT")
    yield _reading("class_tt_beyond_null", truth, classes.recalled_beyond_null.dropna() == "TT")
    edited = where(tables["edited"], asked="chain").set_index("chain_id")
    # Enhancing can mend a faint bridge. Of a composer's other wrong answers, the truth is not known.
    known = truth.index[(truth.fault == "faint") | (truth.fault.isna() & ~truth.composed)]
    edited = edited[(edited.action == "suppress") | edited.index.isin(known)]
    for action in ("suppress", "enhance"):
        for neurons in ("hop1", "hop2", "both", "random"):
            flipped = where(edited, action=action, neurons=neurons).right == (action == "enhance")
            yield _reading(f"{action}_{neurons}", truth, flipped, False if neurons == "random" else None)
