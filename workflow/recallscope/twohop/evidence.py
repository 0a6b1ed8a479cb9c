"""One model's measurements of its chains, as claims read them."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from recallscope.config.twohop import Interventions, Score, Shortcuts
from recallscope.report import statistics
from recallscope.report.claims.evidence import Evidence
from recallscope.report.statistics import Estimate
from recallscope.tables.schema import Table
from recallscope.twohop.bridge.tables import BRIDGE_REPLIES
from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.scores.tables import GUESSES

Values = NDArray[np.float64]
"""A number for each chain of the cohort, in its order, and NaN for a chain that has none."""


@dataclass(frozen=True)
class ChainEvidence(Evidence):
    """Intervals are clustered by bridge. Rates are in percent, as in the paper."""

    TABLES = (COHORT, GUESSES)
    """What it reads for every claim."""

    score: Score = field(default_factory=Score)
    interventions: Interventions = field(default_factory=Interventions)
    tau: float = Shortcuts().tau
    left_out: Any = False
    """For each chain, whether its values are hidden."""
    _kept: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def values(self, source: "Table | Callable[[Any], pd.DataFrame]", column: str, **wanted: Any) -> Values:
        """Each chain's mean of a column, over the wanted rows of a table or of what a function derives."""
        table = self.tables[source] if isinstance(source, Table) else self._once(source, lambda: source(self))
        places = self._once((source, "places"), lambda: self._places(table.chain_id))
        numbers = self._once(
            (source, "column", column), lambda: table[column].to_numpy(float, na_value=np.nan)
        )
        used = (places >= 0) & np.isfinite(numbers)
        for name, value in wanted.items():
            used &= self._once(
                (source, "rows", name, value),
                lambda name=name, value=value: (table[name] == value).to_numpy(bool, na_value=False),
            )
        sums, counts = (np.bincount(places[used], each, len(self.bridges)) for each in (numbers[used], None))
        return np.where((counts == 0) | self.left_out, np.nan, sums / np.maximum(counts, 1))

    def unguessable(self, read: Collection[Table] = ()) -> Self | None:
        if not self.tables[GUESSES].empty:
            return replace(self, left_out=self.values(GUESSES, "right") > 0)
        # The bridge study marks its own guessable chains. The cohort's are unknown, so all are hidden.
        if BRIDGE_REPLIES in read and not self.tables[BRIDGE_REPLIES].empty:
            return replace(self, left_out=True)
        return None

    @property
    def hides_guessable(self) -> bool:
        """For claims on another cohort, which must leave those chains out themselves."""
        return self.left_out is not False

    @cached_property
    def bridges(self) -> NDArray[np.intp]:
        """Each chain's bridge, by its place among the sorted ids."""
        return np.asarray(
            self._once("bridges", lambda: pd.factorize(self.tables[COHORT].bridge_id, sort=True)[0])
        )

    def mean(self, values: Values) -> Estimate:
        return statistics.mean(values, self.bridges, seed=self.seed)

    def rate(self, outcomes: Values) -> Estimate:
        return statistics.rate(outcomes, self.bridges, seed=self.seed).percent()

    def rate_difference(self, differences: Values) -> Estimate:
        return statistics.rate_difference(differences, self.bridges, seed=self.seed).percent()

    def gap(self, first: Values, second: Values) -> Estimate:
        """One mean minus another, which need not be over the same chains."""
        return statistics.gap(first, second, self.bridges, seed=self.seed)

    def rate_gap(self, first: Values, second: Values) -> Estimate:
        return statistics.gap(first, second, self.bridges, seed=self.seed, rates=True).percent()

    def percent_of(self, values: Values, base: Values) -> Estimate:
        """The mean as a percentage of another's, over the chains that have both."""
        return statistics.bootstrap(np.divide, self.bridges, values, base, seed=self.seed).percent()

    def _places(self, chain_ids: pd.Series) -> NDArray[np.intp]:
        """In the cohort, or -1. Each id is looked up once, since a table can have millions of rows."""
        codes, ids = pd.factorize(chain_ids, use_na_sentinel=False)
        return np.asarray(pd.Index(self.tables[COHORT].chain_id).get_indexer(ids)[codes])

    def _once(self, key: Hashable, make: Callable[..., Any]) -> Any:
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]


def only(values: Values, chains: ArrayLike) -> Values:
    """The values of the chains that are marked true."""
    return np.where(chains, values, np.nan)
