"""KN scores against their single-hop baselines, accuracy, and the kinds of error."""

import re
from typing import Any, get_args

import pandas as pd

from recallscope.config.twohop import Definition, ScorePosition
from recallscope.report.groups import where
from recallscope.twohop.columns import UNUSABLE
from recallscope.twohop.design import Design, RowStream, unguessable
from recallscope.twohop.matching import mentions, normalise
from recallscope.twohop.outcomes import failure_counts, unusable

ERROR_KINDS = ("bridge", "same_type", "no_answer", "other", *UNUSABLE)
_NO_ANSWER = re.compile(
    r"\b(unknown|(dont|do not) know|not (known|sure)|no (answer|information)|cannot|none)\b"
)


def kn_scores(design: Design, scores: pd.DataFrame, baselines: pd.DataFrame, **choice: str) -> RowStream:
    named = {"position": design.score.position, "neuron": design.score.neuron, "neurons": "own", **choice}
    single = design.scores(baselines, **choice).rename(columns={"score": "baseline"})
    paired = design.scores(scores, **choice).merge(single[single.baseline > 0])
    for key, rows in design.runs(paired, hop=(1, 2)):
        yield {
            **key,
            **named,
            "baseline": rows.baseline.mean(),
            "score": rows.score.mean(),
            **design.change(rows, rows.score, rows.baseline, scale=100).columns("delta"),
            "missing": len(where(design.cohort, model=key["model"])) - len(rows),
        }


def score_sensitivity(design: Design, scores: pd.DataFrame, baselines: pd.DataFrame) -> RowStream:
    choices: list[dict[str, str]] = [{"position": position} for position in get_args(ScorePosition)]
    choices += [{"neuron": neuron} for neuron in get_args(Definition) if neuron != design.score.neuron]
    choices += [{"neurons": kind} for kind in sorted(set(scores.neurons.unique()) - {"own"})]
    for choice in choices:
        yield from kn_scores(design, scores, baselines, **choice)


def accuracy(design: Design, answers: pd.DataFrame, guesses: pd.DataFrame) -> RowStream:
    for chains, table in [("all", answers), ("unguessable", unguessable(answers, guesses))]:
        for key, rows in design.runs(table):
            estimate = design.rate(rows, rows.right).columns("rate")
            yield key | {"chains": chains} | estimate | failure_counts(rows)


def error_kinds(design: Design, answers: pd.DataFrame, facts: pd.DataFrame) -> RowStream:
    names = dict(zip(facts.fact_id, facts.answers, strict=True))
    of_relation = facts.explode("answers").groupby("relation_id").answers.unique().map(tuple).to_dict()
    chains = design.cohort[["model", "chain_id", "fact1_id", "relation2_id"]]
    wrong = answers[~answers.right].merge(chains, on=["model", "chain_id"])
    cases = zip(wrong.reply.tolist(), wrong.fact1_id.tolist(), wrong.relation2_id.tolist(), strict=True)
    wrong["kind"] = [_kind(reply, names[fact], of_relation[relation]) for reply, fact, relation in cases]
    for kind, marked in unusable(wrong).items():
        wrong.loc[marked, "kind"] = kind
    for key, rows in design.runs(wrong):
        for kind in ERROR_KINDS:
            yield {**key, "kind": kind, **design.rate(rows, rows.kind == kind).columns("rate")}


def _kind(reply: str, bridge: Any, same_type: Any) -> str:
    if mentions(reply, bridge):
        return "bridge"
    if not normalise(reply) or _NO_ANSWER.search(normalise(reply)):
        return "no_answer"
    return "same_type" if mentions(reply, same_type) else "other"
