"""The GPU hours of config/paper.yaml, from the measured rates.

The work is counted as for the cluster requests, but on the paper's 1,072 known chains. Time is taken to grow
with a model's parameters. Loading is left out, and so is the waiting of GPUs that share one model.
"""

from collections.abc import Iterable

import yaml

from benchmarks.gpu.timings import ANSWER, PARAPHRASES, Rates
from recallscope.bundle import ROOT
from recallscope.config.resources import ASSUMED_BILLIONS, billions_of, trained_share
from recallscope.config.settings import Settings, load_settings
from recallscope.tuning.workload import TuningWorkload
from recallscope.twohop.workload import Workload

CHAINS = 1072
LOCALIZED_TOKENS = CHAINS * 2 * PARAPHRASES * ANSWER
_PATCHINGS_AN_ITEM = 15
"""Tracing an item and probing its heads, as a number of path patchings."""
_QUESTION = 55


def project(rates: Rates) -> None:
    print(f"\nThe paper's localization, {LOCALIZED_TOKENS:,} answer tokens for each model:")
    for method, each, goal in [("exact", rates.exact_token, 15), ("adaptive", rates.adaptive_token, 5)]:
        print(f"  {method}: {each * LOCALIZED_TOKENS / 60:,.1f} minutes (goal {goal})")
    settings = papers_settings()
    for paper, seconds in {"two-hop": twohop_seconds, "commonsense": commonsense_seconds}.items():
        parts = seconds(settings, rates)
        listed = ", ".join(f"{name} {each / 3600:,.1f}" for name, each in parts.items())
        print(f"The {paper} paper: {sum(parts.values()) / 3600:,.1f} GPU hours ({listed})")
    tflops = 2 * rates.billions / rates.generated_token / 1000
    print(f"Generation keeps up {tflops:.3g} TFLOP/s, which is a cautious value for cluster.tflops.")


def papers_settings() -> Settings:
    values = yaml.safe_load((ROOT / "config" / "paper.yaml").read_text(encoding="utf-8"))
    values["twohop"]["cohort"]["size"] = values["twohop"]["bridge"]["size"] = CHAINS
    return load_settings(values)


def twohop_seconds(settings: Settings, rates: Rates) -> dict[str, float]:
    study, work = settings.twohop, Workload.of(settings)
    in_a_shard = work.baselines + sum(map(work.conflicts, study.conflicts.promptings))
    for prompting in study.promptings:
        in_a_shard += (1 + study.placebos.nulls) * work.scores(prompting) + work.interventions(prompting)
    tokens = study.filter.shards * work.filter + study.shards * in_a_shard
    tokens += sum(map(work.rewrites, study.bridge.rewritten))
    models = _weight(settings, study.models, rates)
    return {
        "localization": models * LOCALIZED_TOKENS * rates.exact_token,
        "generation": models * tokens * rates.generated_token,
        "bridge": models * CHAINS * rates.bridge_chain,
    }


def commonsense_seconds(settings: Settings, rates: Rates) -> dict[str, float]:
    study, tuning, work = settings.commonsense, settings.tuning, TuningWorkload(settings)
    runs = tuning.runs(study.models, study.datasets)
    trained = {(run.model, run.trained_on) for run in runs}
    traced = _weight(settings, [*study.models * len(study.datasets), *(model for model, _ in trained)], rates)
    generated = traced * study.candidate_count() * (_QUESTION + study.rationale_tokens)
    generated += work.evaluation * _weight(
        settings, [*tuning.model_names(), *(run.model for run in runs)], rates
    )
    for model, dataset in trained:
        if tuning.rationale_source(dataset, study.datasets[dataset]) == "model":
            generated += work.own_rationales(dataset) * _weight(settings, [model], rates)
    # Full tuning also computes every weight's gradient, which is half as much again.
    learnt = sum(
        work.training(run.model, run.trained_on, tuning.hardware.micro_batch)
        * (1 + trained_share(run.method) / 2)
        * _weight(settings, [run.model], rates)
        for run in runs
    )
    return {
        "tracing": traced * study.traced * _PATCHINGS_AN_ITEM * rates.path_patching,
        "generation": generated * rates.generated_token,
        "tuning": learnt * rates.trained_token,
    }


def _weight(settings: Settings, models: Iterable[str], rates: Rates) -> float:
    """These models together, as a multiple of the one that was timed."""
    return sum(billions_of(settings.model(name)) or ASSUMED_BILLIONS for name in models) / rates.billions
