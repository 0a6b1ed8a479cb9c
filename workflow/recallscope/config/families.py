"""Families of decoder, described as data. config/families.yaml holds those that ship."""

from functools import cache
from typing import Annotated, Any, Self

import yaml
from pydantic import AfterValidator, Field, model_validator

from recallscope.bundle import ROOT
from recallscope.config.base import Section
from recallscope.errors import suggest

OTHER = "other"
"""The family of any decoder that is not described: only its residual stream is read."""


class Family(Section):
    """Where a decoder keeps its parts. The defaults are Llama's."""

    layers: str = "layers"
    """The list of layers, inside the decoder."""
    final_norm: str = "norm"
    """The norm after the last layer."""
    rotary: str | None = "rotary_emb"
    """The module that gives the layers their `position_embeddings`, if they take any."""
    attention: str = "self_attn"
    """The attention module. This and the following paths are inside a layer."""
    qkv: list[str] = Field(["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"], min_length=1)
    """The projections to queries, keys and values: three, or one that makes them all."""
    qkv_by_head: bool = False
    """Whether that one gives each head's query, key and value in turn. Otherwise all queries come first."""
    attention_out: str = "self_attn.o_proj"
    """The projection of the heads' outputs."""
    after_attention: str | None = None
    """An RMS norm of attention's output, if there is one."""
    before_mlp: str | None = "post_attention_layernorm"
    """The norm of the MLP's input, if there is one."""
    mlp: str = "mlp"
    """The MLP."""
    activation: str = "mlp.act_fn"
    """Its activation function."""
    down: str = "mlp.down_proj"
    """Its down projection."""
    after_mlp: str | None = None
    """An RMS norm of its output, if there is one."""
    parallel: bool | str = False
    """Whether the MLP reads the layer's input, as attention does; or the key in config.json that says so."""
    residual_multiplier: str | None = None
    """The key in config.json of a factor on what attention and the MLP add to the residual stream."""

    @model_validator(mode="after")
    def _one_or_three_projections(self) -> Self:
        if len(self.qkv) not in (1, 3):
            raise ValueError("qkv takes three projections, or one that makes them all")
        return self


@cache
def _listed() -> Any:
    return yaml.safe_load((ROOT / "config" / "families.yaml").read_text(encoding="utf-8"))


def tested_others() -> list[str]:
    """The types without a description that the residual stream's methods are tested on."""
    return list(_listed()["others"])


@cache
def bundled_families(group: str) -> dict[str, Family]:
    """Those that are `tested`, or those that are `checked` at load, by their `model_type`."""
    return {name: Family.model_validate(entry) for name, entry in _listed()[group].items()}


def family_named(name: str) -> Family | None:
    return bundled_families("tested").get(name) or bundled_families("checked").get(name)


def family_of(model_type: str, given: Family | str | None = None) -> Family | None:
    """The description that a user gave or named, or else that of the model's own type."""
    return given if isinstance(given, Family) else family_named(given or model_type)


def _known(given: Family | str) -> Family | str:
    if isinstance(given, str) and given != OTHER and not family_named(given):
        raise ValueError(
            f"there is no family '{given}'. {suggest(given, [*bundled_families('tested'), OTHER])}"
        )
    return given


FamilyGiven = Annotated[Family | str, AfterValidator(_known)]
