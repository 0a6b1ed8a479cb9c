"""Other libraries' names for the places in a model, and how each place reaches the residual stream."""

import re

from torch import Tensor

from recallscope.model.anatomy import Site, weight_of
from recallscope.model.model import Model
from recallscope.model.sites import Place, site_named

_TRANSFORMER_LENS: dict[str, Site] = {
    "attn.hook_z": "heads",
    "hook_attn_out": "attn_out",
    "hook_resid_mid": "resid_mid",
    "hook_mlp_out": "mlp_out",
    "hook_resid_post": "resid_post",
}


def module_name(model: Model, place: Place) -> str:
    """The name, as sparsify writes it, of the module whose output is a site."""
    layer, site = place
    return next(name for name, found in _module_outputs(model).items() if found == (layer, site_named(site)))


def mlp_site(model: Model) -> Site:
    """What the MLP adds to the stream; or, if that is no module's output, the same without its factor."""
    return "mlp_out" if model.anatomy.layers[0].multiplier == 1 else "down"


def place_of_module(model: Model, name: str) -> Place | None:
    """Where a module's output is, such as `layers.3.mlp`. In Gemma-2 that is before the MLP's norm."""
    return _module_outputs(model).get(name.removeprefix(f"{model.hf.base_model_prefix}."))


def place_of_hook(name: str) -> Place | None:
    """Where one of TransformerLens's hooks is, such as `blocks.3.hook_mlp_out`."""
    if not (match := re.fullmatch(r"blocks\.(\d+)\.(.+)", name)):
        return None
    layer, hook = int(match[1]), match[2]
    if hook == "hook_resid_pre" and layer:
        return layer - 1, "resid_post"
    return (layer, _TRANSFORMER_LENS[hook]) if hook in _TRANSFORMER_LENS else None


def site_width(model: Model, site: str) -> int:
    return int(model.heads * model.head_size if site == "heads" else model.width)


def promotion(model: Model, place: Place, directions: Tensor) -> Tensor:
    """How much each direction at a site raises each token's logit directly, up to a factor."""
    layer, site = model.anatomy.layers[place[0]], place[1]
    projection = weight_of(layer.attention_out)
    stream = directions.to(projection)
    if site == "heads":
        stream = layer.added_by_attention(stream @ projection.T)
    elif site == "down":
        stream = layer.added_by_mlp(stream)
    # The difference removes the final norm's bias, which favours common tokens whatever the direction.
    return model.unembed(stream) - model.unembed(-stream)


def _module_outputs(model: Model) -> dict[str, Place]:
    places: dict[int, Place] = {}
    for index, layer in enumerate(model.anatomy.layers):
        added: tuple[Site, ...] = ("attn_out", "mlp_out") if layer.multiplier == 1 else ()
        for site in ("down", *added, "resid_post"):
            places[id(layer.place(site)[0])] = index, site
        places[id(layer.mlp)] = places[id(layer.down)]
        if id(layer.attention_out) in places:
            places[id(layer.attention)] = places[id(layer.attention_out)]
    modules = model.anatomy.body.named_modules()
    return {name: places[id(module)] for name, module in modules if id(module) in places}
