"""Runs an app in the foreground."""

import signal
import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI


def serve_until_stopped(app: FastAPI, listener: socket.socket) -> None:
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", access_log=False, ws="none"))
    # uvicorn raises the signal that stopped it again, once it has shut down.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server.run([listener])
