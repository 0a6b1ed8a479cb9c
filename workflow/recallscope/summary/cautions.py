"""What a reader must know before trusting a run, on the page and when the run ends."""

from collections.abc import Mapping

import pandas as pd

from recallscope.report.statistics import MINIMUM_CLUSTERS
from recallscope.twohop.filter.cohort import KNOW_MORE

_MOST_UNCONVERGED, _MOST_CUT_OFF = 0.1, 0.25


def unfinished_experiments(reasons: Mapping[str, str]) -> list[str]:
    """A sentence for each reason, given each experiment's by its title."""
    return [
        f"This report lacks: {'; '.join(title for title in reasons if reasons[title] == reason)}. {reason}"
        for reason in dict.fromkeys(reasons.values())
    ]


def small_samples(cohort: pd.DataFrame | None, traced: pd.DataFrame | None) -> list[str]:
    """A sentence for each study that has too few independent observations for a verdict."""
    cautions = []
    if cohort is not None:
        sizes = cohort.groupby("model", sort=False).bridge_id.agg(["size", "nunique"])
        few = [
            f"{chains} questions with {bridges} different bridges for {model}"
            for model, chains, bridges in sizes.itertuples()
            if bridges < MINIMUM_CLUSTERS
        ]
        if few:
            cautions.append(
                f"For the paper on joining two facts, n is too small for conclusions: {'; '.join(few)}. "
                f"A verdict needs {MINIMUM_CLUSTERS} bridges. To get more, see the settings graph, dataset "
                "and twohop.cohort."
            )
    if traced is not None:
        needed = 2 * MINIMUM_CLUSTERS  # half of the items choose what the other half measures
        counts = traced.failure.isna().groupby([traced.model, traced.dataset], sort=False).sum()
        few = [
            f"{n} traced questions of '{name}' for {model}"
            for (model, name), n in counts.items()
            if n < needed
        ]
        if few:
            cautions.append(
                f"For tracing commonsense reasoning, n is too small for conclusions: {'; '.join(few)}. "
                f"A verdict needs {needed}, since one half is used to choose where to look, and the other to "
                "measure. To get more, see the settings commonsense.datasets and commonsense.traced."
            )
    return cautions


def unknowing_models(attrition: pd.DataFrame | None) -> list[str]:
    if attrition is None:
        return []
    left = attrition.groupby("model", sort=False).left.last()
    return [
        f"{model} knows none of the chains, so none was followed for it. {KNOW_MORE}"
        for model in left.index[left == 0]
    ]


def noisy_neurons(localization: pd.DataFrame | None) -> list[str]:
    if localization is None:
        return []
    return [
        f"Some of the neurons found for {row.model}'s facts are numerical noise: for {row.estimate:.0%} of "
        "the questions, the paper's method did not converge in the layer of the top neuron. That layer is "
        "usually the first; twohop.locate.keep_unconverged: false or skip_layers: [0] leaves it out."
        for row in localization[localization.measure == "unconverged"].itertuples()
        if row.estimate > _MOST_UNCONVERGED
    ]


def cut_off_replies(interventions: pd.DataFrame | None) -> list[str]:
    if interventions is None or "cut_off" not in interventions:  # an earlier release did not count them
        return []
    unchanged = interventions[interventions.neurons == "unchanged"]
    counts = unchanged.groupby(["model", "prompting"], sort=False)[["n", "collapsed", "cut_off"]].sum()
    return [
        f"{share:.0%} of {model}'s replies under {prompting} ran into their token limit. They are left out "
        "when we count the answers that an edit repairs or breaks (ER and SR). The settings "
        "twohop.prompts.reasoning_tokens and answer_tokens raise the limits."
        for (model, prompting), share in (counts.cut_off / counts.sum(axis=1)).items()
        if share > _MOST_CUT_OFF
    ]
