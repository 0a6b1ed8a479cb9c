"""Descriptions of published autoencoders' latents, from Neuronpedia."""

import json
import logging
import os
import re
from collections.abc import Sequence

from recallscope.errors import RecallscopeError
from recallscope.services.downloads import StatusError, fetch
from recallscope.tables.store import Store

KEY_VARIABLE = "NEURONPEDIA_API_KEY"
log = logging.getLogger(__name__)
_WAY_OUT = "Set features.neuronpedia.enabled to false to go on without it."


def descriptions(address: str, autoencoder: str, latents: Sequence[int], store: Store) -> list[str | None]:
    """Each latent's first explanation, if it has one. `autoencoder` is an id of the form MODEL/SOURCE."""
    # The id may come from a downloaded file.
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", autoencoder, re.ASCII):
        raise RecallscopeError(f"'{autoencoder}' is no Neuronpedia id of the form MODEL/SOURCE. {_WAY_OUT}")
    pages = [f"{address.rstrip('/')}/api/feature/{autoencoder}/{latent}" for latent in latents]
    found = list(store.complete(pages, lambda some: map(_description, some), 1, "Neuronpedia's descriptions"))
    if found and not any(found):
        log.warning(
            "Neuronpedia describes none of the %d latents of '%s'. Is that its id?", len(found), autoencoder
        )
    return found


def _description(page: str) -> str | None:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    try:
        content = fetch(page, {"x-api-key": key} if key else None)
    except RecallscopeError as error:
        if isinstance(error, StatusError) and error.status == 404:
            return None
        raise RecallscopeError(f"{error} {_WAY_OUT}") from None
    try:
        feature = json.loads(content)
        texts = [each["description"] or "" for each in feature["explanations"] or []] if feature else []
        return next(filter(None, (" ".join(text.split()) for text in texts)), None)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise RecallscopeError(
            f"Neuronpedia's answer is not a feature with explanations. {_WAY_OUT}"
        ) from None
