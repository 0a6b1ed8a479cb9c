"""The claims about shortcuts (§6.2, Table 5). Figures are for Mistral-7B and Llama-3-8B."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recallscope.report.claims.declare import Check, Claim, Contrast, Control, at_most
from recallscope.twohop.evidence import ChainEvidence, Values
from recallscope.twohop.layouts import PROMPTINGS
from recallscope.twohop.scores.claims import HOPS, NEEDS_COT, promptings_run
from recallscope.twohop.scores.tables import ANSWERS
from recallscope.twohop.shortcuts.tables import CLASSES

# The paper draws neither line.
COMMON = 20
MOST_NULLS = 25
_PAPER = {
    "no_cot": np.array([44.25, 28.11]),
    "zero_shot": np.array([29.16, 4.34]),
    "few_shot": np.array([8.77, 2.35]),
}


def _classes(chains: ChainEvidence) -> pd.DataFrame:
    rows = chains.rows(CLASSES, tau=chains.tau).dropna(subset="recalled")
    return rows.assign(
        shortcut=rows.recalled != "TT",
        unproven=rows.recalled_beyond_null != "TT",
        skips_hop1=(rows.recalled == "FT").astype(float).where(rows.recalled != "TT"),
        proves_hop2=(rows.recalled_beyond_null == "FT").astype(float).where(rows.recalled != "TT"),
    )


def _read(chains: ChainEvidence, column: str, prompting: str = "no_cot", position: str = "") -> Values:
    return chains.values(_classes, column, prompting=prompting, position=position or chains.score.position)


def _nulls(chains: ChainEvidence, *promptings: str) -> list[Check]:
    """A class means nothing where a question about another subject counts as recall too."""
    return [
        at_most(
            f"the share of questions on another subject that pass τ for hop {hop}, {PROMPTINGS[name]}",
            chains.rate(_read(chains, f"hop{hop}_null", name)),
            MOST_NULLS,
        )
        for name in promptings
        for hop in HOPS
    ]


def _strict(chains: ChainEvidence, column: str) -> Control:
    return Control("on the strict score", chains.rate(_read(chains, column, position="strict")))


def _are_common(chains: ChainEvidence) -> Iterator[Contrast]:
    yield Contrast(
        "the share of shortcuts",
        chains.rate(_read(chains, "shortcut")),
        "%",
        paper=list(_PAPER["no_cot"]),
        threshold=COMMON,
        controls=[_strict(chains, "shortcut")],
        checks=_nulls(chains, "no_cot"),
    )


def _skip_hop1(chains: ChainEvidence) -> Iterator[Contrast]:
    # Before the reply hop 2 need not be active yet, so the strict score cannot be asked for FT.
    yield Contrast(
        "the share of the shortcuts that skip only hop 1",
        chains.rate(_read(chains, "skips_hop1")),
        "%",
        threshold=50,
        margin=10,
        controls=[
            Control("where hop 2 is recalled beyond its null", chains.rate(_read(chains, "proves_hop2")))
        ],
        checks=_nulls(chains, "no_cot"),
    )


def _cot_reduces(chains: ChainEvidence) -> Iterator[Contrast]:
    for prompting in (name for name in promptings_run(chains) if name != "no_cot"):
        plain, unproven = (
            chains.rate_gap(_read(chains, column, prompting), _read(chains, column))
            for column in ("shortcut", "unproven")
        )
        yield Contrast(
            f"the share of shortcuts, {PROMPTINGS[prompting]} minus no CoT",
            plain,
            "points",
            paper=list(_PAPER[prompting] - _PAPER["no_cot"]),
            direction="below",
            controls=[Control("where a hop must be recalled beyond its null", unproven)],
            checks=_nulls(chains, "no_cot", prompting),
        )


CLAIMS = [
    Claim(
        "shortcuts_are_common",
        "twohop",
        "Without chain of thought, many right answers skip a fact.",
        _are_common,
        [CLASSES],
        "Mistral-7B: 44%; Llama-3-8B: 28%",
    ),
    Claim(
        "shortcuts_skip_hop1",
        "twohop",
        "Most shortcuts recall the second fact but not the first.",
        _skip_hop1,
        [CLASSES],
    ),
    Claim(
        "cot_reduces_shortcuts",
        "twohop",
        "Chain of thought makes shortcuts rarer.",
        _cot_reduces,
        [CLASSES, ANSWERS],
        "2% to 11% few-shot",
        NEEDS_COT,
    ),
]
