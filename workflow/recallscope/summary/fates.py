"""What became of every chain and item that came in."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from recallscope.commonsense.items import seeded_items
from recallscope.report.groups import Lookup
from recallscope.tables.fates import STUDIED
from recallscope.tables.schema import Row

_ADVICE = {
    "beyond the cohort's size": "The setting twohop.cohort.size caps the chains. With null, all are studied.",
    "not put to this model": "The setting twohop.per_model limits this model's chains.",
    "not known to every model": "Another model lacks one of its facts, and twohop.cohort.shared is true.",
    "shares an entity with the worked examples": "See the setting twohop.prompts.demonstrations.",
    "too long": "One of its questions does not fit a model's context, with the examples and the reply.",
}
_KNOWN = [STUDIED, "beyond the cohort's size", "not known to every model"]
_HOPS = {"first hop not known": "fact1_id", "second hop not known": "fact2_id"}


def chain_fates(
    rows: pd.DataFrame,
    chains: pd.DataFrame,
    facts: pd.DataFrame,
    knowledge: pd.DataFrame,
    fates: pd.DataFrame,
) -> Iterator[Row]:
    """`rows` are the source's, and `fates` each model's for the chains of the data set."""
    parts, objects = chains.set_index("chain_id"), dict(zip(facts.fact_id, facts.object, strict=True))
    for model, own in fates.groupby("model", sort=False):
        filtered = dict(zip(own.chain_id, own.fate, strict=True))
        asked = knowledge[knowledge.model == model].sort_values("paraphrase")
        wordings = Lookup(asked[["fact_id", "question", "reply", "right"]], "fact_id")
        for row in rows.itertuples():
            fate, reason, replies = row.fate, row.reason, []
            if pd.isna(fate):
                fate = filtered[row.chain_id]
                reason = _ADVICE.get(fate, "")
            if fate in _HOPS:
                fact = parts.at[row.chain_id, _HOPS[fate]]
                replies = wordings[fact,]
                right = sum(each["right"] for each in replies)
                reason = f"{right} of {len(replies)} wordings were answered with {objects[fact]}."
            yield {
                "model": model,
                "dataset": "chains",
                "source": None,
                "source_row": row.source_row,
                "id": row.chain_id,
                "text": row.chain,
                "fate": fate,
                "reason": reason,
                "asked": [each["question"] for each in replies],
                "replies": [each["reply"] for each in replies],
            }


def item_fates(
    rows: pd.DataFrame,
    items: pd.DataFrame,
    answers: pd.DataFrame,
    traced: pd.DataFrame,
    drawn: int,
    seed: int,
) -> Iterator[Row]:
    """One model's on one data set, of whose evaluation items the first `drawn` were candidates."""
    candidates = {item.item_id for item in seeded_items(items, "dev", drawn, seed)}
    answered = {row.item_id: row for row in answers.itertuples()}
    failures = dict(zip(traced.item_id, traced.failure, strict=True))
    for row in rows.itertuples():
        answer: Any = answered.get(row.item_id)
        if row.split == "train":
            fate, reason = "training item", "Only tuning and the worked examples use it."
        elif row.split != "dev":
            fate = "test item"
            reason = "Test items are used only if they have labels, and no others evaluate."
        elif row.item_id not in candidates:
            fate, reason = "not drawn", "The setting commonsense.candidates caps the items that are asked."
        elif answer is None:
            fate, reason = "too long", "It does not fit the model's context, with the examples and the reply."
        elif pd.isna(failures[row.item_id]):
            fate, reason = STUDIED, ""
        elif failures[row.item_id] == "not needed":
            fate, reason = "not needed", "The setting commonsense.traced caps the items that are traced."
        else:
            fate, reason = "not traced", f"{failures[row.item_id]} (its outcome: {answer.outcome})."
        shown = [answer] if fate == "not traced" else []
        yield {
            "dataset": row.dataset,
            "source": row.source,
            "source_row": row.source_row,
            "id": row.item_id,
            "text": row.question,
            "fate": fate,
            "reason": reason,
            "asked": [each.question for each in shown],
            "replies": [each.reply for each in shown],
        }


def fates_in_words(fates: pd.DataFrame, cohort: pd.DataFrame | None) -> list[str]:
    """A sentence for each model and source. `cohort` has the models that the paper's study follows."""
    sentences, followed = [], set(() if cohort is None else cohort.model)
    for (model, dataset), own in fates.groupby(["model", "dataset"], sort=False):
        what = "chains" if own.source.isna().all() else f"items of '{dataset}'"
        only_filtered = what == "chains" and model not in followed
        done, kept = ("passed the filter", _KNOWN) if only_filtered else ("was studied", [STUDIED])
        counts = own.fate[~own.fate.isin(kept)].value_counts(sort=True)
        lost = "; ".join(f"{fate}: {count:,}" for fate, count in counts.items())
        sentence = f"{model} {done} on {len(own) - counts.sum():,} of {len(own):,} {what}"
        sentences.append(f"{sentence} ({lost})." if lost else f"{sentence}.")
        if "beyond the cohort's size" in counts:
            sentences[-1] += " " + _ADVICE["beyond the cohort's size"]
    return sentences
