"""What a run says when it ends: where the results are, the cautions, and the finding."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from recallscope.errors import RecallscopeError
from recallscope.freshness.records import JobRecords
from recallscope.summary import opening
from recallscope.summary.cautions import cut_off_replies, noisy_neurons, small_samples, unknowing_models
from recallscope.summary.fates import fates_in_words
from recallscope.tables.fates import FATES
from recallscope.tables.parquet import EDITION, inherited_provenance, read_provenance, read_table
from recallscope.twohop.filter.tables import FUNNEL
from recallscope.twohop.interventions.tables import INTERVENTIONS
from recallscope.twohop.neurons.tables import LOCALIZATION


def closing_words(
    results: str, page: str, cohorts: Sequence[str], traced: Sequence[str], logs: Sequence[str] = ()
) -> str:
    """Where the results are. The target may have been any, so only what exists is named.

    The warnings in the `logs` are repeated, since they have scrolled away by then.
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
        cohort = _existing(cohorts)
        if (fates := _existing([str(folder / FATES.path)])) is not None and len(fates):
            lines += [
                *fates_in_words(fates, cohort),
                f"Each row's fate is in {folder / FATES.path}, and in the report.",
            ]
        lines += small_samples(cohort, _existing(traced))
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
