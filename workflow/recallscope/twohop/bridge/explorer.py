"""What the page shows of the bridge study for one chain."""

import pandas as pd

from recallscope.report.groups import Lookup
from recallscope.report.page.packing import Record, rounded
from recallscope.tables.schema import only
from recallscope.twohop.bridge.shares import KEYS


class BridgeTests:
    """From frames of `BRIDGE_COHORT`, `BRIDGE_REPLIES`, `BRIDGE_EFFECTS` and `BRIDGE_CELLS`."""

    def __init__(
        self, cohort: pd.DataFrame, replies: pd.DataFrame, effects: pd.DataFrame, cells: pd.DataFrame
    ) -> None:
        self.chains = replies[KEYS]
        """Those that were measured."""
        shown = cohort[[*KEYS, "left_out", "donor_subject", "donor_bridge", "donor_answer"]]
        self._cohort, self._replies, self._effects, self._cells = (
            Lookup(table, *KEYS) for table in (shown, replies, effects, cells)
        )

    def reply(self, key: tuple[str, ...]) -> Record | None:
        """Without chain of thought."""
        return next((only(row, "reply", "right", "cut_off", "collapsed") for row in self._replies[key]), None)

    def tags(self, key: tuple[str, ...]) -> list[str]:
        return ["measured"] * (key in self._effects) + ["mapped"] * (key in self._cells)

    def detail(self, key: tuple[str, ...]) -> Record | None:
        chain, effects = next(iter(self._cohort[key]), None), self._effects[key]
        if chain is None or not effects:
            return chain and only(chain, "left_out")
        sites: dict[str, Record] = {}
        for row in effects:
            site = sites.setdefault(row["site"], only(row, "first_layer", "last_layer"))
            site[row["path"]] = rounded(row["effect"], 2)
        return {
            "donor": {name: chain[f"donor_{name}"] for name in ("subject", "bridge", "answer")},
            "reply": self.reply(key),
            "total": rounded(effects[0]["total"], 2),
            "sites": sites,
            "map": _map(self._cells[key]),
        }


def _map(cells: list[Record]) -> list[Record]:
    """For each token, the effect in each layer."""
    tokens: dict[int, Record] = {}
    for cell in sorted(cells, key=lambda cell: (cell["position"], cell["layer"])):
        token = tokens.setdefault(cell["position"], {"token": cell["token"], "layers": [], "effects": []})
        token["layers"].append(cell["layer"])
        token["effects"].append(rounded(cell["effect"], 2))
    return list(tokens.values())
