"""Attributing each fact's answer, paraphrase by paraphrase, and keeping what selection needs."""

from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd
import torch

from recallscope.config.twohop import Locate
from recallscope.keys import digest
from recallscope.methods.attribution import Attribution, attribute_tokens, without_unconverged
from recallscope.tables.schema import Rows
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.matching import mention_spans

MOST_MATCHES = 8
_NOT_ATTRIBUTED: dict[str, Any] = {
    "probability": None,
    "top": None,
    "layers": [],
    "neurons": [],
    "scores": [],
    "gaps": [],
}


class Cloze(NamedTuple):
    """A question, what the model writes before the answer's name, and that name as it spells it."""

    question: str
    lead: str
    spelling: str


def locate_facts(
    asker: Asker, facts: pd.DataFrame, knowledge: pd.DataFrame, settings: Locate, seed: int
) -> tuple[Rows, Rows]:
    """The rows of `ATTRIBUTIONS` and `MATCHES`. Each fact is computed once, whichever shard asks for it."""
    plans = plan_facts(facts, knowledge, settings.right_only, seed)
    # Work that was saved with every layer kept has no such setting in its scope.
    ignored = {"shards", "right_only", *(["keep_unconverged"] if settings.keep_unconverged else [])}
    store = asker.stores("attributions", asker.scope, settings.model_dump(exclude=ignored))
    located = store.complete(
        [[cloze for _, cloze in plan[1:]] for plan in plans.values()],
        lambda batch: _locate(asker, batch, settings),
        batch=min(1 + int(asker.model.batch_bytes / 5e9), 8),  # one fact fills a CPU, but not a GPU
        what="facts",
    )
    attributions: Rows = []
    matches: Rows = []
    for (fact_id, plan), found in zip(plans.items(), located, strict=True):
        fact = {"model": asker.model.name, "fact_id": fact_id}
        for (number, cloze), scores in zip(plan, [_NOT_ATTRIBUTED, *found["paraphrases"]], strict=True):
            asked: dict[str, Any] = {
                "paraphrase": number,
                "question": cloze.question,
                "spelling": cloze.spelling,
            }
            asked |= {"held_back": scores is _NOT_ATTRIBUTED, "left_out": found.get("left_out", [])}
            attributions.append(fact | asked | scores)
        matches += [{**fact, **match} for match in found["matches"]]
    return attributions, matches


def plan_facts(
    facts: pd.DataFrame, knowledge: pd.DataFrame, right_only: bool, seed: int
) -> dict[str, list[tuple[int, Cloze]]]:
    """Each fact's numbered paraphrases. The first is held back, and was always answered rightly."""
    replies = dict(list(knowledge[knowledge.fact_id.isin(facts.fact_id)].groupby("fact_id")))
    return {
        fact.fact_id: _plan(replies[fact.fact_id], list(fact.answers), right_only, seed)
        for fact in facts.sort_values("fact_id").itertuples()
    }


def _plan(replies: pd.DataFrame, names: list[str], right_only: bool, seed: int) -> list[tuple[int, Cloze]]:
    ordered = sorted(replies.itertuples(), key=lambda row: (not row.right, digest(seed, row.question)))
    plan: list[tuple[int, Cloze]] = []
    for row in ordered:
        if row.right:
            start, end = next(iter(mention_spans(row.reply, names)), (0, len(row.reply)))
            lead = row.reply[:start].rstrip(" ")
            plan.append((row.paraphrase, Cloze(row.question, lead, row.reply[len(lead) : end])))
        elif not right_only:
            plan.append((row.paraphrase, Cloze(row.question, "", " " + plan[0][1].spelling.strip())))
    # The model may go on from "died in" with "the city of", which makes two paraphrases one prompt.
    by_prompt: dict[str, tuple[int, Cloze]] = {}
    for number, cloze in plan:
        by_prompt.setdefault(cloze.question + cloze.lead, (number, cloze))
    held_back, *shown = by_prompt.values()
    return [held_back, *sorted(shown)]


def _locate(asker: Asker, facts: list[list[Cloze]], settings: Locate) -> list[dict[str, Any]]:
    clozes = [cloze for fact in facts for cloze in fact]
    asked = [
        asker.model.encode_answer(asker.prompt(Ask(c.question)).text + c.lead, c.spelling) for c in clozes
    ]
    options = settings.model_dump(include={"steps", "method", "answer_prefix", "skip_layers"})
    found = iter(
        attribute_tokens(asker.model, asked, prefix=asker.prefix, gaps=True, **options) if asked else ()
    )
    return [_keep(list(islice(found, len(fact))), settings) for fact in facts]


def _keep(found: list[Attribution], settings: Locate) -> dict[str, Any]:
    """What is stored of one fact."""
    if not found:
        return {"paraphrases": [], "matches": []}
    found = found if settings.keep_unconverged else without_unconverged(found)
    left_out = [] if settings.keep_unconverged else list(found[0].unconverged)
    paraphrases = [_sparse(attribution, settings.floor) for attribution in found]
    votes = Counter(pair for row in paraphrases for pair in zip(row["layers"], row["neurons"], strict=True))
    activity = torch.stack([attribution.activations for attribution in found]).mean(0)
    others = activity.clone()
    for layer, neuron in votes:
        others[layer, neuron] = torch.inf
    matches = []
    for layer, neuron in sorted(pair for pair, count in votes.items() if count > 1):
        distances, nearest = (others[layer] - activity[layer, neuron]).abs().sort(stable=True)
        matches.append(
            {
                "layer": layer,
                "neuron": neuron,
                "matches": nearest[distances.isfinite()][:MOST_MATCHES].tolist(),
            }
        )
    return {"paraphrases": paraphrases, "matches": matches, "left_out": left_out}


def _sparse(found: Attribution, floor: float) -> dict[str, Any]:
    top = float(found.scores.max())
    layers, neurons = (found.scores > max(floor * top, 0)).nonzero().T
    return {
        "probability": float(found.probabilities[0]),
        "top": top,
        "layers": layers.tolist(),
        "neurons": neurons.tolist(),
        "scores": found.scores[layers, neurons].tolist(),
        "gaps": [] if found.gaps is None else found.gaps.tolist(),
    }
