"""Putting a page together: its template, style, script and data in one file."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from recallscope import __version__
from recallscope.config.twohop import Shortcuts
from recallscope.report.figures.tracing.layout import ROLES
from recallscope.report.figures.tracing.lens import TOKENS
from recallscope.report.figures.twohop import NEURONS, PROMPTINGS
from recallscope.report.page.chains import Chains
from recallscope.report.page.packing import pack, pack_entries
from recallscope.report.sheets import Stat, printed
from recallscope.tables.files import write_text

CHAIN_BUDGET, ITEM_BUDGET = 10_000_000, 3_000_000  # bytes of full detail
_SCRIPTS = ("dom", "explorer", "charts", "chains", "items", "tables", "main")
# The figures' names and colours, so that a condition looks the same in the explorers.
_CONDITIONS = {"promptings": PROMPTINGS, "neurons": NEURONS, "roles": ROLES, "tokens": TOKENS}


def asset(name: str) -> str:
    return (files("recallscope.report.page") / "assets" / name).read_text(encoding="utf-8")


def _with_code(text: str) -> Markup:
    """Our own documentation, whose only markup is backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def write_page(path: str | Path, template: str, blocks: Mapping[str, str], **values: Any) -> None:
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
        blocks={"conditions": pack(_CONDITIONS), **blocks},
        version=__version__,
        **values,
    )
    write_text(path, page)


def write_chain_page(
    path: str | Path,
    title: str,
    summary: Sequence[str],
    chains: pd.DataFrame,
    facts: pd.DataFrame,
    neurons: pd.DataFrame,
    answers: pd.DataFrame,
    edited: pd.DataFrame,
    classes: pd.DataFrame,
    *,
    knowledge: pd.DataFrame | None = None,
    guesses: pd.DataFrame | None = None,
    tau: float = Shortcuts().tau,
) -> None:
    """The page of the first chain, under the lines of `summary`.

    The frames are those of `COHORT`, `FACTS`, `KNOWLEDGE_NEURONS`, `ANSWERS`, `EDITED`, `CLASSES`,
    `KNOWLEDGE` and `GUESSES`. Where the classes are for several τ, those for `tau` are shown.
    """
    classes = classes[classes.tau == tau] if classes.tau.nunique() > 1 else classes
    entries = Chains(chains.head(1), facts, neurons, answers, edited, classes, knowledge, guesses).entries()
    write_page(
        path, "chain.html", pack_entries("chains", entries, CHAIN_BUDGET), title=title, summary=summary
    )
