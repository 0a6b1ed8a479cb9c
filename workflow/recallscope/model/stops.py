"""From hooks at sites to the modules' inputs and outputs at which a pass stops for them."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, get_args

from torch import Tensor, nn

from recallscope.model.anatomy import Anatomy, Side, Site
from recallscope.model.sites import Place, site_named

Hook = Callable[[Tensor], Tensor | None]
"""Gets a site's value as [packed tokens, size], and returns a replacement or None."""


class Stop(NamedTuple):
    module: nn.Module
    side: Side
    hook: Hook


def stops_for(anatomy: Anatomy, hooks: Mapping[Place, Hook]) -> list[Stop]:
    """In the order in which a pass reaches them."""
    by_layer: dict[int, dict[Site, Hook]] = {}
    order = get_args(Site)
    for layer, site in sorted(hooks, key=lambda place: (place[0], order.index(site_named(place[1])))):
        by_layer.setdefault(layer, {})[site_named(site)] = hooks[layer, site]
    return [stop for layer, own in by_layer.items() for stop in _in_layer(anatomy, layer, own)]


def _in_layer(anatomy: Anatomy, index: int, hooks: dict[Site, Hook]) -> Iterator[Stop]:
    block, entering = anatomy.blocks[index], list[Tensor]()
    if "resid_pre" in hooks:
        yield Stop(block, "input", hooks.pop("resid_pre"))
    leaving = hooks.pop("resid_post", None)
    if hooks:
        anatomy.require_parts(f"The site '{next(iter(hooks))}'")
        layer = anatomy.layers[index]
        if layer.parallel and "resid_mid" in hooks:
            yield Stop(block, "input", entering.append)
        for site, hook in hooks.items():
            if site == "resid_mid":
                hook = _after(entering, hook) if layer.parallel else _in_place(hook)
            added = site in ("attn_out", "mlp_out") or (site == "resid_mid" and layer.parallel)
            yield Stop(*layer.place(site), _times(layer.multiplier, hook) if added else hook)
    if leaving:
        yield Stop(block, "output", leaving)


def _times(factor: float, hook: Hook) -> Hook:
    def scaled(value: Tensor) -> Tensor | None:
        replacement = hook(value * factor)
        return None if replacement is None else replacement / factor

    return hook if factor == 1 else scaled


def _after(entering: list[Tensor], hook: Hook) -> Hook:
    """`resid_mid` of a parallel block, read and edited through what attention adds."""

    def summed(added: Tensor) -> Tensor | None:
        middle = entering[-1] + added
        replacement = hook(middle.clone())
        return None if replacement is None else added + (replacement - middle)

    return summed


def _in_place(hook: Hook) -> Hook:
    """The block holds `resid_mid` for its skip connection, which a new input to the MLP would not reach."""

    def written(middle: Tensor) -> None:
        if (replacement := hook(middle.clone())) is not None:
            middle.copy_(replacement)

    return written
