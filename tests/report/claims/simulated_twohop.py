"""The two-hop study's raw tables, drawn with the paper's effects (1), with none (0), or reversed (-1).

The paper gives means alone, so the spreads are ours. A bridge's chains share 30% of the variance behind an
answer's flip, and half of that of a KN score, whose noise is 20% of the single-hop score. Where the paper
has only a plot, the effect is ours too.
"""

from collections import defaultdict

import numpy as np
import pyarrow as pa
from scipy.special import ndtri

from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.bridge.tables import BRIDGE_COHORT, BRIDGE_EFFECTS, BRIDGE_REPLIES, REWRITTEN
from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS, CONTEXT_SCORES
from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.neurons.tables import NEURON_SETS, PASSWORD_NEURONS
from recallscope.twohop.scores.tables import ANSWERS, BASELINES, NULL_SCORES, SCORES
from recallscope.twohop.shortcuts.tables import CLASSES

# The default is the mean of the two models that bear out every one of the paper's findings.
MODELS = {"Mistral-7B": [0], "Llama-2-7B": [1], "Llama-3-8B": [2], None: [0, 2]}
PROMPTINGS = ("no_cot", "zero_shot", "few_shot")
LAYERS = 32
# Tables 1, 2, 3 and 5, a figure for each model. Our copy lacks two of Llama-2-7B's: they are Mistral-7B's.
ACCURACY = [64.09, 47.48, 69.03]
DELTA = {
    "no_cot": ([-10.84, -13.18, -10.79], [-11.77, -8.18, -8.96]),
    "zero_shot": ([11.56, -2.49, 11.19], [-8.48, -8.30, 6.24]),
    "few_shot": ([17.36, 1.32, 13.00], [2.42, 2.46, 7.31]),
}
FLIPS = {
    ("no_cot", "hop1"): ([18.19, 19.58, 21.24], [32.28, 38.07, 38.07]),
    ("no_cot", "hop2"): ([28.57, 30.39, 34.51], [46.70, 50.78, 53.03]),
    ("no_cot", "both"): ([31.05, 34.97, 38.05], [77.29, 63.85, 91.61]),
    ("no_cot", "random"): ([2.74, 17.79, 0.88], [9.02, 25.54, 3.65]),
    ("zero_shot", "both"): ([53.50, 56.23, 54.79], [68.43, 71.80, 74.16]),
    ("zero_shot", "random"): ([7.44, 23.36, 23.97], [9.76, 10.80, 8.25]),
    ("few_shot", "both"): ([39.60, 48.09, 51.02], [50.48, 32.09, 65.92]),
    ("few_shot", "random"): ([2.92, 12.51, 2.04], [0.11, 5.33, 0.21]),
}
SHORTCUTS = {
    "no_cot": [44.25, 44.25, 28.11],
    "zero_shot": [29.16, 29.16, 4.34],
    "few_shot": [8.77, 10.98, 2.35],
}
LIKE = dict.fromkeys(["matched", "same_relation", "same_answer", "logit_bias"], "random") | {
    "specific": "both"
}


def simulate(effect, seed, model=None, chains=1072, skew=0.7):
    """A bridge's chance falls with its rank, to the power `skew`: by default, 1,072 chains get about 340."""
    study = _Study(effect, np.random.default_rng(seed), MODELS[model], chains, skew)
    return {table: pa.concat_tables(parts).to_pandas() for table, parts in study.parts.items()}


class _Study:
    def __init__(self, effect, chance, models, count, skew):
        self.effect, self.chance, self.models, self.count = effect, chance, models, count
        self.parts = defaultdict(list)
        weights = np.arange(1, count * 2 // 5) ** -skew
        self.bridges = chance.choice(len(weights), count, p=weights / weights.sum())
        self.ids = pa.array(np.arange(count)).cast(pa.string())
        self.add(COHORT, bridge_id=self.bridges)
        self.add(MODEL_PIN, np.arange(count) == 0, layers=LAYERS)
        ease = self.normal(0.4)
        gains = {"no_cot": 0, "zero_shot": 8 * abs(effect), "few_shot": 16 * abs(effect)}
        self.right = {name: self.happens(self.paper(ACCURACY) + gains[name], ease) for name in PROMPTINGS}
        for prompting, right in self.right.items():
            self.add(ANSWERS, prompting=prompting, right=right, collapsed=False, cut_off=False)
            self.edits(prompting)
            self.classes(prompting)
        self.scores()
        self.neurons()
        self.bridge_study()

    def paper(self, figures):
        return np.take(figures, self.models).mean()

    def normal(self, shared):
        """Standard normal for each chain, with that share of its variance from the bridge."""
        of_bridge, own = self.chance.normal(size=(2, self.count))
        return shared**0.5 * of_bridge[self.bridges] + (1 - shared) ** 0.5 * own

    def happens(self, percent, proneness):
        """Half of the variance is the chain's own proneness, which all its conditions share."""
        return (proneness + self.normal(0.2)) / 2**0.5 < ndtri(np.clip(percent / 100, 0, 1))

    def add(self, table, where=None, **columns):
        columns = {"model": "m", **({"chain_id": self.ids} if "chain_id" in table.columns else {}), **columns}
        arrays = {
            name: (pa.repeat(each, self.count) if np.isscalar(each) else pa.array(each)).cast(
                table.columns[name].type
            )
            for name, each in columns.items()
        }
        self.parts[table].append(pa.table(arrays) if where is None else pa.table(arrays).filter(where))

    def edits(self, prompting):
        right, prone = self.right[prompting], self.normal(0.4)
        plain = {"prompting": prompting, "collapsed": False, "cut_off": False}
        sets = [name for each, name in FLIPS if each == prompting] + list(LIKE) * (prompting == "no_cot")
        for side, (action, factor, edited) in enumerate([("enhance", 2, ~right), ("suppress", 0, right)]):
            both, random = (self.paper(FLIPS["no_cot", name][side]) for name in ("both", "random"))
            start = {1: both, 0: random, -1: 30}[self.effect]
            edit = plain | {"action": action, "factor": factor}
            for name in sets:
                percent = start + self.effect * (
                    self.paper(FLIPS[prompting, LIKE.get(name, name)][side]) - both
                )
                for _ in range(3 if name == "random" else 1):
                    flipped = self.happens(percent, prone)
                    odds = (1 - 2 * side) * (percent / 20 + self.normal(0.3))
                    self.add(
                        EDITED,
                        edited,
                        **edit,
                        asked="chain",
                        neurons=name,
                        right=right ^ flipped,
                        log_odds_change=odds,
                    )
            if prompting == "no_cot":
                spared = ~self.happens(3, prone)
                self.add(
                    EDITED,
                    **edit,
                    asked="unrelated",
                    neurons="both",
                    right=spared,
                    log_odds_change=np.nan,
                )

    def classes(self, prompting):
        direct = self.paper(SHORTCUTS["no_cot"])
        percent = {1: direct, 0: 20, -1: 10}[self.effect] + self.effect * (
            self.paper(SHORTCUTS[prompting]) - direct
        )
        shortcut, first = (self.happens(each, self.normal(0.4)) for each in (percent, 50 + 25 * self.effect))
        recalled = np.where(shortcut, np.where(first, "FT", "TF"), "TT")
        for position in ("max", "strict"):
            named = {"prompting": prompting, "position": position, "tau": 0.8, "hop1_null": 0, "hop2_null": 0}
            self.add(
                CLASSES, self.right[prompting], **named, recalled=recalled, recalled_beyond_null=recalled
            )

    def scores(self):
        e = self.effect
        # With no effect, the harm of an unrelated sentence is the least that its claim rules out.
        sentences = {"none": 0, "distraction": 10 * (e - 1), "conflict": 35 * e, "true": 15, "neutral": 0}
        for hop in (1, 2):
            single = 2 * np.exp(0.3 * self.normal(0.5))

            def score(table, delta, neurons="own", hop=hop, single=single, **keys):
                values = single * (1 + delta / 100 + 0.2 * self.normal(0.5))
                positions = dict.fromkeys(["max", "strict", "before_answer"], values)
                self.add(table, hop=hop, neurons=neurons, neuron="gate", **positions, **keys)

            def beside_matched(table, delta, score=score, **keys):
                score(table, delta, **keys)
                score(table, -60, "matched", **keys)

            beside_matched(BASELINES, 0)
            for prompting, right in self.right.items():
                delta = e * (self.paper(DELTA[prompting][hop - 1]) + 10 * (right - right.mean()))
                beside_matched(SCORES, delta, prompting=prompting)
                score(NULL_SCORES, -60, prompting=prompting)
            for kind, delta in sentences.items():
                keys = {
                    "prompting": "no_cot",
                    "context": kind if kind in ("none", "distraction") else f"{kind}{hop}",
                }
                beside_matched(CONTEXT_SCORES, delta, **keys)
                self.add(CONTEXT_ANSWERS, collapsed=False, **keys)

    def bridge_study(self):
        """The effects are ours. With none, each stands on its claim's line."""
        donors = self.chance.permutation(self.count)
        names = dict.fromkeys(["bridge", "answer"], "") | {"placebo": [[]] * self.count}
        self.add(BRIDGE_COHORT, bridge_id=self.bridges, donor_bridge_id=self.bridges[donors], **names)
        self.add(BRIDGE_REPLIES, guessable=False)
        total = 10 * np.exp(0.3 * self.normal(0.5))
        shares = {"bridge_alone": {1: 18, 0: 3, -1: -5}[self.effect], "placebo": 3}
        for site in ("subject", "last"):
            for path, percent in shares.items():
                noise = self.normal(0.2) + self.normal(0.2)[donors]
                effect = total * (percent + 5 * noise) / 100
                self.add(BRIDGE_EFFECTS, site=site, path=path, effect=effect, total=total)
        for place, percent in {"bridge": 50 + 25 * self.effect, "other_word": 5}.items():
            follows, usable = self.happens(percent, self.normal(0.4)), {"collapsed": False, "cut_off": False}
            self.add(REWRITTEN, prompting="few_shot", rewritten=place, follows=follows, **usable)

    def neurons(self):
        def layers(percent):
            prone = self.normal(0.4)
            upper = np.column_stack([self.happens(percent, prone) for _ in range(4)])
            return pa.FixedSizeListArray.from_arrays(np.where(upper, LAYERS - 2, 3).ravel(), 4)

        for kind in ("own", "specific"):
            self.add(NEURON_SETS, target="both", kind=kind, layers=layers(50 + 25 * self.effect))
        self.add(PASSWORD_NEURONS, np.arange(self.count) < 24, password=self.ids, layers=layers(20))
