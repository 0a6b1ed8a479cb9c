"""A commonsense data set as rows of `ITEMS`."""

import logging
from collections import Counter
from pathlib import Path

from recallscope.commonsense.data.answer_labels import answer_indices
from recallscope.commonsense.data.item_files import FileItem, read_items, read_rationales
from recallscope.commonsense.data.item_sources import SPLIT_NAMES, ItemFiles, find_files
from recallscope.commonsense.data.tables import YES_NO, are_yes_no
from recallscope.config.items import Benchmark, DatasetSettings
from recallscope.errors import RecallscopeError
from recallscope.keys import digest
from recallscope.tables.schema import Rows

log = logging.getLogger(__name__)

_AUTHORS = {
    "strategyqa": "Geva et al. 2021",
    "commonsenseqa": "Talmor et al. 2019",
    "winogrande": "Sakaguchi et al. 2021",
    "socialiqa": "Sap et al. 2019",
    "custom": "user",
}


def load_items(name: str, settings: DatasetSettings, seed: int, downloads: Path) -> Rows:
    return items_and_sources(name, settings, seed, downloads)[0]


def items_and_sources(name: str, settings: DatasetSettings, seed: int, downloads: Path) -> tuple[Rows, Rows]:
    """The rows of `ITEMS` and of `ITEM_ROWS`."""
    benchmark = settings.benchmark_of(name)
    files = find_files(settings, benchmark, downloads)
    train, dev, unused = _train_and_dev(files, benchmark, settings, seed)
    items, splits = train + dev, ["train"] * len(train) + ["dev"] * len(dev)
    rationales = {key: text for file in files.rationales for key, text in read_rationales(file).items()}
    if rationales and not any(item.row.text("id") in rationales for item in items):
        raise RecallscopeError(
            f"{files.rationales[0]} has no rationale whose id is that of an item of '{name}'."
        )
    if rationales and (reused := _reused_id(items, rationales)):
        raise reused.row.error("id", "belongs to another item too, so its rationale could be either's")
    log.info("%s: %d training and %d evaluation items", name, len(train), len(dev))
    if shared := len(set(map(_content, train)) & set(map(_content, dev))):
        log.warning("%s: %d evaluation items are also among the training items", name, shared)
    rows = []
    answers, ids = answer_indices(items, benchmark), _ids(items)
    for item, split, answer, item_id in zip(items, splits, answers, ids, strict=True):
        facts = item.row.texts("facts", semicolons=False)
        rationale = rationales.get(item.row.text("id") or "") or item.row.text("rationale")
        rows.append(
            {
                "dataset": name,
                "benchmark": benchmark,
                "item_id": item_id,
                "split": split,
                "question": item.question,
                "options": list(YES_NO if are_yes_no(item.options) else item.options),
                "answer": answer,
                "concept": item.concept,
                "description": item.row.text("description"),
                "facts": list(facts),
                "rationale": rationale or " ".join(map(_sentence, facts)) or None,
                "author": item.row.text("author") or _AUTHORS[benchmark],
            }
        )
    placed = [*zip(items, splits, ids, strict=True), *((item, "test", None) for item in unused)]
    return rows, [
        {"dataset": name, "source": item.source, "source_row": item.row.number, "item_id": item_id}
        | {"split": split, "question": item.question}
        for item, split, item_id in sorted(placed, key=lambda each: (each[0].source, each[0].row.number))
    ]


def _train_and_dev(
    files: ItemFiles, benchmark: Benchmark, settings: DatasetSettings, seed: int
) -> tuple[list[FileItem], list[FileItem], list[FileItem]]:
    """Then the test items that are not used."""
    found: dict[str, list[FileItem]] = {"train": [], "dev": [], "test": []}
    for split, sources in files.splits.items():
        for item in (item for source in sources for item in read_items(source, benchmark, settings.columns)):
            found[split or _own_split(item)].append(item)
    labelled_test = found["test"] if any(item.label for item in found["test"]) else []
    train, dev = found["train"], found["dev"] or labelled_test
    if dev:
        return train, dev, [] if dev is labelled_test else found["test"]
    # By content, so that neither the file's order nor a repeated item puts anything on both sides.
    contents = sorted(set(map(_content, train)), key=lambda content: digest(seed, "dev", content))
    if len(contents) < 2:
        raise RecallscopeError("At least two labelled items are needed: one to train on and one to hold out.")
    count = min(len(contents) - 1, max(1, round(settings.dev_share * len(contents))))
    log.info("No labelled evaluation items come with the data set, so %d are held out", count)
    held = set(contents[:count])
    return (
        [i for i in train if _content(i) not in held],
        [i for i in train if _content(i) in held],
        found["test"],
    )


def _own_split(item: FileItem) -> str:
    if "split" not in item.row.cells:
        return "train"
    if (given := item.row.required("split")).casefold() not in SPLIT_NAMES:
        raise item.row.error("split", f"'{given}' is none of train, dev, validation and test")
    return SPLIT_NAMES[given.casefold()]


def _content(item: FileItem) -> tuple[str, ...]:
    return item.question, *item.options


def _ids(items: list[FileItem]) -> list[str]:
    """The files' own ids where they have them. Those that two items would share are told apart."""
    given = [item.row.text("id") or digest(_content(item))[:16] for item in items]
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    ids = []
    for name in given:
        unique = name
        while unique in taken:
            repeats[name] += 1
            unique = f"{name}~{repeats[name] + 1}"
        taken.add(unique)
        ids.append(unique)
    return ids


def _reused_id(items: list[FileItem], rationales: dict[str, str]) -> FileItem | None:
    counts = Counter(item.row.text("id") for item in items if item.row.text("id") in rationales)
    return next((item for item in items if counts[item.row.text("id")] > 1), None)


def _sentence(fact: str) -> str:
    return fact if fact.rstrip("\"'”’)").endswith((".", "!", "?")) else f"{fact}."
