"""The five stages (§4.5), each as a statistic less a control, and each test again on a placebo."""

from collections.abc import Sequence
from functools import cache
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recallscope.commonsense.tracing.summary.run import TracingRun
from recallscope.keys import random_stream
from recallscope.methods.random_heads import Head, matched_heads
from recallscope.report.statistics import DRAWS, MINIMUM_CLUSTERS, Estimate, mean
from recallscope.tables.schema import Rows

StageOutcome = dict[str, Any]
"""The columns of `STAGES` from `first_layer` to `found`."""


class _Test(NamedTuple):
    stage: str
    measure: str
    placebo: str
    real: StageOutcome
    sham: StageOutcome


def stages(run: TracingRun) -> Rows:
    tests = _tests(run)
    return [
        {"stage": test.stage, "measure": test.measure, **test.real}
        | {"verdict": _verdict([each for each in tests if each.stage == test.stage])}
        for test in tests
    ]


def placebos(run: TracingRun) -> Rows:
    return [
        {"stage": test.stage, "measure": test.measure, "placebo": test.placebo}
        | {"passes" if column == "found" else column: value for column, value in test.sham.items()}
        for test in _tests(run)
    ]


def _tests(run: TracingRun) -> list[_Test]:
    # Of Gemma-2-9B's 42 layers the paper names 7 for augmentation, and 25 to 40 for the last three stages.
    every = range(run.layers)
    shallow, deep = every[: ceil(run.layers / 3)], every[run.layers // 2 :]

    @cache
    def gain(*tokens: str) -> pd.DataFrame:
        return _lens(run, "concept", "mlp", tokens) - _lens(run, "before_concept", "mlp", tokens)

    def augmentation(*tokens: str) -> StageOutcome:
        return _by_layers(run, gain(*tokens), gain("unrelated"), shallow)

    def broadcast(*tokens: str) -> StageOutcome:
        own, other = (_lens(run, end, "residual", tokens) for end in ("question_end", "other_question_end"))
        return _by_layers(run, own, other, every)

    def retrieval(tokens: str) -> StageOutcome:
        own, other = (_lens(run, "attribute", "attention", [each]) for each in (tokens, "unrelated_general"))
        return _by_layers(run, own, other, deep)

    def selection(position: str) -> StageOutcome:
        """Each token's rivals are its own runners-up. Any likely token would lead A_g."""
        return _by_layers(run, _mlp_lead(run, position), _mlp_lead(run, "ordinary"), deep)

    def attention(position: str, *sources: str) -> tuple[StageOutcome, StageOutcome]:
        weights = attention_to(run, position, sources)
        every_key = [divmod(index, run.heads) for index in run.key_heads(position)]
        key = [head for head in every_key if head[0] in deep]
        sham = matched_heads(key, run.heads, random_stream(run.seed, "placebo heads", position))
        real = by_heads(run, weights, key)
        if every_key and not key and len(weights) >= MINIMUM_CLUSTERS:
            real["found"] = False  # no more items would put the key heads where the paper has them
        return real, by_heads(run, weights, sham, without=key)

    own = "predicted", "general"
    shuffled, word, heads = "shuffled attributes", "function word", "random heads"
    function_word = selection("function_word")
    return [
        _Test("augmentation", "log_probability", shuffled, augmentation(*own), augmentation("shuffled")),
        _Test("broadcast", "log_probability", shuffled, broadcast(*own), broadcast("shuffled")),
        _Test("retrieval", "log_probability", shuffled, retrieval("general"), retrieval("shuffled_general")),
        _Test("retrieval", "attention", heads, *attention("attribute", "concept", "question_end")),
        _Test("reranking", "margin", word, selection("attribute_runners_up"), function_word),
        _Test("answer_generation", "attention", heads, *attention("response", "last_sentence")),
        _Test("answer_generation", "margin", word, selection("response_runners_up"), function_word),
    ]


def _lens(run: TracingRun, position: str, stream: str, groups: Sequence[str]) -> pd.DataFrame:
    """The mean log-probability of the groups' tokens. Each token counts once, as it does in the controls."""
    sums, counts = [], []
    for tokens in groups:
        curve = {"position": position, "stream": stream, "tokens": tokens}
        counts.append(run.rows("lens", **curve).set_index("item_id")["count"])
        sums.append(run.matrix("lens", "log_probability", **curve).mul(counts[-1], axis=0))
    return pd.concat(sums).groupby(level=0).sum().div(pd.concat(counts).groupby(level=0).sum(), axis=0)


def _mlp_lead(run: TracingRun, position: str) -> pd.DataFrame:
    mlp, attention = (
        run.matrix("margins", "margin", position=position, stream=s) for s in ("mlp", "attention")
    )
    return mlp - attention


def strongest_range(differences: pd.DataFrame) -> tuple[int, int] | None:
    """The consecutive layers whose t statistics have the largest sum over the root of their number."""
    if differences.empty:
        return None
    errors = differences.sem()
    t = (differences.mean() / errors.where(errors > 0, 1.0)).to_numpy()
    sums = np.concatenate([[0], np.cumsum(t)])
    first, last = np.triu_indices(len(t))
    best = np.argmax((sums[last + 1] - sums[first]) / np.sqrt(last + 1 - first))
    return int(differences.columns[first[best]]), int(differences.columns[last[best]])


def _by_layers(run: TracingRun, statistic: pd.DataFrame, control: pd.DataFrame, depth: range) -> StageOutcome:
    layers = strongest_range(_half(run, (statistic - control)[list(depth)].dropna(), "choose"))
    columns = list(range(layers[0], layers[1] + 1)) if layers else []
    pairs = pd.DataFrame(
        {"statistic": statistic[columns].mean(axis=1), "control": control[columns].mean(axis=1)}
    )
    pairs = _half(run, pairs.dropna(), "measure")
    return _outcome(pairs, mean(pairs["statistic"] - pairs["control"], pairs.index, seed=run.seed), columns)


def attention_to(run: TracingRun, position: str, sources: Sequence[str]) -> pd.DataFrame:
    """Every head's attention to all tokens of the sources, for each `measure` item."""
    parts = [run.matrix("attention", "weights", position=position, source=source) for source in sources]
    return _half(run, pd.concat(parts).groupby(level=0).sum(), "measure")


def by_heads(
    run: TracingRun, weights: pd.DataFrame, heads: Sequence[Head], without: Sequence[Head] = ()
) -> StageOutcome:
    """The heads' mean attention, against that of as many random ones of their layers, those `without` aside.

    Heads have habits, so over enough items any set differs from the mean. The interval therefore covers the
    draw of the heads too. As in a permutation test, a draw may hold the tested heads themselves.
    """
    layers = [layer for layer, _ in heads]
    if weights.empty or not heads:
        return _outcome(pd.DataFrame(columns=["statistic", "control"], dtype=float), Estimate(), layers)
    random, values = random_stream(run.seed, "control heads"), weights.to_numpy()
    own, expected = np.zeros((2, run.layers, run.heads))
    drawn = np.zeros((DRAWS, run.layers, run.heads))
    own[tuple(np.transpose(heads))] = 1
    for layer in sorted(set(layers)):
        pool = [head for head in range(run.heads) if own[layer, head] or (layer, head) not in without]
        expected[layer, pool] = own[layer, pool].mean()
        drawn[:, layer, pool] = random.permuted(np.tile(own[layer, pool], (DRAWS, 1)), axis=1)
    sums = pd.DataFrame({"statistic": values @ own.ravel(), "control": values @ expected.ravel()})
    pairs = sums / len(heads)
    resampled = random.multinomial(len(values), np.full(len(values), 1 / len(values)), DRAWS) @ values
    leads = (resampled * (own - drawn).reshape(DRAWS, -1)).sum(axis=1) / len(values) / len(heads)
    value = float((pairs["statistic"] - pairs["control"]).mean())
    # A few heads do most of the looking, so the draws are skewed, and their spread alone would pass too many.
    error = max(leads.std(ddof=1), (value - np.quantile(leads, 0.025)) / 1.96)
    estimate = Estimate(value, error=float(error), n=len(values)).with_clusters(len(values))
    return _outcome(pairs, estimate, layers)


def _outcome(pairs: pd.DataFrame, estimate: Estimate, layers: Sequence[int]) -> StageOutcome:
    found = estimate.low > 0 if estimate.clusters >= MINIMUM_CLUSTERS else None
    span = {"first_layer": min(layers, default=None), "last_layer": max(layers, default=None)}
    return {**span, **pairs.mean(), **estimate.columns(), "found": found}


def _half(run: TracingRun, table: pd.DataFrame, half: str) -> pd.DataFrame:
    return table[table.index.isin(run.rows("traced", half=half)["item_id"])]


def _verdict(tests: Sequence[_Test]) -> str:
    real, sham = [test.real["found"] for test in tests], [test.sham["found"] for test in tests]
    if any(sham):
        return "placebo passes"
    return "not found" if False in real else "too few items" if None in real + sham else "found"
