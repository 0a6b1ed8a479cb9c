"""What has moved or been renamed since a release, and the import hook that keeps its former name working.

A row is one of these, without the leading `recallscope.`. Rows chain, so a second move only adds a row.

    "old.module": "new.module"               a module, or a package with all that is in it
    "old.module": "one.part other.part"      a module that was split; it may still exist, with fewer names
    "old.module:name": "new.module"          one name that moved
    "old.module:name": "new.module:other"    one name that was renamed
    "old.{one,other}": "new.*"               a row for each word, which stands in for the star
"""

# ruff: noqa: E501
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

_ROWS = {
    "commonsense.data.item_files:answer_indices": "commonsense.data.answer_labels",
    "commonsense.data.item_sources:Files": "commonsense.data.item_sources:ItemFiles",
    "commonsense.edits:Edit": "commonsense.edits:ProposedEdit",
    "commonsense.features.figures:Sheet": "commonsense.features.figures:TextPanel",
    "commonsense.features.latents:Reading": "commonsense.features.latents:AnchoredPrompt",
    "commonsense.features.launch": "commonsense.features.training",
    "commonsense.features.training:Plan": "commonsense.features.training:AutoencoderPlan",
    "commonsense.patching": "methods.patching",
    "commonsense.tracing": "commonsense.tracing.measure",
    "commonsense.tracing.figures.layout:Row": "commonsense.tracing.figures.layout:PanelRow",
    "commonsense.tracing.figures.layout:Study": "commonsense.tracing.figures.layout:TracingTables",
    "commonsense.tracing.measure:Study": "commonsense.tracing.measure:TracingOptions",
    "commonsense.tracing.summary.heads:Scores": "commonsense.tracing.summary.heads:HeadScores",
    "commonsense.tracing.summary.run": "commonsense.tables",
    "commonsense.tracing.summary.run:Rows": "tables.schema",
    "commonsense.tracing.summary.run:Run": "commonsense.tracing.summary.run:TracingRun",
    "commonsense.tracing.summary.stages": "commonsense.tracing.summary.lens",
    "commonsense.tracing.top_five:Fork": "commonsense.forks",
    "commonsense.{backtrace,heads,judging,lens,top_five}": "commonsense.tracing.*",
    "commonsense.{datasets,item_files,item_sources}": "commonsense.data.*",
    "config.base:Line": "config.base:PromptText",
    "config.commonsense:Source": "config.commonsense:Authorship",
    "config.features:Position": "config.features:FeaturePosition",
    "config.features:Training": "config.features:AutoencoderTraining",
    "config.resources:Request": "config.resources:ResourceRequest",
    "config.tuning:Plan": "config.tuning:ModelOverrides",
    "config.tuning:Training": "config.tuning:OptimizerSettings",
    "config.tuning:{Method,Run}": "config.tuning:Tuning*",
    "config.twohop:Control": "config.twohop:ControlName",
    "config.twohop:Method": "config.twohop:AttributionMethod",
    "config.twohop:Position": "config.twohop:ScorePosition",
    "methods.quadrature:Estimate": "methods.quadrature:Quadrature",
    "methods.quadrature:Rule": "methods.quadrature:FourStepRule",
    "model.attention:Rows": "model.attention:PackedRows",
    "model.hook_points:Place": "model.sites",
    "model.loading": "loading",
    "model.patching:Reading": "model.patching:CleanRun",
    "model.patching:chosen_logits": "model.logits",
    "model.traces:Capture": "model.sites:Activations",
    "model.traces:Visit": "model.traces:Hook",
    "model.traces:Visits": "model.traces:Hooks",
    "model.workers": "distributed.launch",
    "reading.rows:Row": "reading.rows:FileRow",
    "report.cautions": "summary.cautions",
    "report.claims.gather": "summary.claims",
    "report.dataset": "twohop.data.summary",
    "report.figures.dataset": "twohop.data.figures",
    "report.figures.neurons": "twohop.neurons.figures",
    "report.figures.style": "report.style",
    "report.figures.tuning": "tuning.figures",
    "report.figures.twohop": "twohop.panels twohop.scores.figures twohop.interventions.figures twohop.shortcuts.figures twohop.conflicts.figures twohop.breakdown.figures",
    "report.figures.{features,tracing}": "commonsense.*.figures",
    "report.layouts": "twohop.layouts tuning.layout",
    "report.page.chains": "twohop.explorer",
    "report.page.document": "twohop.explorer",
    "report.page.items": "commonsense.explorer",
    "report.page.jobs": "summary.page",
    "report.page.packing": "tables.schema report.groups",
    "report.tracing.summary": "commonsense.tracing.summary.catalogue",
    "report.tuning": "tuning.summary",
    "report.twohop.design": "twohop.design",
    "report.twohop.jobs": "twohop.design",
    "report.twohop.{breakdown,conflicts,interventions,neurons,scores,shortcuts}": "twohop.*.summary",
    "report.{features,tracing}": "commonsense.*.summary",
    "services.assistant:Reply": "services.assistant:AssistantReply",
    "services.chat:Request": "services.chat:ChatRequest",
    "services.hub:file_digest": "services.digests",
    "services.hub:model_files": "services.model_folders",
    "services.hub:pin_model": "services.model_sources",
    "services.hub_datasets": "services.hub",
    "services.sparql:Row": "services.sparql:Bindings",
    "services.sparql:Term": "services.sparql:RdfTerm",
    "services.wikidata:Names": "services.wikidata:EntityNames",
    "services.wikidata:Values": "services.wikidata:ObjectsByFact",
    "summary.cautions:{closing_finding,closing_words}": "summary.closing",
    "tables.dataset": "twohop.data.tables",
    "tables.items": "commonsense.data.tables",
    "tables.recall": "twohop.columns twohop.filter.tables twohop.neurons.tables twohop.scores.tables twohop.interventions.tables twohop.shortcuts.tables twohop.conflicts.tables twohop.breakdown.tables",
    "tables.twohop": "twohop.columns twohop.filter.tables twohop.neurons.tables twohop.scores.tables twohop.interventions.tables twohop.shortcuts.tables twohop.conflicts.tables",
    "tables.{commonsense,tuning}": "*.tables",
    "tables.{features,tracing}": "commonsense.*.tables",
    "tuning.checkpoints": "distributed.checkpoints tuning.training",
    "tuning.launch": "tuning.task",
    "tuning.processes": "distributed.team",
    "tuning.rationales:Writer": "tuning.rationales:RationaleWriter",
    "tuning.task:{Outcome,Task}": "tuning.task:Tuning*",
    "twohop.data.facts:{Chain,Fact}": "twohop.data.facts:Candidate*",
    "twohop.data.popularity:Scores": "twohop.data.popularity:PopularityScores",
    "twohop.data.questions:Writer": "twohop.data.questions:TemplateWriter",
    "twohop.data.questions:{BLANK,DataSet,write_data_set}": "twohop.data.data_set",
    "twohop.design:Rows": "twohop.design:RowStream",
    "twohop.kn_score": "twohop.scores.kn_score",
    "twohop.neuron_sets": "twohop.neurons.sets",
    "twohop.neurons.figures": "twohop.scores.figures",
    "twohop.neurons.summary": "twohop.filter.summary",
    "twohop.shortcuts": "twohop.shortcuts.classes",
    "twohop.{assistant_writer,candidates,chain_files,chains,facts,own_chains,popularity,questions,wording}": "twohop.data.*",
    "twohop.{attribution,quadrature}": "methods.*",
    "twohop.{cohort,knowledge}": "twohop.filter.*",
    "twohop.{conflicts,interventions,scores}": "twohop.*.measure",
    "twohop.{locate,selection}": "twohop.neurons.*",
}
_PREFIX = "recallscope."
FORMER_NAMES = {
    start + word: homes.replace("*", word)
    for row, homes in _ROWS.items()
    for start, _, words in [row.removesuffix("}").partition("{")]
    for word in words.split(",")
}


def _exists(module: str) -> bool:
    path = Path(__file__).parent.joinpath(*module.split("."))
    return path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()


def _has_rows(module: str) -> bool:
    return any(f"{row}:".startswith((f"{module}:", f"{module}.")) for row in FORMER_NAMES)


def _homes(module: str) -> list[str]:
    """Where its contents went, by its own row or by that of its package."""
    package, _, leaf = module.rpartition(".")
    if module in FORMER_NAMES or not package or _exists(module):
        return FORMER_NAMES.get(module, "").split()
    moved = (f"{home}.{leaf}" for home in _homes(package))
    return [home for home in moved if _exists(home) or _has_rows(home) or _homes(home)]


def _today(module: str, name: str) -> tuple[ModuleType, str] | None:
    """The module that holds a name now, and what it is called there."""
    places = [f"{module}:{name}"]
    for place in places:
        module, _, name = place.partition(":")
        if _exists(module) and name in vars(found := import_module(_PREFIX + module)):
            return found, name
        homes = FORMER_NAMES.get(place, "").split() or _homes(module)
        onward = (home if ":" in home else f"{home}:{name}" for home in homes)
        places += [each for each in onward if each not in places]
    return None


class _Forwarding(ModuleType):
    def __getattr__(self, name: str) -> Any:
        module = self.__name__.removeprefix(_PREFIX)
        if name == "__all__" and not _exists(module):
            homes = (vars(import_module(_PREFIX + home)) for home in _homes(module))
            return [each for names in homes for each in names if not each.startswith("_")]
        # Importing a submodule first asks for it here, and must not import the homes: they may need torch.
        if not name.startswith("__") and not _exists(f"{module}.{name}") and (found := _today(module, name)):
            return getattr(*found)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


class _Remaining(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Forwarding(spec.name)


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        module = name.removeprefix(_PREFIX)
        if module == name or not (_has_rows(module) or _homes(module)):
            return None
        if _exists(module) and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _Remaining(name, str(spec.origin))
            return spec
        return ModuleSpec(name, self, is_package=True)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Forwarding(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """A module that only moved is the very same module, so that its constants can still be set."""
        former = module.__name__.removeprefix(_PREFIX)
        if len(homes := _homes(former)) == 1 and not any(
            row.startswith(f"{former}:") for row in FORMER_NAMES
        ):
            home = import_module(_PREFIX + homes[0])
            sys.modules[module.__name__] = module if hasattr(home, "__path__") else home


sys.meta_path.insert(0, _Finder())
