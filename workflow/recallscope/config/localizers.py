"""Which localizers there are, and how they are run and compared."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from recallscope.config.base import Count, Distinct, Section, distinct
from recallscope.config.models import ModelNames
from recallscope.errors import suggest

PAPERS_LOCALIZER = "integrated_gradients"
RANKED = 256
"""How many of a fact's highest neurons the workflow stores."""
_FOLDER = Path(__file__).parents[1] / "methods" / "localizers"


@cache
def localizer_versions() -> dict[str, int]:
    """Each localizer's `VERSION`, the paper's first. The files are read, since importing one loads torch."""
    files = sorted(_FOLDER.glob("*.py"), key=lambda file: (file.stem != PAPERS_LOCALIZER, file.stem))
    found = {file.stem: re.search(r"^VERSION = (\d+)", file.read_text("utf-8"), re.M) for file in files}
    return {name: int(version[1]) for name, version in found.items() if version}


def _known(name: str) -> str:
    if name not in (names := localizer_versions()):
        raise ValueError(f"there is no localizer '{name}', only {', '.join(names)}. {suggest(name, names)}")
    return name


def _not_the_papers(name: str) -> str:
    if name == PAPERS_LOCALIZER:
        raise ValueError(f"'{name}' always runs; list only the others")
    return name


LocalizerName = Annotated[str, AfterValidator(_known)]
SetSize = Annotated[int, Field(ge=1, le=RANKED)]


class Planting(Section):
    """Invented facts that are tuned into known neurons, for the target `planted_facts`."""

    models: ModelNames | None = None
    """The models that learn them. By default `twohop.models`."""
    facts: Count = Field(30, le=1000)
    """Facts at each share. Each share has facts of its own."""
    shares: Distinct[Annotated[float, Field(gt=0, le=0.5)]] = [0.001, 0.01]
    """The share of all neurons that one fact is tuned into."""
    steps: Count = 60
    """The most steps of tuning. A fact that is not learnt by then is left out, and counted."""


class Localizers(Section):
    """Other ways to find a fact's neurons than the paper's."""

    beside: Annotated[
        list[Annotated[LocalizerName, AfterValidator(_not_the_papers)]], AfterValidator(distinct)
    ] = []
    """Those that go through scores, interventions and conflicts beside the paper's, such as
    `[contrast, mask, direct]`."""
    size: SetSize = 20
    """A fact's neurons under each of those."""
    compared: Distinct[LocalizerName] | None = None
    """Those that the targets `localizers` and `planted_facts` compare. By default all."""
    sizes: Distinct[SetSize] = [5, 20, 80]
    """The set sizes at which `localizers` compares them."""
    matched_sizes: Distinct[SetSize] | None = None
    """Those of `sizes` at which matched neurons are edited too. By default all."""
    rivals: Count = 6
    """Other facts of a fact's relation. `contrast` is taken against their objects, and `mask` spares them."""
    in_report: bool = False
    """Whether the default target makes both comparisons too, and the report shows them."""
    planted: Planting = Planting()

    def compared_names(self) -> list[str]:
        return self.compared or list(localizer_versions())

    @model_validator(mode="after")
    def _matched_sizes_are_compared(self) -> Self:
        if extra := [size for size in self.matched_sizes or [] if size not in self.sizes]:
            raise ValueError(f"matched_sizes has {extra[0]}, which is not in sizes")
        return self
