# Settings, and all that rule files share. Beyond this they share only their own study's common.smk.

import re
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from recallscope.bundle import ROOT
from recallscope.config.base import is_url
from recallscope.config.models import model_label
from recallscope.config.resources import ResourceRequest, model_request, shared_request
from recallscope.config.settings import load_settings
from recallscope.config.yaml_files import refuse_repeated_keys
from recallscope.console import shorten_console
from recallscope.errors import RecallscopeError
from recallscope.freshness.dag import go_by_records
from recallscope.freshness.steps import Steps
from recallscope.keys import canonical
from recallscope.registry import PACKAGE, load_experiments
from recallscope.services.model_sources import outline_of
from recallscope.tables.models import MODEL_PIN
from recallscope.tables.store import Store

if Path("config/config.yaml").exists():

    configfile: "config/config.yaml"


def out(table):
    """The path of a declared table."""
    return f"{OUT}/{table.path}"


def local_files(*places):
    """Those of the settings that name a file, as inputs: editing one reruns the rule."""
    return [place for place in places if place and not is_url(place)]


@contextmanager
def stop_on_error():
    """Ends the run with a user's error alone, and no traceback."""
    try:
        yield
    except RecallscopeError as error:
        print(error, file=sys.stderr)
        raise SystemExit(1) from None


with stop_on_error():
    for settings_file in workflow.configfiles:
        refuse_repeated_keys(settings_file)
    S = load_settings(config)
    EXPERIMENTS = {each.name: each for each in load_experiments(S.experiments, S.studies)}

OWN = [each for each in EXPERIMENTS.values() if not each.folder.is_relative_to(PACKAGE)]
OUT = Path(S.results).as_posix()
MODELS = S.models_by_label()
ENVIRONMENT = str(ROOT / "envs" / "recallscope.yaml")
MODEL_THREADS = S.cluster.cpus
# The priority of the rules on the longest path. Started late, they would leave the other cores idle.
EARLY = 1
# By an experiment's name, why these settings leave it out. An empty reason is not shown in the report.
NOT_RUN = {}
# Likewise, what its target makes besides its tables and figures.
FURTHER_OUTPUTS = {}

# Not `workflow.dryrun`: Snakemake sets that, and its executor, only after it has read the rules.
IS_REAL_RUN = workflow.is_main_process and not workflow.output_settings.dryrun
if IS_REAL_RUN and not workflow.output_settings.verbose:
    shorten_console()

# What each model allows. A real run fetches a new model's small files; a dry run assumes the best.
STUDIED = {"twohop": S.twohop.models, "commonsense": [*S.commonsense.models, *(S.tuning.models or [])]}
OUTLINES = {
    model_label(name): outline_of(
        S.model(name), Store(f"{OUT}/cache/outlines"), download=study in S.studies and IS_REAL_RUN
    )
    for study, names in STUDIED.items()
    for name in names
}
# By an experiment's name, why it can run on none of its models; and the same in a sentence for each model.
CANNOT_APPLY, LEFT_OUT = {}, []


def with_neurons(study, experiments, bridge_only=()):
    """A study's models whose heads and neurons are read. These experiments leave the others out."""
    names = list(dict.fromkeys(STUDIED[study]))
    reasons = {
        name: f"{model_label(name)} is a '{kind}' model, of which only the residual stream can be read"
        for name in names
        if (kind := OUTLINES[model_label(name)].undescribed)
    } | {name: f"{model_label(name)} is set to bridge_only" for name in bridge_only}
    if study in S.studies:
        only = "it gets only the bridge study" if study == "twohop" else "the commonsense study leaves it out"
        LEFT_OUT.extend(f"{reason}, so {only}." for reason in reasons.values())
    if all(name in reasons for name in getattr(S, study).models):
        for name in experiments:
            CANNOT_APPLY[name] = NOT_RUN[name] = (
                f"`{name}` needs heads or neurons, and {'; '.join(reasons.values())}."
            )
    return [name for name in names if name not in reasons]


# What every rule that grades replies declares.
GRADING_FILES = {
    "corrections": local_files(S.grading.corrections),
    "grading_function": local_files(S.grading.function_file),
}
# Raise the number when the built-in rule changes, and saved replies are graded again.
GRADING = {"grading": S.grading, "grading_rule": 2}

# What a rule declares to use the assistant LLM. Its script then calls `open_assistant(job)`.
#
# - `input: assistant=ASSISTANT_PIN`
# - `params: settings=use(assistant=ASSISTANT, ...)`
# - `ASSISTANT_ON_SUBMIT_HOST` as its `localrule`
# - `threads: ASSISTANT_THREADS`
# - `resources: **assistant_resources(tokens)`
ASSISTANT = S.assistant.affecting_replies()
ASSISTANT_LABELS = [model_label(name) for name in S.assistant.model_names()]
ASSISTANT_PIN = expand(out(MODEL_PIN), model=ASSISTANT_LABELS)
ASSISTANT_ON_SUBMIT_HOST = not ASSISTANT_LABELS
ASSISTANT_THREADS = MODEL_THREADS if ASSISTANT_LABELS else 1

STEPS = Steps(workflow, OUT)
if workflow.is_main_process:
    go_by_records(STEPS, read_whole=GRADING_FILES)

# Every rule starts from a copy of these. A profile could set them too, but not from the settings.
for name, value in shared_request(S.cluster).items():
    workflow.resource_settings._parsed_default_resources[name] = value


onstart:
    for sentence in LEFT_OUT:
        print(sentence, file=sys.stderr)
    try:
        if any(job.name == "find_chains" for job in workflow.dag.needrun_jobs()):
            S.dataset.check_contact(S.graph)
    except RecallscopeError as error:
        sys.exit(f"The settings cannot be used:\n  {error}")


wildcard_constraints:
    model="|".join(map(re.escape, MODELS)),
    shard=r"\d+",


def use(**settings):
    """A rule's `params: settings=`. A change to any reruns the rule; raise `version` when its method changes."""
    return canonical(settings)


def log_file(name):
    return f"{OUT}/logs/{name}.log"


def benchmark_file(name):
    return f"{OUT}/benchmarks/{name}.tsv"


def by_name(*tables):
    """Inputs or outputs that are named after their tables."""
    return {table.name: out(table) for table in tables}


def tables_of(*experiments):
    """The final tables that experiments declare, as named inputs or outputs."""
    return by_name(*(table for name in experiments for table in EXPERIMENTS[name].final_tables.values()))


def figures_of(*experiments):
    """Their figures, as PDF and PNG."""
    files = []
    for each in map(EXPERIMENTS.get, experiments):
        for name in each.figures:
            picture = report(f"{OUT}/figures/{name}.png", str(each.caption(name)), category=each.title)
            files += [f"{OUT}/figures/{name}.pdf", picture]
    return files


def refusal(reason):
    """An input that stops the run, if there is a reason. It is called only when its rule is needed."""

    def refuse(wildcards):
        sys.exit(reason)

    return refuse if reason else []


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

    return {name: resource(name) for name in ResourceRequest._fields}


def assistant_resources(tokens):
    """The cluster request of a job that passes about `tokens` tokens through a local assistant."""
    if not ASSISTANT_LABELS:
        return {}
    assistant = SimpleNamespace(model=ASSISTANT_LABELS[0])

    def for_assistant(resource):
        return lambda wildcards, attempt: resource(assistant, attempt)

    return {name: for_assistant(resource) for name, resource in model_resources(tokens).items()}
