"""Study 2: tracing commonsense reasoning."""

from typing import Literal, Self, TypeVar

from pydantic import model_validator

from recallscope.config.base import Count, ExistingPath, Section, Share
from recallscope.config.items import DEMO_DATASETS, Datasets
from recallscope.config.models import Mode, ModelNames

T = TypeVar("T")
_CANDIDATES_FOR_EACH_TRACED = 3


class Authorship(Section):
    """Who chooses them: the built-in rules, the assistant, or a file of your own."""

    by: Literal["auto", "rules", "assistant"] = "auto"
    """`auto` is the assistant if there is one, else the rules."""
    file: ExistingPath | None = None
    """Your own, in any table format. The items that it leaves out are made as `by` says."""

    def maker(self, assistant: T | None) -> T | None:
        """The assistant, unless the rules are to be used."""
        return None if self.by == "rules" else assistant


class Counterfactuals(Authorship):
    """The edits that path patching compares with."""

    attempts: Count = 3
    """Edits of each kind that are tried on the model, until one changes its prediction."""
    swap_options: bool = True
    """If the predicted attribute is the chosen option, whether the rules may replace that option. They try
    it only when no other concept changes the prediction."""


class Backtrace(Section):
    """Following attention from the response back to the concept."""

    heads: Count = 10
    """The top heads of each token."""
    attention: Share = 0.2
    """They are followed to the tokens that get more attention than this."""
    mode: Mode = "direct"
    """The patching mode for tokens other than the predicted attribute and the response. For each of those,
    `through_mlps` costs as much as a pass over about 200 tokens."""


class KeyHeads(Section):
    """The heads that path patching ranks highest on half of the items."""

    count: Count = 10
    """How many, at the attribute and at the response."""
    random_sets: Count = 5
    """Sets of as many random heads of the same layers that each item's knockout is compared with."""
    top_tokens: Count = 10
    """The tokens that are kept of a head's output in vocabulary space."""


class Commonsense(Section):
    """Study 2: tracing commonsense reasoning."""

    models: ModelNames = ["HuggingFaceTB/SmolLM2-135M-Instruct"]
    """Hub ids, folders, or names from `models`."""
    datasets: Datasets = DEMO_DATASETS
    """The data sets, by name. `strategyqa: {}` downloads that benchmark."""
    demonstrations: ExistingPath | None = None
    """Your own worked examples, in any table format. A data set that has none there keeps ours."""
    wording: ExistingPath | None = None
    """Your own instructions and labels, in the form of `config/prompts/commonsense_wording.yaml`."""
    rationale_tokens: Count = 48
    """The longest rationale. A model that has not answered by then is made to."""
    traced: Count = 20
    """Items traced for each model and data set (the paper: 100). The stages' verdicts need 40 or more."""
    candidates: Count | None = None
    """Items answered, in a seeded order, to find them among. By default three times `traced`."""
    mode: Mode = "through_mlps"
    """The patching mode that ranks heads. Both are stored."""
    ordinary_tokens: Count = 4
    """Other words of each rationale that serve as the control for reranking and answer generation."""
    related_share: Share = 0.2
    """A head carries attributes when more than this share of its top tokens are related to them."""
    anchors: Authorship = Authorship()
    counterfactuals: Counterfactuals = Counterfactuals()
    backtrace: Backtrace = Backtrace()
    key_heads: KeyHeads = KeyHeads()

    def model_names(self) -> list[str]:
        return list(self.models)

    def candidate_count(self) -> int:
        return self.candidates or _CANDIDATES_FOR_EACH_TRACED * self.traced

    @model_validator(mode="after")
    def _enough_candidates(self) -> Self:
        if self.candidate_count() < self.traced:
            raise ValueError(f"'candidates' ({self.candidates}) is fewer than 'traced' ({self.traced})")
        return self
