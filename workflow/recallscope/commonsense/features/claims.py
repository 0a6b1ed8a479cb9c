"""The claim about sparse autoencoder features (A.12). The paper has a plot for it, and no figures."""

from collections.abc import Iterator

from recallscope.commonsense.features.tables import FEATURE_PRECISION, TUNED_FEATURE_PRECISION
from recallscope.report.claims.declare import Claim, Contrast, Control
from recallscope.report.claims.evidence import Evidence, stored_estimate
from recallscope.report.statistics import Estimate

MARGIN = 5  # points


def _precision_rises(evidence: Evidence) -> Iterator[Contrast]:
    name, rows = evidence.main_data_set(FEATURE_PRECISION)
    trained_on, tuned = evidence.main_data_set(TUNED_FEATURE_PRECISION, "trained_on")

    def untuned(measure: str) -> Estimate:
        return stored_estimate(rows, measure=measure).percent()

    control = "for the precision with CoT, beyond another concept"
    yield Contrast(
        f"precision on '{name}' questions, with CoT minus without",
        untuned("cot_minus_no_cot"),
        "points",
        margin=MARGIN,
        controls=[Control(control, untuned("cot_minus_other_concept"), of=untuned("cot"))],
    )
    gain = stored_estimate(tuned, dataset=trained_on, method="ssft", measure="tuned_minus_untuned").percent()
    what = f"precision on '{trained_on or name}' questions, after SSFT minus before"
    yield Contrast(what, gain, "points", margin=MARGIN)


CLAIMS = [
    Claim(
        "feature_precision_rises",
        "commonsense",
        "The MLPs' features fit the concept better with chain of thought, and better still after tuning.",
        _precision_rises,
        [FEATURE_PRECISION, TUNED_FEATURE_PRECISION],
        needs="It needs the extra sae, and an assistant LLM to judge the features (the setting assistant).",
    )
]
