"""The table that pins a model."""

from recallscope.tables.schema import MODEL, Table, flag, integer, text

MODEL_PIN = Table(
    "models/{model}.parquet",
    "The exact model that every later job loads, with no network.",
    model=MODEL,
    source=text("The hub id or folder."),
    folder=text("Where its files are."),
    revision=text("The hub commit, or a digest of a folder's files, or of those and its adapters."),
    dtype=text("The type that the weights are loaded in."),
    chat=flag("Whether prompts use the chat template; missing leaves it to the tokenizer."),
    delta=text("A tuned delta to apply, if any."),
    adapters=text("The folders of the adapters that are merged into it, as a JSON list."),
    family=text("The setting `family`, as JSON, if it is given."),
    layers=integer("Layers."),
    heads=integer("Attention heads in a layer."),
    neurons=integer("MLP neurons in a layer."),
)
