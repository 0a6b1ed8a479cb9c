"""Data sets on the Hugging Face hub, as Parquet files."""

from pathlib import Path

from recallscope.errors import RecallscopeError

# The hub keeps a Parquet copy of data sets that were uploaded in another form.
_CONVERTED = "refs/convert/parquet"


def fetch_dataset(name: str) -> Path:
    """The folder with the Parquet files of `OWNER/NAME` or `OWNER/NAME@REVISION`."""
    # Imported here, since every job imports this module when it parses the rules.
    import httpx2
    from huggingface_hub import errors, snapshot_download

    repository, _, pinned = name.partition("@")
    try:
        for revision in [pinned] if pinned else [None, _CONVERTED]:
            folder = snapshot_download(
                repository, repo_type="dataset", revision=revision, allow_patterns="*.parquet"
            )
            if any(Path(folder).rglob("*.parquet")):
                return Path(folder)
    except errors.GatedRepoError:
        raise RecallscopeError(f"The data set '{name}' is gated: ask for access, and set HF_TOKEN.") from None
    except errors.RevisionNotFoundError:
        pass
    except (httpx2.HTTPError, errors.HFValidationError, errors.LocalEntryNotFoundError):
        raise RecallscopeError(
            f"The hub does not offer the data set '{name}', or cannot be reached."
        ) from None
    raise RecallscopeError(f"The hub has no Parquet files for the data set '{name}'.")
