"""Keys for mutual TLS, and a workaround that keeps TLS connections alive."""

import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

from distributed import Security
from tornado.iostream import SSLIOStream


def write_keys(folder: Path) -> Security:
    """Without TLS, whoever reaches the scheduler's port, even on loopback, runs code as us."""
    made, cert, key = Security.temporary(), folder / "cert.pem", folder / "key.pem"
    for file, content in (cert, made.tls_ca_file), (key, made.tls_worker_key):
        file.touch(0o600)
        file.write_text(content)
    roles = ("client", "scheduler", "worker")
    files = {f"tls_{role}_{file.stem}": str(file) for role in roles for file in (cert, key)}
    return Security(require_encryption=True, tls_ca_file=str(cert), **files)


@cache
def isolate_connection_errors() -> None:
    """Keep one broken connection from breaking the others of its thread.

    CPython leaves a broken pipe in OpenSSL's error queue, where the thread's next read on any
    socket finds it: https://github.com/python/cpython/issues/148594.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def with_empty_queue(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(*arguments: Any) -> Any:
            # ssl has no ERR_clear_error, but calls it whenever it raises an SSLError.
            with suppress(ssl.SSLError):
                context.set_groups("none")
            return method(*arguments)

        return call

    for name in "read_from_fd", "write_to_fd":
        setattr(SSLIOStream, name, with_empty_queue(getattr(SSLIOStream, name)))


def dask_setup(server: object) -> None:
    """Dask calls this in a scheduler, nanny or worker that preloads this module."""
    isolate_connection_errors()
