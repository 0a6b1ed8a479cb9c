"""nnsight's classes, imported so that an HTTP client can still be imported after them."""

# nnsight gives every object a `.save`. anyio, which httpx and openai use, then fails to define these three.
from anyio.abc import SocketAttribute  # noqa: F401
from anyio.streams.file import FileStreamAttribute  # noqa: F401
from anyio.streams.tls import TLSAttribute  # noqa: F401
from nnsight import NNsight, TransformersModel

__all__ = ["NNsight", "TransformersModel"]
