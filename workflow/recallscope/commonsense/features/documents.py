"""The text that autoencoders are trained and measured on: the user's file, or the data sets' items."""

import json
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import pyarrow.parquet as pq
from pydantic import BaseModel

from recallscope.commonsense.items import seeded_items
from recallscope.commonsense.replies import question_text
from recallscope.errors import RecallscopeError
from recallscope.keys import digest, shard_of
from recallscope.reading.sources import Source
from recallscope.services.digests import file_digest
from recallscope.tables.store import Store

Part = Literal["training", "held_out"]
_ONE_HELD_OUT_IN = 10


class Documents(BaseModel):
    file: str | None = None
    texts: dict[Part, list[str]] = {}

    @classmethod
    def of_items(cls, items: pd.DataFrame, seed: int) -> "Documents":
        """Each data set in turn gives an item. Evaluation items are held out, not a share of the training
        ones: those come in near-copies (WinoGrande's twins, SocialIQA's shared stories)."""

        def texts(split: str) -> list[str]:
            datasets = [seeded_items(rows, split, None, seed) for _, rows in items.groupby("dataset")]
            mixed = filter(None, chain.from_iterable(zip_longest(*datasets)))
            return [f"{question_text(item)}\n{item.rationale}".strip() for item in mixed]

        training = texts("train")
        seen = set(training)
        return cls(texts={"training": training, "held_out": [t for t in texts("dev") if t not in seen]})

    def identity(self, names: Store) -> str:
        """It follows from the content. Release 0.1.0 named a file by its place, size and time, and the
        first content that has those keeps that name in `names`, and so its trained autoencoders."""
        if self.file is None:
            return digest(self.texts)
        path = Path(self.file)
        content, status = digest(file_digest(path), path.suffixes), path.stat()
        if content not in names:
            former = digest(str(path.resolve()), status.st_size, status.st_mtime_ns)
            names.save([(content, content if former in names else former), (former, "taken")])
        return str(names[content])

    def read(self, part: Part) -> Iterator[str]:
        """A file's documents are held out by their content, so no copy of one is trained on."""
        if self.file is None:
            return iter(self.texts[part])
        wanted = part == "held_out"
        return (text for text in read_corpus(self.file) if (shard_of(text, _ONE_HELD_OUT_IN) == 0) == wanted)


def read_corpus(file: str | Path) -> Iterator[str]:
    """A file's documents, read only as far as they are asked for."""
    path = Path(file)
    with Source(path).lines() as lines:
        try:
            texts = _parquet(path) if lines.buffer.peek(4).startswith(b"PAR1") else _lines(path, lines)
            yield from filter(None, (text.strip() for text in texts))
        except UnicodeError:
            raise RecallscopeError(f"The corpus {path} is not UTF-8 text. Convert it first.") from None


def _parquet(path: Path) -> Iterator[str]:
    file = pq.ParquetFile(path)
    if "text" not in file.schema_arrow.names:
        raise RecallscopeError(f"The corpus {path} has no column `text`.")
    for batch in file.iter_batches(1024, columns=["text"]):
        yield from (_text_of(record, str(path)) for record in batch.to_pylist())


def _lines(path: Path, lines: Iterator[str]) -> Iterator[str]:
    records = bool({".jsonl", ".ndjson", ".json"} & {suffix.lower() for suffix in path.suffixes})
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            raise UnicodeError
        if not records or not line.strip():
            yield line
            continue
        try:
            record = json.loads(line)
        except ValueError:
            record = None
        yield _text_of(record, f"Line {number} of {path}")


def _text_of(record: Any, where: str) -> str:
    if not (isinstance(record, dict) and isinstance(record.get("text", 0), str | None)):
        raise RecallscopeError(f"{where}: each document must be one record with a string in `text`.")
    text: str = record["text"] or ""
    return text.encode(errors="replace").decode()  # half of a surrogate pair would stop the tokenizer
