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

from recallscope.bundle import ROOT
from recallscope.report.layouts import wide_sheets
from recallscope.report.page.document import CHAIN_BUDGET, ITEM_BUDGET, asset, write_page
from recallscope.report.page.packing import Entry, Record, grouped, pack, pack_entries
from recallscope.report.sheets import long_sheet, printed
from recallscope.report.statistics import MINIMUM_CLUSTERS
from recallscope.tables.catalogue import final_table
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS

TABLE_ROWS = 2000  # of each final table


@dataclass(frozen=True)
class Report:
    tables: Mapping[str, pd.DataFrame]
    """The final tables, by name."""
    figures: Sequence[str]
    """PNG files, each with a caption in workflow/report."""
    models: pd.DataFrame
    """Rows of `MODEL_PIN`."""
    settings: Mapping[str, Any]
    """Those of each study that was run, under its name, and the `common` ones."""
    chains: Sequence[Entry] = ()
    items: Sequence[Entry] = ()
    cautions: Sequence[str] = ()
    not_run: Mapping[str, str] = field(default_factory=dict)
    """Why a section of the outline is missing."""
    libraries: Mapping[str, str] = field(default_factory=dict)


def write_report(path: str | Path, report: Report) -> None:
    blocks = {f"table-{name}": pack(_table(name, frame)) for name, frame in report.tables.items()}
    blocks |= pack_entries("chains", report.chains, CHAIN_BUDGET)
    blocks |= pack_entries("items", report.items, ITEM_BUDGET)
    claims = report.tables.get("claims", CLAIMS.frame())
    write_page(
        path,
        "report.html",
        blocks,
        title="Does the model recall what it knows while it reasons?",
        report=report,
        claims={study: list(grouped(own, "claim").values()) for study, own in claims.groupby("study")},
        claim_tests=grouped(report.tables.get("claim_tests", CLAIM_TESTS.frame()), "model", "claim"),
        verdicts=claims.verdict.value_counts().to_dict(),
        minimum_clusters=MINIMUM_CLUSTERS,
        studies=_studies(report),
        common=_as_yaml(report.settings["common"]),
        models=report.models.to_dict("records"),
        tables={name: final_table(name) for name in sorted(report.tables)},
    )


def _studies(report: Report) -> list[Record]:
    """The outline, filled with what this run has."""
    figures, sheets = {Path(path).stem: path for path in report.figures}, wide_sheets(report.tables)
    outline = yaml.safe_load(asset("outline.yaml"))
    studies = [study | {"name": name} for name, study in outline.items() if name in report.settings]
    for study in studies:
        study["settings"] = _as_yaml(report.settings[study["name"]])
        study["sizes"] = _sizes(study["name"], report)
        for name, section in study["sections"].items():
            section["not_run"] = report.not_run.get(name)
            section["sheets"] = [sheets[key] for key in section.get("sheets", []) if key in sheets]
            section["figures"] = [
                _figure(figures.pop(key), [table for table in tables if table in report.tables], report)
                for key, tables in section["figures"].items()
                if key in figures
            ]
    if figures:  # one that the outline does not place is still shown
        others = [_figure(path, [], report) for path in figures.values()]
        extra = {"title": "Further figures", "text": "", "not_run": None, "sheets": [], "figures": others}
        studies[-1]["sections"]["further"] = extra
    return studies


def _sizes(study: str, report: Report) -> list[str]:
    if study == "twohop":
        chains = pd.Series([entry.listed["model"] for entry in report.chains]).value_counts(sort=False)
        return [f"{model}: {count:,} chains" for model, count in chains.items()]
    items = pd.DataFrame([entry.listed for entry in report.items], columns=["model", "dataset", "traced"])
    return [
        f"{model} on {dataset}: {len(own):,} items answered, {own.traced.sum():,} traced"
        for (model, dataset), own in items.groupby(["model", "dataset"], sort=False)
    ]


def _figure(path: str, tables: list[str], report: Report) -> Record:
    name, packed = Path(path).stem, io.BytesIO()
    title, _, caption = (ROOT / "workflow" / "report" / f"{name}.rst").read_text("utf-8").partition("\n\n")
    with Image.open(path) as image:
        # Every pixel is kept, in less than half of the PNG's bytes.
        image.convert("RGB").save(packed, "WEBP", lossless=True, method=1, quality=20)
        width, height = image.size
    return {
        "name": name,
        "title": title,
        "caption": " ".join(caption.split()),
        "image": base64.b64encode(packed.getvalue()).decode(),
        "width": width,
        "height": height,
        "tables": {table: _range_of_n(report.tables[table]) for table in tables},
    }


def _range_of_n(table: pd.DataFrame) -> str:
    if "n" not in table or table.empty:
        return ""
    low, high = int(table.n.min()), int(table.n.max())
    return f"n = {low:,}" if low == high else f"n from {low:,} to {high:,}"


def _table(name: str, frame: pd.DataFrame) -> Record:
    sheet = long_sheet(name, frame.head(TABLE_ROWS))
    rows = [list(map(printed, row)) for row in sheet.rows]
    return {"columns": sheet.names, "numeric": sheet.numeric, "rows": rows, "total": len(frame)}


def _as_yaml(settings: Any) -> str:
    return yaml.safe_dump(settings, allow_unicode=True, default_flow_style=None, width=80)
