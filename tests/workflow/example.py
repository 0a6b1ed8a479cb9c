"""The worked example of docs/experiments.md, taken from the page itself."""

import re

from recallscope.bundle import ROOT

PAGE = (ROOT / "docs" / "experiments.md").read_text("utf-8")
FILES = dict(re.findall(r"^`(\S+/\S+)` [^\n]*:\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


def write_example(project):
    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    return project


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
