"""Selective fine-tuning."""

from collections.abc import Collection, Iterable
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from recallscope.config.base import Count, Distinct, Section, Share
from recallscope.config.items import DatasetSettings
from recallscope.config.models import ModelNames
from recallscope.errors import RecallscopeError, suggest

TuningMethod = Literal["ssft", "heads", "mlps", "sft", "lora", "random", "bottom"]
RationaleSource = Literal["dataset", "assistant", "model"]
Size = Annotated[int, Field(ge=0)]
_OWN_RATES = {"sft": "sft_learning_rate", "lora": "lora_learning_rate"}


class OptimizerSettings(Section):
    """The optimiser, AdamW, and its schedule. They are the same for every method, but for the rate."""

    learning_rate: float = Field(1e-4, gt=0)
    """The rate of the methods that train heads and MLP layers."""
    sft_learning_rate: float = Field(1e-5, gt=0)
    """The rate of full fine-tuning."""
    lora_learning_rate: float = Field(2e-4, gt=0)
    """The rate of LoRA."""
    batch: Count = 8
    """Samples in one optimiser step, over all processes."""
    epochs: Count = 2
    """Passes over the training items."""
    weight_decay: float = Field(0, ge=0)
    """Acts on the trained parameters alone."""
    warmup: Share = 0
    """The share of the steps over which the rate rises."""
    schedule: Literal["constant", "cosine"] = "constant"
    """The rate after the warm-up."""
    clip: float = Field(1, gt=0)
    """The gradient's largest norm."""

    def rate(self, method: str) -> float:
        return float(getattr(self, _OWN_RATES.get(method, "learning_rate")))

    def affecting(self, method: str) -> dict[str, Any]:
        """These settings without the other methods' rates."""
        rates = {"learning_rate", *_OWN_RATES.values()}
        return self.model_dump(exclude=rates - {_OWN_RATES.get(method, "learning_rate")})


class Hardware(Section):
    """How a training job is spread. None of it changes results beyond rounding, or causes a rerun."""

    processes: Count | None = None
    """Processes on each node, one for each GPU. By default every visible GPU has one, and a CPU has one."""
    nodes: Count = 1
    """Nodes. More than one needs `--profile slurm`, which without `processes` takes as many as it needs."""
    micro_batch: Count = 8
    """Samples that one process holds at once. Gradients are accumulated up to `training.batch`."""
    recompute: bool = False
    """Gradient checkpointing: less memory, for one more forward pass."""
    checkpoint_minutes: float = Field(30, gt=0)
    """Time between the checkpoints that a killed job resumes from."""
    checkpoint_steps: Count | None = None
    """If set, a checkpoint is also written after every so many optimiser steps."""

    @model_validator(mode="after")
    def _nodes_have_processes(self) -> Self:
        if self.nodes > 1 and (self.processes or 1) < 2:
            raise ValueError("several 'nodes' need 'processes', the GPUs of each node, to be 2 or more")
        return self


class ModelOverrides(Section):
    """What one model does otherwise. Whatever is left out is as in `tuning`."""

    heads: Size | None = None
    """Overrides `tuning.heads`."""
    mlps: Size | None = None
    """Overrides `tuning.mlps`."""
    methods: Distinct[TuningMethod] | None = None
    """Overrides `tuning.methods`."""
    train_on: Distinct[str] | None = None
    """Overrides `tuning.train_on`."""
    seeds: Count | None = None
    """Overrides `tuning.seeds`."""
    hardware: Hardware | None = None
    """Replaces `tuning.hardware`."""
    sft_hardware: Hardware | None = None
    """Replaces it for full fine-tuning, which needs far more."""


class TuningRun(NamedTuple):
    """One tuned model. The fields are the wildcards of its files."""

    model: str
    trained_on: str
    method: str
    seed: int


class Tuning(Section):
    """Selective fine-tuning."""

    models: ModelNames | None = None
    """The models to tune. By default those of `commonsense.models` that have no `delta`."""
    train_on: Distinct[str] | None = None
    """Names from `commonsense.datasets`, by default the first. Each gives tuned models of its own, and
    those are evaluated on all."""
    training_items: Count | None = None
    """The most items to train on. By default all that have a rationale."""
    evaluation_items: Count | None = None
    """The most `dev` items of each data set to evaluate on. By default all."""
    lens_items: Size = 8
    """Items whose lens curves are compared before and after tuning."""
    methods: Distinct[TuningMethod] = ["ssft", "random"]
    """`ssft` trains the top heads and MLP layers; `heads` and `mlps` train one kind alone; `sft` trains
    everything; `lora`, `random` and `bottom` are baselines with as many parameters as `ssft`."""
    seeds: Count = 1
    """Runs of each method. They differ in the order of samples, the random components and LoRA's start."""
    heads: Size = 8
    """The paper's k: how many attention heads are trained."""
    mlps: Size = 1
    """The paper's l: how many MLP layers are trained."""
    rank_mlps_by: Literal["lens", "patching"] = "lens"
    """The lens's probability of the predicted attribute in a layer's MLP output, or path patching."""
    shared_keys: bool = False
    """Under grouped-query attention, whether to train the keys and values that a head shares with others."""
    rationales: dict[str, RationaleSource] = {}
    """Where each data set's training rationales come from: `dataset`, `assistant`, or `model` for the
    model's own that reached the right answer. By default `dataset`, but `model` for WinoGrande and
    SocialIQA, which come with none."""
    merge: bool = False
    """Whether the `ssft` target also writes each tuned model as a folder that `from_pretrained` loads."""
    training: OptimizerSettings = OptimizerSettings()
    hardware: Hardware = Hardware()
    per_model: dict[str, ModelOverrides] = {}
    """Exceptions, under the names that the studies use."""

    def model_names(self) -> list[str]:
        return list(self.models or [])

    def of(self, model: str) -> "Tuning":
        """These settings with a model's exceptions in force."""
        plan = self.per_model.get(model, ModelOverrides())
        return self.model_copy(update={k: v for k, v in plan if v is not None and k != "sft_hardware"})

    def hardware_of(self, model: str, method: str) -> Hardware:
        full = self.per_model.get(model, ModelOverrides()).sft_hardware
        return full if full and method == "sft" else self.of(model).hardware

    def runs(self, models: Iterable[str], datasets: Iterable[str]) -> list[TuningRun]:
        """Every tuned model, given the commonsense study's names. `model` is the name, not yet the label."""
        first = list(datasets)[:1]
        return [
            TuningRun(model, trained_on, method, seed)
            for model in self.models or models
            for trained_on in self.of(model).train_on or first
            for method in self.of(model).methods
            for seed in range(self.of(model).seeds)
        ]

    def rationale_source(self, name: str, dataset: DatasetSettings) -> RationaleSource:
        has_own = dataset.rationales or dataset.benchmark_of(name) not in ("winogrande", "socialiqa")
        return self.rationales.get(name, "dataset" if has_own else "model")

    def check_names(self, models: Collection[str], datasets: Collection[str]) -> None:
        """Stops at a name that is not among the workflow's models or the commonsense study's data sets."""
        trained_on = [name for own in self._variants() for name in own.train_on or []]
        for key, names, known in [
            ("per_model", list(self.per_model), models),
            ("train_on", trained_on, datasets),
            ("rationales", list(self.rationales), datasets),
        ]:
            for name in names:
                if name not in known:
                    raise RecallscopeError(f"tuning.{key}: no study names '{name}'. {suggest(name, known)}")

    def _variants(self) -> list["Tuning"]:
        return [self, *map(self.of, self.per_model)]

    @model_validator(mode="after")
    def _something_is_trained(self) -> Self:
        for own in self._variants():
            for method in own.methods:
                count = {"sft": 1, "heads": own.heads, "mlps": own.mlps}.get(method, own.heads + own.mlps)
                if not count:
                    raise ValueError(f"the method '{method}' would train nothing: raise `heads` or `mlps`")
        return self
