"""Settings, tables and saved work hold five sites under plainer names. Either name is accepted."""

from typing import Literal

from torch import Tensor

from recallscope.model.anatomy import Site

_STORED = {
    "resid_pre": "input",
    "attn_out": "attention",
    "resid_mid": "middle",
    "mlp_out": "mlp",
    "resid_post": "residual",
}
_SITES = {stored: site for site, stored in _STORED.items()}
Place = tuple[int, str]
"""A layer and a site."""
StreamSite = Literal["resid_pre", "attn_out", "resid_mid", "mlp_out", "resid_post"]
"""The residual stream in a layer, and what is added to it."""


def stored_name(site: str) -> str:
    return _STORED.get(site, site)


def site_named(name: str) -> Site:
    return _SITES.get(name, name)  # type: ignore[return-value]


class Activations(dict[str, Tensor]):
    """Tensors by site."""

    def __missing__(self, name: str) -> Tensor:
        if (other := _SITES.get(name) or stored_name(name)) in self:
            return self[other]
        raise KeyError(name)
