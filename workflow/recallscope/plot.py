"""A plot for each result. Each draws on `ax`, or in a new figure, and returns the Axes.

They follow your matplotlib style, and change none of its settings.
"""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from recallscope.errors import RecallscopeError
from recallscope.lettering import drawable

__all__ = [
    "activation_patching",
    "attribution",
    "bridge_effects",
    "lens",
    "neurons",
    "patching",
    "promoted_tokens",
]

_MOST_LABELS = 60
_LEAD = 4  # positions shown before the first effect


def neurons(found: pd.DataFrame, ax: Axes | None = None, *, top: int = 20) -> Axes:
    """The scores of the first `top` neurons of `find_neurons`."""
    shown = _table(found, "find_neurons", ["layer", "neuron", "score"]).head(_count(top))
    ax = _axes(ax, 5.5, 1.1 + 0.24 * max(len(shown), 3))
    ax.barh(range(len(shown)), shown.score)
    _name_rows(ax, shown, len(found))
    ax.set_xlabel("score")
    return ax


def promoted_tokens(promoted: pd.DataFrame, ax: Axes | None = None, *, top: int = 20) -> Axes:
    """A row of tokens for each of the first `top` neurons of `promoted_tokens`, shaded by logit."""
    table = _table(promoted, "promoted_tokens", ["layer", "neuron", "rank", "token", "logit"])
    every = table[["layer", "neuron"]].drop_duplicates()
    shown, ranks = every.head(_count(top)), sorted(set(table["rank"]))
    cells = table.merge(shown.assign(row=range(len(shown))))
    ax = _axes(ax, 2.4 + 0.95 * max(len(ranks), 3), 1.1 + 0.28 * max(len(shown), 3))
    if len(cells):
        logits = np.full((len(shown), len(ranks)), np.nan)
        columns = np.searchsorted(ranks, cells["rank"])
        logits[cells.row, columns] = cells.logit
        # The darker half of the colours is left out, so that black text stays readable.
        _image(ax, logits, "logit", cmap=ListedColormap(colormaps["Blues"](np.linspace(0.05, 0.55))))
        for column, row, token in zip(columns, cells.row, cells.token, strict=True):
            ax.text(column, row, _label(token), ha="center", va="center", size=8, color="k", parse_math=False)
    _name_rows(ax, shown, len(every))
    ax.set_xticks(range(len(ranks)), map(str, ranks))
    ax.set_xlabel("rank")
    return ax


def attribution(scores: Any, ax: Axes | None = None, *, top: int = 5) -> Axes:
    """Every neuron's score from `attribute`, by layer. The `top` highest are named."""
    values = _grid(scores, "attribute's [layers, neurons]")
    ax = _axes(ax, 6.4, 3.6)
    layers = np.indices(values.shape)[0]
    ax.plot(layers.ravel(), values.ravel(), ".", markersize=4, rasterized=True)
    for place in np.argsort(-values, axis=None)[: _count(top)]:
        layer, neuron = np.unravel_index(place, values.shape)
        at = float(layer), values[layer, neuron]
        ax.annotate(str(neuron), at, (3, 0), textcoords="offset points", va="center", size=8)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="layer", ylabel="score", xmargin=0.08)
    return ax


def lens(log_probabilities: Any, ax: Axes | None = None, *, tokens: Sequence[str] | None = None) -> Axes:
    """The map of `logit_lens`. `tokens=model.tokenize(prompt)` names the positions."""
    values = _grid(log_probabilities, "logit_lens's [layers, positions]")
    return _by_position(ax, values, tokens, "log-probability")


def activation_patching(effects: Any, ax: Axes | None = None, *, tokens: Sequence[str] | None = None) -> Axes:
    """The map of `activation_patch`. Patching a red cell lowers the target.

    `tokens=model.tokenize(clean_prompt)` names the positions. Of a long start with no effect, only the end
    is shown.
    """
    values = _grid(effects, "activation_patch's [layers, positions]")
    first = int(values.any(0).argmax())
    start = first - _LEAD if first > 2 * _LEAD else 0
    return _by_position(ax, values, tokens, "logit, patched − clean", start, **_around_zero(values))


def patching(effects: Any, ax: Axes | None = None) -> Axes:
    """The map of `path_patch`, for heads or for MLPs. Patching a red part lowers the target."""
    of_mlps = getattr(effects, "ndim", None) == 1
    values = _grid(effects[:, None] if of_mlps else effects, "path_patch's [layers, heads] or [layers]")
    ax = _axes(ax, 2.4 + min(0.3 * values.shape[1], 5), 4.6)
    _image(ax, values, "(patched − clean) / |clean|", origin="lower", **_around_zero(values))
    ax.set(xlabel="MLP" if of_mlps else "head", ylabel="layer")
    if of_mlps:
        ax.set_xticks([])
    return ax


def bridge_effects(effects: Any, ax: Axes | None = None) -> Axes:
    """Each path's effect from `bridge_effects`, beside the total."""
    if not hasattr(effects, "bridge_alone"):
        raise RecallscopeError("This plot takes the result of bridge_effects.")
    shown = pd.Series(vars(effects)).dropna()
    ax = _axes(ax, 5.5, 2.4)
    ax.bar_label(ax.barh(shown.index.str.replace("_", " "), shown), fmt="{:z.2f}", padding=3)
    ax.set(
        xlabel="change in the log-odds of the donor's answer, nats",
        xmargin=0.12,
        ylim=(len(shown) - 0.5, -0.5),
    )
    return ax


def _axes(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # it picks a backend, which a caller with their own Axes has no need of

        return pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise RecallscopeError(f"`ax` must be one matplotlib Axes, but is a {type(ax).__name__}.")
    return ax


def _count(top: int) -> int:
    if not (isinstance(top, Integral) and top > 0):
        raise RecallscopeError("`top` must be a whole number above 0.")
    return top


def _table(given: Any, source: str, columns: list[str]) -> pd.DataFrame:
    if not (isinstance(given, pd.DataFrame) and set(columns) <= set(given.columns)):
        raise RecallscopeError(f"This plot takes the table of {source}, with {', '.join(columns)}.")
    return given[columns]


def _grid(given: Any, expected: str) -> NDArray[np.float64]:
    if getattr(given, "ndim", None) != 2 or isinstance(given, pd.DataFrame) or 0 in given.shape:
        raise RecallscopeError(f"This plot takes {expected}.")
    return np.array(given.tolist(), float)  # whatever a tensor's device and type


def _image(ax: Axes, values: NDArray[np.float64], label: str, **options: Any) -> None:
    image = ax.imshow(values, aspect="auto", interpolation="nearest", **options)
    ax.figure.colorbar(image, ax=ax, label=label)
    ax.grid(False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def _around_zero(values: NDArray[np.float64]) -> dict[str, Any]:
    reach = np.abs(values).max() or 1
    return {"cmap": "RdBu", "vmin": -reach, "vmax": reach}


def _by_position(
    ax: Axes | None,
    values: NDArray[np.float64],
    tokens: Sequence[str] | None,
    label: str,
    start: int = 0,
    **options: Any,
) -> Axes:
    """A map of [layers, positions], shown from the position `start` on."""
    count = values.shape[1]
    if tokens is not None and (isinstance(tokens, str) or len(tokens) != count):
        raise RecallscopeError(f"`tokens` must name all {count} positions: model.tokenize(prompt).")
    ax = _axes(ax, 2.6 + 0.2 * min(max(count - start, 12), _MOST_LABELS), 4.6)
    _image(ax, values, label, origin="lower", **options)
    ax.set(xlabel=f"position, from {start} on" if start else "position", ylabel="layer")
    ax.set_xlim(start - 0.5, count - 0.5)
    if tokens is not None:
        places = range(count - 1, start - 1, -1 - (count - start - 1) // _MOST_LABELS)
        ax.set_xticks(places, [_label(tokens[at]) for at in places], rotation=90, parse_math=False)
    return ax


def _name_rows(ax: Axes, shown: pd.DataFrame, total: int) -> None:
    ax.set_yticks(range(len(shown)), [f"{row.layer}, {row.neuron}" for row in shown.itertuples()])
    ax.set(ylabel="layer, neuron", ylim=(max(len(shown), 1) - 0.5, -0.5))
    if len(shown) < total or not total:
        ax.set_title(f"the first {len(shown)} of {total} neurons" if total else "no neurons", size="medium")


def _label(token: str) -> str:
    """A token with its spaces and line breaks made visible."""
    text = drawable(token.replace(" ", "·").replace("\n", "\\n").replace("\t", "\\t"))
    return text if len(text) <= 14 else f"{text[:13]}…"
