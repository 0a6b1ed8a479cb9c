"""Finding a data set's files: in a release, on the hub, in a zip or a folder."""

import logging
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from recallscope.bundle import ROOT
from recallscope.commonsense.data.item_files import labels_name
from recallscope.config.items import HUB_PREFIX, Benchmark, DatasetSettings, WinograndeSize
from recallscope.errors import RecallscopeError
from recallscope.reading.sources import Source, only_table, tables_in
from recallscope.services.downloads import download
from recallscope.services.hub import fetch_dataset

log = logging.getLogger(__name__)
DEMO_ITEMS = ROOT / "config" / "demo" / "commonsense.jsonl"
_AI2 = "https://storage.googleapis.com"
RELEASES = {
    "strategyqa": [f"{_AI2}/ai2i/strategyqa/data/strategyqa_dataset.zip"],
    "commonsenseqa": [
        f"https://s3.amazonaws.com/commensenseqa/{s}_rand_split.jsonl" for s in ("train", "dev")
    ],
    "winogrande": [f"{_AI2}/ai2-mosaic/public/winogrande/winogrande_1.1.zip"],
    "socialiqa": [f"{_AI2}/ai2-mosaic/public/socialiqa/socialiqa-train-dev.zip"],
}
RATIONALES = {
    "commonsenseqa": "https://raw.githubusercontent.com/salesforce/cos-e/master/data/v1.11/cose_train_v1.11.jsonl"
}
_HUB_COPIES = {
    "strategyqa": "ChilleD/StrategyQA",
    "commonsenseqa": "tau/commonsense_qa",
    "winogrande": "allenai/winogrande",
    "socialiqa": "lighteval/siqa",
}
SPLIT_NAMES = {"train": "train", "training": "train", "test": "test"} | dict.fromkeys(
    ["dev", "development", "val", "valid", "validation", "eval"], "dev"
)
_NOT_ITEMS = {"paragraphs", "filtered", "cose"}  # what else StrategyQA's and CoS-E's releases hold
_SHARD = re.compile(r"-\d+-of-\d+[^/]*$|/\d{4}\.parquet$")


@dataclass(frozen=True)
class ItemFiles:
    splits: dict[str | None, list[Source]]
    """By `train`, `dev` or `test`; under None, a file whose rows say it themselves or are to be split."""
    rationales: list[Source] = field(default_factory=list)


def find_files(settings: DatasetSettings, benchmark: Benchmark, downloads: Path) -> ItemFiles:
    files = _item_files(settings, benchmark, downloads)
    published = not (settings.train or settings.dev) and settings.source in (None, "release", "hub")
    if place := settings.rationales or (RATIONALES.get(benchmark) if published else None):
        return ItemFiles(files.splits, [only_table(download(place, downloads))])
    return files


def input_files(settings: DatasetSettings) -> list[str]:
    """The files on this machine whose content decides the items."""
    files = [DEMO_ITEMS] if settings.source == "demo" else []
    for path in map(Path, settings.local_paths()):
        for file in [table.path for table in tables_in(path)] if path.is_dir() else [path]:
            files += [file, *filter(Path.is_file, [file.with_name(labels_name(file.name))])]
    return list(map(str, files))


def _item_files(settings: DatasetSettings, benchmark: Benchmark, downloads: Path) -> ItemFiles:
    if settings.train or settings.dev:
        given = {"train": settings.train, "dev": settings.dev}.items()
        return ItemFiles({split: [only_table(download(place, downloads))] for split, place in given if place})
    source = settings.source
    if source is None:
        paths = _release_or_hub_copy(benchmark, downloads)
    elif source == "demo":
        paths = [DEMO_ITEMS]
    elif source == "release":
        paths = _release(benchmark, downloads)
    elif source == "hub" or source.startswith(HUB_PREFIX):
        name = _HUB_COPIES[benchmark] if source == "hub" else source.removeprefix(HUB_PREFIX)
        paths = [fetch_dataset(name)]
    else:
        paths = [download(source, downloads)]
    tables = [table for path in paths for table in tables_in(path)]
    if len(tables) == 1:
        return ItemFiles({None: tables})
    splits: dict[str | None, list[Source]] = {}
    for table in tables:
        if (split := _split_of(table)) and not _NOT_ITEMS & set(_words(table.name.name)):
            splits.setdefault(split, []).append(table)
    if not splits:
        raise RecallscopeError(f"{paths[0]} holds no table with 'train' or 'dev' in its name.")
    if "dev" in splits:
        splits.pop("test", None)
    if benchmark == "winogrande":
        splits = _of_one_size(splits, settings.size, paths[0])
    for split, parts in splits.items():
        if len({_SHARD.sub("", str(part.name)) for part in parts}) > 1:
            raise RecallscopeError(
                f"{parts[0]} and {parts[-1]} could each be the {split} items. "
                "Name the files that you mean with the settings 'train' and 'dev'."
            )
    return ItemFiles(splits, [table for table in tables if "cose" in _words(table.name.name)])


def _release(benchmark: Benchmark, downloads: Path) -> list[Path]:
    return [download(url, downloads) for url in RELEASES[benchmark]]


def _release_or_hub_copy(benchmark: Benchmark, downloads: Path) -> list[Path]:
    try:
        return _release(benchmark, downloads)
    except RecallscopeError as error:
        failure = f"The release of {benchmark} cannot be downloaded: {error}"
    try:
        folder = fetch_dataset(_HUB_COPIES[benchmark])
    except RecallscopeError as error:
        raise RecallscopeError(f"{failure} {error} Give a file as the data set's `source`.") from None
    log.warning(
        "%s Its hub copy %s is used, whose splits may differ. `source: hub` keeps to that copy.",
        failure,
        _HUB_COPIES[benchmark],
    )
    return [folder]


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", name.lower())


def _split_of(table: Source) -> str | None:
    shard_in_named_folder = table.name.stem.isdigit()
    name = table.name.parent.name if shard_in_named_folder else table.name.name
    splits = {SPLIT_NAMES[word] for word in _words(name) if word in SPLIT_NAMES}
    return splits.pop() if len(splits) == 1 else None


def _size_of(table: Source) -> str | None:
    """From `train_xl.jsonl` in the release, or `winogrande_xl/` on the hub."""
    sizes = "|".join(get_args(WinograndeSize))
    found = re.findall(rf"(?:train|winogrande)_({sizes})\b", "/".join(table.name.parts[-3:]))
    return found[-1] if found else None


def _of_one_size(
    splits: dict[str | None, list[Source]], size: str | None, path: Path
) -> dict[str | None, list[Source]]:
    held = [_size_of(table) for table in splits.get("train", [])]
    if size and size not in held:
        raise RecallscopeError(f"{path} does not hold WinoGrande's training set of size '{size}'.")
    size = size or next((each for each in get_args(WinograndeSize) if each in held), None)
    return {
        split: [table for table in tables if _size_of(table) == size] or tables
        for split, tables in splits.items()
    }
