"""Putting a page together: its template, style, script and data in one file."""

import base64
import hashlib
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from recallscope import __version__
from recallscope.report.page.packing import pack
from recallscope.report.sheets import Stat, printed
from recallscope.tables.files import write_text

CHAIN_BUDGET, ITEM_BUDGET = 10_000_000, 3_000_000  # bytes of full detail
_SCRIPTS = ("dom", "address", "explorer", "charts", "bridge", "chains", "items", "tables", "files", "main")


def asset(name: str) -> str:
    return (files("recallscope.report.page") / "assets" / name).read_text(encoding="utf-8")


def _with_code(text: str) -> Markup:
    """Our own documentation, whose only markup is backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def write_page(
    path: str | Path, template: str, blocks: Mapping[str, str], conditions: Mapping[str, Any], **values: Any
) -> None:
    environment = Environment(
        loader=PackageLoader("recallscope.report.page", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printed": printed, "with_code": _with_code}
    environment.tests["stat"] = lambda cell: isinstance(cell, Stat)
    script = "\n".join(asset(f"{name}.js") for name in _SCRIPTS)
    page = environment.get_template(template).render(
        style=Markup(asset("page.css")),
        script=Markup(script),
        # The browser runs this script and no other, whatever a name or a reply might hold.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        blocks={"conditions": pack(conditions), **blocks},
        version=__version__,
        **values,
    )
    write_text(path, page)
