"""Where each family keeps its parts."""

from dataclasses import dataclass
from typing import Any, Literal

from torch import Tensor, nn

from recallscope.errors import RecallscopeError

TESTED_FAMILIES = ("llama", "mistral", "qwen2", "gemma2", "gpt2")

Site = Literal[
    "resid_pre", "heads", "attn_out", "resid_mid", "gate", "neurons", "down", "mlp_out", "resid_post"
]
"""What can be read or edited in a layer, in the order in which it is computed.

resid_pre, resid_mid, resid_post: the residual stream before the layer, after attention and after the layer.
attn_out, mlp_out: what attention and the MLP add to it. heads: the heads' outputs side by side, before their
projection. gate: act(gate). neurons: the down projection's input. down: its output, which is `mlp_out` unless
a norm follows (Gemma-2).
"""


@dataclass(frozen=True)
class Layer:
    block: nn.Module
    attention: nn.Module
    attention_out: nn.Module
    after_attention: nn.Module | None
    before_mlp: nn.Module
    mlp: nn.Module
    activation: nn.Module
    down: nn.Module
    after_mlp: nn.Module | None

    def place(self, site: Site) -> tuple[nn.Module, Literal["input", "output"]]:
        places: dict[Site, tuple[nn.Module, Literal["input", "output"]]] = {
            "resid_pre": (self.block, "input"),
            "heads": (self.attention_out, "input"),
            "attn_out": (self.after_attention or self.attention_out, "output"),
            "resid_mid": (self.before_mlp, "input"),
            "gate": (self.activation, "output"),
            "neurons": (self.down, "input"),
            "down": (self.down, "output"),
            "mlp_out": (self.after_mlp or self.down, "output"),
            "resid_post": (self.block, "output"),
        }
        return places[site]

    def added_by_mlp(self, down: Tensor) -> Tensor:
        added: Tensor = self.after_mlp(down) if self.after_mlp else down
        return added


def is_transposed(projection: nn.Module) -> bool:
    return type(projection).__name__ == "Conv1D"


def weight_of(projection: Any) -> Tensor:
    """A projection's weight as [out, in]; GPT-2 stores the transpose."""
    weight: Tensor = projection.weight
    return weight.T if is_transposed(projection) else weight


@dataclass(frozen=True)
class Anatomy:
    body: nn.Module
    layers: list[Layer]
    final_norm: nn.Module
    unembedding: nn.Module
    rotary: nn.Module | None
    logit_cap: float | None


def dissect(hf: Any) -> Anatomy:
    body, cap = hf.base_model, getattr(hf.config, "final_logit_softcapping", None)
    if hf.config.model_type == "gpt2":
        return Anatomy(body, [_gpt2_layer(block) for block in body.h], body.ln_f, hf.lm_head, None, cap)
    try:
        layers = [_llama_layer(block) for block in body.layers]
        return Anatomy(body, layers, body.norm, hf.lm_head, body.rotary_emb, cap)
    except AttributeError as error:
        raise unsupported(hf, f"it is not laid out like Llama or GPT-2 ({error})") from None


def unsupported(hf: Any, reason: str) -> RecallscopeError:
    return RecallscopeError(
        f"The architecture '{hf.config.model_type}' is not supported: {reason}. "
        f"The tested ones are {', '.join(TESTED_FAMILIES)}."
    )


def _gpt2_layer(block: Any) -> Layer:
    mlp = block.mlp
    return Layer(block, block.attn, block.attn.c_proj, None, block.ln_2, mlp, mlp.act, mlp.c_proj, None)


def _llama_layer(block: Any) -> Layer:
    # In Gemma-2 `post_attention_layernorm` norms attention's output; in Llama, the MLP's input.
    sandwich = hasattr(block, "pre_feedforward_layernorm")
    return Layer(
        block=block,
        attention=block.self_attn,
        attention_out=block.self_attn.o_proj,
        after_attention=block.post_attention_layernorm if sandwich else None,
        before_mlp=block.pre_feedforward_layernorm if sandwich else block.post_attention_layernorm,
        mlp=block.mlp,
        activation=block.mlp.act_fn,
        down=block.mlp.down_proj,
        after_mlp=block.post_feedforward_layernorm if sandwich else None,
    )
