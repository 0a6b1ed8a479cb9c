"""The table that accounts for every chain and item."""

from recallscope.tables.schema import MODEL, Table, integer, text, texts

STUDIED = "studied"

FATES = Table(
    "tables/fates.parquet",
    "What became of every chain and item that came in, for each model.",
    model=MODEL,
    dataset=text("`chains`, or the name of a commonsense data set."),
    source=text("The name of an item's file. Missing for a chain."),
    source_row=integer(
        "Its row or record in the file, as messages count them; for a graph, its turn in sampling."
    ),
    id=text("Its `chain_id` or `item_id`. Missing if it was dropped before it had one."),
    text=text("The chain, or the item's question."),
    fate=text("`studied`, or the first step that dropped it."),
    reason=text("Why, in words. Empty if it was studied."),
    asked=texts("The questions whose replies decided a drop, if any did."),
    replies=texts("The model's reply to each."),
)
