"""The table of commonsense items."""

from collections.abc import Iterable

from recallscope.tables.schema import Table, integer, text, texts

YES_NO = ("yes", "no")


def are_yes_no(options: Iterable[str]) -> bool:
    """Whether a file's options make a yes/no item: it gives none, or those two in any case."""
    return tuple(map(str.casefold, options)) in ((), YES_NO)


ITEMS = Table(
    "commonsense/items/{dataset}.parquet",
    "A data set's labelled items, in the order of its files.",
    dataset=text("The data set's name in the settings."),
    benchmark=text("`strategyqa`, `commonsenseqa`, `winogrande`, `socialiqa` or `custom`."),
    item_id=text("Unique in the data set: its own id, or one that follows from the item's content."),
    split=text("`train` or `dev`."),
    question=text("The question, after its context if it has one. WinoGrande's is a sentence with a `_`."),
    options=texts("The options; `yes` and `no`, in that order, for a yes/no item."),
    answer=integer("The right option's index, from 0."),
    concept=text("What the question is about, where the data set says. The question need not contain it."),
    description=text("A description of the concept, if any."),
    facts=texts("Facts from which the answer follows; often empty."),
    rationale=text("The data set's own reasoning, if any: the facts joined, or an explanation."),
    author=text("Who wrote the item: the benchmark's authors, `user`, or `model-written`."),
)

ITEM_ROWS = Table(
    "commonsense/item_rows/{dataset}.parquet",
    "Where each item of a data set's files stands.",
    dataset=text("The data set's name in the settings."),
    source=text("The file's name."),
    source_row=integer("The row or record in it."),
    item_id=text("The item. Missing for a test item that is not used."),
    split=text("`train`, `dev`, or `test` if it is not used."),
    question=text("The question."),
)
