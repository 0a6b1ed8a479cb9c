"""Settings of the sparse autoencoder features."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from recallscope.config.base import Count, Distinct, ExistingPath, Section, distinct, is_url
from recallscope.config.models import ModelNames
from recallscope.config.tuning import TuningMethod
from recallscope.errors import RecallscopeError, suggest

FeaturePosition = Literal["concept", "attribute", "response"]
SAMPLE_TOKENS = 262_144
"""This much of the training text fits PCA and describes latents. Its activations are kept on disk."""
MISSING_EXTRA = (
    "Sparse autoencoder features need the extra 'sae', which is not installed. "
    "Run `make install` in a clone, or `pip install 'recallscope[sae]'`."
)


class Published(Section):
    """Ready-made autoencoders of one model, in the Gemma Scope, SAELens or sparsify format."""

    source: str = Field(min_length=1)
    """A SAELens release such as `gemma-scope-9b-pt-mlp-canonical`, a hub repository, or a folder."""
    path: str = ""
    """One autoencoder's id or folder within it, with `{layer}` (or `{next_layer}`) for the number."""
    site: Literal["mlp", "residual", "attention"] | None = None
    """What it reads. Needed only where neither its files nor their folders' names say so."""
    neuronpedia: str | None = Field(None, pattern=r"^[\w.-]+/[\w.{}-]+$")
    """Its Neuronpedia id, such as `gemma-2-9b/{layer}-gemmascope-mlp-16k`. A release knows its own."""


class Corpus(Section):
    """The text that autoencoders are trained and measured on."""

    file: ExistingPath | None = None
    """A document a line, or `.jsonl` or `.parquet` with a field `text`. By default the data sets' text."""
    sequence_tokens: int = Field(64, ge=4)
    """The length of a sequence. Its first token is never trained on or measured."""
    training_tokens: Count = 4096
    """At most this many are trained on (the paper: 2 billion)."""
    held_out_tokens: Count = 1024
    """At most this many measure unexplained variance."""

    def sampled(self) -> "Corpus":
        """As much as an autoencoder needs that is only measured."""
        return self.model_copy(update={"training_tokens": min(self.training_tokens, SAMPLE_TOKENS)})


class AutoencoderTraining(Section):
    """The TopK autoencoder of a model that has no published one."""

    latents: Count = 1024
    """Its width (the paper: 512,000)."""
    k: Count = 32
    """Latents that are active on a token."""
    learning_rate: float = Field(3e-3, gt=0)
    """Adam's peak rate (the paper: 1.24e-4)."""
    batch_tokens: Count = 256
    """Tokens in one step (the paper: 131,072)."""
    buffer_tokens: Count = 131_072
    """Activations that are held and shuffled together."""
    passes: Count = 4
    """How often each buffer is trained on before the next is computed (the paper: 1)."""
    dead_tokens: Count = 10_000_000
    """A latent that has been silent for this many tokens is trained on what the others leave unexplained."""

    @model_validator(mode="after")
    def _sizes_fit(self) -> Self:
        if self.k > self.latents:
            raise ValueError(f"k ({self.k}) is more than latents ({self.latents})")
        if self.batch_tokens > self.buffer_tokens:
            raise ValueError(f"batch_tokens is more than buffer_tokens ({self.buffer_tokens})")
        return self


class Neuronpedia(Section):
    """Where published autoencoders' latents are described."""

    enabled: bool = True
    """Whether it is asked about autoencoders that have a Neuronpedia id."""
    address: str = "https://www.neuronpedia.org"
    """The server. A key, if you have one, is read from NEURONPEDIA_API_KEY."""

    @model_validator(mode="after")
    def _is_address(self) -> Self:
        if not is_url(self.address):
            raise ValueError(f"the address '{self.address}' must start with http:// or https://")
        return self


class Features(Section):
    """Sparse autoencoder features. They need the extra `sae`."""

    enabled: bool = True
    """Whether the default target and the report include them."""
    models: ModelNames | None = None
    """Which of `commonsense.models` are studied. By default all."""
    published: dict[str, Published] = {}
    """Ready-made autoencoders, by model."""
    train: bool = True
    """Whether the other models get autoencoders trained. If not, they are left out."""
    processes: Count = 1
    """Processes that train together, on one GPU each of one node. Results do not depend on it."""
    layers: dict[str, Distinct[Annotated[int, Field(ge=0)]]] = {}
    """Layers by model, counted from 0. By default those where the lens on the MLP output peaks."""
    peaks: Count = 1
    """How many such peaks each position gets."""
    positions: Distinct[FeaturePosition] = list(get_args(FeaturePosition))
    """Where latents are read: at the concept, and where the attribute and the response are predicted."""
    top_latents: Count = 3
    """The most active latents that are kept at each position."""
    top_tokens: Count = 4
    """How many tokens stand for a latent."""
    tokens: Literal["activating", "promoted"] = "activating"
    """Which: the corpus's words that it fires on most, or the tokens that its direction makes likeliest."""
    contexts: Count = 5
    """The passages of the corpus that are kept for each latent."""
    loss_tokens: Count = 256
    """Held-out tokens on which the loss with the autoencoder spliced in is measured."""
    tuned_methods: Annotated[list[TuningMethod], AfterValidator(distinct)] = ["ssft"]
    """The tuning methods whose models get their feature precision measured."""
    corpus: Corpus = Corpus()
    training: AutoencoderTraining = AutoencoderTraining()
    neuronpedia: Neuronpedia = Neuronpedia()

    def studied(self, traced: Sequence[str]) -> list[str]:
        """Those of the commonsense study's models that have an autoencoder, or get one."""
        named = {"models": self.models or [], "published": self.published, "layers": self.layers}
        for key, names in named.items():
            for name in names:
                if name not in traced:
                    raise RecallscopeError(
                        f"features.{key}: '{name}' is not among commonsense.models. {suggest(name, traced)}"
                    )
        return [name for name in self.models or traced if self.train or name in self.published]

    def obstacle(self, traced: Sequence[str]) -> str | None:
        """Why the `features` target cannot run, if it cannot."""
        if not self.studied(traced):
            return "No model has a published sparse autoencoder, and features.train is off."
        return None if find_spec("sparsify") and find_spec("sae_lens") else MISSING_EXTRA
