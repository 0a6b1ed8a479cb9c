"""The files of selective fine-tuning."""

from recallscope.commonsense.tables import COMPONENT, OUTCOME
from recallscope.tables.schema import INTERVAL, MODEL, Table, flag, integer, number, numbers, text, texts

_FOLDER = "tuning/{model}/{trained_on}"
RUN_FOLDER = f"{_FOLDER}/{{method}}-{{seed}}"
DELTA = f"{RUN_FOLDER}/delta.safetensors"
"""What one run changed; `model.delta.apply_delta` reads it."""
MERGED = f"{RUN_FOLDER}/merged"
"""The tuned model as a folder that `from_pretrained` loads."""
OUT_OF_DOMAIN = "out of domain"
"""Stands for the mean over the data sets that were not trained on. No data set can have this name."""

_STUDY = {"model": MODEL, "trained_on": text("The data set that was trained on.")}
_METHOD = text("`ssft`, `heads`, `mlps`, `sft`, `lora`, `random` or `bottom`.")
_METHOD_OR_BASE = text("The tuning method, or `base` for the model before tuning.")
_RUN = {**_STUDY, "method": _METHOD, "seed": integer("Which run of the method, from 0.")}
_LAYER = integer("The layer, from 0.")

RANKING = Table(
    f"{_FOLDER}/ranking.parquet",
    "Every head and MLP layer, ranked on training items alone.",
    **_STUDY,
    **COMPONENT,
    support=number(
        "How much it supports the predicted attribute: minus its mean patching score, or for an MLP ranked "
        "by the lens, the attribute's mean probability in its output."
    ),
    rank=integer("Its place among the components of its kind, from 1."),
    n=integer("The training items that it was measured on."),
)

SAMPLES = Table(
    f"{_FOLDER}/samples.parquet",
    "The training items, in their seeded order, each with the rationale that is learnt.",
    **_STUDY,
    item_id=text("The item."),
    made_by=text("`dataset`, `model`, or `assistant:` and the assistant's name."),
    rationale=text("The reasoning that leads to the right answer."),
)

COMPONENTS = Table(
    f"{RUN_FOLDER}/components.parquet",
    "The heads and MLP layers that a run trained. For `lora`, those whose size it matched; none for `sft`.",
    **_RUN,
    **COMPONENT,
)

_STEP = {
    "step": integer("The optimiser step, from 1."),
    "loss": number("The batch's mean loss per token of rationale and answer, before the step, in nats."),
    "learning_rate": number("The step's learning rate."),
    "gradient_norm": number("The gradient's norm, before clipping."),
}
LOSSES = Table(f"{RUN_FOLDER}/losses.parquet", "One run's loss curve.", **_RUN, **_STEP)
SSFT_LOSSES = Table("tables/ssft_losses.parquet", "The loss curves of all runs.", **_RUN, **_STEP)

_COST = {
    "parameters": integer("The parameters that were trained, counted."),
    "model_parameters": integer("Those of the base model."),
    "samples": integer("Training items."),
    "steps": integer("Optimiser steps."),
    "seconds": number("Time in those steps, without loading the model or writing checkpoints."),
    "peak_gb": number("The most memory of any one process: on its GPU, or resident when on a CPU."),
    "processes": integer("The processes that trained together."),
    "device": text("`cpu`, or the GPU's name."),
}
COST = Table(f"{RUN_FOLDER}/cost.parquet", "What one run cost.", **_RUN, **_COST)
SSFT_COSTS = Table("tables/ssft_costs.parquet", "What each tuning run cost.", **_RUN, **_COST)

_ANSWER = {
    "dataset": text("The data set that was evaluated."),
    "item_id": text("A `dev` item."),
    "reply": text("The rationale, then the sentence that gives the answer."),
    "cut_off": flag("Whether the rationale ran into `commonsense.rationale_tokens`."),
    "outcome": OUTCOME,
}
BASE_ANSWERS = Table("tuning/{model}/answers.parquet", "Answers before tuning.", model=MODEL, **_ANSWER)
TUNED_ANSWERS = Table(f"{RUN_FOLDER}/answers.parquet", "A tuned model's answers.", **_RUN, **_ANSWER)

_AT_RIGHT_ATTRIBUTE = (
    "`wrong_attribute` or `right_attribute`, where the base model's reply has one that is known to be so; or "
    "`given_attribute`, in the data set's own rationale."
)
_FOUND = {
    "text": text("Where it is looked for: in the base model's `reply`, or the data set's `given` rationale."),
    "position": text(_AT_RIGHT_ATTRIBUTE),
    "source": text("What tells the right attribute: the item's `options`, the `assistant`, or the `rules`."),
    "failure": text("Why no right attribute is known there; missing if one is."),
}
RIGHT_ATTRIBUTES = Table(
    "tuning/{model}/right_attributes.parquet",
    "The right attribute of each held-out item that the commonsense study had the base model answer.",
    **_STUDY,
    item_id=text("A `dev` item."),
    **_FOUND,
    attribute=text("The attribute that the text has."),
    corrections=texts("What should stand there; empty if the text's own is right."),
    read=flag("Whether it is among the first `tuning.lens_items` of its position."),
)
SSFT_LENS_ITEMS = Table(
    "tables/ssft_lens_items.parquet",
    "How many items have a right attribute for the lens, and why the others have none. Each text counts all.",
    **_STUDY,
    **_FOUND,
    count=integer("Items."),
    read=integer("Those of them that the lens read."),
)

_CURVE = {
    "position": text(
        "The position that predicts the first token of the `response`; of the base model's `attribute`, "
        f"right or not; of a {_AT_RIGHT_ATTRIBUTE}"
    ),
    "stream": text("`residual`, `attention` or `mlp`."),
    "tokens": text(
        "The `right` or the `wrong` attribute or option; at `attribute`, as in the commonsense study's lens. "
        "The probabilities of several right attributes are summed."
    ),
}
_ITEM_CURVE = {
    "item_id": text("A `dev` item."),
    **_CURVE,
    "probability": numbers("The mean, for each layer."),
}
BASE_LENS = Table("tuning/{model}/lens.parquet", "The lens before tuning.", **_STUDY, **_ITEM_CURVE)
TUNED_LENS = Table(
    f"{RUN_FOLDER}/lens.parquet",
    "A tuned model's lens. It reads the same texts as the base model's.",
    **_RUN,
    **_ITEM_CURVE,
)

_DOMAIN = text("`in` for the data set that was trained on, else `out`.")
_SEED_SPREAD = number("The standard deviation of the seeds' own estimates. The interval includes it.")

SSFT = Table(
    "tables/ssft.parquet",
    "Accuracy before and after tuning, on `dev` items. All values are shares, not percentages.",
    **_STUDY,
    method=_METHOD_OR_BASE,
    parameters=integer("The parameters that were trained; the mean, if seeds differ."),
    seeds=integer("The runs that were averaged."),
    evaluated_on=text("A data set, or `out of domain`: the mean of the others, each counting alike."),
    domain=_DOMAIN,
    measure=text(
        "`accuracy`; `unparsable`, the share of replies that name no one option; `collapsed` and "
        "`cut_off`, the shares that loop or whose rationale was cut, right or not; `change` in accuracy from "
        "the base model, paired by item; `change_parsed`, the same on the items that both answered parsably "
        "and without a loop, which learning the format cannot explain."
    ),
    estimate=number("The mean over items and seeds."),
    **INTERVAL,
    seed_spread=_SEED_SPREAD,
)

SSFT_DIFFERENCES = Table(
    "tables/ssft_differences.parquet",
    "The accuracy of `ssft` minus that of each other method, paired by item.",
    **_STUDY,
    against=_METHOD_OR_BASE,
    domain=text("`in`, or `out`: the mean over the data sets that were not trained on."),
    items=text("`all`, or those that both sides `parsed`."),
    estimate=number("The mean difference. Above zero, `ssft` is better."),
    **INTERVAL,
    seed_spread=_SEED_SPREAD,
)

SSFT_LENS = Table(
    "tables/ssft_lens.parquet",
    "The logit lens before and after tuning, on `dev` items of the data set that was trained on.",
    **_STUDY,
    method=_METHOD_OR_BASE,
    **_CURVE,
    layer=_LAYER,
    measure=text("`probability`, or its `change` from the base model, paired by item."),
    estimate=number("The mean over items and seeds."),
    **INTERVAL,
)
