"""Made-up tables for the page and the exports."""

import numpy as np
import pandas as pd
import pyarrow as pa

from recallscope.commonsense import tables as commonsense
from recallscope.commonsense.data.tables import ITEMS
from recallscope.registry import load_experiments
from recallscope.tables.claims import CLAIMS
from recallscope.tuning.tables import OUT_OF_DOMAIN, SSFT
from recallscope.twohop.data.tables import FACTS
from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.interventions.tables import EDITED, INTERVENTIONS
from recallscope.twohop.neurons.tables import KNOWLEDGE_NEURONS
from recallscope.twohop.scores.tables import ACCURACY, ANSWERS, KN_SCORES
from recallscope.twohop.shortcuts.tables import CLASSES, SHORTCUTS

EXPERIMENTS = load_experiments()
LAYOUTS = {name: layout for each in EXPERIMENTS for name, layout in each.layouts.items()}
HOSTILE = """</script><img src=x onerror="document.title='run'"> {{ 7*7 }} & 100%"""
PROMPTINGS = ["no_cot", "zero_shot", "few_shot"]


def frame(table, rows):
    """The rows, with every column that they leave out missing or empty."""
    blank = {field.name: [] if pa.types.is_list(field.type) else None for field in table.schema}
    return table.frame([blank | row for row in rows])


def chain_frames(count, name="Fuji", models=("m",), promptings=PROMPTINGS[:2], length=3):
    """Chain i is right if i is even. Its edit flips it if 3 divides i, and it is a shortcut if 4 does."""
    random = np.random.default_rng(0)
    words = np.array([f" {word:x}" for word in random.integers(1 << 24, size=4000)], dtype=object)
    cohort, facts, neurons, answers, edited, classes = ([] for _ in range(6))
    for i in range(count):
        ids = {"fact1_id": f"a{i}", "fact2_id": f"b{i}"}
        facts += [
            {"fact_id": key, "subject": name, "object": "Tokyo", "answers": [name]} for key in ids.values()
        ]
        for model in models:
            chain = {"model": model, "chain_id": f"c{i}/{name}"}
            labels = {"subject": name, "bridge": "Japan", "answer": "Tokyo", "bridge_id": f"Q{i // 2}"}
            relations = {"relation1": name if i == 1 else "country", "relation2": "capital"}
            cohort.append(chain | ids | labels | relations | {"question": f"Where is {name} no.{i}?"})
            found = {"layers": [3], "neurons": [1000 + i], "shares": [0.5], "baseline_question": name}
            neurons += [{"model": model, "fact_id": ids["fact1_id"]} | found]
            neurons += [{"model": model, "fact_id": ids["fact2_id"]}]  # an empty set
            for prompting in promptings:
                run, right = chain | {"prompting": prompting}, i % 2 == 0
                tokens = [f"🗻{name}", *words[random.integers(len(words), size=length - 1)]]
                reply = {"reasoning": "".join(tokens), "reply": name, "cut_off": False, "collapsed": False}
                gate = [-1.0, 4.0, *random.random(length - 2)]
                answers.append(run | reply | {"right": right, "tokens": tokens, "hop1_gate": gate})
                edit = run | reply | {"asked": "chain", "action": "suppress" if right else "enhance"}
                factor = 0.0 if right else 2.0
                edited += [] if right else [edit | {"neurons": "both", "factor": 4.0, "right": True}]
                edited += [edit | {"neurons": "hop1", "factor": factor, "right": right}]
                edited += [edit | {"neurons": "both", "factor": factor, "right": right != (i % 3 == 0)}]
                for position in ("strict", "max") if right else ():
                    kind = "TT" if position == "max" and i % 4 else "FT"
                    classes.append(
                        run | {"position": position, "tau": 0.8, "hop1_ratio": 0.5, "recalled": kind}
                    )
    tables = [COHORT, FACTS, KNOWLEDGE_NEURONS, ANSWERS, EDITED, CLASSES]
    return list(map(frame, tables, [cohort, facts, neurons, answers, edited, classes]))


def item_frames(name):
    """One item that has no anchors, and one that is traced. The bird is two UTF-16 units long."""
    lost, kept = ({"model": "m", "dataset": "d", "item_id": key} for key in ("lost", "kept"))
    texts = {
        "question": f"🐧 Can penguins fly? {name}",
        "reply": f"Flightless. So no. {name}",
        "cut_off": False,
    }
    spans = {"concept_span": [6, 14], "attribute_span": [0, 10], "response_span": [15, 17]}
    tokens = {"tokens": [" penguins", name, " Flightless", " no"], "response_token": 3}
    roles = ["concept", "question", "attribute", "response"]
    steps = [(3, 2, 0.9), (3, 0, 0.3), (2, 0, 0.8), (2, 1, 0.25)]
    edge = kept | {"layer": 5, "head": 1, "score": -0.1}
    rows = {
        commonsense.ANSWERS: [lost | texts | {"outcome": "unparsable"}, kept | texts | {"outcome": "right"}],
        commonsense.ANCHORS: [
            lost | {"failure": name},
            kept | spans | {"general": [name], "made_by": "rules"},
        ],
        commonsense.TRACED: [lost | {"failure": name}, kept | tokens | {"roles": roles}],
        commonsense.COUNTERFACTUALS: [
            kept | {"position": "attribute", "question": name, "reply": "", "token": "F", "predicted": name}
        ],
        commonsense.EDGES: [
            edge
            | {
                "target": a,
                "source": b,
                "attention": weight,
                "baseline": "mean" if a == 3 else "counterfactual",
            }
            | {"source_token": tokens["tokens"][b], "source_role": roles[b]}
            for a, b, weight in steps
        ],
        commonsense.LENS_CURVES: [
            kept | {"position": position, "stream": "mlp", "tokens": group, "probability": values}
            for position, group, values in [
                ("attribute", "predicted", [0, 0.5, 0.25]),
                ("response", "right", [0, 0]),
            ]
        ],
        commonsense.ERRORS: [lost | {"judge": name, "error_type": "logic", "explanation": name}],
    }
    tables = {
        table.path.split("/")[-1].removesuffix(".parquet"): frame(table, own) for table, own in rows.items()
    }
    truths = [
        {"dataset": "d", "item_id": key, "options": ["yes", "no"], "answer": 1} for key in ("lost", "kept")
    ]
    return tables, frame(ITEMS, truths)


def final_tables(models):
    """Each estimate tells where it belongs: see `test_exports`."""

    def rows(value, column, **levels):
        for keys in pd.MultiIndex.from_product([models, *levels.values()], names=["model", *levels]):
            row = dict(zip(["model", *levels], keys, strict=True))
            estimate = value(row) + models.index(row["model"]) / 1000
            yield row | {column: estimate, "low": estimate - 0.01, "high": estimate + 0.02, "n": 7}

    def tenth(row):
        return PROMPTINGS.index(row["prompting"]) / 10

    sets = ["hop1", "hop2", "both", "random"]
    edits = [
        row | {"accuracy_change": row["rate"] * (0.5 if action == "enhance" else -0.5)}
        for action, factor, start, neurons in [
            ("enhance", 8.0, 0.7, sets[2:]),
            ("enhance", 3.0, 0.1, sets),
            ("suppress", 0.0, 0.5, sets),
        ]
        for row in rows(
            lambda row, start=start: start + tenth(row) + sets.index(row["neurons"]) / 100,
            "rate",
            prompting=PROMPTINGS,
            action=[action],
            factor=[factor],
            neurons=neurons,
        )
    ]
    scores = rows(
        lambda r: -100 * tenth(r) - r["hop"], "delta", prompting=PROMPTINGS, hop=[1, 2], baseline=[2.5]
    )
    right = rows(lambda r: len(r["chains"]) / 20, "rate", prompting=PROMPTINGS, chains=["unguessable", "all"])
    classes = rows(
        lambda r: len(r["recalled"]) / 10, "rate", prompting=["no_cot"], recalled=["TT", "shortcut"]
    )
    tuned = rows(
        lambda row: len(row["measure"]) / 100 + len(row["evaluated_on"]) / 20,
        "estimate",
        method=["base", "ssft"],
        evaluated_on=[OUT_OF_DOMAIN, "a_b"],
        measure=["accuracy", "unparsable", "change"],
    )
    claim = {
        "study": "twohop",
        "finding": "Hops are recalled.",
        "reason": "Too few.",
        "verdict": "inconclusive",
    }
    claims = rows(lambda row: 0.25, "estimate", claim=["b", "a"], test=["A gap"])
    return {
        "interventions": frame(INTERVENTIONS, edits),
        "kn_scores": frame(KN_SCORES, scores),
        "accuracy": frame(ACCURACY, right),
        "shortcuts": frame(SHORTCUTS, [row | {"tau": 0.8} for row in classes]),
        "ssft": frame(SSFT, [row | {"trained_on": "a_b", "parameters": 12345} for row in tuned]),
        "claims": frame(CLAIMS, [row | claim for row in claims]),
    }
