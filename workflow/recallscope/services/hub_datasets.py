"""Data sets on the Hugging Face hub, as Parquet files."""

from contextlib import suppress
from pathlib import Path

from recallscope.errors import RecallscopeError
from recallscope.services.hub import hub_errors

# The hub keeps a Parquet copy of data sets that were uploaded in another form.
_CONVERTED = "refs/convert/parquet"


def fetch_dataset(name: str) -> Path:
    """The folder with the Parquet files of `OWNER/NAME` or `OWNER/NAME@REVISION`."""
    from huggingface_hub import errors, snapshot_download  # late: parsing the rules imports this module

    repository, _, pinned = name.partition("@")
    absent = f"The hub does not offer the data set '{name}', or cannot be reached."
    with hub_errors(name, absent), suppress(errors.RevisionNotFoundError):
        for revision in [pinned] if pinned else [None, _CONVERTED]:
            folder = snapshot_download(
                repository, repo_type="dataset", revision=revision, allow_patterns="*.parquet"
            )
            if any(Path(folder).rglob("*.parquet")):
                return Path(folder)
    raise RecallscopeError(f"The hub has no Parquet files for the data set '{name}'.")
