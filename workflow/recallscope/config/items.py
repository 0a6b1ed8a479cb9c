"""Where commonsense items come from."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from recallscope.config.base import ColumnMapping, PathOrUrl, Section, checked_place, is_url, plain_path

Benchmark = Literal["strategyqa", "commonsenseqa", "winogrande", "socialiqa", "custom"]
WinograndeSize = Literal["xl", "l", "debiased", "m", "s", "xs"]
NAMED_SOURCES = ("release", "hub", "demo")
HUB_PREFIX = "hf://datasets/"


def _is_local(source: str) -> bool:
    return not (source in NAMED_SOURCES or is_url(source) or source.startswith(HUB_PREFIX))


def _source(source: str) -> str:
    if not _is_local(source):
        return checked_place(source) if is_url(source) else source
    if not (path := Path(plain_path(source))).exists():
        raise ValueError(f"there is no file or folder '{source}', nor is it {', '.join(NAMED_SOURCES)}")
    return str(path)


class DatasetSettings(Section):
    """One commonsense data set. With a benchmark's name and nothing else, its release is downloaded."""

    benchmark: Benchmark | None = None
    """Whose layout and anchor rules apply. By default the data set's name if that is one, else `custom`."""
    source: Annotated[str, AfterValidator(_source)] | None = None
    """A file, zip, folder or URL; `release`; `hub` or `hf://datasets/OWNER/NAME`; or `demo`. By default the
    release, or its hub copy if the release cannot be downloaded."""
    train: PathOrUrl | None = None
    """The training items as a file of their own, instead of `source`."""
    dev: PathOrUrl | None = None
    """The evaluation items as a file of their own, instead of `source`."""
    rationales: PathOrUrl | None = None
    """Rationales by item id: CoS-E's file, or a table with the columns `id` and `rationale`."""
    columns: ColumnMapping = {}
    """Maps the items' columns to [ours](inputs.md), as `{goal: question, sol1: option1}`. null drops one."""
    size: WinograndeSize | None = None
    """Which of WinoGrande's training sets. By default the largest that the source holds."""
    dev_share: float = Field(0.1, gt=0, lt=1)
    """The share of the items that is held out when no labelled evaluation items come with them."""

    def benchmark_of(self, name: str) -> Benchmark:
        known: tuple[Benchmark, ...] = get_args(Benchmark)
        return self.benchmark or next((each for each in known if each == name.lower()), "custom")

    def local_paths(self) -> list[str]:
        """The files and folders on this machine that it names."""
        files = [place for place in (self.train, self.dev, self.rationales) if place and not is_url(place)]
        return [self.source, *files] if self.source and _is_local(self.source) else files

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.source and (self.train or self.dev):
            raise ValueError("give either 'source', or 'train' and 'dev'")
        return self


def _usable(datasets: dict[str, DatasetSettings]) -> dict[str, DatasetSettings]:
    for name, dataset in datasets.items():
        benchmark = dataset.benchmark_of(name)
        own_files = dataset.train or dataset.dev or dataset.source not in (None, "release", "hub")
        if not re.fullmatch(r"\w[\w-]*", name, re.ASCII):
            raise ValueError(f"'{name}' becomes a file name: use letters, digits, '-' and '_'")
        if benchmark == "custom" and not own_files:
            benchmarks = ", ".join(get_args(Benchmark)[:-1])
            raise ValueError(
                f"'{name}' is none of {benchmarks}: give it a file as 'source', or a 'benchmark'"
            )
        if dataset.source == "demo" and benchmark != "strategyqa":
            raise ValueError(f"'{name}': the demo items need 'benchmark: strategyqa'")
        if dataset.size and benchmark != "winogrande":
            raise ValueError(f"'{name}': only WinoGrande has a 'size'")
    return datasets


Datasets = Annotated[dict[str, DatasetSettings], Field(min_length=1), AfterValidator(_usable)]
DEMO_DATASETS = {"demo": DatasetSettings(benchmark="strategyqa", source="demo")}
