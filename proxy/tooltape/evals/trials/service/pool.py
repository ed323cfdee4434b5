"""The services of an eval's jobs, and the calls that they make outside any trial."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from tooltape.evals.context import PreparedCase
from tooltape.evals.grading.stored import grade_folder
from tooltape.evals.results import store
from tooltape.evals.trials.record import TrialRecord
from tooltape.evals.trials.service.process import POLL_S, Service
from tooltape.text import say
from tooltape.transports.certificates import authority_certificate
from tooltape.transports.listening import url_of
from tooltape.transports.replayer.shared import StrayCall

POOL: ContextVar["ServicePool | None"] = ContextVar("service_pool", default=None)
FREE_JOB: ContextVar[Callable[[], None]] = ContextVar("free_job", default=lambda: None)
"""Lets the job take its next trial, while this one only waits for late calls."""


@dataclass
class Aftermath:
    """The calls that were held back after a trial."""

    prepared: PreparedCase
    folder: Path
    late_writes: list[str] = field(default_factory=list)
    stray_writes: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    is_stored: bool = True

    def noted(self, record: TrialRecord) -> TrialRecord:
        self.is_stored = True
        notes = [f"{tool}, held back after the trial, does not matter" for tool in self.reads]
        return replace(
            record,
            late_writes=list(self.late_writes),
            stray_writes=list(self.stray_writes),
            assumed=list(dict.fromkeys([*record.assumed, *notes])),
        )


class ServicePool:
    """At most one service for each job. A trial borrows one, and has it to itself."""

    def __init__(self) -> None:
        self.size = 1
        self.in_use = 0
        """Trials that have a service, or wait for one."""
        self.aftermaths: dict[str, Aftermath] = {}
        """By trace id."""
        self.connections: set[str] = set()
        """The sandbox addresses to which a service may still hold a connection."""
        self._services: list[Service] = []
        self._idle: list[Service] = []
        self._told: set[str] = set()

    @asynccontextmanager
    async def borrowed(
        self, prepared: PreparedCase, variables: Mapping[str, str], *, isolated: bool
    ) -> AsyncIterator[Service]:
        """`variables` are for a service that this trial starts."""
        self.in_use += 1
        try:
            service = await self._take(prepared, variables, isolated)
            try:
                yield service
            finally:
                if service.is_usable:
                    self._idle.append(service)
                else:
                    await self._drop(service)
        finally:
            self.in_use -= 1

    def tell_once(self, line: str) -> None:
        if line not in self._told:
            self._told.add(line)
            say([line])

    async def amend(self) -> None:
        """Grade again each trial after which more was held back than its record says."""
        for after in list(self.aftermaths.values()):
            if not after.is_stored and (after.folder / store.ANSWER).is_file():
                record = store.read_json(after.folder / store.RECORD, TrialRecord)
                store.write_json(after.folder / store.RECORD, record.map(after.noted))
                await asyncio.to_thread(grade_folder, after.prepared, after.folder)

    async def close(self) -> None:
        self._idle.clear()
        await asyncio.gather(*map(self._drop, list(self._services)))
        await self.amend()

    async def _take(
        self, prepared: PreparedCase, variables: Mapping[str, str], isolated: bool
    ) -> Service:
        context, settings = prepared.context, prepared.context.settings.agent
        has_own_port = context.command and (isolated or "{port}" in (settings.url or ""))
        while self._idle or len(self._services) >= (self.size if has_own_port else 1):
            if not self._idle:
                await asyncio.sleep(POLL_S)
            elif (service := self._idle.pop(0)).exit_code is None:
                return service
            else:
                self.tell_once(f"the service exited between trials, with code {service.exit_code}")
                await self._drop(service)
        if not context.command:
            self.tell_once(_not_isolated(settings.replay_port))
        self._services.append(service := Service(prepared, self._note, isolated))
        try:
            await service.start(variables)
        except BaseException:
            await self._drop(service)
            raise
        return service

    async def _drop(self, service: Service) -> None:
        try:
            await service.stop()
        finally:
            self._services.remove(service)

    def _note(self, service: Service, call: StrayCall) -> None:
        own = self.aftermaths.get(call.trace_id)
        # After the crash fault, a write that its first start did not make may be the trial's own.
        is_new_write = call.is_write and call.tool not in service.start_up_calls
        is_start_up = service.is_starting and not is_new_write
        last = None if is_start_up else self.aftermaths.get(service.last_trace_id)
        if after := own or last:
            writes = after.late_writes if own else after.stray_writes
            tools = writes if call.is_write else after.reads
            after.is_stored &= call.tool in tools
            line = f"held back {call.tool}, which the service called between trials"
        else:
            tools, line = (
                service.start_up_calls,
                f"{call.tool}, which the service called at start-up",
            )
            line = f"answered {line}" if call.is_answered else f"held back {line}"
            if not (call.is_write or call.is_answered):
                line += "; to answer such reads, set agent.start_up_reads: true"
        if call.tool not in tools:
            tools.append(call.tool)
        self.tell_once(line)


def _not_isolated(port: int | None) -> str:
    risk = "the agent at agent.url is not isolated: its calls reach real APIs, unseen, unless"
    if not port:
        return f"{risk} you set agent.replay_port and make that port its proxy"
    proxy = " ".join(f"{n}={url_of(port)}" for n in ("http_proxy", "https_proxy", "TOOLTAPE_URL"))
    return f"{risk} it runs with {proxy} SSL_CERT_FILE={authority_certificate()}"
