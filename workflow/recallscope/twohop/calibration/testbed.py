"""A model with a known mechanism, its data set, and the truth about each chain."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
import transformers
from tokenizers import Tokenizer, models

from recallscope.model.model import Model
from recallscope.model.wrapping import wrap
from recallscope.twohop.data.tables import CHAINS, FACTS, QUESTIONS

UNKNOWN, END = "<unk>", "</s>"
_PARAPHRASES = 3


class PlantedChain(NamedTuple):
    subject: str
    relation1: str
    bridge: str
    relation2: str
    answer: str
    composed: bool
    """Whether the model's way to this answer leads through the bridge."""
    fault: str | None = None
    """Why the answer is wrong, where that was built in."""

    @property
    def chain_id(self) -> str:
        return f"{self.subject} {self.relation1} {self.relation2}"


@dataclass(frozen=True)
class Testbed:
    __test__ = False  # for pytest, which goes by the name

    model: Model
    chains: Sequence[PlantedChain]
    wording: Callable[..., str]
    """A question, from its subject and relations."""
    speaks: bool
    """Whether it can name the bridge as its reasoning, and end a reply. If not, it gives one token."""

    def data_set(self) -> dict[str, pd.DataFrame]:
        triples = sorted({hop for chain in self.chains for hop in (chain[:3], chain[2:5])})
        facts = [
            {"fact_id": f"{subject} {relation}", "answers": [target], "stem": self.wording(subject, relation)}
            | _with_ids(subject=subject, relation=relation, object=target)
            for subject, relation, target in triples
        ]
        questions = [
            {
                "fact_id": fact["fact_id"],
                "paraphrase": n,
                "question": f"{'.' * n}{fact['stem']}",
                "author": "user",
            }
            for fact in facts
            for n in range(_PARAPHRASES)
        ]
        chains = CHAINS.frame(map(self._row, self.chains))
        return {"chains": chains, "facts": FACTS.frame(facts), "questions": QUESTIONS.frame(questions)}

    def _row(self, chain: PlantedChain) -> dict[str, Any]:
        subject, first, bridge, second, answer = chain[:5]
        return {
            **_with_ids(subject=subject, relation1=first, bridge=bridge, relation2=second, answer=answer),
            **{
                "chain_id": chain.chain_id,
                "fact1_id": f"{subject} {first}",
                "fact2_id": f"{bridge} {second}",
            },
            "question": self.wording(subject, first, second),
            "blank_question": self.wording("something", first, second),
            "direct_question": self.wording(subject, second),
            **{"author": "user", "bridge_type": "entity", "popularity": None},
        }


def _with_ids(**labels: str) -> dict[str, Any]:
    return labels | {f"{name}_id": label for name, label in labels.items()}


def word_tokenizer(words: Iterable[str]) -> Tokenizer:
    return Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, UNKNOWN))


def as_model(hf: Any, tokenizer: Tokenizer, name: str) -> Model:
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=END)
    return wrap(hf, fast, name, {"testbed": name})
