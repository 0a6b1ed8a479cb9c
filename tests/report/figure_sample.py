"""Made-up tables of a large model's size, and the figures that the scripts draw from them."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from recallscope.commonsense import tables as measured
from recallscope.commonsense.features import figures as features
from recallscope.commonsense.tracing.figures.catalogue import drawings as tracing_drawings
from recallscope.commonsense.tracing.figures.layout import ROLES, TracingTables
from recallscope.tuning import figures as tuning
from recallscope.tuning import tables as tuning_tables
from recallscope.twohop.breakdown.figures import breakdown
from recallscope.twohop.bridge import figures as bridge
from recallscope.twohop.bridge import summary as bridge_summary
from recallscope.twohop.calibration.figures import calibration
from recallscope.twohop.calibration.summary import TESTS
from recallscope.twohop.comparison import figures as comparison
from recallscope.twohop.conflicts.figures import conflicts
from recallscope.twohop.conflicts.summary import CONTEXTS
from recallscope.twohop.data.figures import draw_dataset
from recallscope.twohop.interventions import figures as interventions
from recallscope.twohop.localizers import figures as localizers
from recallscope.twohop.neurons.figures import neuron_layers
from recallscope.twohop.scores import figures as scores
from recallscope.twohop.scores.summary import ERROR_KINDS
from recallscope.twohop.shortcuts import figures as shortcuts
from tests.report.sample import PROMPTINGS

LAYERS, HEADS = range(32), range(32)
TOKYO = "東京都"
RELATIONS = [f"{TOKYO}の区", "located in the administrative territorial entity", "$x^$ and 100%"]
RELATIONS += [f"relation {number}" for number in range(22)]
WORDS = ["flightless", "bird", TOKYO, "\n", "Antarctica", "swims", "internationalization", "black", "fish"]


def estimates(value="estimate", scale=1.0, n=240, **levels):
    """A row for each combination of the levels, with an estimate between 0 and `scale`."""
    rows = pd.DataFrame(product(*levels.values()), columns=list(levels))
    middle = np.random.default_rng(len(rows)).random(len(rows)) ** 2
    ends = {"low": np.clip(middle - 0.06, 0, 1), "high": np.clip(middle + 0.06, 0, 1), value: middle}
    low, high = np.sort([scale * ends["low"], scale * ends["high"]], axis=0)
    return rows.assign(**{value: scale * middle}, low=low, high=high, n=n)


def twohop_drawings(models):
    runs = partial(estimates, model=models, prompting=PROMPTINGS)
    sets = ["hop1", "hop2", "both", "random"]
    controls = ["matched", "same_relation", "same_answer", "specific", "logit_bias"]
    direct = partial(estimates, "rate", model=models, prompting=["no_cot"])
    edits = [
        direct(0.3, 31, action=["enhance"], neurons=["both", "random"], factor=[4.0, 8.0]),
        direct(0, 1200, action=["enhance", "suppress"], neurons=["unchanged"], factor=[1.0]),
    ]
    for action, factor, n in [("enhance", 2.0, 31), ("suppress", 0.0, 1040)]:
        edits.append(runs("rate", 0.7, n, action=[action], neurons=sets, factor=[factor]))
        edits.append(direct(0.7, 17, action=[action], neurons=controls, factor=[factor]))
    rates = pd.concat(edits)
    checks = [
        estimates(
            "rate", model=models, asked=["held_out"], action=["suppress"], neurons=["own", *controls[:2]]
        ),
        estimates(
            "rate", model=models, asked=["unrelated"], action=["enhance", "suppress"], neurons=["both"]
        ),
    ]
    deltas = partial(runs, "delta", hop=[1, 2], position=["max"], neuron=["gate"], neurons=["own"])
    selections = ["threshold=0.1", "threshold=0.3", "threshold=0.5", "sharing=0.5", "sharing=0.7"]
    choices = [
        deltas(-60, position=["max", "strict", "before_answer", "last_prompt", "mean"]),
        deltas(900, neuron=["product"]),
        deltas(-90, 200, neurons=[*controls[:4], "random", *selections]),
    ]
    kinds = {"relation1": RELATIONS, "relation2": RELATIONS, "bridge_type": RELATIONS[:4]}
    kinds["popularity"] = ["1 least popular", "2 middle", "3 most popular"]
    groups = pd.concat(runs(by=[by], group=names, measure=["accuracy"]) for by, names in kinds.items())
    taus = {"position": ["max", "strict"], "tau": [0.5, 0.7, 0.9], "recalled": ["shortcut"]}
    nulls = {"position": ["max"], "answers": ["right"], "tau": [0.8], "hop": [1, 2]}
    contexts = runs(scale=3, context=CONTEXTS, hop=[1, 2], measure=["change"])
    maps = estimates(model=models, prompting=["single_hop", *PROMPTINGS], chain_id=[*"ab"], layer=LAYERS)
    maps["peaks"] = list(np.random.default_rng(0).random((len(maps), 64)))
    pairs = estimates("chains", 900, relation1=RELATIONS, relation2=RELATIONS)[::3].round()
    steps = pd.DataFrame(
        {"step": ["found", "name gives it away"], "left": [9000, 7000], "removed": [0, 2000]}
    )
    return {
        "dataset": lambda: draw_dataset(pairs.astype({"chains": int}), steps),
        "neuron_layers": lambda: neuron_layers(
            estimates("rate", 0.1, model=models, layer=LAYERS, left_out=[0.0]),
            estimates("share", model=models, layer=LAYERS, neuron=range(9)),
        ),
        "accuracy": lambda: scores.accuracy(runs("rate", chains=["all", "unguessable"])),
        "errors": lambda: scores.errors(runs("rate", kind=ERROR_KINDS)),
        "kn_scores": lambda: scores.kn_scores(deltas(-40)),
        "score_sensitivity": lambda: scores.score_sensitivity(pd.concat(choices), "max", "gate"),
        "activity_mean": lambda: scores.activity(maps),
        "interventions": lambda: interventions.interventions(rates, 2),
        "controls": lambda: interventions.controls(rates, 2),
        "doses": lambda: interventions.doses(rates),
        "fact_checks": lambda: interventions.fact_checks(pd.concat(checks)),
        "shortcuts": lambda: shortcuts.shortcuts(runs("rate", recalled=["TT", "TF", "FT", "FF"], tau=[0.8])),
        "recall_nulls": lambda: shortcuts.recall_nulls(
            runs(**nulls, measure=["question", "null", "beyond_null"]), "max"
        ),
        "shortcut_sensitivity": lambda: shortcuts.shortcut_sensitivity(runs("rate", **taus)),
        "conflict_hop1": lambda: conflicts(contexts, 1),
        "by_relation": lambda: breakdown(groups, ["relation1", "relation2"]),
        "by_bridge_and_popularity": lambda: breakdown(groups, ["bridge_type", "popularity"]),
    }


def own_study_drawings(models):
    """Of the two-hop experiments that are not the paper's."""
    own = partial(estimates, model=models)
    paths = partial(
        own, "share", 0.4, site=bridge_summary.SITES, path=bridge_summary.PATHS, clusters=[62], n=1040
    )
    splits = {
        "all": ["all"],
        "answer": ["right", "wrong"],
        "relation_pair": [f"{name} → capital" for name in RELATIONS],
        "bridge_type": ["country", "city", "person"],
        "shortcut": ["shortcut", "both hops recalled"],
        "class": ["TT", "TF", "FT", "FF"],
    }
    groups = pd.concat(paths(split=[split], group=names) for split, names in splits.items())
    cells = own("effect", position=range(16), layer=LAYERS, total=[1.0])
    cells["token"] = [(WORDS * 2)[position] for position in cells.position]
    scan = own("share", 0.1, site=bridge_summary.SITES, first_layer=LAYERS[::4])
    outcomes = {"rewritten": ["bridge", "other_word"], "outcome": ["follows", "keeps", "other"]}
    testbeds = ["composer", "mixture", "memoriser", "trained_composer", "trained_memoriser"]
    compared = partial(own, reference=["gemma-2-9b-it"])
    rates = ["known", "accuracy", "enhance", "suppress", "shortcut", "hop1_ratio", "hop2_ratio"]
    located = partial(own, localizer=["integrated_gradients", "contrast", "mask", "direct"])
    trials = located(size=[20, 80], measure=["held_out", "two_hop", "others"])
    return {
        "bridge": lambda: bridge.paths(groups),
        "bridge_groups": lambda: bridge.by_group(
            groups, {"by relation pair": ["relation_pair"], "by kind of bridge": ["bridge_type"]}
        ),
        "bridge_shortcuts": lambda: bridge.by_group(groups, {"by the paper's class": ["shortcut", "class"]}),
        "bridge_map": lambda: bridge.maps(own("share", role=bridge_summary.ROLES, layer=LAYERS), cells),
        "bridge_layers": lambda: bridge.layers(
            own(scale=8, position=bridge_summary.POSITIONS, of=["beyond_placebo"], layer=LAYERS),
            scan.assign(last_layer=scan.first_layer + 3),
        ),
        "bridge_states": lambda: bridge.states(
            own("rate", answers=["right", "wrong"], state=bridge_summary.STATES)
        ),
        "bridge_rewrites": lambda: bridge.rewrites(own("rate", prompting=PROMPTINGS[1:], **outcomes)),
        "calibration": lambda: calibration(estimates("found", test=TESTS, testbed=testbeds, truth=[0.5])),
        "model_differences": lambda: comparison.model_differences(
            compared(scale=-0.3, prompting=PROMPTINGS, measure=rates)
        ),
        "neuron_overlap": lambda: comparison.neuron_overlap(compared(facts=["same", "other"])),
        "localizers": lambda: localizers.effect_and_damage(trials),
        "planted_recall": lambda: localizers.planted_recall(located(share=[0.001, 0.01], measure=["recall"])),
        "by_localizer": lambda: localizers.side_by_side(
            located("delta", -60, prompting=PROMPTINGS, hop=[1, 2]),
            located(scale=0.5, prompting=["no_cot"], action=["suppress"], control=["matched", "random"]),
        ),
    }


def tracing_tables(models, judge="a judge"):
    runs = partial(estimates, model=models, dataset=["strategyqa"])
    placed = partial(runs, position=measured.POSITIONS)
    tests = [
        ("augmentation", "log_probability"),
        ("retrieval", "log_probability"),
        ("retrieval", "attention"),
    ]
    tests += [("answer_generation", "attention"), ("answer_generation", "margin")]
    stages = pd.concat(runs(stage=[stage], measure=[measure]) for stage, measure in tests)
    verdicts = stages.stage.map({"augmentation": "found", "retrieval": "not found"}).fillna("placebo passes")
    stages = stages.assign(first_layer=18, last_layer=27, verdict=verdicts, placebo="shuffled attributes")
    patched = partial(placed, "score", -0.05, mode=["direct"], layer=LAYERS)
    heads = pd.concat([patched(component=["head"], head=HEADS), patched(component=["mlp"], head=[0])])
    keys = partial(placed, rank=range(1, 13), layer=[27], head=[13])
    roles = ["question"] * 5 + ["concept", "question_end"] + ["rationale"] * 80 + ["attribute", "response"]
    item = partial(runs, item_id=["i"])
    views = keys(item_id=["i"])
    written = keys("related", position=["concept", *measured.POSITIONS], answer=["any"], example=["i"])
    written = pd.concat([written, keys("related", position=["response"], answer=["yes", "no"])])
    steps = [
        (88, 87, 0.9),
        (88, 5, 0.2),
        (88, 2, 0.3),
        (87, 40, 0.6),
        (87, 6, 0.3),
        (40, 5, 0.8),
        (40, 3, 0.4),
    ]
    edges = pd.concat(
        item(target=[a], source=[b], source_role=[roles[b]], attention=[weight], layer=[27], head=[13])
        for a, b, weight in steps
    )
    reasons = ["no edit changes the prediction", "the attribute is in the question, and so not recalled"]
    failures = runs("share", n=40 * bool(judge), measure=[*measured.ERROR_TYPES, "top_five"], left_out=[9])
    lens = {"position": ["before_concept", "concept"], "tokens": ["predicted", "general", "unrelated"]}
    return {
        "stages": stages,
        "stage_placebos": stages.assign(passes=stages.verdict == "placebo passes"),
        "lens": runs("probability", 1e-4, **lens, stream=measured.STREAMS, layer=LAYERS),
        "trace_attrition": runs(step=["anchors", "attribute"], kept=[False], reason=reasons, count=[70]),
        "commonsense_answers": runs("share", outcome=measured.OUTCOME_KINDS),
        "failures": failures.assign(judge=judge),
        "heads": heads.assign(key=heads.score < -0.0495),
        "knockout": placed(measure=["logit_change", "flipped"], heads=["key", "random"]),
        "head_attention": keys("attention", source=ROLES),
        "head_views": views.assign(attention=list(np.random.default_rng(0).random((len(views), 88)) ** 30)),
        "head_projections": written.assign(
            **dict.fromkeys(["example_tokens", "common_tokens"], [WORDS] * len(written))
        ),
        "backtrace": runs("share", target=list(ROLES)[6:], source=ROLES),
        "anchors": item(concept=["penguin"], attribute=["flightless"]),
        "traced": item(tokens=[tuple(f" {word}" for word in WORDS * 10)[:89]], roles=[tuple(roles)]),
        "edges": edges.assign(baseline="mean"),
    }


def commonsense_drawings(models):
    traced = tracing_drawings(TracingTables(tracing_tables(models)), "direct")
    judged = partial(estimates, model=models, dataset=["csqa", "siqa", "(all)"], judge=["a judge"])
    precision = judged(measure=["no_cot", "cot", "other_concept"])
    measures = ["unexplained_variance", "pca_unexplained_variance", "loss", "spliced_loss", "ablated_loss"]
    quality = estimates(model=models, layer=[7, 27], measure=[*measures, "dead_latents", "silent_held_out"])
    top = judged(
        item_id=[*"ab"], position=["concept", "attribute"], rank=[1, 2, 3], layer=[27], latent=[16383]
    )
    words = {"question": f"Can a penguin from {TOKYO} fly to a treetop? " * 3, "anchor": "emperor penguin"}
    top = top.assign(**words, tokens=[WORDS] * len(top), description=", ".join(WORDS * 2), relevance=7)
    tuned = partial(estimates, model=models, trained_on=["csqa"], method=tuning.METHODS)
    accuracy = tuned(
        evaluated_on=["csqa", "siqa", "winogrande", tuning_tables.OUT_OF_DOMAIN],
        measure=["accuracy", "change", "unparsable"],
    ).query("method != 'base' or measure != 'change'")
    curves = {"position": ["wrong_attribute"], "tokens": ["right", "wrong"], "stream": ["attention", "mlp"]}
    return {name: draw for name, draw in traced.items() if name == "lens_concept" or "lens" not in name} | {
        "feature_quality": lambda: features.quality(quality),
        "top_features": lambda: features.example(top),
        "feature_cases": lambda: features.cases(top),
        "feature_relevance": lambda: features.relevance(judged(scale=10, target=["concept", "predicted"])),
        "feature_precision": lambda: features.precision(precision),
        "tuned_feature_precision": lambda: features.tuned_precision(
            precision, judged(trained_on=["csqa"], method=["ssft"], measure=["tuned"])
        ),
        "ssft_accuracy": lambda: tuning.accuracy_figure(accuracy),
        "ssft_losses": lambda: tuning.loss_figure(tuned("loss", seed=[0], step=range(1, 20))),
        "ssft_lens": lambda: tuning.lens_figure(tuned(**curves, layer=LAYERS, measure=["probability"])),
    }
