"""Checks of what a run needs from outside. Each says what it found, or raises RecallscopeError."""

import shutil
import tempfile
from pathlib import Path

from pydantic import BaseModel

from recallscope.config.assistant import AssistantSettings
from recallscope.config.base import is_url
from recallscope.config.models import ModelSettings
from recallscope.config.resources import ASSUMED_BILLIONS, billions_of
from recallscope.config.settings import Settings
from recallscope.errors import RecallscopeError
from recallscope.services.chat import ChatRequest
from recallscope.services.model_sources import lacks_files
from recallscope.services.sparql import Endpoint
from recallscope.tables.store import Store

_DOWNLOADED_BYTES = 2  # for each parameter: models are published in 16 bits
_ANY_FACT = "SELECT ?subject WHERE { ?subject ?relation ?object } LIMIT 1"


class _Ready(BaseModel):
    ready: bool


def check_model(model: ModelSettings, downloads: list[float]) -> str:
    """Adds the gigabytes that it has yet to fetch to `downloads`."""
    billions = billions_of(model)
    size = f"{billions:.3g}B" if billions else f"taken for {ASSUMED_BILLIONS:g}B until you set its `billions`"
    if not lacks_files(model):
        return f"on disk; {size}"
    downloads.append(_DOWNLOADED_BYTES * (billions or ASSUMED_BILLIONS))
    return f"can be downloaded; {size}"


def check_graph(settings: Settings) -> str:
    settings.dataset.check_contact(settings.graph)
    if not (settings.graph and is_url(settings.graph)):
        return settings.graph or "the demo graph"
    once = settings.dataset.requests.model_copy(update={"attempts": 1})
    if not Endpoint(settings.graph, once, Store()).select(_ANY_FACT):
        raise RecallscopeError("The SPARQL endpoint answers, but holds no facts.")
    return "the endpoint answers"


def check_assistant(assistant: AssistantSettings) -> str:
    """One short request, since only that tries the key, the model's name and the credit together."""
    from recallscope.services.chat_server import ChatServer

    request = ChatRequest((("user", 'Reply with the JSON object {"ready": true}.'),), tokens=16)
    list(ChatServer(assistant).complete([request], _Ready))
    return f"{assistant.model} answered one short request"


def check_disk(folder: Path, needed_gb: float) -> str:
    existing = next(path for path in [folder.absolute(), *folder.absolute().parents] if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise RecallscopeError(f"{folder} cannot be written: {error.strerror}.") from None
    free_gb = shutil.disk_usage(existing).free / 1e9
    found = f"{folder} has {free_gb:,.0f} GB free and needs about {needed_gb:,.0f} GB"
    if free_gb < needed_gb:
        raise RecallscopeError(f"{found}.")
    return found
