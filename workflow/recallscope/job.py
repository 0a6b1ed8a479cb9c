"""What a workflow script sees of its job: declared settings, inputs, outputs, the model and saved work."""

import errno
import gc
import logging
import os
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

import pandas as pd
from pydantic import TypeAdapter

from recallscope.config.models import ModelSettings, Runtime
from recallscope.errors import RecallscopeError
from recallscope.progress import CLOCK, job_title
from recallscope.tables.parquet import inherited_provenance, read_provenance, read_table, write_table
from recallscope.tables.schema import Table
from recallscope.tables.store import Store

if TYPE_CHECKING:
    from recallscope.model.model import Model

T = TypeVar("T")
log = logging.getLogger("recallscope")
_BFLOAT16_VERSION = 2
"""Of what a bfloat16 model computes in float32. Replies under two roundings differ without any edit."""


class Job:
    def __init__(self, snakemake: Any) -> None:
        self.input, self.output, self.wildcards = snakemake.input, snakemake.output, snakemake.wildcards
        self.threads: int = snakemake.threads
        self.results = Path(snakemake.config.get("results", "results")).expanduser()
        self.runtime = Runtime.model_validate(snakemake.config.get("runtime", {}))
        self.config: Mapping[str, Any] = snakemake.config
        """The settings as given, for those that change no result and so must cause no rerun."""
        self._rule: str = snakemake.rule
        self._settings: dict[str, Any] = snakemake.params.get("settings", {})

    @overload
    def setting(self, name: str) -> Any: ...
    @overload
    def setting(self, name: str, kind: type[T]) -> T: ...
    def setting(self, name: str, kind: Any = Any) -> Any:
        """A setting that the rule declares. Others are out of reach, so none can change without a rerun."""
        if name not in self._settings:
            raise RecallscopeError(f"The rule has no setting '{name}' in its `params: settings=use(...)`.")
        return TypeAdapter(kind).validate_python(self._settings[name])

    def paths(self, name: str) -> list[str]:
        """The files of a named input, be they none, one or many."""
        files = self.input.get(name) or []
        return [files] if isinstance(files, str) else list(files)

    def read(self, name: str, without: Collection[str] = (), **wanted: Any) -> pd.DataFrame:
        """An input's table. To save memory, it can lack columns, and hold only the rows with some values."""
        if not self.paths(name):
            raise RecallscopeError(f"The rule has no input named '{name}'.")
        return read_table(*self.paths(name), without=without, where={k: [v] for k, v in wanted.items()})

    def write(
        self, name: str, table: Table, rows: pd.DataFrame | Iterable[Mapping[str, Any]]
    ) -> pd.DataFrame:
        """Writes a named output, and returns it as it would be read."""
        if not self.output.get(name):
            raise RecallscopeError(f"The rule has no output named '{name}'.")
        frame = table.frame(rows)
        write_table(self.output[name], table, frame, self.provenance)
        return frame

    def save(self, table: Table, rows: pd.DataFrame | Iterable[Mapping[str, Any]]) -> pd.DataFrame:
        """`write`, to the output that has the table's name."""
        return self.write(table.name, table, rows)

    def store(self, name: str, *scope: Any) -> Store:
        """Saved work, scoped by the rule's `version` and whatever else is given."""
        if self.paths("model") and self.read("model")["dtype"].iloc[0] == "bfloat16":
            scope = (*scope, _BFLOAT16_VERSION)
        return Store(self.results / "cache" / name, self._settings.get("version"), *scope)

    def note_prompts(self, model: str, prompting: str, form: str) -> None:
        """Says in the log, and in the provenance of what is written from now on, how a model is prompted."""
        log.info("Under %s, %s gets %s", prompting, model, form)
        self.provenance["models"].setdefault(model, {})[f"{prompting}_prompts"] = form

    @cached_property
    def model(self) -> "Model":
        """The model that the input `model` pins, with the input `delta` applied if there is one."""
        pin = self.read("model").iloc[0]
        return self.load({**pin, "delta": self.input.get("delta", pin["delta"])})

    def load(self, pin: Mapping[str, Any]) -> "Model":
        import torch

        from recallscope.loading import load_pinned
        from recallscope.model.batching import reuse_freed_memory
        from recallscope.model.devices import describe

        torch.set_num_threads(self.threads)
        reuse_freed_memory()
        # oneDNN keeps a kernel for each of 1,024 matrix shapes, which adds 700 MB as a long job goes on.
        for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(cache, "32")
        model = load_pinned(pin, self.runtime)
        self.check_own_models()  # again, since loading takes minutes
        log.info("%s runs on %s", model.name, describe(model.device))
        return model

    def check_own_models(self) -> None:
        """New weights' answers must never be saved under the old ones' revision."""
        from recallscope.services.model_sources import local_revision

        for path in (path for path in map(Path, self.input) if path.parent == self.results / "models"):
            pinned = read_provenance(path).get("settings", {}).get("fetch_model", {})
            if pinned.get("files") and pinned["files"] != local_revision(ModelSettings(**pinned["model"])):
                raise RecallscopeError(
                    f"The files of {path.stem} have changed during this run. Run it again."
                )

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """The settings of this rule and of every rule upstream, and the models' revisions."""
        made = [path for path in map(Path, self.input) if path.is_relative_to(self.results)]  # not the user's
        return inherited_provenance(made, self._rule, self._settings)


def _mark_warning(record: logging.LogRecord) -> bool:
    record.kind = "Warning: " if record.levelno == logging.WARNING else ""
    return True


@contextmanager
def start() -> Iterator[Job]:
    """Runs a script's body with logging set up, and ends a user's error with its message alone."""
    snakemake = sys.modules["__main__"].snakemake  # put there by the `script:` directive
    if not snakemake.log:
        sys.exit(f'The rule {snakemake.rule} needs `log: log_file("NAME")`, with its wildcards in the name.')
    path = Path(snakemake.log[0])
    # Snakemake deletes a job's log before a retry. A second link keeps it until an attempt ends well.
    kept = path.with_suffix(f".failed-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    handlers: list[logging.Handler] = [logging.FileHandler(path, encoding="utf-8")]
    try:
        kept.hardlink_to(path)
    except OSError:
        handlers.append(logging.FileHandler(kept, encoding="utf-8"))
    console = logging.StreamHandler()
    for handler in [*handlers, console]:
        # Jobs of one rule share the console, so it needs their wildcards too.
        title = job_title(snakemake.rule, snakemake.wildcards) if handler is console else snakemake.rule
        handler.setFormatter(
            logging.Formatter("%(asctime)s %(job)s: %(kind)s%(message)s", CLOCK, defaults={"job": title})
        )
        handler.addFilter(_mark_warning)
        log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        job = Job(snakemake)
        if job.paths("model"):
            job.check_own_models()
        yield job
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            log.error("The disk is full. Finished work is saved: free some space and run again.")
        else:
            log.error("%s", error, exc_info=not isinstance(error, RecallscopeError))
        sys.exit(1)
    with suppress(FileNotFoundError):
        kept.unlink()
    gc.freeze()  # at exit, Python would spend most of a second searching torch's modules for garbage
