"""Settings of the two-hop study, grouped by the first stage that each one affects."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from recallscope.config.base import Count, Distinct, ExistingPath, Section, Share, distinct
from recallscope.config.bridge import Bridge, Calibration
from recallscope.config.localizers import Localizers
from recallscope.config.models import ModelNames, model_label
from recallscope.config.reasoning import ReasoningStyle

Prompting = Literal["no_cot", "zero_shot", "few_shot", "thinking"]
AttributionMethod = Literal["exact", "adaptive", "reference"]
AnswerPrefix = Literal["gold", "greedy"]
ScorePosition = Literal["max", "strict", "before_answer", "last_prompt", "mean"]
Definition = Literal["gate", "product"]
Layers = Annotated[list[Annotated[int, Field(ge=0)]], AfterValidator(distinct)]
ControlName = Literal[
    "matched", "same_relation", "same_answer", "specific", "logit_bias", "unrelated_facts", "held_out"
]


class Prompts(Section):
    """How questions are put to a model."""

    demonstrations: ExistingPath | None = None
    """Your own worked examples, in the form of `config/prompts/twohop_demonstrations.yaml`."""
    wording: ExistingPath | None = None
    """Your own instructions and labels, in the form of `config/prompts/twohop.yaml`."""
    cloze: bool | None = None
    """Whether a model completes sentences in place of answering questions. By default those without a chat
    template do, unless you wrote some of the questions yourself, or no relation's templates have `clozes`."""
    shots: Count = 4
    """Worked examples in a prompt."""
    answer_tokens: Count = 12
    """The longest answer, in tokens."""
    reasoning_tokens: Count = 64
    """The longest chain of thought, in tokens."""
    thinking_tokens: Count = 1024
    """The longest that a reasoning model may think under the prompting `thinking`, in tokens."""
    reasoning_styles: list[ReasoningStyle] = []
    """For a reasoning model whose markers or switches are not in `config/prompts/reasoning_styles.yaml`."""


class Filter(Section):
    """Which chains a model knows well enough to be studied."""

    known_share: Share = Field(0.5, gt=0)
    """A fact is known when at least this share of its paraphrases is answered rightly."""
    shards: Count = 1
    """Jobs per model."""


class Cohort(Section):
    """Which of the known chains are followed."""

    shared: bool = True
    """Whether all models follow the chains that they all know, as in the paper, or each its own."""
    size: Count | None = 12
    """At most this many chains. `null` takes all."""
    spread: Literal["relations", "bridges"] = "relations"
    """What a cohort of limited size is spread over. `relations` draws evenly over relation pairs. `bridges`
    takes one chain of each bridge before any second, and varies the answers. That narrows the intervals."""


class Locate(Section):
    """Attribution of a fact's answer to neurons."""

    method: AttributionMethod = "adaptive"
    """`exact` is the paper's sum, and `reference` the same by the plain loop. `adaptive` takes every step
    only in the layers that need it."""
    steps: Count = 20
    """The steps of the integrated gradient (N in the paper's Eq. 12)."""
    skip_layers: Layers = []
    """Layers whose neurons are never chosen, and whose scores are not computed."""
    keep_unconverged: bool = False
    """Whether neurons are also chosen in layers whose sum has not converged, as in the paper. Their scores
    are noise."""
    answer_prefix: AnswerPrefix = "gold"
    """Whether later answer tokens follow the answer's own tokens, or the model's greedy ones (the paper)."""
    right_only: bool = True
    """Whether only the paraphrases that the model answers rightly are used."""
    floor: Share = Field(0.05, gt=0, lt=1)
    """Scores are stored down to this share of a paraphrase's top score."""
    shards: Count = 1
    """Jobs per model."""


class Selection(Section):
    """From attribution scores to a fact's knowledge neurons (Eq. 14)."""

    threshold: Share = Field(0.2, gt=0, lt=1)
    """A paraphrase keeps the neurons that score above this share of its top score."""
    sharing: Share = Field(0.2, lt=1)
    """A knowledge neuron is kept by more than this share of the paraphrases, and by at least two."""
    generic_share: Share = 0.25
    """The `specific` control leaves out neurons found in more than this share of all facts."""


class Sensitivity(Section):
    """Other selection thresholds at which KN scores are also recorded."""

    thresholds: list[Annotated[float, Field(gt=0, lt=1)]] = [0.1, 0.3, 0.5]
    """Other values of `selection.threshold`."""
    sharings: list[Annotated[float, Field(ge=0, lt=1)]] = [0.5, 0.7]
    """Other values of `selection.sharing`."""


class Placebos(Section):
    """Questions on which a measure of recall should find nothing."""

    nulls: Count = 2
    """Times that each chain's question is also asked about another subject. The first is invented."""
    passwords: Count = Field(24, le=40)
    """Passwords whose copying is localized like a fact. At most one for each of the cohort's bridges is."""


class Score(Section):
    """Which of the stored KN scores the tables use."""

    position: ScorePosition = "max"
    """Over which positions the neurons' mean activation is read."""
    neuron: Definition = "gate"
    """`gate` is act(gate), as in the paper; `product` is the down projection's input."""

    def with_strict(self) -> list[str]:
        return list(dict.fromkeys([self.position, "strict"]))


class Interventions(Section):
    """Enhancing and suppressing neurons."""

    factor: float = Field(2.0, gt=1)
    """What enhancing multiplies the neurons by (n in the paper's Eq. 6)."""
    doses: Annotated[list[Annotated[float, Field(gt=1)]], AfterValidator(distinct)] = [4.0]
    """Further factors, for the dose curve of both hops' neurons and the random ones."""
    draws: Count = 3
    """Seeds for the random and matched neurons."""
    span: Literal["question", "prompt", "generated"] = "question"
    """Where edits start: at the question, at the first token, or at the position that starts the reply."""
    controls: Annotated[list[ControlName], AfterValidator(distinct)] = list(get_args(ControlName))
    """Controls beyond the paper's random neurons."""
    control_promptings: list[Prompting] = ["no_cot"]
    """The promptings under which those controls and the doses run."""
    unrelated_facts: Count = 2
    """Other facts asked under each chain's edit, for the `unrelated_facts` control."""


class Shortcuts(Section):
    """When a hop counts as recalled."""

    tau: float = Field(0.8, gt=0)
    """A hop is recalled when its KN score is at least this share of its single-hop score."""
    taus: list[Annotated[float, Field(gt=0)]] = [0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
    """Values of τ for the sensitivity table."""

    def every_tau(self) -> list[float]:
        return sorted({self.tau, *self.taus})


class Conflicts(Section):
    """Sentences put before the question."""

    promptings: Distinct[Prompting] = ["no_cot"]
    """The promptings under which they are tried."""


class PerModel(Section):
    """What one model does otherwise, such as less work for a large one."""

    chains: Count | None = None
    """The model is asked only about this many chains, the data set's first. If they were sampled from a
    graph, those are spread evenly over relation pairs."""
    promptings: Distinct[Prompting] | None = None
    """Those of `twohop.promptings` that it runs."""
    skip_layers: Layers | None = None
    """Overrides `twohop.locate.skip_layers`."""
    bridge_only: bool = False
    """Whether it gets the filter and the bridge study, but none of the experiments on neurons."""


class TwoHop(Section):
    """Study 1: knowledge neurons in two-hop questions."""

    models: ModelNames = ["HuggingFaceTB/SmolLM2-360M-Instruct"]
    """Hub ids, folders, or names from `models`. `NAME@A,B` lists revisions of a model on the hub."""
    promptings: Distinct[Prompting] = ["no_cot", "zero_shot", "few_shot"]
    """The promptings that are scored and intervened on. Add `thinking` for reasoning models."""
    per_model: dict[str, PerModel] = {}
    """By a name in `twohop.models`."""
    shards: Count = 1
    """Jobs per model and prompting for scores, interventions and conflicts."""
    prompts: Prompts = Prompts()
    filter: Filter = Filter()
    cohort: Cohort = Cohort()
    bridge: Bridge = Bridge()
    calibration: Calibration = Calibration()
    locate: Locate = Locate()
    localizers: Localizers = Localizers()
    selection: Selection = Selection()
    sensitivity: Sensitivity = Sensitivity()
    placebos: Placebos = Placebos()
    score: Score = Score()
    interventions: Interventions = Interventions()
    shortcuts: Shortcuts = Shortcuts()
    conflicts: Conflicts = Conflicts()

    def promptings_of(self, label: str) -> list[Prompting]:
        return self._own(label).promptings or self.promptings

    def locate_of(self, label: str) -> Locate:
        skipped = self._own(label).skip_layers
        return self.locate if skipped is None else self.locate.model_copy(update={"skip_layers": skipped})

    def bridge_only(self) -> list[str]:
        return [name for name, own in self.per_model.items() if own.bridge_only]

    def chains_asked(self, label: str) -> int | None:
        """How many of the data set's chains are put to a model, if not all. A shared cohort has one limit."""
        limits = self.per_model.values() if self.cohort.shared else [self._own(label)]
        return min((limit.chains for limit in limits if limit.chains), default=None)

    def _own(self, label: str) -> PerModel:
        return next((own for name, own in self.per_model.items() if model_label(name) == label), PerModel())

    @model_validator(mode="after")
    def _exceptions_fit(self) -> Self:
        for name, own in self.per_model.items():
            if name not in self.models:
                raise ValueError(f"per_model names '{name}', which is not in twohop.models")
            if extra := [prompting for prompting in own.promptings or [] if prompting not in self.promptings]:
                raise ValueError(f"per_model gives '{name}' {extra[0]}, which is not in twohop.promptings")
        return self

    @model_validator(mode="after")
    def _rewriting_needs_reasoning(self) -> Self:
        reasoning = [name for name in get_args(Prompting) if name != "no_cot"]
        if unfit := [name for name in self.bridge.rewritten if name not in reasoning]:
            raise ValueError(f"bridge.rewritten takes {', '.join(reasoning)}, and not '{unfit[0]}'")
        return self

    @model_validator(mode="after")
    def _thresholds_have_scores(self) -> Self:
        lowest = min([self.selection.threshold, *self.sensitivity.thresholds])
        if lowest < self.locate.floor:
            raise ValueError(
                f"a selection threshold of {lowest} is below locate.floor ({self.locate.floor}), "
                "under which no scores are stored; lower the floor too"
            )
        return self
