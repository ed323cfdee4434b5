"""Takes a trial's messages to a service, and keeps the trial open for its late calls."""

import asyncio
import os
import secrets
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
from jinja2 import TemplateError
from msgspec.structs import replace

from tooltape.errors import TooltapeError
from tooltape.evals.context import PreparedCase
from tooltape.evals.grading.grader import LONGEST_ANSWER_BYTES
from tooltape.evals.trials.driver import AgentReply, History
from tooltape.evals.trials.record import TrialRecord
from tooltape.evals.trials.redelivery import redelivered
from tooltape.evals.trials.service.answer import ServiceFailedError, answer_in, decoded
from tooltape.evals.trials.service.pool import FREE_JOB, POOL, Aftermath, ServicePool
from tooltape.evals.trials.service.process import POLL_S, Service
from tooltape.replay.templates import render
from tooltape.session.replay import ReplaySession
from tooltape.transports.replayer.shared import Route
from tooltape.wire import jsontext

_OPEN_BESIDE_OTHERS_S = 10
_EXIT_WAIT_S = 1
_OPENAI_BODY = {"model": "agent", "messages": "{{ messages }}", "user": "{{ session }}"}
_UNSEEN = "no call of the agent was seen, and it is not isolated, so it may have called real APIs"


class ServiceDriver:
    """One trial's conversation with a service, under a session id and a trace id of its own."""

    def __init__(
        self, prepared: PreparedCase, session: ReplaySession, number: int, workdir: Path
    ) -> None:
        prepared.context.check_restarts(session.options.rules)
        self._prepared, self._session = prepared, session
        self._settings, self._route = prepared.context.settings.agent, Route(session)
        self._trace_id, self._cookies = secrets.token_hex(16), aiohttp.CookieJar(unsafe=True)
        self._names: dict[str, Any] = {
            "session": str(uuid.uuid4()),
            "case": prepared.case.id,
            "context": prepared.case.context,
            "trial": number,
            "seed": session.options.seed,
            "workdir": str(workdir),
        }
        self._failure = ""
        self._waits_s: list[float] = []
        """In each turn, the time that was tooltape's own."""
        self._assumed: list[str] = []

    @asynccontextmanager
    async def attached(self, folder: Path) -> AsyncIterator[None]:
        """At the block's end the service goes to the next trial, and this one lingers."""
        async with AsyncExitStack() as stack:
            if not (pool := POOL.get()):
                stack.push_async_callback((pool := ServicePool()).close)
            self._pool, self._aftermath = pool, Aftermath(self._prepared, folder)
            isolated = self._session.options.isolated
            async with pool.borrowed(self._prepared, self._variables(), isolated=isolated) as lent:
                self._service = lent
                stack.push_async_callback(self._close_route)
                async with self._as_current(lent):
                    yield
            FREE_JOB.get()()
            await self._linger()

    async def say(self, message: str, history: History, limit_s: float) -> AgentReply:
        limit_s += sum(self._waits_s)
        self._waits_s.append(0)
        deliver = partial(self._deliver, message, history)
        return await redelivered(self._session.kill_switch, deliver, limit_s)

    async def _deliver(self, message: str, history: History, limit_s: float) -> AgentReply:
        service, switch, self._failure = self._service, self._session.kill_switch, ""
        if not service.agent:
            return await self._exchange(message, history, limit_s)
        with switch.armed(service.agent.kill):
            reply = await self._exchange(message, history, limit_s)
        if switch.was_pulled:
            began = time.monotonic()
            service.proxy.switch_to(None)
            await service.stop()
            if not service.start_up_calls:  # so any call now takes up this trial's work again
                service.proxy.switch_to(self._route)
            await service.start(self._variables())
            service.proxy.switch_to(self._route)
            self._waits_s[-1] += time.monotonic() - began
        return reply

    async def _exchange(self, message: str, history: History, limit_s: float) -> AgentReply:
        service, answer, detail = self._service, "", ""
        try:
            async with asyncio.timeout(limit_s):
                answer = await self._post(message, history)
        except TimeoutError:
            service.is_usable = not service.agent
            return AgentReply(stderr=service.new_output(), exit_code=None)
        except ServiceFailedError as error:
            self._failure, detail = str(error), " ".join(error.detail.split())
        except (aiohttp.ClientError, OSError) as error:
            self._failure = f"the service's connection broke ({type(error).__name__})"
            if service.agent:
                service.is_usable = False
                with suppress(TimeoutError):
                    await asyncio.wait_for(service.agent.wait(), _EXIT_WAIT_S)
        # After each turn, so that what it does in the background is not taken for the next one's.
        began = time.monotonic()
        if not await service.wait_for_quiet(self._route):
            self._assumed.append("the calls that it was still making after its answer do no harm")
            service.is_usable = not service.agent
        self._waits_s[-1] += time.monotonic() - began
        if (code := service.exit_code) is not None:
            service.is_usable, self._failure = False, f"the service exited with code {code}"
        output = service.new_output() + (f"\n{detail}\n" if detail else "")
        return AgentReply(answer, output, (code or 1) if self._failure else 0)

    def noted(self, record: TrialRecord) -> TrialRecord:
        """With what only the driver knows. Tools' names and origins have been sanitized."""
        service, assumed = self._service, self._assumed
        assumed += [
            f"{tool}, called at start-up, does not matter" for tool in service.start_up_calls
        ]
        assumed += [
            f"its open connection to {origin}, which tooltape cannot read, does no harm"
            for origin in self._pool.connections - set(self._session.connections)
        ]
        if not service.agent and self._session.tools_met:
            assumed.append("each of its calls came to the replay, though it is not isolated")
        elif not service.agent:
            assumed.append(_UNSEEN)
            self._pool.tell_once(f"in a trial, {_UNSEEN}")
        record.assumed, record.service_failure = assumed, self._failure
        record.duration_s = round(max(0, record.duration_s - sum(self._waits_s)), 3)
        record.turns = [
            replace(turn, duration_s=round(max(0, turn.duration_s - waited_s), 3))
            for turn, waited_s in zip(record.turns, self._waits_s, strict=False)
        ]
        return self._aftermath.noted(record)

    def _variables(self) -> dict[str, str]:
        """Only a service that serves one trial may learn of it from its environment."""
        names = ("case", "trial", "seed", "workdir")
        own = {f"TOOLTAPE_{name.upper()}": str(self._names[name]) for name in names}
        own["TOOLTAPE_CONTEXT"] = jsontext.dump(self._names["context"])
        return own if self._settings.fresh_start else {}

    @asynccontextmanager
    async def _as_current(self, service: Service) -> AsyncIterator[None]:
        proxy, session = service.proxy, self._session
        if service.last_trace_id:  # what is already on its way is not this trial's
            await asyncio.sleep(POLL_S)
        session.run.bindings.note_surroundings([*service.context.command, *os.environ.values()])
        self._pool.aftermaths[self._trace_id] = self._aftermath
        proxy.routes[self._trace_id], service.last_trace_id = self._route, self._trace_id
        proxy.switch_to(self._route)
        try:
            yield
            if self._settings.fresh_start and service.is_usable:
                await service.wait_for_quiet(self._route, self._settings.linger)
        except BaseException:
            service.is_usable = not service.agent  # it may be in the middle of this trial's work
            raise
        finally:
            proxy.switch_to(None)
            service.is_usable &= not self._settings.fresh_start
            session.refused.update(proxy.take_refusals())
            session.internal_errors.update(service.holding.internal_errors)
            service.holding.internal_errors.clear()
            self._pool.connections.update(service.holding.connections, session.connections)

    async def _linger(self) -> None:
        """While other trials run, staying open costs no time."""
        began, linger = time.monotonic(), self._settings.linger
        while self._service.is_usable and (self._pool.in_use or self._route.quiet_s < linger):
            if time.monotonic() > began + linger + _OPEN_BESIDE_OTHERS_S:
                break
            await asyncio.sleep(5 * POLL_S)

    async def _close_route(self) -> None:
        self._service.proxy.routes[self._trace_id] = self._service.proxy.outside
        await self._route.close()

    async def _post(self, message: str, history: History) -> str:
        messages = [*history, {"role": "user", "content": message}]
        names = self._names | {"message": message, "messages": messages, "turn": len(history) // 2}
        try:
            body = render(self._settings.request or _OPENAI_BODY, names)
            headers = {k: str(v) for k, v in render(self._settings.headers, names).items()}
        except (TemplateError, ValueError, TypeError) as error:
            problem = f"agent.request or agent.headers cannot be filled in: {error}"
            raise TooltapeError(f"{problem}; they may name {', '.join(names)}") from None
        headers["traceparent"] = f"00-{self._trace_id}-{secrets.token_hex(8)}-01"
        self._session.turns_by_traceparent[headers["traceparent"]] = self._session.turn
        url, received = self._service.url(self._names["session"]), bytearray()
        async with (
            self._service.client(cookie_jar=self._cookies) as client,
            client.post(url, json=body, headers=headers, allow_redirects=False) as response,
        ):
            async for chunk in response.content.iter_any():
                received += chunk
                if len(received) > LONGEST_ANSWER_BYTES:
                    size = f"{LONGEST_ANSWER_BYTES >> 20} MiB"
                    raise TooltapeError(f"the service's answer is over {size}, too much to check")
        text = decoded(bytes(received), response.charset)
        if response.status >= 300:
            raise ServiceFailedError(f"the service answered HTTP {response.status}", text)
        return answer_in(text, response.content_type, self._settings.answer)
