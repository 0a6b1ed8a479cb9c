"""All that the assistant has labelled in a run, as a person is shown it."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd

from recallscope.commonsense.tables import ITEM
from recallscope.keys import digest

RunTables = Mapping[str, pd.DataFrame]
"""A run's tables, by the names of their files. Those of features may be absent."""


class Case(NamedTuple):
    kind: str
    item: tuple[str, str]
    """The data set and the item."""
    label: str
    """The assistant's."""
    question: str = ""
    reasoning: str = ""
    details: str = ""

    @property
    def shown(self) -> tuple[str, str, str]:
        return self.question, self.reasoning, self.details

    @property
    def id(self) -> str:
        """It follows from what the person saw, so their label holds for just as long as that is unchanged."""
        return f"{self.kind}-{digest(self.kind, *self.shown)[:12]}"


def labelled_cases(tables: RunTables) -> dict[str, Case]:
    """By id. What several models or items have in common is one case."""
    makers = [
        _anchors,
        _counterfactuals,
        _related_tokens,
        _errors,
        *([_features] if "verdicts" in tables else []),
    ]
    return {case.id: case for case in sorted(case for make in makers for case in make(tables))}


def _anchors(tables: RunTables) -> Iterator[Case]:
    anchors = _by_assistant(tables["anchors"])
    for row in anchors[anchors["failure"].isna()].to_dict("records"):
        rationale = row["reply"][: int(row["rationale_end"])]
        for kind in ("concept", "attribute"):
            yield Case(kind, _item(row), row[kind], row["question"], rationale)


def _counterfactuals(tables: RunTables) -> Iterator[Case]:
    """Those that were used. By proposing an edit, the assistant has called it a good one."""
    edits = _by_assistant(tables["counterfactuals"])
    used = edits[edits["changed"].eq(True)].merge(tables["anchors"], on=list(ITEM), suffixes=("_edited", ""))
    for row in used.to_dict("records"):
        start, end = map(int, row[f"{row['position']}_span"])
        details = _lines(
            next_words=row["reply"][start:end],
            edited_question=row["question_edited"],
            edited_reasoning=row["reply_edited"],
        )
        yield Case("counterfactual", _item(row), "yes", row["question"], row["reply"][:start], details)


def _related_tokens(tables: RunTables) -> Iterator[Case]:
    judged = _by_assistant(tables["related_tokens"]).dropna(subset="related")
    views = judged.merge(tables["head_views"], on=list(ITEM)).merge(tables["anchors"], on=list(ITEM))
    for row in views.to_dict("records"):
        for token in filter(None, map(str.strip, row["top_tokens"])):
            details = _lines(concept=row["concept"], attribute=row["attribute"], token=token)
            yield Case("related_token", _item(row), _yes_no(token in list(row["related"])), details=details)


def _errors(tables: RunTables) -> Iterator[Case]:
    items = {_item(row): row for row in tables["item_table"].to_dict("records")}
    errors = tables["errors"].dropna(subset="error_type").merge(tables["answers"], on=list(ITEM))
    for row in errors.to_dict("records"):
        item = items[_item(row)]
        details = _lines(
            answer_given=row["answer"],
            right_answer=item["options"][item["answer"]],
            facts="" if item["facts"] is None else " ".join(item["facts"]),
        )
        yield Case("error_type", _item(row), row["error_type"], row["question"], row["rationale"], details)


def _features(tables: RunTables) -> Iterator[Case]:
    latent = ["model", "layer", "latent"]
    tokens = tables["active"].drop_duplicates(latent)[[*latent, "tokens"]]
    for row in tables["verdicts"].dropna(subset="attributes").merge(tokens, on=latent).to_dict("records"):
        details = _lines(concept=row["concept"], words=", ".join(row["tokens"]))
        yield Case("feature_attributes", _item(row), _yes_no(row["attributes"]), details=details)
    scored = tables["relevance"].dropna(subset="relevance").merge(tables["descriptions"], on=latent)
    for row in scored.to_dict("records"):
        details = _lines(
            topic=row["target_text"], unit=row["description"], passages=" | ".join(row["contexts"])
        )
        yield Case("feature_relevance", _item(row), str(int(row["relevance"])), details=details)


def _by_assistant(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["made_by"].str.startswith("assistant:")]


def _item(row: Mapping[Hashable, Any]) -> tuple[str, str]:
    return row["dataset"], row["item_id"]


def _yes_no(value: bool) -> str:
    return "yes" if value else "no"


def _lines(**fields: str) -> str:
    return "\n".join(
        f"{name.replace('_', ' ').capitalize()}: {text}" for name, text in fields.items() if text
    )
