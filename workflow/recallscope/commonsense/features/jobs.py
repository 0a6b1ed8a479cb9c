"""What several scripts of the feature experiments take from their job."""

from pathlib import Path

from recallscope.commonsense.demonstrations import job_demonstrations
from recallscope.commonsense.features.documents import Documents
from recallscope.commonsense.features.layers import given_layers, peak_layers
from recallscope.commonsense.items import Item
from recallscope.config.features import Corpus
from recallscope.job import Job


def chosen_layers(job: Job) -> dict[int, list[str]]:
    positions = job.setting("positions")
    if layers := job.setting("layers"):
        return given_layers(layers, positions, int(job.read("model").iloc[0]["layers"]))
    return peak_layers(job.read("lens"), positions, job.setting("peaks"))


def documents(job: Job) -> Documents:
    file = job.setting("corpus", Corpus).file
    return Documents(file=file) if file else Documents.of_items(job.read("item_tables"), job.setting("seed"))


def corpus_cache(job: Job) -> Path:
    """Tokens and activations are saved work too, which a raised `version` sets aside."""
    version = job.setting("version")
    return job.results / "cache" / ("corpus" if version == 1 else f"corpus-{version}")


def demonstrations(job: Job) -> dict[str, list[Item]]:
    return {
        name: job_demonstrations(job, items) for name, items in job.read("item_tables").groupby("dataset")
    }
