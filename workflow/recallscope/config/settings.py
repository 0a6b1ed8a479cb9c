"""All settings, and the messages for those that are wrong."""

import os
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, Field, JsonValue, ValidationError, model_validator
from pydantic_core import ErrorDetails

from recallscope.config.agreement import Agreement
from recallscope.config.assistant import AssistantSettings
from recallscope.config.base import Distinct, ExistingPath, ExperimentFolder, PathOrUrl, Section, plain_path
from recallscope.config.cluster import Cluster
from recallscope.config.commonsense import Commonsense
from recallscope.config.dataset import Dataset
from recallscope.config.features import Features
from recallscope.config.grading import Grading
from recallscope.config.models import ModelSettings, Runtime, is_folder, model_label, split_revision
from recallscope.config.tuning import Tuning
from recallscope.config.twohop import TwoHop
from recallscope.errors import RecallscopeError, suggest


class Settings(Section):
    """The defaults are the demo."""

    results: Annotated[str, AfterValidator(plain_path)] = Field("results", min_length=1)
    """The output folder."""
    graph: PathOrUrl | None = None
    """A SPARQL address or an RDF file, gzipped or not. By default the small demo graph."""
    chains: ExistingPath | None = None
    """A ready-made question file; replaces sampling."""
    seed: int = Field(0, ge=0)
    """Every random choice follows from it."""
    studies: Distinct[Literal["twohop", "commonsense"]] = ["twohop", "commonsense"]
    """The studies that the default target, the claims and the report cover."""
    experiments: dict[ExperimentFolder, dict[str, JsonValue]] = {}
    """Folders that hold experiments of your own, each with whatever settings its rules read."""
    models: dict[str, ModelSettings] = {}
    """Models that need more than a name, under the names that the studies use."""
    runtime: Runtime = Runtime()
    cluster: Cluster = Cluster()
    assistant: AssistantSettings = AssistantSettings()
    dataset: Dataset = Dataset()
    grading: Grading = Grading()
    twohop: TwoHop = TwoHop()
    commonsense: Commonsense = Commonsense()
    features: Features = Features()
    tuning: Tuning = Tuning()
    agreement: Agreement = Agreement()

    def model(self, name: str) -> ModelSettings:
        """The settings of a model that a study names, with its dtype filled in."""
        name, revision = (name, None) if name in self.models else split_revision(name)
        entry = self.models.get(name) or ModelSettings(source=name)
        filled = {"dtype": entry.dtype or self.runtime.dtype, "revision": revision or entry.revision}
        return entry.model_copy(update=filled)

    def model_names(self) -> list[str]:
        """Every model that the workflow loads."""
        others = [*self.commonsense.model_names(), *self.tuning.model_names(), *self.assistant.model_names()]
        planted = self.twohop.localizers.planted.models or []
        return list(dict.fromkeys([*self.twohop.models, *planted, *others]))

    def models_by_label(self) -> dict[str, ModelSettings]:
        return {model_label(name): self.model(name) for name in self.model_names()}

    @model_validator(mode="after")
    def _graph_can_be_read(self) -> Self:
        self.dataset.check_graph(self.graph)
        return self

    @model_validator(mode="after")
    def _paths_can_be_followed(self) -> Self:
        """Some settings take a name or a path. One that is a path must be one that Snakemake can follow."""
        for text in _texts(self.model_dump()):
            if os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111 (Path raises for odd names)
                plain_path(text)
        return self

    @model_validator(mode="after")
    def _folders_have_no_revisions(self) -> Self:
        for name in self.model_names():
            if name not in self.models and split_revision(name)[1] and is_folder(self.model(name).source):
                raise ValueError(f"'{name}' names a revision of a folder, which has only one")
        return self

    @model_validator(mode="after")
    def _labels_differ(self) -> Self:
        seen: dict[str, str] = {}
        for name in self.model_names():
            if (other := seen.setdefault(model_label(name), name)) != name:
                raise ValueError(f"'{other}' and '{name}' would share a label; name one under 'models'")
        return self


def load_settings(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = "\n".join(f"  {_explain(problem).strip()}" for problem in error.errors())
        raise RecallscopeError(f"The settings cannot be used:\n{problems}") from None


def section_of(annotation: Any) -> type[BaseModel] | None:
    """The group of settings that a field holds, be it directly, optionally or in a mapping."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_of, get_args(annotation))), None)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{key}: there is no such setting. {_nearest_key(problem['loc'])}"
    if problem["type"] == "literal_error":
        choices = problem["ctx"]["expected"].split("'")[1::2]
        return f"{key}: {problem['msg']}, not {problem['input']!r}. {suggest(str(problem['input']), choices)}"
    if problem["type"] in ("value_error", "missing"):
        return f"{key or 'settings'}: {problem['msg'].removeprefix('Value error, ')}"
    return f"{key}: {problem['msg']}, not {problem['input']!r}"


def _nearest_key(location: tuple[int | str, ...]) -> str:
    section: type[BaseModel] = Settings
    for part in location[:-1]:
        if part in section.model_fields:
            section = section_of(section.model_fields[str(part)].annotation) or section
    word = str(location[-1])
    misplaced = [key for key in _keys(Settings) if key.endswith(f".{word}")]
    return (
        suggest(word, misplaced, closeness=0) if len(misplaced) == 1 else suggest(word, section.model_fields)
    )


def _keys(section: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        inner = section_of(field.annotation)
        keys += [name, *(f"{name}.{key}" for key in (_keys(inner) if inner else []))]
    return keys
