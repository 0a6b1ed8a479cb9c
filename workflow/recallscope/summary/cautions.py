"""What a reader must know before trusting a run, on the page and when the run ends."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from recallscope.errors import RecallscopeError
from recallscope.freshness.records import JobRecords
from recallscope.report.statistics import MINIMUM_CLUSTERS
from recallscope.summary import opening
from recallscope.summary.fates import fates_in_words
from recallscope.tables.fates import FATES
from recallscope.tables.parquet import EDITION, inherited_provenance, read_provenance, read_table
from recallscope.twohop.filter.cohort import KNOW_MORE
from recallscope.twohop.filter.tables import FUNNEL
from recallscope.twohop.interventions.tables import INTERVENTIONS
from recallscope.twohop.neurons.tables import LOCALIZATION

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
            f"{chains} questions in {bridges} independent groups for {model}"
            for model, chains, bridges in sizes.itertuples()
            if bridges < MINIMUM_CLUSTERS
        ]
        if few:
            cautions.append(
                f"For the two-hop paper's findings, n is too small for conclusions: {'; '.join(few)}. "
                f"A verdict needs {MINIMUM_CLUSTERS} groups. For more, see the settings graph, dataset and "
                "twohop.cohort."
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
                f"The commonsense study's n is too small for conclusions: {'; '.join(few)}. A verdict needs "
                f"{needed}, since half of them choose what the others measure. For more, see the settings "
                "commonsense.datasets and commonsense.traced."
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
        f"{share:.0%} of {model}'s replies under {prompting} ran into their token limit, and are left out of "
        "ER and SR. twohop.prompts.reasoning_tokens and answer_tokens raise the limits."
        for (model, prompting), share in (counts.cut_off / counts.sum(axis=1)).items()
        if share > _MOST_CUT_OFF
    ]


def closing_words(
    results: str, page: str, cohorts: Sequence[str], traced: Sequence[str], logs: Sequence[str] = ()
) -> str:
    """Where the results are. The target may have been any, so only what exists is named.

    The warnings in the `logs` are repeated, since they would be lost among Snakemake's messages.
    """
    folder, report = Path(results).resolve(), Path(page).resolve()
    lines = [f"The results are in {folder}"]
    # A page with a record would have been set aside. One from an earlier release has only its time.
    changed = [file.stat().st_mtime for file in folder.glob("tables/*.parquet")]
    recorded = "write_report" in JobRecords(folder).by_key
    if report.exists() and (recorded or report.stat().st_mtime >= max(changed, default=0)):
        lines.append(f"  report   {report}  (open it in a browser)")
    elif changed:
        lines.append("  report   not up to date: the target `report` makes it")
    lines += [f"  {name:<8} {folder / name}" for name in ("tables", "figures") if (folder / name).is_dir()]
    lines += _warnings(logs)
    try:
        if (fates := _existing([str(folder / FATES.path)])) is not None and len(fates):
            lines += [
                *fates_in_words(fates),
                f"Each row's fate is in {folder / FATES.path}, and in the report.",
            ]
        lines += small_samples(_existing(cohorts), _existing(traced))
        lines += unknowing_models(_existing([str(folder / FUNNEL.path)] if cohorts else []))
        lines += noisy_neurons(_existing([str(folder / LOCALIZATION.path)] if cohorts else []))
        lines += cut_off_replies(_existing([str(folder / INTERVENTIONS.path)] if cohorts else []))
    except RecallscopeError as error:  # a file that this run did not need must not make it fail
        lines.append(str(error))
    return "\n".join(["", *lines])


def closing_finding(results: str, items: Sequence[str] = ()) -> str:
    """The page's opening, from whichever of its tables the folder has. `items` are files of `ITEMS`."""
    paths = {table.name: path for table in opening.TABLES if (path := Path(results, table.path)).exists()}
    try:
        # An earlier release's tables stay until a target needs them, and were judged by other rules.
        paths = {name: path for name, path in paths.items() if _is_current(path)}
        tables, questions = {name: read_table(path) for name, path in paths.items()}, _existing(items)
        demo = opening.demo_facts(inherited_provenance(paths.values(), "", {})["settings"])
    except RecallscopeError as error:
        return f"{error}\n"
    told = opening.opening(tables, demo + ([] if questions is None else opening.demo_items(questions)))
    parts = [(title, sentences) for title, sentences in told.parts.items() if sentences and told.found]
    return "".join(
        f"\n{title}\n" + "".join(f"  {each}\n" for each in sentences) for title, sentences in parts
    )


def _is_current(table: Path) -> bool:
    return read_provenance(table).get("edition") == EDITION


def _warnings(logs: Sequence[str]) -> list[str]:
    texts = (Path(log).read_text("utf-8", "replace") for log in logs if Path(log).exists())
    return [found for text in texts for found in re.findall(r"\bWarning: .*", text)]


def _existing(paths: Sequence[str]) -> pd.DataFrame | None:
    found = [path for path in paths if Path(path).exists()]
    return read_table(*found) if found else None
