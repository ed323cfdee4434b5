"""Serves an app over HTTPS on loopback, with a throwaway certificate."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import trustme
import uvicorn
from fastapi import FastAPI

PORT = 8443
"""The port in the committed cassettes."""


@contextmanager
def serving(app: FastAPI, authority_file: Path, port: int = 0) -> Iterator[str]:
    """Gives the origin. Clients must trust the certificate that is written to `authority_file`."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise SystemExit(f"shop: port {port}: {reason}; choose another with --port") from None
    authority = trustme.CA()
    authority_file.parent.mkdir(parents=True, exist_ok=True)
    authority.cert_pem.write_to_path(authority_file)
    certificate = authority.issue_cert("localhost", "127.0.0.1")
    with certificate.private_key_and_cert_chain_pem.tempfile() as pem:
        config = uvicorn.Config(app, ssl_certfile=pem, log_level="warning", ws="none")
        config.load()
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],))
    with listener:
        thread.start()
        try:
            yield f"https://localhost:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
