"""Settings, and the helpers that every rule file uses."""

import re
import sys
from pathlib import Path

from recallscope.bundle import ROOT
from recallscope.config.base import is_url
from recallscope.config.models import model_label
from recallscope.config.resources import model_request
from recallscope.config.settings import load_settings
from recallscope.errors import RecallscopeError
from recallscope.keys import canonical

if Path("config/config.yaml").exists():

    configfile: "config/config.yaml"


try:
    S = load_settings(config)
except RecallscopeError as error:
    print(error, file=sys.stderr)
    raise SystemExit(1) from None

OUT = Path(S.results).as_posix()
MODELS = S.models_by_label()
ENVIRONMENT = str(ROOT / "envs" / "recallscope.yaml")
MODEL_THREADS = 8


wildcard_constraints:
    model="|".join(map(re.escape, MODELS)),
    shard=r"\d+",


def out(table):
    """The path of a declared table."""
    return f"{OUT}/{table.path}"


def use(**settings):
    """A rule's `params: settings=`. A change to any reruns the rule; raise `version` when its method changes."""
    return canonical(settings)


def log_file(name):
    return f"{OUT}/logs/{name}.log"


def benchmark_file(name):
    return f"{OUT}/benchmarks/{name}.tsv"


def local_files(*places):
    """Those of the settings that name a file, as inputs: editing one reruns the rule."""
    return [place for place in places if place and not is_url(place)]


def figure_files(category, *names):
    """A figure rule's outputs. Each figure has its caption in workflow/report."""
    files = [f"{OUT}/figures/{name}.pdf" for name in names]
    for name in names:
        files.append(report(f"{OUT}/figures/{name}.png", f"../report/{name}.rst", category=category))
    return files


def model_resources(tokens, training=None):
    """The cluster request of a job that passes about `tokens` tokens (or `tokens(wildcards)`) through {model}.

    `training` is the share of the weights that the job trains, or a function of the wildcards.
    """

    def of(value, wildcards):
        return value(wildcards) if callable(value) else value

    def resource(name):
        return lambda wildcards, attempt: model_request(
            MODELS[wildcards.model], S.cluster, of(tokens, wildcards), of(training, wildcards), attempt
        )[name]

    return {name: resource(name) for name in ("gpu", "mem_mb", "runtime", "slurm_partition", "gpu_model")}
