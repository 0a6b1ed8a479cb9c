"""Settings of the bridge study and of the calibration of the two-hop tests."""

from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from recallscope.config.base import Count, Section, Share, distinct

PatchSite = Literal["subject", "last"]
"""From the subject's last token up to the prompt's last, or at the prompt's last."""
TestbedName = Literal["composer", "mixture", "memoriser", "trained_composer", "trained_memoriser"]


class Bridge(Section):
    """The causal test of whether the answer runs through the bridge."""

    size: Count | None = None
    """At most this many of the chains that the model knows, drawn evenly over relation pairs. `null` takes
    all."""
    reserve: int = Field(4, ge=0)
    """Further chains are sampled from the graph, to serve only as donors, until each relation pair has this
    many different answers."""
    bands: Count = 8
    """The layers are scanned in this many bands."""
    scanned: Count = 60
    """At most this many chains are scanned, to choose the layers."""
    mapped: Share = 0.1
    """The share of the chains that get a full map over layers and tokens."""
    rewritten: list[str] = ["few_shot", "thinking"]
    """Those of `twohop.promptings` under which the bridge is rewritten in the model's reasoning."""


class Calibration(Section):
    """Running the two-hop tests on small models whose mechanism is known."""

    testbeds: Annotated[list[TestbedName], AfterValidator(distinct)] = list(get_args(TestbedName))
    """The first three are built by hand in seconds. The others are trained, for about a minute each.
    With none, the report goes without calibration."""
