"""The claims about selective fine-tuning (§4.6). Figures are for Llama-2-7B, Llama-2-13B and Qwen2.5-72B."""

from collections.abc import Iterator
from dataclasses import replace

from recallscope.report.claims.declare import Claim, Contrast, Control
from recallscope.report.claims.evidence import Evidence, stored_estimate
from recallscope.report.statistics import Estimate
from recallscope.tuning.tables import SSFT_DIFFERENCES

MATCHES = 3  # points; the paper draws no line
_PAPER = {
    "strategyqa": {  # Tables 1 and 10
        "base": {"in": [16.0, 14.3, 3.1], "out": [4.6, 2.2, 1.6]},
        "sft": {"in": [1.2, 1.3, -0.5], "out": [7.3, 3.7, 4.3]},
    },
    "commonsenseqa": {  # Table 7
        "base": {"in": [12.4, 11.1], "out": [3.1, 1.7]},
        "sft": {"in": [1.2, 0.7], "out": [5.6, 3.3]},
    },
    "winogrande": {  # Table 8
        "base": {"in": [20.9, 20.1], "out": [2.5, 2.4]},
        "sft": {"in": [0.0, -1.7], "out": [3.8, 3.9]},
    },
    "socialiqa": {  # Table 9
        "base": {"in": [14.9, 7.2], "out": [3.5, 2.2]},
        "sft": {"in": [0.6, 0.4], "out": [2.7, 3.5]},
    },
}
_NAMES = {"base": "the untuned model", "sft": "full tuning"}
_HEADLINE = "(Llama-2-7B, tuned on StrategyQA)"
_FULL_TUNING = "It needs ssft and sft in tuning.methods"


def _lead(evidence: Evidence, against: str, domain: str) -> Contrast:
    name, rows = evidence.main_data_set(SSFT_DIFFERENCES, "trained_on")

    def over(method: str, items: str = "all") -> Estimate:
        return stored_estimate(rows, against=method, domain=domain, items=items).percent()

    place = f"on '{name}' questions" if domain == "in" else "on the other data sets"
    whose = "" if against == "base" else "for SSFT's gain on the untuned model, "
    return Contrast(
        f"accuracy {place}, SSFT minus {_NAMES[against]}",
        over(against),
        "points",
        paper=_PAPER.get(name, _PAPER["strategyqa"])[against][domain],
        controls=[
            Control("where both gave an answer", over(against, "parsed")),
            Control(f"{whose}beyond tuning random components", over("random"), of=over("base")),
        ],
    )


def _beats_base(evidence: Evidence) -> Iterator[Contrast]:
    yield _lead(evidence, "base", "in")
    if (outside := _lead(evidence, "base", "out")).estimate.n:
        yield outside


def _matches_sft(evidence: Evidence) -> Iterator[Contrast]:
    yield replace(_lead(evidence, "sft", "in"), kind="bound", threshold=-MATCHES)


def _beats_sft_outside(evidence: Evidence) -> Iterator[Contrast]:
    yield _lead(evidence, "sft", "out")


CLAIMS = [
    Claim(
        "ssft_beats_base",
        "commonsense",
        "Tuning only the key components makes the model more accurate.",
        _beats_base,
        [SSFT_DIFFERENCES],
        f"78.5% against 62.5%, and 62.8% against 58.2% on the other data sets {_HEADLINE}",
        "It needs ssft in tuning.methods.",
    ),
    Claim(
        "ssft_matches_sft",
        "commonsense",
        "Tuning only the key components does as well as tuning everything, on the data set trained on.",
        _matches_sft,
        [SSFT_DIFFERENCES],
        f"78.5% against 77.3% {_HEADLINE}",
        f"{_FULL_TUNING}.",
    ),
    Claim(
        "ssft_beats_sft_outside",
        "commonsense",
        "Tuning only the key components does better than tuning everything, on the other data sets.",
        _beats_sft_outside,
        [SSFT_DIFFERENCES],
        f"62.8% against 55.5% {_HEADLINE}",
        f"{_FULL_TUNING}, and a second data set in commonsense.datasets.",
    ),
]
