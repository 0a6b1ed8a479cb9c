"""The bridge study's final tables, from its measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recallscope.job import Job
from recallscope.report.groups import each_group, where
from recallscope.tables.schema import Row
from recallscope.twohop.bridge.diagnoses import STATES, diagnose, readouts
from recallscope.twohop.bridge.intervals import BRIDGES, mean, rate, share_of_total
from recallscope.twohop.bridge.shares import KEYS, PATHS, SITES, chain_effects
from recallscope.twohop.bridge.tables import BRIDGE_DIAGNOSES
from recallscope.twohop.design import RowStream
from recallscope.twohop.outcomes import unusable

POSITIONS = ("subject", "description", "last")
ROLES = ("subject", "subject_last", "description", "question", "template", "last")


@dataclass(frozen=True)
class BridgeSummary:
    models: Sequence[str]
    chains: pd.DataFrame
    """Of `chain_effects`."""
    seed: int

    def headline(self) -> RowStream:
        for key, rows in each_group(where(self.chains, site="subject"), model=self.models):
            yield from (key | {"prompting": "no_cot"} | self._path(rows, path) for path in PATHS)

    def groups(self) -> RowStream:
        chains = self.chains
        splits = {
            "all": pd.Series("all", chains.index),
            "answer": chains.right.map({True: "right", False: "wrong"}),
            "guessable": chains.guessable.map({True: "guessable", False: "unguessable"}),
            "relation_pair": chains.relation1 + " → " + chains.relation2,
            "bridge_type": chains.bridge_type,
            "subject_lengths": chains.equal_lengths.map({True: "equal", False: "unequal"}),
            "first_tokens": (chains.shared_tokens > 0).map({True: "shared", False: "different"}),
        }
        return self._grouped(splits)

    def by_shortcut(self, classes: pd.DataFrame) -> RowStream:
        """`classes` has one row for each right answer without chain of thought."""
        recalled = self.chains.join(classes.set_index(KEYS).recalled, on=KEYS).recalled.dropna()
        shortcut = recalled.eq("TT").map({True: "both hops recalled", False: "shortcut"})
        return self._grouped({"class": recalled, "shortcut": shortcut})

    def layers(self, scan: pd.DataFrame, effects: pd.DataFrame) -> RowStream:
        ranges = self._clustered(effects).drop_duplicates(["model", "site", "half"])
        keys = ["model", "site", "first_layer", "last_layer"]
        for (model, site, first, last), rows in self._clustered(scan).groupby(keys, sort=False):
            own = where(ranges, model=model, site=site)
            yield {
                **dict(zip(keys, (model, site, first, last), strict=True)),
                **share_of_total(rows, "effect", self.seed).columns("share"),
                "chosen": ((own.first_layer <= first) & (last <= own.last_layer)).sum(),
            }

    def readout(self, lens: pd.DataFrame) -> RowStream:
        keys = ["model", "position", "layer"]
        for _, own in lens.groupby("model", sort=False):  # one model at a time, for memory's sake
            for key, rows in self._clustered(readouts(own)).groupby(keys, sort=False):
                for name in ("bridge", "placebo", "beyond_placebo"):
                    found = mean(rows[name], rows, self.seed)
                    yield dict(zip(keys, key, strict=True)) | {"of": name} | found.columns()

    def depths(self, readout: pd.DataFrame, layers: pd.DataFrame) -> RowStream:
        read = where(readout, of="beyond_placebo")
        curves = {
            "appears": read.assign(place=read.position, first_layer=read.layer, last_layer=read.layer),
            "used": layers.assign(place=layers.site, estimate=layers.share),
        }
        for (measure, table), places in zip(curves.items(), (POSITIONS, SITES), strict=True):
            for key, rows in each_group(table, model=self.models, place=places):
                high = rows[(rows.low > 0) & (rows.estimate >= rows.estimate.max() / 2)]
                span = {"first_layer": high.first_layer.min(), "last_layer": high.last_layer.max()}
                yield key | {"measure": measure} | span

    def mean_map(self, cells: pd.DataFrame) -> RowStream:
        keys = ["model", "role", "layer"]
        by_role = cells.groupby([*keys, "chain_id"], as_index=False)[["effect", "total"]].mean()
        for key, rows in self._in_order(self._clustered(by_role)).groupby(keys):
            yield dict(zip(keys, key, strict=True)) | share_of_total(rows, "effect", self.seed).columns(
                "share"
            )

    def diagnoses(self, lens: pd.DataFrame) -> pd.DataFrame:
        own = [diagnose(rows, where(lens, model=model)) for model, rows in self.chains.groupby("model")]
        return pd.concat(own) if own else BRIDGE_DIAGNOSES.frame()

    def states(self, diagnoses: pd.DataFrame) -> RowStream:
        table = self._clustered(
            diagnoses.assign(answers=diagnoses.right.map({True: "right", False: "wrong"}))
        )
        for key, rows in each_group(table, model=self.models, answers=("wrong", "right")):
            for state in STATES:
                found = rate(rows.state == state, rows, self.seed)
                yield key | {"state": state} | found.columns("rate")

    def rewrites(self, rewritten: pd.DataFrame) -> RowStream:
        for (model, prompting), run in self._clustered(rewritten).groupby(["model", "prompting"], sort=False):
            for key, every in each_group(run, rewritten=("bridge", "other_word")):
                apart = unusable(every)
                rows = every[~apart.any(axis=1)]
                outcomes = {"follows": rows.follows, "keeps": rows.right & ~rows.follows}
                counts = {"not_rewritten": run.chain_id.nunique() - len(every), **apart.sum()}
                for outcome, marked in (outcomes | {"other": ~rows.follows & ~rows.right}).items():
                    found = rate(marked, rows, self.seed).columns("rate")
                    yield {"model": model, "prompting": prompting, "outcome": outcome} | key | found | counts

    def _grouped(self, splits: Mapping[str, pd.Series]) -> RowStream:
        chains = self._numbered[["model", "site", *BRIDGES, "total", *PATHS, "beyond_placebo"]]
        chains = self._in_order(chains)
        for split, groups in splits.items():
            for (model, site, group), rows in chains.assign(group=groups).groupby(["model", "site", "group"]):
                key = {"model": model, "prompting": "no_cot", "site": site, "split": split, "group": group}
                yield from (key | self._path(rows, path) for path in (*PATHS, "beyond_placebo"))

    def _path(self, rows: pd.DataFrame, path: str) -> Row:
        both = np.array([rows[path].to_numpy(float), rows.total.to_numpy(float)])
        known = both[:, ~np.isnan(both[0])]
        nats = dict(
            zip(("effect", "total"), known.mean(axis=1) if known.size else (np.nan,) * 2, strict=True)
        )
        return {"path": path, **share_of_total(rows, path, self.seed).columns("share"), **nats}

    def _clustered(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.merge(self._numbered[[*KEYS, *BRIDGES, "half"]].drop_duplicates(), on=KEYS)

    def _in_order(self, table: pd.DataFrame) -> pd.DataFrame:
        """So that grouping lists the models as the settings do."""
        return table.assign(model=pd.Categorical(table.model, self.models))

    @cached_property
    def _numbered(self) -> pd.DataFrame:
        """The chains with numbers for their bridges' ids, which a bootstrap groups much faster."""
        ids = pd.concat([self.chains[name] for name in BRIDGES])
        numbers = pd.factorize(ids, sort=True)[0].reshape(2, -1)
        return self.chains.assign(**dict(zip(BRIDGES, numbers, strict=True)))


def example_map(cells: pd.DataFrame) -> pd.DataFrame:
    chains = cells.drop_duplicates(KEYS).sort_values(["total", "chain_id"])
    by_model = chains.groupby("model")
    return cells.merge(chains.loc[by_model.cumcount() == by_model.total.transform("size") // 2, KEYS])


def job_summary(job: Job) -> BridgeSummary:
    chains = chain_effects(*map(job.read, ("bridge_cohort", "bridge_replies", "bridge_effects")))
    return BridgeSummary(job.setting("models"), chains, job.setting("seed", int))
