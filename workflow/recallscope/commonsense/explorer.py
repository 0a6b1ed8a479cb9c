"""What the page knows of each commonsense item."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise

import pandas as pd

from recallscope.report.groups import grouped
from recallscope.report.page.packing import Entry, Record, in_turns, rounded, short
from recallscope.tables.schema import only

TABLES = ("answers", "anchors", "traced", "counterfactuals", "edges", "lens", "errors")
"""The files of `commonsense.tables` that are shown."""


def item_entries(tables: Mapping[str, pd.DataFrame], items: pd.DataFrame) -> list[Entry]:
    """Every answered item, the traced ones first."""
    rows = {name: grouped(tables[name], "model", "dataset", "item_id") for name in TABLES}
    truths = grouped(items[items.item_id.isin(tables["answers"].item_id)], "dataset", "item_id")
    entries = []
    for answer in in_turns(grouped(tables["answers"], "model", "dataset").values()):
        key = answer["model"], answer["dataset"], answer["item_id"]
        own = {name: rows[name][key] for name in TABLES}
        (truth,) = truths[key[1:]]
        listed = only(answer, "model", "dataset", "question", "answer", "outcome") | {
            "key": "/".join(key),
            "truth": truth["options"][truth["answer"]],
            "traced": any(row["failure"] is None for row in own["traced"]),
        }
        entries.append(Entry(listed, partial(_detail, own)))
    return sorted(entries, key=lambda entry: not entry.listed["traced"])


def _detail(own: Mapping[str, list[Record]], full: bool) -> Record:
    (answer,) = own["answers"]
    anchors = next((row for row in own["anchors"] if row["failure"] is None), None)
    spans = (
        {role: anchors[f"{role}_span"] for role in ("concept", "attribute", "response")} if anchors else {}
    )
    in_question = {"concept": spans.pop("concept")} if spans else {}
    detail = {
        "question": marked(answer["question"], in_question),
        "reply": marked(answer["reply"], spans),
        "cut_off": answer["cut_off"],
        "failure": next((row["failure"] for row in own["anchors"] + own["traced"] if row["failure"]), None),
        "anchors": anchors and {"made_by": anchors["made_by"], "general": list(anchors["general"])},
        "errors": [
            only(row, "judge", "error_type", "explanation") for row in own["errors"] if row["error_type"]
        ],
        "edits": [
            only(row, "position", "question", "reply", "token", "predicted", "changed")
            for row in own["counterfactuals"]
        ],
    }
    for traced in (row for row in own["traced"] if row["failure"] is None and full):
        detail["trace"] = {
            "tokens": list(traced["tokens"]),
            "roles": list(traced["roles"]),
            "response": int(traced["response_token"]),
            "route": strongest_route(own["edges"], int(traced["response_token"])),
            "edges": [
                only(edge, "target", "source", "source_token", "source_role", "layer", "head", "baseline")
                | {"attention": rounded(edge["attention"], 3), "score": short(edge["score"])}
                for edge in own["edges"]
            ],
        }
        detail["lens"] = [
            only(row, "position", "stream", "tokens") | {"values": list(map(short, row["probability"]))}
            for row in own["lens"]
        ]
    return detail


def marked(text: str, spans: Mapping[str, Sequence[int]]) -> list[tuple[str, str | None]]:
    """The text in pieces, each with its role. Cut here, since JavaScript counts characters otherwise."""
    cuts = sorted({0, len(text), *(int(end) for span in spans.values() for end in span)})
    return [
        (text[start:end], next((role for role, span in spans.items() if span[0] <= start < span[1]), None))
        for start, end in pairwise(cuts)
    ]


def strongest_route(edges: Sequence[Record], response: int) -> list[int]:
    """The tokens from the response to the concept along which the product of the attention is highest."""
    best = {response: (1.0, [response])}
    for edge in sorted(edges, key=lambda edge: -edge["target"]):  # a source lies before its target
        if edge["target"] in best:
            weight, route = best[edge["target"]]
            onward = weight * edge["attention"], [*route, edge["source"]]
            best[edge["source"]] = max(onward, best.get(edge["source"], onward))
    ends = {edge["source"] for edge in edges if edge["source_role"] == "concept"} & set(best)
    return max((best[end] for end in ends), default=(0.0, []))[1]
