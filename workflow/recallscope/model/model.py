"""A loaded model: its shape, its tokens and its unembedding."""

import sys
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from recallscope.config.families import Family
from recallscope.errors import RecallscopeError
from recallscope.model.anatomy import Anatomy, dissect, weight_of


@dataclass(eq=False, repr=False)
class Model:
    """What `load_model` returns, and every method takes first."""

    hf: Any
    tokenizer: Any
    name: str
    identity: dict[str, Any]
    """All that decides this model's numbers. Saved work is scoped by it."""
    chat: bool
    batch_bytes: float
    family: Family | str | None = None
    """Its description, or a family's name. By default it follows from the model's type."""

    def __post_init__(self) -> None:
        self.anatomy: Anatomy = dissect(self.hf, self.family)
        config = self.anatomy.config
        self.layers = len(self.anatomy.blocks)
        self.vocabulary: int = config.vocab_size
        self.context: int = getattr(config, "max_position_embeddings", None) or sys.maxsize
        self.heads: int = getattr(config, "num_attention_heads", None) or 1
        self.key_heads: int = getattr(config, "num_key_value_heads", None) or self.heads
        if self.described:
            self.width, self.neurons = weight_of(self.anatomy.layers[0].down).shape
            self.head_size: int = weight_of(self.anatomy.layers[0].attention_out).shape[1] // self.heads
        else:  # usual proportions, which only size the batches
            self.width = config.hidden_size
            self.neurons, self.head_size = 4 * self.width, self.width // self.heads

    def __repr__(self) -> str:
        parts = (
            f"{self.heads} heads, {self.neurons} neurons a layer"
            if self.described
            else "residual stream only"
        )
        kind = str(self.dtype).removeprefix("torch.")
        return f"Model({self.name!r}, {self.layers} layers, {parts}, {kind} on {self.device})"

    @property
    def described(self) -> bool:
        """Whether its heads and neurons are known. If not, there are only `resid_pre` and `resid_post`."""
        return self.anatomy.family is not None

    def refresh(self) -> None:
        """Catches up with changes to the user's own model, if this one stands for one."""

    @property
    def nnsight(self) -> Any:
        """An nnsight `TransformersModel` over the same frozen weights, for traces of your own."""
        self.refresh()
        return self._nnsight

    @cached_property
    def _nnsight(self) -> Any:
        from recallscope.model.nnsight_classes import TransformersModel

        # nnsight sets the tokenizer's padding, and would move the model to a GPU that it sees.
        place = {} if hasattr(self.hf, "hf_device_map") else {"device": self.device}
        return TransformersModel(self.hf, task="text-generation", tokenizer=deepcopy(self.tokenizer), **place)

    @property
    def device(self) -> torch.device:
        """Where the input goes. With a device map, later layers are elsewhere."""
        return torch.device(next(self.hf.get_input_embeddings().parameters()).device)

    @property
    def dtype(self) -> torch.dtype:
        return next(self.anatomy.unembedding.parameters()).dtype

    def encode(self, text: str) -> list[int]:
        return self.encode_with_spans(text)[0]

    def encode_with_spans(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Tokens and their character spans. One BOS leads if the tokenizer adds one; never two."""
        encoded = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        tokens, spans = encoded["input_ids"], encoded["offset_mapping"]
        if self._adds_bos and tokens[:1] != [self.tokenizer.bos_token_id]:
            return [self.tokenizer.bos_token_id, *tokens], [(0, 0), *spans]
        return tokens, spans

    def encode_answer(self, prompt: str, answer: str) -> tuple[list[int], list[int]]:
        """The tokens of a prompt and of its answer, spelt as they are in the joint text.

        A token that spans the join goes to the answer; a blank one before the answer goes to the prompt.
        """
        joint = self.encode(prompt + answer)
        join = common_length([self.encode(prompt), joint])
        while join < len(joint) - 1 and not self.decode(joint[join : join + 1]).strip():
            join += 1
        if not 0 < join < len(joint):
            raise RecallscopeError(f"The {'answer' if join else 'prompt'} has no tokens of its own.")
        return joint[:join], joint[join:]

    def decode(self, tokens: Sequence[int], after: Sequence[int] = ()) -> str:
        """The text that tokens add after others. Decoded alone, some tokenizers drop a leading space."""
        lead = list(after[-1:])
        return self._joined([*lead, *tokens]).removeprefix(self._joined(lead))

    def token_texts(self, tokens: Sequence[int]) -> list[str]:
        return [self.decode([token], tokens[max(index - 1, 0) : index]) for index, token in enumerate(tokens)]

    def added_text(self, token: int) -> str:
        """A token's text in the middle of a text. A part of a character is U+FFFD."""
        if token not in self._added_texts:
            lead, text = self._any_token
            self._added_texts[token] = self._joined([lead, token]).removeprefix(text)
        return self._added_texts[token]

    @cached_property
    def control_tokens(self) -> tuple[str, ...]:
        """Some, such as Llama 3's headers, are marked as special only in the list of added tokens."""
        added = (str(token) for token in self.tokenizer.added_tokens_decoder.values() if token.special)
        return tuple(dict.fromkeys([*self.tokenizer.all_special_tokens, *added]))

    @cached_property
    def _added_texts(self) -> dict[int, str]:
        return {}

    @cached_property
    def _any_token(self) -> tuple[int, str]:
        token = self.encode("a")[-1]
        return token, self._joined([token])

    def _joined(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def tokenize(self, prompt: str) -> list[str]:
        """The text of each position, a leading BOS included."""
        if not isinstance(prompt, str):
            raise RecallscopeError(f"`prompt` must be text, but is of type {type(prompt).__name__}.")
        return self.token_texts(self.encode(prompt))

    def check_length(self, tokens: int, which: str = "") -> None:
        if tokens > self.context:
            raise RecallscopeError(
                f"{tokens} tokens do not fit the {self.context} that {self.name} can read.{which}"
            )

    def unembed(self, stream: Tensor) -> Tensor:
        """Float32 logits of residual-stream vectors: final norm, unembedding and soft-cap."""
        return self.logits(self.normed(stream))

    def normed(self, stream: Tensor, dtype: torch.dtype | None = None) -> Tensor:
        """Residual-stream vectors after the final norm."""
        weight = next(chain(self.anatomy.final_norm.parameters(), self.anatomy.unembedding.parameters()))
        normed: Tensor = self.anatomy.final_norm(stream.to(weight.device, dtype or self.dtype))
        return normed

    def logits(self, normed: Tensor) -> Tensor:
        """Float32 logits of vectors that have passed the final norm."""
        unembedding = self.anatomy.unembedding
        if self.dtype == torch.float32 or torch.is_autocast_enabled(normed.device.type):
            return self.anatomy.finish_logits(unembedding(normed).float())
        # Near 20, bfloat16 has steps of 0.125. Products are summed in float32, so a second one that
        # subtracts the first gives what was rounded away.
        weight, bias = weight_of(unembedding), getattr(unembedding, "bias", None)
        rows = normed.reshape(-1, normed.shape[-1]).to(weight)
        rounded = unembedding(rows)
        with torch.no_grad():
            rest = torch.addmm(rounded, rows, weight.T, beta=-1)
        logits = rounded.float() + (rest if bias is None else rest + bias)
        return self.anatomy.finish_logits(logits.view(*normed.shape[:-1], len(weight)))

    @property
    def logit_rows(self) -> int:
        """How many rows of logits, with their softmax and gradient, fit a quarter of the batch memory."""
        return max(1, int(self.batch_bytes / 4 / (self.vocabulary * 12)))

    @cached_property
    def stop_tokens(self) -> frozenset[int]:
        ends = getattr(self.hf.generation_config, "eos_token_id", None)
        named = [self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        return frozenset(named) - {None}

    @cached_property
    def _adds_bos(self) -> bool:
        return bool(self.tokenizer("a")["input_ids"][0] == self.tokenizer.bos_token_id)


def common_length(sequences: Sequence[Sequence[int]]) -> int:
    columns = enumerate(zip(*sequences, strict=False))
    return next((index for index, column in columns if len(set(column)) > 1), min(map(len, sequences)))
