"""Oxigraph's own SPARQL server on loopback, for the benchmark and the tests."""

import socket
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_PROGRAM = Path(sysconfig.get_path("scripts")) / "oxigraph"
_SECONDS_TO_START = 60


@contextmanager
def oxigraph_server(graph: Path) -> Iterator[str]:
    """The query address of a server that holds an RDF file."""
    with TemporaryDirectory() as folder:
        subprocess.run([_PROGRAM, "load", "-l", folder, "-f", graph], check=True, capture_output=True)
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        command = [str(_PROGRAM), "serve-read-only", "-l", folder, "-b", f"127.0.0.1:{port}"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
            try:
                deadline = time.monotonic() + _SECONDS_TO_START
                while not _listens(port):
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError("Oxigraph's server did not start")
                    time.sleep(0.05)
                yield f"http://127.0.0.1:{port}/query"
            finally:
                server.kill()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
