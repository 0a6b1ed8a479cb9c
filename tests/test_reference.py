import re

import pytest
import yaml

from recallscope.bundle import ROOT
from recallscope.commonsense.tables import LENS_CURVES
from recallscope.config.settings import Settings, section_of
from recallscope.reference import PAGES, settings_page, tables_page
from recallscope.twohop.interventions.tables import INTERVENTIONS


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    current = (ROOT / "docs" / name).read_text(encoding="utf-8") == PAGES[name]()
    assert current, "run `python -m recallscope.reference`"


def meanings(section):
    for field in section.model_fields.values():
        inner = section_of(field.annotation)
        yield from meanings(inner) if inner else [field.description]


def test_every_setting_is_explained():
    page = settings_page()
    assert [
        text for text in meanings(Settings) if " ".join(text.split()) not in page.replace(r"\|", "|")
    ] == []


def test_the_printed_defaults_are_the_defaults():
    stated = {}
    for heading, body in re.findall(r"^#{2,} (.+)\n([^#]*)", settings_page(), re.MULTILINE):
        if "NAME" not in heading and "NUMBER" not in heading:
            group = stated
            for key in heading.strip("`").split(".") if "`" in heading else []:
                group = group.setdefault(key, {})
            for name, default in re.findall(r"^\| `(\w+)` \| [^|]+ \| `([^`]*)` \|", body, re.MULTILINE):
                group[name] = yaml.safe_load(default)
    assert stated["twohop"]["cohort"]["size"] == 12
    assert Settings.model_validate(stated).model_dump() == Settings().model_dump()


@pytest.mark.parametrize("table", [INTERVENTIONS, LENS_CURVES], ids=["final", "raw"])
def test_a_table_is_listed_with_its_columns(table):
    entry = tables_page().split(f"### `{table.path}`")[1].split("\n#")[0]
    assert re.findall(r"^\| `(\w+)`", entry, re.MULTILINE) == list(table.columns)
