"""A model's parts, found from its family's description, or by watching a pass if it has none."""

import inspect
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn

from recallscope.config.families import OTHER, Family, bundled_families, family_of
from recallscope.errors import RecallscopeError
from recallscope.model.attention import Memory

TESTED_FAMILIES = tuple(bundled_families("tested"))

Site = Literal[
    "resid_pre", "heads", "attn_out", "resid_mid", "gate", "neurons", "down", "mlp_out", "resid_post"
]
"""What can be read or edited in a layer, in the order in which it is computed.

resid_pre, resid_mid, resid_post: the residual stream before the layer, after attention and after the layer.
attn_out, mlp_out: what attention and the MLP add to it. heads: the heads' outputs side by side, before their
projection. gate: act(gate). neurons: the down projection's input. down: its output, which is `mlp_out` unless
a norm (Gemma, OLMo) or a factor (Granite) follows.
"""
Side = Literal["input", "output"]
Rotation = tuple[Tensor, ...] | None
"""A layer's `position_embeddings`, if it takes any."""
_LOGIT_FACTORS = {
    "logits_scaling": -1,
    "logit_scale": 1,
    "lm_head_multiplier": 1,
    "logits_mup_width_multiplier": -1,
}
"""Keys of config.json, and the power of each that multiplies the logits."""
_CAPS = ("final_logit_softcapping", "logits_soft_cap", "output_logit_soft_cap")


@dataclass(frozen=True)
class Layer:
    block: nn.Module
    attention: nn.Module
    attention_out: nn.Module
    after_attention: nn.Module | None
    before_mlp: nn.Module | None
    mlp: nn.Module
    activation: nn.Module
    down: nn.Module
    after_mlp: nn.Module | None
    parallel: bool = False
    """The MLP reads `resid_pre`. No module sees `resid_mid`, which is `resid_pre` plus `attn_out`."""
    multiplier: float = 1.0
    """On what attention and the MLP add. Their modules' outputs lack it."""

    def place(self, site: Site) -> tuple[nn.Module, Side]:
        """Where a site's value is read. `traces` makes up for `parallel` and `multiplier`."""
        attended: tuple[nn.Module, Side] = self.after_attention or self.attention_out, "output"
        places: dict[Site, tuple[nn.Module, Side]] = {
            "resid_pre": (self.block, "input"),
            "heads": (self.attention_out, "input"),
            "attn_out": attended,
            "resid_mid": attended if self.parallel else (self.before_mlp or self.mlp, "input"),
            "gate": (self.activation, "output"),
            "neurons": (self.down, "input"),
            "down": (self.down, "output"),
            "mlp_out": (self.after_mlp or self.down, "output"),
            "resid_post": (self.block, "output"),
        }
        return places[site]

    def run(self, stream: Tensor, memory: Memory, rotation: Rotation) -> Tensor:
        """`resid_post`, from the `resid_pre` of the first of the tokens that `rotation` covers."""
        rotary = {"position_embeddings": [part[:, : len(stream)] for part in rotation]} if rotation else {}
        output: Tensor = self.block(stream[None], memory=memory, **rotary)[0]
        return output

    def added_by_attention(self, projected: Tensor) -> Tensor:
        """`attn_out`, from the output of attention's last projection."""
        return self._added(self.after_attention, projected)

    def added_by_mlp(self, down: Tensor) -> Tensor:
        """`mlp_out`, from the down projection's output."""
        return self._added(self.after_mlp, down)

    def run_mlp(self, stream: Tensor) -> Tensor:
        """`mlp_out`, from the residual stream that the MLP reads."""
        return self.added_by_mlp(self.mlp(self.before_mlp(stream) if self.before_mlp else stream))

    def _added(self, norm: nn.Module | None, output: Tensor) -> Tensor:
        normed: Tensor = norm(output) if norm else output
        return normed if self.multiplier == 1 else normed * self.multiplier


def is_transposed(projection: nn.Module) -> bool:
    return type(projection).__name__ == "Conv1D"


def weight_of(projection: Any) -> Tensor:
    """A projection's weight as [out, in]; GPT-2 stores the transpose."""
    weight: Tensor = projection.weight
    return weight.T if is_transposed(projection) else weight


class Anatomy:
    """With no `family`, only the blocks and what follows them are known, and `layers` refuses."""

    def __init__(self, hf: Any, family: Family | None) -> None:
        self.family, self.model_type = family, hf.config.model_type
        self.config = config = hf.config.get_text_config(decoder=True)
        body = hf.base_model.get_decoder()
        self.body: nn.Module = hf.model if body is hf else body  # Llama 4 does not say where its base is
        self.unembedding: nn.Module = hf.get_output_embeddings()
        capping = hf.config if self.model_type == "gemma3" else config  # that wrapper ignores its text's cap
        self.logit_cap: float | None = next(filter(None, (getattr(capping, k, None) for k in _CAPS)), None)
        self._logit_factor = 1.0
        for key, power in _LOGIT_FACTORS.items():
            self._logit_factor *= (getattr(config, key, None) or 1) ** power
        self.rotary: nn.Module | None = None
        if family is None:
            self.blocks, self.final_norm = _watched_parts(hf, self.body)
            return
        self.blocks = list(self.body.get_submodule(family.layers).children())
        self.final_norm = self.body.get_submodule(family.final_norm)
        self.rotary = self.body.get_submodule(family.rotary) if family.rotary else None
        self._layers = [_layer(block, family, config) for block in self.blocks]

    @property
    def layers(self) -> list[Layer]:
        self.require_parts("This method")
        return self._layers

    def require_parts(self, method: str) -> None:
        if self.family is None:
            raise RecallscopeError(
                f"{method} needs a layer's heads or neurons, and in a '{self.model_type}' model only the "
                "residual stream can be read. docs/models.md says what runs, and how to describe a family."
            )

    def rotations(self, stream: Tensor, positions: Tensor) -> list[Rotation]:
        """Each layer's at [1, tokens] positions. `stream` gives the type and device."""
        if self.rotary is None:
            return [None] * len(self.blocks)
        if "layer_type" not in inspect.signature(type(self.rotary).forward).parameters:
            return [self.rotary(stream, positions)] * len(self.blocks)
        by_kind = {kind: self.rotary(stream, positions, kind) for kind in set(self.config.layer_types)}
        return [by_kind[kind] for kind in self.config.layer_types]

    def finish_logits(self, unembedded: Tensor) -> Tensor:
        """What follows the unembedding: a factor and a soft-cap, where the model has them."""
        logits = unembedded if self._logit_factor == 1 else unembedded * self._logit_factor
        return torch.tanh(logits / self.logit_cap) * self.logit_cap if self.logit_cap else logits


def dissect(hf: Any, family: Family | str | None = None) -> Anatomy:
    """A type that has no description is taken to be like Llama if it has Llama's modules."""
    if family == OTHER:
        return Anatomy(hf, None)
    try:
        return Anatomy(hf, family_of(hf.config.model_type, family) or Family())
    except AttributeError as error:
        if family:
            raise unsupported(hf, f"it does not fit the `family` that you gave ({error})") from None
    return Anatomy(hf, None)


def unsupported(hf: Any, reason: str) -> RecallscopeError:
    return RecallscopeError(f"The architecture '{hf.config.model_type}' is not supported: {reason}.")


def _layer(block: nn.Module, family: Family, config: Any) -> Layer:
    def optional(path: str | None) -> nn.Module | None:
        return block.get_submodule(path) if path else None

    for path in family.qkv:
        block.get_submodule(path)
    return Layer(
        block=block,
        attention=block.get_submodule(family.attention),
        attention_out=block.get_submodule(family.attention_out),
        after_attention=optional(family.after_attention),
        before_mlp=optional(family.before_mlp),
        mlp=block.get_submodule(family.mlp),
        activation=block.get_submodule(family.activation),
        down=block.get_submodule(family.down),
        after_mlp=optional(family.after_mlp),
        parallel=getattr(config, family.parallel) if isinstance(family.parallel, str) else family.parallel,
        multiplier=getattr(config, family.residual_multiplier) if family.residual_multiplier else 1.0,
    )


@torch.no_grad()
def _watched_parts(hf: Any, body: nn.Module) -> tuple[list[nn.Module], nn.Module]:
    """The heaviest list of modules, and the modules that a pass calls between it and the unembedding."""
    lists = [module for module in body.modules() if isinstance(module, nn.ModuleList)]
    if not lists:
        raise unsupported(hf, "it has no list of layers")
    blocks = list(max(lists, key=lambda each: sum(weight.numel() for weight in each.parameters())))
    unembedding, called = hf.get_output_embeddings(), []
    with ExitStack() as hooks:
        for module in hf.modules():
            if module is blocks[-1] or module is unembedding or not any(module.children()):
                hooks.enter_context(module.register_forward_hook(lambda each, *_: called.append(each)))
        hf(torch.zeros(1, 2, dtype=torch.long, device=hf.device), use_cache=False)
    if blocks[-1] not in called or unembedding not in called:
        raise unsupported(hf, "its logits do not come from a list of layers and an unembedding")
    return blocks, nn.Sequential(*called[called.index(blocks[-1]) + 1 : called.index(unembedding)])
