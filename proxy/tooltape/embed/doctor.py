"""Finds out what works on this machine by trying it, on loopback only."""

import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from subprocess import DEVNULL
from typing import Any, Literal

from cryptography import x509
from msgspec import Struct

from tooltape import storage
from tooltape.errors import TooltapeError
from tooltape.launch import isolation
from tooltape.launch.clients import CLIENTS, NOT_INSTALLED, Client
from tooltape.launch.replayed import launched_against
from tooltape.layout import nearest_config
from tooltape.project import Project, ProjectSettings, load_project
from tooltape.replay.options import RunOptions
from tooltape.sanitize.key import load_key
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.replay import ReplaySession
from tooltape.session.settings import AgentSettings
from tooltape.transports import certificates
from tooltape.transports.listening import LOOPBACK
from tooltape.transports.replayer.server import Replayer

CLIENT_TIMEOUT_S = 60
_SILENT: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), DEVNULL)

Status = Literal["ok", "warning", "failed"]


class Diagnosis(Struct):
    """The result of one of the doctor's checks."""

    name: str
    status: Status
    detail: str


class DoctorReport(Struct):
    checks: list[Diagnosis]
    python: str
    """The interpreter whose clients were tried."""
    clients: list[Diagnosis]
    """Those that are installed."""

    @property
    def has_failed(self) -> bool:
        return any(check.status == "failed" for check in self.checks)


def examine(config: Path | None) -> DoctorReport:
    bare = project = Project(Path.cwd(), ProjectSettings())

    def settings() -> str:
        nonlocal project
        project = load_project(config)
        project.catalog()
        return str(config or nearest_config(project.root) or "none, so the defaults apply")

    own_files = [_attempt("authority", _authority), _attempt("key", _key)]
    checks = [_attempt("settings", settings), _isolation(project.settings.agent), *own_files]
    python = _python_of(project)
    isolates = project.settings.agent.isolate != "off" and not isolation.obstacle()
    can_serve = all(check.status == "ok" for check in own_files)
    clients = (
        asyncio.run(_try_clients(bare.cassette_set([]), python, isolates=isolates))
        if can_serve
        else []
    )
    return DoctorReport(checks, python, clients)


def _attempt(name: str, check: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(name, "ok", check())
    except TooltapeError as error:
        return Diagnosis(name, "failed", str(error))
    except OSError as error:
        remedy = "check its permissions, or set TOOLTAPE_HOME to another folder"
        return Diagnosis(name, "failed", f"{error.filename}: {error.strerror}; {remedy}")


def _isolation(agent: AgentSettings) -> Diagnosis:
    if cause := isolation.obstacle():
        if agent.isolate == "required":
            return Diagnosis("isolation", "failed", f"agent.isolate is 'required', but {cause}")
        risk = "a client that ignores the proxy can reach real APIs in replay"
        return Diagnosis("isolation", "warning", f"{cause}, so {risk}")
    if agent.isolate == "off":
        return Diagnosis("isolation", "warning", "namespaces work, but agent.isolate is 'off'")
    if lacking := isolation.gaps():
        return Diagnosis("isolation", "warning", f"the agent is isolated, but {lacking}")
    return Diagnosis("isolation", "ok", "in replay every name and connection leads to tooltape")


def _authority() -> str:
    path = certificates.authority_certificate()
    remedy = f"delete {path.parent} to get a new one"
    try:
        end = x509.load_pem_x509_certificate(path.read_bytes()).not_valid_after_utc
        certificates.context_for(path.parent, LOOPBACK)
    except (ValueError, FileNotFoundError):
        raise TooltapeError(f"its files are damaged; {remedy}") from None
    if end < datetime.now(UTC):
        raise TooltapeError(f"it expired on {end:%Y-%m-%d}; {remedy}")
    return f"{path}, valid until {end:%Y-%m-%d}"


def _key() -> str:
    source = "TOOLTAPE_KEY" if os.environ.get("TOOLTAPE_KEY", "").strip() else None
    return f"{source or storage.home() / 'key'}, fingerprint {load_key().fingerprint}"


def _python_of(project: Project) -> str:
    """The one that `agent.command` names, else the first on PATH."""
    command = project.settings.agent.command or []
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        words = []
    named = [word for word in words[:1] if Path(word).name.startswith("python")]
    named = [str(project.root / word) if os.sep in word else word for word in named]
    return next(filter(None, map(shutil.which, [*named, "python", "python3"])), sys.executable)


async def _try_clients(
    cassette_set: CassetteSet, python: str, *, isolates: bool
) -> list[Diagnosis]:
    trials = (_try(cassette_set, client, python, isolates=isolates) for client in CLIENTS)
    findings = await asyncio.gather(*trials)
    return [finding for finding in findings if finding]


async def _try(
    cassette_set: CassetteSet, client: Client, python: str, *, isolates: bool
) -> Diagnosis | None:
    """Sends it to a port of ours, which only a client that goes around the proxy reaches."""
    program = python if client.command[0] == "python" else shutil.which(client.command[0])
    if program is None:
        return None
    went_around = asyncio.Event()

    def turn_away(_: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        went_around.set()
        writer.close()

    replayer = Replayer(ReplaySession(cassette_set, RunOptions()))
    async with await asyncio.start_server(turn_away, LOOPBACK, 0) as api:
        url = f"https://{LOOPBACK}:{api.sockets[0].getsockname()[1]}"
        command = [program, *client.command[1:], url]
        async with launched_against(replayer, command, **_SILENT) as agent:
            with suppress(TimeoutError):
                if await asyncio.wait_for(agent.wait(), CLIENT_TIMEOUT_S) == NOT_INSTALLED:
                    return None
    if went_around.is_set() and isolates and await _is_captured(cassette_set, command[:-1]):
        caught = "isolated replay captures it, and so does 'record --isolate'"
        return Diagnosis(client.name, "warning", f"goes around the proxy; {caught}")
    if went_around.is_set():
        return Diagnosis(client.name, "warning", f"goes around the proxy; {client.remedy}")
    if replayer.session.trace.summary.calls:
        return Diagnosis(client.name, "ok", f"comes through by {client.way}")
    if replayer.failed_handshakes:
        return Diagnosis(client.name, "warning", "does not trust the authority in $SSL_CERT_FILE")
    return Diagnosis(client.name, "warning", "sent no request; check that it is properly installed")


async def _is_captured(cassette_set: CassetteSet, command: list[str]) -> bool:
    """Whether its request for a made-up name arrives, from inside a namespace."""
    replayer = Replayer(ReplaySession(cassette_set, RunOptions(isolated=True)))
    async with launched_against(replayer, [*command, "https://doctor.test"], **_SILENT) as agent:
        with suppress(TimeoutError):
            await asyncio.wait_for(agent.wait(), CLIENT_TIMEOUT_S)
    return replayer.session.trace.summary.calls > 0
