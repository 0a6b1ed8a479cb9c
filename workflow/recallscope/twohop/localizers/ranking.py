"""Each fact's highest neurons under one localizer, with stand-ins that are as active."""

import time
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import Tensor

from recallscope.config.localizers import RANKED
from recallscope.config.twohop import Locate
from recallscope.methods.attribution import Attribution
from recallscope.methods.localizers import localize, localizer_named
from recallscope.methods.probes import Probe, make_probe, sparing_one_each
from recallscope.model.traces import capture
from recallscope.tables.schema import Rows
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.fact_pool import Fact
from recallscope.twohop.localizers.neighbours import Neighbours
from recallscope.twohop.neurons.locate import MOST_MATCHES, Cloze, plan_facts


class FactToRank(NamedTuple):
    """All of a fact that decides its ranking."""

    clozes: list[tuple[Cloze, tuple[int, int]]]
    """Each with the subject's span in its question."""
    rivals: list[str]
    """The names of their objects."""
    spared: list[tuple[str, str]]
    """The subjects and objects of those that are of the fact's relation."""


def rank_neurons(
    asker: Asker,
    localizer: str,
    facts: pd.DataFrame,
    knowledge: pd.DataFrame,
    neighbours: Neighbours,
    settings: Locate,
    rivals: int,
    seed: int,
) -> tuple[Rows, Rows]:
    """The rows of `RANKINGS` and `RANKED_MATCHES`. The paraphrases are those that the paper's method gets."""
    method, plans = localizer_named(localizer), plan_facts(facts, knowledge, settings.right_only, seed)
    cases = []
    for fact_id, plan in plans.items():
        fact = neighbours.facts[fact_id]
        others = neighbours.rivals(fact, rivals) if "rivals" in method.READS else []
        cases.append(fact_to_rank(fact, [cloze for _, cloze in plan[1:]], others))
    scope = localizer, method.VERSION, settings.model_dump(exclude={"shards", "right_only", "floor"})
    ranked = asker.stores("rankings", asker.scope, *scope).complete(
        cases,
        lambda batch: _rank(asker, localizer, batch, settings),
        batch=4 * min(1 + int(asker.model.batch_bytes / 5e9), 16),
        what="facts",
    )
    rankings: Rows = []
    matches: Rows = []
    for (fact_id, plan), found in zip(plans.items(), ranked, strict=True):
        name, held_back = {"model": asker.model.name, "localizer": localizer, "fact_id": fact_id}, plan[0][1]
        for layer, neuron, own in zip(found["layers"], found["neurons"], found.pop("matches"), strict=True):
            matches.append(name | {"layer": layer, "neuron": neuron, "matches": own})
        rankings.append(
            name | found | {"baseline_question": held_back.question, "spelling": held_back.spelling}
        )
    return rankings, matches


def fact_to_rank(fact: Fact, clozes: list[Cloze], rivals: list[Fact]) -> FactToRank:
    """Where a question has another name for the subject, all of the question stands for it."""
    return FactToRank(
        [(cloze, fact.subject_span(cloze.question) or (0, len(cloze.question.rstrip()))) for cloze in clozes],
        [other.object for other in rivals],
        [(other.spoken_subject, other.object) for other in rivals if other.relation_id == fact.relation_id],
    )


def probes_of(asker: Asker, fact: FactToRank) -> list[Probe]:
    probes = []
    for cloze, (start, end) in fact.clozes:
        prompt = asker.prompt(Ask(cloze.question))
        space = cloze.spelling[: len(cloze.spelling) - len(cloze.spelling.lstrip())]
        swappable = end - start < len(cloze.question.rstrip())
        probes.append(
            make_probe(
                asker.model,
                prompt.text + cloze.lead,
                cloze.spelling,
                (prompt.user_start + start, prompt.user_start + end),
                [space + name for name in fact.rivals],
                [(subject, space + name) for subject, name in fact.spared if swappable],
            )
        )
    return sparing_one_each(probes)


def _rank(asker: Asker, localizer: str, facts: list[FactToRank], settings: Locate) -> list[dict[str, Any]]:
    # The first trace imports nnsight, which takes longer than `contrast` does for several facts.
    capture(asker.model, [[0]], [[0]], ["neurons"], layers=[0])
    prefix, wall, cpu = asker.prefix, time.perf_counter(), time.process_time()
    probes = [probes_of(asker, fact) for fact in facts]
    found = localize(asker.model, localizer, probes, settings, prefix)
    taken = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
    prompts = max(sum(map(len, probes)), 1)
    return [
        _kept(own, settings) | {name: value * len(own) / prompts for name, value in taken.items()}
        for own in found
    ]


def _kept(found: list[Attribution], settings: Locate) -> dict[str, Any]:
    """What is stored of one fact."""
    if not found:
        lists = ("layers", "neurons", "scores", "matches", "overlaps", "left_out")
        return {"paraphrases": 0, "probability": None} | {name: [] for name in lists}
    scores = torch.stack([each.scores for each in found]).mean(0)
    layers, neurons = torch.unravel_index(highest(scores, RANKED), scores.shape)
    activity = torch.stack([each.activations for each in found]).mean(0)
    return {
        "paraphrases": len(found),
        "probability": sum(float(each.probabilities[0]) for each in found) / len(found),
        "layers": layers.tolist(),
        "neurons": neurons.tolist(),
        "scores": scores[layers, neurons].tolist(),
        "matches": _stand_ins(activity, layers, neurons),
        "overlaps": _overlaps([highest(each.scores, RANKED).tolist() for each in found]),
        "left_out": [] if settings.keep_unconverged else list(found[0].unconverged),
    }


def highest(scores: Tensor, count: int) -> Tensor:
    """The places in the flattened scores of at most `count` that are positive, the highest first."""
    values, places = scores.ravel().sort(descending=True, stable=True)
    return places[:count][values[:count] > 0]


def _stand_ins(activity: Tensor, layers: Tensor, neurons: Tensor) -> list[list[int]]:
    """For each ranked neuron, unranked ones of its layer that are nearest to it in activation.

    Higher neurons choose first, and no two make the same n-th choice. So the n-th choices of any number of
    top neurons are a control set of that size.
    """
    distances = (
        activity.index_put((layers, neurons), torch.tensor(torch.inf))[layers].T - activity[layers, neurons]
    )
    distances = distances.T.abs()
    chosen: list[list[int]] = [[] for _ in layers]
    for _ in range(MOST_MATCHES):
        taken = torch.zeros_like(activity, dtype=torch.bool)
        for own, layer, row in zip(chosen, layers.tolist(), distances, strict=True):
            distance, nearest = row.masked_fill(taken[layer], torch.inf).min(0)
            if distance.isfinite():
                own.append(int(nearest))
                row[nearest], taken[layer, nearest] = torch.inf, True
    return chosen


def _overlaps(rankings: list[list[int]]) -> list[float]:
    """At each set size from 1 on, the mean Jaccard index between the paraphrases' own top neurons."""
    pairs = [(first, second) for first, second in combinations(rankings, 2) if first or second]
    return [
        fmean(len({*a[:size]} & {*b[:size]}) / len({*a[:size], *b[:size]}) for a, b in pairs)
        for size in range(1, RANKED + 1)
        if pairs
    ]
