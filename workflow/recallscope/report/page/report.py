"""The report of a run: claims, each study's figures and tables, the explorers, and what made it all."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from PIL import Image

from recallscope.report.experiment import Experiment
from recallscope.report.layouts import wide_sheets
from recallscope.report.page.document import CHAIN_BUDGET, ITEM_BUDGET, asset, write_page
from recallscope.report.page.packing import Entry, Record, grouped, pack, pack_entries
from recallscope.report.sheets import long_sheet, printed
from recallscope.report.statistics import MINIMUM_CLUSTERS
from recallscope.tables.catalogue import final_table
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS
from recallscope.tables.fates import FATES, STUDIED
from recallscope.tables.schema import Table

TABLE_ROWS = 2000  # of each final table
DROPPED_ROWS = 100  # for each model, source and fate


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


def write_report(path: str | Path, report: Report) -> None:
    own = {name: table for each in report.experiments for name, table in each.final_tables.items()}
    tables = {name: own.get(name) or final_table(name) for name in sorted(report.tables)}
    blocks = {f"table-{name}": pack(_table(tables[name], frame)) for name, frame in report.tables.items()}
    blocks |= pack_entries("chains", report.chains, CHAIN_BUDGET)
    blocks |= pack_entries("items", report.items, ITEM_BUDGET)
    claims = report.tables.get("claims", CLAIMS.frame())
    write_page(
        path,
        "report.html",
        blocks,
        report.conditions,
        title="Does the model recall what it knows while it reasons?",
        report=report,
        claims={study: list(grouped(own, "claim").values()) for study, own in claims.groupby("study")},
        claim_tests=grouped(report.tables.get("claim_tests", CLAIM_TESTS.frame()), "model", "claim"),
        verdicts=claims.verdict.value_counts().to_dict(),
        minimum_clusters=MINIMUM_CLUSTERS,
        studies=_studies(report),
        common=_as_yaml(report.settings["common"]),
        dropped=_dropped(report.tables.get("fates", FATES.frame())),
        made_with=_as_yaml(report.made_with),
        models=report.models.to_dict("records"),
        tables=tables,
    )


def _dropped(fates: pd.DataFrame) -> list[Record]:
    groups = fates[fates.fate != STUDIED].groupby(["model", "dataset", "fate"], sort=False)
    return [
        {"model": model, "dataset": dataset, "fate": fate, "count": len(own)}
        | {"rows": own.head(DROPPED_ROWS).to_dict("records")}
        for (model, dataset, fate), own in groups
    ]


def _studies(report: Report) -> list[Record]:
    return [
        study
        | {"name": name, "settings": _as_yaml(report.settings[name]), "sizes": _sizes(name, report)}
        | {
            "sections": {
                each.name: _section(each, report) for each in report.experiments if each.study == name
            }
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
        "sheets": list(wide_sheets(experiment.layouts, report.tables).values()),
        "figures": [_figure(drawn[name], experiment, report) for name in experiment.figures if name in drawn],
    }


def _sizes(study: str, report: Report) -> list[str]:
    if study == "twohop":
        chains = pd.Series([entry.listed["model"] for entry in report.chains]).value_counts(sort=False)
        return [f"{model}: {count:,} chains" for model, count in chains.items()]
    items = pd.DataFrame([entry.listed for entry in report.items], columns=["model", "dataset", "traced"])
    return [
        f"{model} on {dataset}: {len(own):,} items answered, {own.traced.sum():,} traced"
        for (model, dataset), own in items.groupby(["model", "dataset"], sort=False)
    ]


def _figure(path: str, experiment: Experiment, report: Report) -> Record:
    name, packed = Path(path).stem, io.BytesIO()
    title, _, caption = experiment.caption(name).read_text("utf-8-sig").partition("\n\n")
    tables = [table.name for table in experiment.figures[name] if table.name in report.tables]
    with Image.open(path) as image:
        # Every pixel is kept, in less than half of the PNG's bytes.
        image.convert("RGB").save(packed, "WEBP", lossless=True, method=1, quality=20)
        width, height = image.size
        # Drawing leaves in the file its own n, or why it has nothing to show.
        about, empty = image.info.get("Description", ""), image.info.get("Warning", "")
    if tables and not about:  # it was drawn with plain matplotlib, which counts nothing
        about = _range_of_n(tables[0], report.tables[tables[0]])
    return {
        "name": name,
        "title": title,
        "caption": empty or " ".join(f"{caption} {about}".split()),
        "empty": bool(empty),
        "leads": experiment.leads_with(name) and not empty,
        "image": base64.b64encode(packed.getvalue()).decode(),
        "width": width,
        "height": height,
        "tables": tables,
    }


def _range_of_n(name: str, table: pd.DataFrame) -> str:
    if "n" not in table or table.n.isna().all():
        return ""
    ends = sorted({int(table.n.min()), int(table.n.max())})
    return f"In the table {name}, n = {' to '.join(f'{n:,}' for n in ends)}."


def _table(table: Table, frame: pd.DataFrame) -> Record:
    sheet = long_sheet(table.name, frame.head(TABLE_ROWS), table)
    rows = [list(map(printed, row)) for row in sheet.rows]
    return {"columns": sheet.names, "numeric": sheet.numeric, "rows": rows, "total": len(frame)}


def _as_yaml(settings: Any) -> str:
    return yaml.safe_dump(settings, allow_unicode=True, default_flow_style=None, width=80)
