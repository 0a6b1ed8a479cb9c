"""The claim about where knowledge neurons lie (Appendix C.1)."""

from collections.abc import Iterator

import pandas as pd

from recallscope.report.claims.declare import LEVEL, Check, Claim, Contrast, Control
from recallscope.report.statistics import Estimate, rate
from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.evidence import ChainEvidence
from recallscope.twohop.neurons.summary import upper_share
from recallscope.twohop.neurons.tables import NEURON_SETS, PASSWORD_NEURONS


def _upper(chains: ChainEvidence, sets: pd.DataFrame) -> pd.Series:
    return upper_share(sets.layers, int(chains.rows(MODEL_PIN).layers.iloc[0])).astype(float)


def _own_sets(chains: ChainEvidence) -> pd.DataFrame:
    sets = chains.rows(NEURON_SETS, target="both")
    sets = sets[sets.kind.isin(["own", "specific"])]
    return sets.assign(upper=_upper(chains, sets))


def _passwords(chains: ChainEvidence, own: Estimate) -> Check:
    """Copying needs no knowledge. If its neurons lie as high, the method finds any output's there."""
    sets = chains.rows(PASSWORD_NEURONS)
    upper = rate(_upper(chains, sets), sets.password, seed=chains.seed).percent()
    passes = upper.p_above(50) < LEVEL
    # Too few passwords to be clearly above half can still lie as high as the facts do.
    unclear = not upper.n or (not passes and upper.value > 50 and not own.low > upper.high)
    what = "the share in the upper half of the neurons that copy a password (must not be clearly above 50%)"
    return Check(what, upper, "%", None if unclear else passes)


def _upper_layers(chains: ChainEvidence) -> Iterator[Contrast]:
    own, specific = (
        chains.rate(chains.values(_own_sets, "upper", kind=kind)) for kind in ("own", "specific")
    )
    yield Contrast(
        "the share of a chain's neurons in the upper half",
        own,
        "%",
        threshold=50,
        margin=10,
        controls=[Control("without the widely shared neurons", specific)],
        checks=[_passwords(chains, own)],
    )


CLAIMS = [
    Claim(
        "upper_layers",
        "twohop",
        "Most knowledge neurons lie in the upper half of the layers.",
        _upper_layers,
        [MODEL_PIN, NEURON_SETS, PASSWORD_NEURONS],
    )
]
