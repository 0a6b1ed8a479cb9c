"""What every group of settings is made of."""

import os
import re
from pathlib import Path
from typing import Annotated, TypeVar
from unicodedata import normalize
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

T = TypeVar("T")


class Section(BaseModel):
    """A group of settings. Each field's docstring is its entry in the settings reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


def is_url(place: str) -> bool:
    return place.startswith(("http://", "https://"))


def plain_path(place: str) -> str:
    """With `~` spelt out."""
    path = os.path.expanduser(place)  # noqa: PTH111 (Path raises for a user that does not exist)
    if re.search("[{}]", path):
        raise ValueError(f"Snakemake would take the brace in '{place}' for a wildcard. Rename it")
    return str(Path(path))


def _existing(place: str) -> str:
    if not Path(path := plain_path(place)).exists():
        raise ValueError(f"there is no file '{place}'")
    return path


def _experiment_folder(place: str) -> str:
    for name in ("experiment.py", "rules.smk"):
        _existing(f"{place}/{name}")
    return _existing(place)


def checked_place(place: str) -> str:
    if not is_url(place):
        return _existing(place)
    address = urlsplit(place)
    if address.username or re.search(r"(token|key|secret|sig|password|auth)[^=&]*=", address.query, re.I):
        raise ValueError("the address seems to hold a key, and would be stored with the results")
    return place


def distinct(values: list[T]) -> list[T]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"'{value}' is listed twice")
    return values


ExistingPath = Annotated[str, AfterValidator(_existing)]
ExperimentFolder = Annotated[str, AfterValidator(_experiment_folder)]
PathOrUrl = Annotated[str, AfterValidator(checked_place)]
PromptText = Annotated[
    str, AfterValidator(lambda text: " ".join(normalize("NFC", text).split())), Field(min_length=1)
]
"""Text for a prompt. A pasted no-break space or a detached accent would become tokens of its own."""
ColumnMapping = dict[Annotated[str, Field(coerce_numbers_to_str=True)], str | None]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Distinct = Annotated[list[T], Field(min_length=1), AfterValidator(distinct)]
