"""One call of a function tool inside a run."""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing, suppress
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import quote

from tooltape.client import inner_calls, protocol
from tooltape.client.finding import Run
from tooltape.client.link import Link, warn_once
from tooltape.client.plain import UnstorableError, plain
from tooltape.client.raised import ToolCallError, UnfitResultError, described, rebuilt
from tooltape.client.signatures import Annotation, scalar_kind
from tooltape.client.typed import MissingFieldError, Restorer
from tooltape.errors import TooltapeError

_PLAIN_TYPES = (type(None), bool, int, float, str, list, dict)


class Reply(NamedTuple):
    """What a replay, or a recorder that holds the call back, has answered."""

    status: int
    body: bytes
    is_json: bool
    retry_after: str


class Invocation:
    """Asks the run, and then either gives its answer or runs the body and reports the outcome."""

    def __init__(
        self, run: Run, name: str, arguments: Mapping[str, Any], returns: Any, effect: str | None
    ) -> None:
        self._name, self._link = name, Link(run)
        self._returns = returns if isinstance(returns, Annotation) else Annotation(returns, {}, {})
        self._opaque: list[str] = []
        self._arguments = json.dumps({k: self._stored(k, v) for k, v in arguments.items()}).encode()
        self._headers = {"Content-Type": "application/json"}
        if self._opaque and run.mode != "record":
            self._headers[protocol.OPAQUE_HEADER] = ",".join(map(quote, self._opaque))
        if effect:
            self._headers[protocol.EFFECT_HEADER] = effect
        self._is_replayed = run.mode == "replay"
        if self._is_replayed and (kind := scalar_kind(self._returns.hint)):
            self._headers[protocol.RETURNS_HEADER] = kind
        if run.mode != "replay":
            self._headers |= _trace_context()
            if inner_calls.is_inside() or protocol.SERVER_VARIABLE in os.environ:
                self._headers[protocol.INSIDE_HEADER] = "1"

    def name_defaults(self, names: list[str]) -> None:
        if names and self._is_replayed:
            self._headers[protocol.DEFAULTS_HEADER] = ",".join(map(quote, names))

    def carry_out(self, body: Callable[[], Any]) -> Any:
        with closing(self._link):
            if reply := self._ask():
                return self._result_of(reply)
            try:
                with inner_calls.marked(self._link.recorder):
                    result = body()
            except Exception as error:
                self._telling_of(error)()
                raise
            self._telling(result)()
            return result

    async def carry_out_async(self, body: Callable[[], Awaitable[Any]]) -> Any:
        with closing(self._link):  # which also ends the thread's wait, if this is cancelled
            try:
                reply = await in_a_thread(self._ask)
            except TimeoutError as error:
                raise _for_asyncio(error) from None
            if reply:
                return self._result_of(reply)
            try:
                with inner_calls.marked(self._link.recorder):
                    result = await body()
            except Exception as error:
                await in_a_thread(self._telling_of(error))
                raise
            await in_a_thread(self._telling(result))
            return result

    def _stored(self, argument: str, value: Any) -> Any:
        try:
            return plain(value)
        except UnstorableError as error:
            warn_once(f"{self._name}: '{argument}' holds a {error}, which is matched only by type")
            self._opaque.append(argument)
            return plain(value, or_type_name=True)

    def _ask(self) -> Reply | None:
        url, ending = f"{protocol.FUNCTIONS}/{quote(self._name, safe='')}", None
        try:
            if (answer := self._link.ask(url, self._arguments, self._headers)) is None:
                return None
            with answer:
                ending = answer.getheader(protocol.ENDING_HEADER)
                is_json = not answer.getheader("Content-Type", "").startswith("text/plain")
                wait = answer.getheader("Retry-After", "")
                reply = Reply(answer.status, answer.read(), is_json, wait)
            if reply.status == 200 and not ending:  # a recorder gives a ticket, or refuses
                self._link.pass_on()
            return reply
        except (OSError, HTTPException) as error:
            if ending == "silence":
                raise TimeoutError(f"{self._name} timed out") from None
            raise ConnectionResetError(f"{self._name} lost its connection") from error

    def _result_of(self, reply: Reply) -> Any:
        try:
            value = json.loads(reply.body) if reply.is_json else reply.body.decode(errors="replace")
        except (ValueError, RecursionError) as error:
            if reply.status < 300 and reply.status != 204:
                raise UnfitResultError(f"{self._name} gave a malformed result") from error
            value = reply.body.decode(errors="replace") or None
        if reply.status >= 300:
            raise self._failure(reply, value)
        restorer = Restorer(self._returns)
        try:
            result = restorer.restore(value)
        except MissingFieldError as error:
            raise UnfitResultError(f"{self._name}: {error}") from None
        for misfit in restorer.misfits[:1]:
            warn_once(
                f"{self._name}: {misfit}, so the agent gets it as plain data; unless a fault "
                "changed it, correct the annotation, or keep that field from the sanitizer"
            )
        return result

    def _failure(self, reply: Reply, body: Any) -> Exception:
        told = body.get("error", body) if isinstance(body, dict) else body
        told = told if isinstance(told, dict) else {"message": told}
        message = told.get("message") or (json.dumps(told) if body else "")
        if told.get("type") in ("tooltape_miss", "tooltape_refused"):
            return TooltapeError(f"{self._name} did not run: {message}".replace("tooltape: ", ""))
        if "exception" in told and reply.status == 500:
            return rebuilt(told)
        is_own = told.get("type") == "tool_error"
        error = ToolCallError(message if is_own else f"{reply.status}: {message}")
        error.status, error.body = reply.status, body
        error.retry_after = float(reply.retry_after) if reply.retry_after.isdecimal() else None
        return error

    def _telling(self, result: Any) -> Callable[[], None]:
        """The result is copied at once, since the agent may go on to change it."""
        try:
            body = json.dumps(plain(result)).encode()
        except (UnstorableError, ValueError, RecursionError) as error:
            what = f"a {error}" if isinstance(error, UnstorableError) else "too large a value"
            warn_once(f"{self._name} returned {what}, which cannot be stored; replay will miss it")
            return lambda: self._link.tell(200, b"null", incomplete="its result is not data")
        if self._returns.hint is Any and type(result) not in _PLAIN_TYPES:
            kind = type(result).__name__
            warn_once(f"{self._name} has no return annotation, so its {kind} replays as plain data")
        return lambda: self._link.tell(200, body)

    def _telling_of(self, error: Exception) -> Callable[[], None]:
        body = json.dumps({"error": described(error)}).encode()
        return lambda: self._link.tell(500, body)


def _trace_context() -> dict[str, str]:
    """A recorder with a folder of runs files the call under its trace, as it does HTTP calls."""
    with suppress(Exception):
        span = sys.modules["opentelemetry.trace"].get_current_span().get_span_context()
        if span.is_valid:
            return {"traceparent": f"00-{span.trace_id:032x}-{span.span_id:016x}-01"}
    given = os.environ.get("TRACEPARENT", "")
    return {"traceparent": given} if given.isascii() and given.replace("-", "").isalnum() else {}


async def in_a_thread(work: Callable[[], Any]) -> Any:
    """One of its own: in the loop's small pool, slow calls would hold up the others."""
    import asyncio
    from concurrent.futures import Future

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        trio = sys.modules.get("trio")
        return await trio.to_thread.run_sync(work, abandon_on_cancel=True) if trio else work()
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result((work(), None))
        except Exception as error:
            outcome.set_result((None, error))

    threading.Thread(target=run, name="tooltape-call", daemon=True).start()
    result, error = await asyncio.wrap_future(outcome)
    if error:
        raise error
    return result


def _for_asyncio(error: TimeoutError) -> TimeoutError:
    """Before Python 3.11, asyncio has a TimeoutError of its own, and an agent may catch either."""
    import asyncio

    both = tuple(dict.fromkeys((TimeoutError, asyncio.TimeoutError)))
    return type("TimeoutError", both, {})(*error.args) if len(both) > 1 else error
