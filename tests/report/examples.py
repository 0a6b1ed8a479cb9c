"""The worked questions of docs/results.md."""

import re

from recallscope.bundle import ROOT


def run_examples(results):
    """Runs the page's code on a results folder, and returns its variables."""
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "results.md").read_text("utf-8"), re.DOTALL)
    variables = {}
    for block in blocks:
        exec(block, variables)
        variables["results"] = results
    return variables
