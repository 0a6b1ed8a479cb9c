"""The share of labels that agree, and Cohen's kappa. Cases of one item are one cluster."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from recallscope.agreement.cases import Case
from recallscope.agreement.kinds import KINDS
from recallscope.agreement.sample import kind_of
from recallscope.agreement.tables import AGREEMENT
from recallscope.report.statistics import Estimate, Sums, bootstrap, rate

log = logging.getLogger(__name__)


def agreement_table(
    cases: Mapping[str, Case], labels: Mapping[str, str | None], judge: str, seed: int
) -> pd.DataFrame:
    """The rows of `AGREEMENT`, for the kinds that `labels` has."""
    rows = []
    for name, kind in KINDS.items():
        if not (own := [key for key in labels if kind_of(key) == name]):
            continue
        given = {key: label for key in own if (label := labels[key])}
        if outdated := [key for key in given if key not in cases]:
            log.warning(
                "The run no longer has what these rows show; they are not counted: %s", " ".join(outdated)
            )
        pairs = [(cases[key].label, label) for key, label in given.items() if key in cases]
        clusters = ["/".join(cases[key].item) for key in given if key in cases]
        measures = {"agreement": rate([kind.agree(*pair) for pair in pairs], clusters, seed=seed)}
        if kind.distance:
            measures["kappa"] = kappa(pairs, kind.distance, clusters, seed)
        left_out = {"unlabelled": len(own) - len(given), "outdated": len(outdated)}
        rows += [
            {"judge": judge, "kind": name, "measure": measure} | estimate.columns() | left_out
            for measure, estimate in measures.items()
        ]
    return AGREEMENT.frame(rows)


def kappa(
    pairs: Sequence[tuple[str, str]],
    distance: Callable[[Any, Any], float],
    clusters: Sequence[str],
    seed: int,
) -> Estimate:
    """1 − the mean distance within pairs / that between the two raters' labels at random (Cohen 1968)."""
    if not pairs:
        return Estimate()
    used = sorted({label for pair in pairs for label in pair})
    weights = np.array([[distance(one, other) for other in used] for one in used])

    def statistic(observed: Sums, *counts: Sums) -> Sums:
        first, second = np.split(np.array(counts), 2)
        expected = np.einsum("i...,ij,j...->...", first, weights, second) / first.sum(axis=0)
        return np.asarray(1 - observed / expected)

    chosen = [[pair[rater] == label for pair in pairs] for rater in (0, 1) for label in used]
    found = bootstrap(statistic, clusters, [distance(*pair) for pair in pairs], *chosen, seed=seed)
    # A sample with no disagreement does not show that none exists.
    return found.with_clusters(found.clusters).within(-1, 1)
