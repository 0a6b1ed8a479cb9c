# Settings, and the helpers that every rule file uses.

import re
import sys
from pathlib import Path

from recallscope.bundle import ROOT
from recallscope.config.base import is_url
from recallscope.config.models import model_label
from recallscope.config.resources import Request, model_request, shared_request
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
MODEL_THREADS = S.cluster.cpus

# Every rule starts from a copy of these. A profile could set them too, but not from the settings.
for name, value in shared_request(S.cluster).items():
    workflow.resource_settings._parsed_default_resources[name] = value


onstart:
    try:
        if any(job.name == "find_chains" for job in workflow.dag.needrun_jobs()):
            S.dataset.check_contact(S.graph)
    except RecallscopeError as error:
        sys.exit(f"The settings cannot be used:\n  {error}")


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
        # Snakemake may resolve a relative caption against any rule file that names the figure.
        caption = str(ROOT / "workflow" / "report" / f"{name}.rst")
        files.append(report(f"{OUT}/figures/{name}.png", caption, category=category))
    return files


def model_resources(tokens, training=None):
    """The cluster request of a job that passes about `tokens` tokens (or `tokens(wildcards)`) through {model}.

    `training` is the share of the weights that the job trains, or a function of the wildcards.
    """

    def of(value, wildcards):
        return value(wildcards) if callable(value) else value

    def request(wildcards, attempt):
        work = of(tokens, wildcards), of(training, wildcards)
        return model_request(MODELS[wildcards.model], S.cluster, S.runtime, *work, attempt)

    def resource(name):
        return lambda wildcards, attempt: getattr(request(wildcards, attempt), name)

    return {name: resource(name) for name in Request._fields}
