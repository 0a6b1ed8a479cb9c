"""Counting: answers, the items lost at each step, and the kinds of errors."""

import pandas as pd

from recallscope.commonsense.tables import ERROR_TYPES, OUTCOME_KINDS
from recallscope.commonsense.tracing.summary.run import TracingRun
from recallscope.report.statistics import rate
from recallscope.tables.schema import Rows


def outcomes(run: TracingRun) -> Rows:
    answers = run.rows("answers")
    return [
        {"outcome": outcome} | _share(answers["outcome"] == outcome, run.seed) for outcome in OUTCOME_KINDS
    ]


def attrition(run: TracingRun) -> Rows:
    anchors, traced = run.rows("anchors"), run.rows("traced").set_index("item_id")
    rows = [
        ("anchors", row.made_by, pd.isna(row.failure), "anchored" if pd.isna(row.failure) else row.failure)
        for row in anchors.itertuples()
    ]
    reached = anchors.loc[anchors["failure"].isna(), "item_id"]
    for step, column in (("attribute", "failure"), ("response", "response_failure")):
        last_tried = run.rows("counterfactuals", position=step).groupby("item_id").last()
        failures = traced.loc[reached, column]
        for item_id, failure in failures.items():
            edit = last_tried.loc[item_id] if item_id in last_tried.index else {"made_by": None}
            rows.append(
                (step, edit["made_by"], pd.isna(failure), edit["kind"] if pd.isna(failure) else failure)
            )
        reached = failures.index[failures.isna()]
    columns = ["step", "made_by", "kept", "reason"]
    counts = pd.DataFrame(rows, columns=columns).groupby(columns, sort=False, dropna=False).size()
    return [dict(zip(columns, key, strict=True)) | {"count": count} for key, count in counts.items()]


def failures(run: TracingRun) -> Rows:
    errors, checks = run.rows("errors"), run.rows("top_five")
    judge = {"judge": next(iter(errors["judge"]), None)}
    types = errors["error_type"].dropna()
    unlabelled = len(run.rows("answers", outcome="wrong")) - len(types)
    among = checks["among"].dropna()
    return [
        *(
            judge | {"measure": kind, "left_out": unlabelled} | _share(types == kind, run.seed)
            for kind in ERROR_TYPES
        ),
        judge | {"measure": "top_five", "left_out": len(checks) - len(among)} | _share(among, run.seed),
    ]


def backtrace(run: TracingRun) -> Rows:
    traced = run.rows("traced")
    items = traced.loc[traced["failure"].isna(), "item_id"]
    return [
        {"target": target, "source": source, "attention": edges["attention"].mean()}
        | rate(items.isin(edges["item_id"]), items, seed=run.seed).columns("share")
        for (target, source), edges in run.rows("edges").groupby(["target_role", "source_role"])
    ]


def _share(hits: pd.Series, seed: int) -> dict[str, object]:
    return {"count": int(hits.sum()), **rate(hits, range(len(hits)), seed=seed).columns("share")}
