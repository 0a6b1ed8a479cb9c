"""A two-hop project on the planted model, and the things that users do to one."""

import os
import shutil
from pathlib import Path

import yaml
from safetensors.numpy import load_file, save_file

from recallscope.tables.parquet import read_provenance, read_table
from tests.twohop.planted import HOLDS, LANDS, PLANTED, TOWNS
from tests.workflow.forked import snakemake
from tests.workflow.project import clone

SETTINGS = """
studies: [twohop]
chains: chains.csv
seed: 0
cluster: {cpus: 1}
dataset: {questions: {paraphrases: 4}}
twohop:
  models: [planted]
  promptings: [no_cot]
  prompts: {shots: 1, answer_tokens: 3, reasoning_tokens: 3, cloze: false}
  shards: 1
  filter: {shards: 1}
  cohort: {size: 4}
  calibration: {testbeds: []}
  locate: {method: exact, steps: 2, shards: 1}
  placebos: {passwords: 1}
  sensitivity: {thresholds: [0.3], sharings: []}
  interventions: {factor: 2, draws: 1, doses: [], controls: [matched]}
"""
_NOT_RESULTS = {"cache", "records", "logs", "benchmarks"}


class TinyProject:
    def __init__(self, folder, model, draws=True):
        self.draws = draws
        self.folder, self.model, self.settings = clone(folder), Path(model), yaml.safe_load(SETTINGS)
        self.settings["results"] = "results"
        for name in ("planted", "second"):
            shutil.copytree(model, folder / name)
        self.write_chains(TOWNS)

    @property
    def results(self):
        return self.folder / self.settings["results"]

    def set(self, key, value):
        *sections, name = key.split(".")
        section = self.settings
        for each in sections:
            section = section.setdefault(each, {})
        section[name] = value

    def run(self, *arguments, **options):
        (self.folder / "config/config.yaml").write_text(yaml.safe_dump(self.settings))
        return snakemake(self.folder, *arguments, draws=self.draws, **options)

    def write_old(self, name, text):
        """As `mv` or `rsync -a` would: the new file is older than every result."""
        (self.folder / name).write_text(text)
        os.utime(self.folder / name, (10**9, 10**9))

    def write_chains(self, towns):
        rows = [f"{town},landof,{HOLDS[town]},tongueof,{HOLDS[HOLDS[town]]}\n" for town in towns]
        self.write_old("chains.csv", "".join(["subject,relation1,bridge,relation2,answer\n", *rows]))

    def forget(self, land):
        """Puts in weights of the same size and time, which lack one fact."""
        weights, path = load_file(self.model / "model.safetensors"), self.folder / "planted/model.safetensors"
        before = path.stat()
        for layer, neuron in PLANTED[LANDS[land]]:
            weights[f"transformer.h.{layer}.mlp.c_proj.weight"][neuron] = 0
        save_file(weights, self.folder / "new", {"format": "pt"})
        os.utime(self.folder / "new", ns=(before.st_atime_ns, before.st_mtime_ns))
        (self.folder / "new").replace(path)

    def contents(self):
        """Each result: a table's rows and provenance, an export's text, and that a figure or page exists."""
        found = {}
        for path in self.results.rglob("*"):
            name = path.relative_to(self.results)
            if path.is_dir() or name.parts[0] in _NOT_RESULTS or path.suffix == ".part":
                continue
            if path.suffix == ".parquet":
                found[str(name)] = read_table(path).to_json(double_precision=8), read_provenance(path)
            else:
                found[str(name)] = path.suffix in (".csv", ".md", ".tex") and path.read_text()
        return found
