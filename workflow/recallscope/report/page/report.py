"""The report of a run: claims, each study's figures and tables, the explorers, and what made it all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from recallscope.report.claims.rows import of_tested_models
from recallscope.report.experiment import Experiment, final_tables_of
from recallscope.report.exports import FORMATS
from recallscope.report.groups import grouped
from recallscope.report.layouts import wide_sheets
from recallscope.report.opening import Opening
from recallscope.report.page.document import CHAIN_BUDGET, ITEM_BUDGET, asset, write_page
from recallscope.report.page.figures import shown_figure
from recallscope.report.page.packing import Entry, Record, pack, pack_entries, pack_file
from recallscope.report.sheets import Sheet, long_sheet, printed
from recallscope.report.statistics import MINIMUM_CLUSTERS
from recallscope.tables.catalogue import final_table
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS
from recallscope.tables.fates import FATES, STUDIED

TABLE_ROWS = 2000  # of each final table
DROPPED_ROWS = 100  # for each model, source and fate
_MAIN_COLUMNS = {
    "claims": ["model", "finding", "verdict", "reason", "replication", "n"],
    "claim_tests": ["model", "claim", "role", "test", "estimate", "low", "high", "unit", "n", "paper_effect"],
}
"""Those that the page shows at first, of tables that are too wide to read whole."""


@dataclass(frozen=True)
class Report:
    tables: Mapping[str, pd.DataFrame]
    """The final tables, by name."""
    figures: Sequence[str]
    """PNG files, named as their experiments declare them."""
    models: pd.DataFrame
    """Rows of `MODEL_PIN`."""
    settings: Mapping[str, Any]
    """Those of each study that was run, under its name, and the `common` ones."""
    chains: Sequence[Entry] = ()
    items: Sequence[Entry] = ()
    cautions: Sequence[str] = ()
    not_run: Mapping[str, str] = field(default_factory=dict)
    """Why an experiment is missing."""
    libraries: Mapping[str, str] = field(default_factory=dict)
    experiments: Sequence[Experiment] = ()
    conditions: Mapping[str, Any] = field(default_factory=dict)
    """The figures' names and colours, so that a condition looks the same in the explorers."""
    calibration: Mapping[str, str] = field(default_factory=dict)
    """By claim, how often its test is right where the truth is known."""
    made_with: Mapping[str, Any] = field(default_factory=dict)
    """Each rule's settings, as the tables' provenance has them."""
    accounts: Sequence[str] = ()
    """The table `fates`, summed up."""
    opening: Opening = field(default_factory=Opening)


def write_report(path: str | Path, report: Report) -> None:
    own = final_tables_of(report.experiments)
    tables = {name: own.get(name) or final_table(name) for name in sorted(report.tables)}
    sheets = {name: long_sheet(name, frame, tables[name]) for name, frame in report.tables.items()}
    studies = _studies(report)
    sections = [section for study in studies for section in study["sections"].values()]
    figures = {figure["name"]: figure for section in sections for figure in section["figures"]}
    blocks = {f"table-{name}": pack(_table(sheet)) for name, sheet in sheets.items()}
    blocks |= {f"file-{name}": pack_file(content) for name, content in _files(sheets, sections)}
    blocks |= pack_entries("chains", report.chains, CHAIN_BUDGET)
    blocks |= pack_entries("items", report.items, ITEM_BUDGET)
    tests = grouped(report.tables.get("claim_tests", CLAIM_TESTS.frame()), "model", "claim")
    claims = list(_claim_tables(report, tests))
    drawn = (figures[name] for name in report.opening.figures if name in figures)
    write_page(
        path,
        "report.html",
        blocks,
        report.conditions,
        title="Does the model recall what it knows while it reasons?",
        first_figure=next((figure for figure in drawn if not figure["empty"]), None),
        report=report,
        claims=claims,
        claim_tests=tests,
        verdicts=Counter(verdict for table in claims for verdict in table["verdicts"]),
        minimum_clusters=MINIMUM_CLUSTERS,
        studies=studies,
        common=_as_yaml(report.settings["common"]),
        dropped=_dropped(report.tables.get("fates", FATES.frame())),
        made_with=_as_yaml(report.made_with),
        models=report.models.to_dict("records"),
        tables=tables,
    )


def _claim_tables(report: Report, tests: Mapping[Any, list[Record]]) -> Iterator[Record]:
    """Our own tests stand apart from the paper's findings, since some models get only ours."""
    claims = report.tables.get("claims", CLAIMS.frame())
    ours = [claim.name for each in report.experiments for claim in each.claims if not claim.primary]
    for (study, _), rows in claims.groupby([claims.study, claims.claim.isin(ours)], sort=False):
        shown = tested if len(tested := of_tested_models(rows)) else rows
        yield {
            "study": study,
            "findings": list(_findings(shown, tests)),
            "cites": any(
                test["paper_low"] is not None
                for key in zip(shown.model, shown.claim, strict=True)
                for test in tests[key]
            ),
            "verdicts": list(shown.verdict),
            "untested": list(rows.model[~rows.model.isin(shown.model)].unique()),
        }


def _findings(claims: pd.DataFrame, tests: Mapping[Any, list[Record]]) -> Iterator[Record]:
    """Each with its verdicts, and the contrasts that decide them, side by side for the models."""
    for rows in grouped(claims, "claim").values():
        contrasts: dict[str, Record] = defaultdict(dict)
        for test in (test for row in rows for test in tests[row["model"], row["claim"]]):
            if test["role"] == "main" and test["n"]:
                contrasts[test["test"]][test["model"]] = test
        yield {"verdicts": {row["model"]: row for row in rows}, "contrasts": contrasts}


def _files(sheets: Mapping[str, Sheet], sections: Sequence[Record]) -> Iterator[tuple[str, bytes]]:
    """What can be downloaded from the page alone. The tables are the results folder's, byte for byte."""
    for name, sheet in sheets.items():
        yield f"{name}.csv", FORMATS[".csv"](sheet).encode()
    for section in sections:
        for (name, sheet), suffix in product(section["sheets"].items(), (".csv", ".tex")):
            yield f"paper-{name}{suffix}", FORMATS[suffix](sheet).encode()
        yield from ((f"{each['name']}.pdf", each["pdf"]) for each in section["figures"] if each["pdf"])


def _dropped(fates: pd.DataFrame) -> list[Record]:
    groups = fates[fates.fate != STUDIED].groupby(["model", "dataset", "fate"], sort=False)
    return [
        {"model": model, "dataset": dataset, "fate": fate, "count": len(own)}
        | {"rows": own.head(DROPPED_ROWS).to_dict("records")}
        for (model, dataset, fate), own in groups
    ]


def _studies(report: Report) -> list[Record]:
    return [
        {
            **study,
            "name": name,
            "settings": _as_yaml(report.settings[name]),
            "sizes": _sizes(name, report),
            "sections": {
                each.name: _section(each, report) for each in report.experiments if each.study == name
            },
        }
        for name, study in yaml.safe_load(asset("studies.yaml")).items()
        if name in report.settings
    ]


def _section(experiment: Experiment, report: Report) -> Record:
    """With what this run has of the experiment."""
    drawn = {Path(path).stem: path for path in report.figures}
    return {
        "title": experiment.title,
        "text": experiment.text,
        "not_run": report.not_run.get(experiment.name),
        "sheets": wide_sheets(experiment.layouts, report.tables),
        "figures": [
            shown_figure(Path(drawn[name]), experiment, report.tables)
            for name in experiment.figures
            if name in drawn
        ],
    }


def _sizes(study: str, report: Report) -> list[str]:
    if study == "twohop":
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for chain in (entry.listed for entry in report.chains):
            has = {"the bridge study": chain["tested"], "the paper's study": chain["followed"]}
            counts[chain["model"]].update(part for part in has if has[part])
        return [
            f"{model}: {', '.join(f'{count:,} chains in {part}' for part, count in own.items())}"
            for model, own in counts.items()
        ]
    items = pd.DataFrame([entry.listed for entry in report.items], columns=["model", "dataset", "traced"])
    return [
        f"{model} on {dataset}: {len(own):,} items answered, {own.traced.sum():,} traced"
        for (model, dataset), own in items.groupby(["model", "dataset"], sort=False)
    ]


def _table(sheet: Sheet) -> Record:
    first = replace(sheet, rows=sheet.rows[:TABLE_ROWS])
    return {
        "columns": sheet.names,
        "main": _MAIN_COLUMNS.get(sheet.title, sheet.names),
        "numeric": first.numeric,
        "rows": [list(map(printed, row)) for row in first.rows],
        "total": len(sheet.rows),
    }


def _as_yaml(settings: Any) -> str:
    return yaml.safe_dump(settings, allow_unicode=True, default_flow_style=None, width=80)
