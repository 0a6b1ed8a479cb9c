"""The public names, their page and the notebook."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

import recallscope

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs" / "api.md").read_text("utf-8")
NOTEBOOK = ROOT / "examples" / "one_fact.ipynb"
CLAIMS = """
assert "Tokyo" in recallscope.generate(model, prompt, max_tokens=2)
assert "Tokyo" not in recallscope.generate(model, prompt, neurons=neurons, max_tokens=8)
assert "Paris" in plain and "Paris" not in suppressed
assert " capitals" in set(promoted.token) and " Tokyo" not in set(promoted.token)
assert lens[-1, -1] == lens.max() > -1 and lens[:20].max() < -10
assert effects[:23, -2].max() < -20 and effects[23:, -1].max() < -15 and effects[:23, -1].min() > -3
assert heads.abs().amax(1).argmax() == heads.amin(1).argmin() == 23
"""
"""What the notebook's text says of its results."""


def entry(name, value):
    """How the page's tables write a name: a function with its arguments and their defaults."""
    if not inspect.isfunction(value):
        return name
    signature = inspect.signature(value)
    plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return name + str(inspect.Signature(plain)).replace("'", '"')


def test_the_page_lists_exactly_the_public_names_with_their_arguments():
    names = [entry(name, getattr(recallscope, name)) for name in recallscope.__all__]
    names += [entry(f"plot.{name}", getattr(recallscope.plot, name)) for name in recallscope.plot.__all__]
    listed = re.findall(r"^\| `(?!model\.)(.+?)` \|", PAGE, re.MULTILINE)
    assert sorted(listed) == sorted(names)
    assert set(recallscope._HOMES) <= set(recallscope.__all__) <= set(dir(recallscope))


def test_a_model_has_what_the_page_says(tiny):
    named = set(re.findall(r"`model\.(\w+)", PAGE))
    assert "nnsight" in named
    assert named <= set(dir(tiny("gpt2")))


def test_importing_needs_no_torch_and_plots_leave_matplotlibs_settings_alone():
    code = """
import sys, recallscope
assert not {"torch", "pandas", "matplotlib"} & set(sys.modules)
import matplotlib
before = matplotlib.rcParams.copy()
recallscope.plot.lens, recallscope.Explanation
assert "torch" not in sys.modules
assert [key for key in before if key != "backend" and before[key] != matplotlib.rcParams[key]] == []
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_notebook_runs_on_public_names_alone(tmp_path, monkeypatch):
    notebook = nbformat.read(NOTEBOOK, 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    code = "\n".join(cell.source for cell in cells)
    assert set(re.findall(r"\brecallscope\.(\w+)", code)) <= set(recallscope.__all__)
    assert set(re.findall(r"\bmodel\.\w+", code)) <= set(re.findall(r"`(model\.\w+)", PAGE))
    assert "from recallscope" not in code

    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in cells for output in cell.outputs]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == code.count("recallscope.plot.")
