"""What an experiment declares. Its target, its exports, its claims and its part of the report follow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Literal

from recallscope.report.claims.declare import Claim
from recallscope.report.layouts import Layout
from recallscope.tables.schema import Table


@dataclass(frozen=True)
class Experiment:
    name: str
    """Also its Snakemake target."""
    study: Literal["twohop", "commonsense"]
    title: str
    text: str
    _: KW_ONLY
    figures: Mapping[str, Sequence[Table]] = field(default_factory=dict)
    """Each figure's name, and the final tables that hold its numbers."""
    leading: Sequence[str] | None = None
    """The figures that the report shows at once, by default all. It folds the others."""
    tables: Sequence[Table] = ()
    """Final tables that no figure shows."""
    claims: Sequence[Claim] = ()
    layouts: Mapping[str, Layout] = field(default_factory=dict)
    """Wide tables as a paper prints them."""
    folder: Path = Path()
    """Where it is declared. The registry fills this in."""

    @property
    def final_tables(self) -> dict[str, Table]:
        return {table.name: table for own in (*self.figures.values(), self.tables) for table in own}

    def leads_with(self, figure: str) -> bool:
        return self.leading is None or figure in self.leading

    def caption(self, figure: str) -> Path:
        """A title, an empty line and the text."""
        return self.folder / "captions" / f"{figure}.rst"


def final_tables_of(experiments: Iterable[Experiment]) -> dict[str, Table]:
    return {name: table for each in experiments for name, table in each.final_tables.items()}
