"""A figure as the page holds it."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from PIL import Image

from recallscope.report.drawing import span
from recallscope.report.experiment import Experiment
from recallscope.report.page.packing import Record

LARGEST_PDF = 300_000  # bytes; a larger one stays in the results folder
_PIXELS_PER_INCH = 125  # on a screen, which makes a paper's 8-point type as large as the page's small print


def shown_figure(path: Path, experiment: Experiment, tables: Mapping[str, pd.DataFrame]) -> Record:
    """From its PNG. `tables` are the final ones that the page has."""
    name, packed, pdf = path.stem, io.BytesIO(), path.with_suffix(".pdf")
    title, _, caption = experiment.caption(name).read_text("utf-8-sig").partition("\n\n")
    with Image.open(path) as image:
        # Every pixel is kept, in less than half of the PNG's bytes.
        image.convert("RGB").save(packed, "WEBP", lossless=True, method=1, quality=20)
        width, height = image.size
        inches = width / image.info.get("dpi", [_PIXELS_PER_INCH])[0]
        # Drawing leaves in the file its own n, or why it has nothing to show.
        about, empty = image.info.get("Description", ""), image.info.get("Warning", "")
    shown = [table.name for table in experiment.figures[name] if table.name in tables]
    if shown and not about:  # it was drawn with plain matplotlib, which counts nothing
        first = tables[shown[0]]
        if "n" in first and first.n.notna().any():
            about = f"In the table {shown[0]}, n = {span(first.n)}."
    return {
        "name": name,
        "title": title,
        "caption": empty or " ".join(f"{caption} {about}".split()),
        "empty": bool(empty),
        "leads": experiment.leads_with(name) and not empty,
        "image": base64.b64encode(packed.getvalue()).decode(),
        "width": width,
        "height": height,
        "shown_width": round(inches * _PIXELS_PER_INCH),
        # It is no input of the job, since the date in it would make every redrawing look like a change.
        "pdf": pdf.read_bytes() if not empty and pdf.exists() and pdf.stat().st_size <= LARGEST_PDF else None,
        "tables": shown,
    }
