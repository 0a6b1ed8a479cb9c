"""What has moved or been renamed since a release, and the import hook that keeps its former name working.

A row is one of these, without the leading `recallscope.`. Rows chain, so a second move only adds a row.

    "old.module": "new.module"               a module, or a package with all that is in it
    "old.module": "one.part other.part"      a module that was split; it may still exist, with fewer names
    "old.module:name": "new.module"          one name that moved
    "old.module:name": "new.module:other"    one name that was renamed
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

FORMER_NAMES = {
    "commonsense.features.latents:Reading": "commonsense.features.latents:AnchoredPrompt",
    "commonsense.features.launch": "commonsense.features.training",
    "commonsense.patching": "methods.patching",
    "model.hook_points:Place": "model.sites",
    "model.loading": "loading",
    "model.patching:Reading": "model.patching:CleanRun",
    "model.traces:Capture": "model.sites:Activations",
    "model.traces:Visit": "model.traces:Hook",
    "model.traces:Visits": "model.traces:Hooks",
    "model.workers": "distributed.launch",
    "tuning.checkpoints": "distributed.checkpoints tuning.training",
    "tuning.launch": "tuning.task",
    "tuning.processes": "distributed.team",
    "twohop.attribution": "methods.attribution",
    "twohop.quadrature": "methods.quadrature",
    "methods.quadrature:Estimate": "methods.quadrature:Quadrature",
    "methods.quadrature:Rule": "methods.quadrature:FourStepRule",
    "twohop.scores": "twohop.scores.measure",
    "twohop.interventions": "twohop.interventions.measure",
    "twohop.shortcuts": "twohop.shortcuts.classes",
    "twohop.conflicts": "twohop.conflicts.measure",
    "commonsense.tracing": "commonsense.tracing.measure",
    "twohop.assistant_writer": "twohop.data.assistant_writer",
    "twohop.candidates": "twohop.data.candidates",
    "twohop.chain_files": "twohop.data.chain_files",
    "twohop.chains": "twohop.data.chains",
    "twohop.facts": "twohop.data.facts",
    "twohop.own_chains": "twohop.data.own_chains",
    "twohop.popularity": "twohop.data.popularity",
    "twohop.questions": "twohop.data.questions",
    "twohop.wording": "twohop.data.wording",
    "tables.dataset": "twohop.data.tables",
    "report.dataset": "twohop.data.summary",
    "report.figures.dataset": "twohop.data.figures",
    "twohop.knowledge": "twohop.filter.knowledge",
    "twohop.cohort": "twohop.filter.cohort",
    "twohop.locate": "twohop.neurons.locate",
    "twohop.selection": "twohop.neurons.selection",
    "twohop.neuron_sets": "twohop.neurons.sets",
    "report.figures.neurons": "twohop.neurons.figures",
    "twohop.kn_score": "twohop.scores.kn_score",
    "report.twohop.design": "twohop.design",
    "report.page.chains": "twohop.explorer",
    "report.page.items": "commonsense.explorer",
    "report.page.jobs": "summary.page",
    "report.cautions": "summary.cautions",
    "report.claims.gather": "summary.claims",
    "report.figures.style": "report.style",
    "tables.items": "commonsense.data.tables",
    "tables.commonsense": "commonsense.tables",
    "tables.tracing": "commonsense.tracing.tables",
    "tables.features": "commonsense.features.tables",
    "report.features": "commonsense.features.summary",
    "report.figures.features": "commonsense.features.figures",
    "tables.tuning": "tuning.tables",
    "report.tuning": "tuning.summary",
    "report.figures.tuning": "tuning.figures",
    "report.twohop.neurons": "twohop.neurons.summary",
    "report.twohop.scores": "twohop.scores.summary",
    "report.twohop.interventions": "twohop.interventions.summary",
    "report.twohop.shortcuts": "twohop.shortcuts.summary",
    "report.twohop.conflicts": "twohop.conflicts.summary",
    "report.twohop.breakdown": "twohop.breakdown.summary",
    "commonsense.datasets": "commonsense.data.datasets",
    "commonsense.item_files": "commonsense.data.item_files",
    "commonsense.item_sources": "commonsense.data.item_sources",
    "commonsense.backtrace": "commonsense.tracing.backtrace",
    "commonsense.heads": "commonsense.tracing.heads",
    "commonsense.judging": "commonsense.tracing.judging",
    "commonsense.top_five": "commonsense.tracing.top_five",
    "commonsense.lens": "commonsense.tracing.lens",
    "report.tracing.summary": "commonsense.tracing.summary.catalogue",
    "commonsense.tracing.summary.stages": "commonsense.tracing.summary.lens",
    "report.tracing": "commonsense.tracing.summary",
    "report.figures.tracing": "commonsense.tracing.figures",
    "report.twohop.jobs": "twohop.design",
    "report.page.document": "twohop.explorer",
    "twohop.neurons.summary": "twohop.filter.summary",
    "tables.twohop": "twohop.columns twohop.filter.tables twohop.neurons.tables twohop.scores.tables twohop.interventions.tables twohop.shortcuts.tables twohop.conflicts.tables",
    "tables.recall": "twohop.columns twohop.filter.tables twohop.neurons.tables twohop.scores.tables twohop.interventions.tables twohop.shortcuts.tables twohop.conflicts.tables twohop.breakdown.tables",
    "report.figures.twohop": "twohop.panels twohop.scores.figures twohop.interventions.figures twohop.shortcuts.figures twohop.conflicts.figures twohop.breakdown.figures",
    "twohop.neurons.figures": "twohop.scores.figures",
    "report.layouts": "twohop.layouts tuning.layout",
    "twohop.data.facts:Chain": "twohop.data.facts:CandidateChain",
    "twohop.data.facts:Fact": "twohop.data.facts:CandidateFact",
    "config.twohop:Control": "config.twohop:ControlName",
    "commonsense.edits:Edit": "commonsense.edits:ProposedEdit",
    "commonsense.data.item_sources:Files": "commonsense.data.item_sources:ItemFiles",
    "config.base:Line": "config.base:PromptText",
    "config.tuning:Method": "config.tuning:TuningMethod",
    "config.twohop:Method": "config.twohop:AttributionMethod",
    "services.wikidata:Names": "services.wikidata:EntityNames",
    "tuning.task:Outcome": "tuning.task:TuningOutcome",
    "commonsense.features.training:Plan": "commonsense.features.training:AutoencoderPlan",
    "config.tuning:Plan": "config.tuning:ModelOverrides",
    "config.features:Position": "config.features:FeaturePosition",
    "config.twohop:Position": "config.twohop:ScorePosition",
    "services.assistant:Reply": "services.assistant:AssistantReply",
    "config.resources:Request": "config.resources:ResourceRequest",
    "services.chat:Request": "services.chat:ChatRequest",
    "commonsense.tracing.figures.layout:Row": "commonsense.tracing.figures.layout:PanelRow",
    "reading.rows:Row": "reading.rows:FileRow",
    "services.sparql:Row": "services.sparql:Bindings",
    "model.attention:Rows": "model.attention:PackedRows",
    "twohop.design:Rows": "twohop.design:RowStream",
    "commonsense.tracing.summary.run:Run": "commonsense.tracing.summary.run:TracingRun",
    "config.tuning:Run": "config.tuning:TuningRun",
    "commonsense.tracing.summary.heads:Scores": "commonsense.tracing.summary.heads:HeadScores",
    "twohop.data.popularity:Scores": "twohop.data.popularity:PopularityScores",
    "commonsense.features.figures:Sheet": "commonsense.features.figures:TextPanel",
    "config.commonsense:Source": "config.commonsense:Authorship",
    "commonsense.tracing.figures.layout:Study": "commonsense.tracing.figures.layout:TracingTables",
    "commonsense.tracing.measure:Study": "commonsense.tracing.measure:TracingOptions",
    "tuning.task:Task": "tuning.task:TuningTask",
    "services.sparql:Term": "services.sparql:RdfTerm",
    "config.features:Training": "config.features:AutoencoderTraining",
    "config.tuning:Training": "config.tuning:OptimizerSettings",
    "services.wikidata:Values": "services.wikidata:ObjectsByFact",
    "tuning.rationales:Writer": "tuning.rationales:RationaleWriter",
    "twohop.data.questions:Writer": "twohop.data.questions:TemplateWriter",
    "commonsense.tracing.summary.run:Rows": "tables.schema",
    "commonsense.tracing.summary.run": "commonsense.tables",
    "services.hub_datasets": "services.hub",
}
_PREFIX = "recallscope."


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
