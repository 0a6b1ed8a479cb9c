"""About how many tokens each tuning job passes through its model, for cluster requests.

Snakemake asks again when it submits a job, and the items and samples then exist. Until then, as in a dry
run, the benchmarks' known sizes stand in.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from recallscope.commonsense.data.tables import ITEMS
from recallscope.config.models import model_label
from recallscope.config.settings import Settings
from recallscope.errors import RecallscopeError
from recallscope.tables.parquet import read_table
from recallscope.tuning.tables import SAMPLES

_ITEMS = {
    "demo": {"train": 48, "dev": 24},
    "strategyqa": {"train": 2061, "dev": 229},
    "commonsenseqa": {"train": 9741, "dev": 1221},
    "winogrande": {"train": 40_398, "dev": 1267},
    "socialiqa": {"train": 33_410, "dev": 1954},
    "custom": {"train": 10_000, "dev": 2000},
}
_WINOGRANDE = {"l": 10_234, "debiased": 9248, "m": 2558, "s": 640, "xs": 160}
# In tokens. The benchmarks' questions average 13 to 41, their rationales 10 to 42, and our examples 200.
_QUESTION, _RATIONALE, _LABELS, _EXAMPLES = 40, 40, 15, 250
_CHARACTERS_A_TOKEN = 3.5
_TRIED_FOR_EACH_KEPT = 3


class _Texts(NamedTuple):
    rows: int
    tokens: float
    """Of each, on average."""


@dataclass(frozen=True)
class TuningWorkload:
    settings: Settings

    def training(self, model: str, dataset: str, micro_batch: int) -> float:
        """Each micro-batch holds the worked examples once."""
        tuning, items = self.settings.tuning, self._items(dataset, "train")
        path = SAMPLES.path.format(model=model_label(model), trained_on=dataset)
        samples = self._found(path, "rationale") or _Texts(items.rows, _RATIONALE)
        each = items.tokens + samples.tokens + _LABELS + _EXAMPLES / min(micro_batch, tuning.training.batch)
        return tuning.training.epochs * min(samples.rows, tuning.training_items or samples.rows) * each

    def own_rationales(self, dataset: str) -> float:
        """Only those that reach the right answer are kept."""
        kept = self.settings.tuning.training_items
        return self._answers(dataset, "train", kept and _TRIED_FOR_EACH_KEPT * kept)

    @property
    def evaluation(self) -> float:
        tuning, datasets = self.settings.tuning, self.settings.commonsense.datasets
        answers = sum(self._answers(name, "dev", tuning.evaluation_items) for name in datasets)
        return answers + len(datasets) * tuning.lens_items * 2 * (_EXAMPLES + _QUESTION + _RATIONALE)

    def _answers(self, dataset: str, split: str, most: int | None) -> float:
        items = self._items(dataset, split)
        each = items.tokens + _LABELS + self.settings.commonsense.rationale_tokens
        return min(items.rows, most or items.rows) * each

    def _items(self, name: str, split: str) -> _Texts:
        if found := self._found(ITEMS.path.format(dataset=name), "question", "options", split=split):
            return found
        dataset = self.settings.commonsense.datasets[name]
        rows = _ITEMS["demo" if dataset.source == "demo" else dataset.benchmark_of(name)][split]
        return _Texts(_WINOGRANDE.get(dataset.size or "", rows) if split == "train" else rows, _QUESTION)

    def _found(self, table: str, *columns: str, split: str | None = None) -> _Texts | None:
        path = Path(self.settings.results, table)
        try:
            return _measured(path, path.stat().st_mtime_ns, columns, split)
        except (OSError, RecallscopeError):
            return None  # the job that reads a damaged table will say so


@cache
def _measured(path: Path, written: int, columns: tuple[str, ...], split: str | None) -> _Texts | None:
    rows = read_table(path)
    rows = rows[rows["split"] == split] if split else rows
    characters = sum(len("".join(cell)) for column in columns for cell in rows[column])
    return _Texts(len(rows), characters / len(rows) / _CHARACTERS_A_TOKEN) if len(rows) else None
