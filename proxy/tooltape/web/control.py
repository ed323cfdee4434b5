"""The control API of `serve`."""

import asyncio
import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, ConfigDict

from tooltape import __version__
from tooltape.diagnostics import InternalErrors
from tooltape.embed.api import Replay
from tooltape.errors import TooltapeError
from tooltape.launch.environment import proxy_variables
from tooltape.web.registry import OutsideProjectError, PathGuard, ReplayRegistry
from tooltape.wire import jsontext

_BEARER = Depends(HTTPBearer(auto_error=False))


class _ControlBody(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Opening(_ControlBody):
    cassettes: list[str] = []
    """Paths inside the project."""
    case: str | dict[str, Any] | None = None
    """A case's path or its keys. It brings its own cassettes, faults, stubs and state."""
    faults: str | list[dict[str, Any]] | None = None
    """A profile's name or path, or rules."""
    seed: int = 0
    simulate: bool = False
    tolerant: bool = False
    reverse: str | None = None
    """The API that the port stands for, as a base URL."""


class Opened(_ControlBody):
    id: str
    port: int
    url: str
    """The proxy, for the agent."""
    ca_file: str
    env: dict[str, str]
    """Variables to add to the agent's environment. Remove `no_proxy` and `NO_PROXY` from it."""


class NewFaults(_ControlBody):
    faults: str | list[dict[str, Any]]
    """A profile's name or path, or rules. An empty list ends all faults."""


class Grading(_ControlBody):
    answer: str | list[str] = ""
    """The agent's final answer, or that of each turn."""
    case: str | dict[str, Any] | None = None
    """By default, the case with which the replay was opened."""


def _json(value: Any) -> Response:
    return Response(jsontext.dump(value), media_type="application/json")


def _whole(replay: Replay) -> Response:
    trace = replay.trace
    return _json({"run": trace.run, "steps": trace.steps, "summary": trace.summary})


def _routes(registry: ReplayRegistry, paths: PathGuard, config: Path | None) -> APIRouter:
    routes = APIRouter(prefix="/replays", tags=["replays"])

    def find(replay_id: str) -> Replay:
        if (replay := registry.get(replay_id)) is None:
            raise HTTPException(404, "no such replay; it was closed, or it expired")
        return replay

    @routes.post("", status_code=201)
    def open_replay(body: Opening) -> Opened:
        """Start a replay on a port of its own."""
        replay = Replay(
            *map(paths.path, body.cassettes),
            case=None if body.case is None else paths.case(body.case),
            faults=None if body.faults is None else paths.faults(body.faults),
            seed=body.seed,
            simulate=body.simulate,
            tolerant=body.tolerant,
            reverse=body.reverse,
            config=config,
        )
        name, url, ca_file = registry.open(replay), replay.url, replay.ca_file
        port, env = int(url.rpartition(":")[2]), proxy_variables(url, ca_file)
        return Opened(id=name, port=port, url=url, ca_file=str(ca_file), env=env)

    @routes.get("")
    def list_replays() -> list[str]:
        """The ids of the open replays."""
        return registry.ids

    @routes.put("/{replay_id}/faults", status_code=204)
    def change_faults(replay_id: str, body: NewFaults) -> None:
        """From the next call on."""
        find(replay_id).set_faults(paths.faults(body.faults))

    @routes.post("/{replay_id}/turns", status_code=204)
    def next_turn(replay_id: str) -> None:
        """Later steps belong to the next turn of the conversation."""
        find(replay_id).next_turn()

    @routes.get("/{replay_id}/trace")
    def read_trace(replay_id: str) -> Response:
        """`run`, `steps` and `summary`, so far."""
        return _whole(find(replay_id))

    @routes.get("/{replay_id}/ledger")
    def read_ledger(replay_id: str) -> Response:
        """Every attempted write, so far."""
        return _json(find(replay_id).ledger)

    @routes.post("/{replay_id}/grade")
    def grade(replay_id: str, body: Grading) -> Response:
        """Grade the calls so far, and an answer. The result is that of grade.json."""
        case = None if body.case is None else paths.case(body.case)
        return _json(find(replay_id).grade(body.answer, case))

    @routes.delete("/{replay_id}")
    def close_replay(replay_id: str) -> Response:
        """Free the port, and get the final trace."""
        replay = find(replay_id)
        registry.close(replay_id)
        return _whole(replay)

    return routes


def make_app(root: Path, config: Path | None, token: str, idle_s: float) -> FastAPI:
    registry, bugs = ReplayRegistry(idle_s), InternalErrors()

    def authorize(given: Annotated[HTTPAuthorizationCredentials | None, _BEARER]) -> None:
        if not given or not hmac.compare_digest(given.credentials.encode(), token.encode()):
            raise HTTPException(
                401,
                "send the token as 'Authorization: Bearer TOKEN'",
                {"WWW-Authenticate": "Bearer"},
            )

    async def keep_expiring() -> None:
        while True:
            await asyncio.sleep(min(idle_s / 4, 5))
            with bugs.caught(), suppress(TooltapeError):  # nobody is left to read that trace
                await asyncio.to_thread(registry.expire)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        expiring = asyncio.create_task(keep_expiring())
        yield
        expiring.cancel()
        for name in registry.ids:
            await asyncio.to_thread(registry.close, name)

    # The page takes the token, so its scripts come from here and not from a CDN.
    app = FastAPIOffline(
        title="tooltape",
        version=__version__,
        lifespan=lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.include_router(
        _routes(registry, PathGuard(root), config), dependencies=[Depends(authorize)]
    )

    def refuse(_: Request, error: Exception) -> JSONResponse:
        if isinstance(error, OSError):
            return JSONResponse({"detail": f"{error}; check the path and its permissions"}, 400)
        if not isinstance(error, TooltapeError):
            return JSONResponse({"detail": bugs.note(error)}, 500)
        status = 403 if isinstance(error, OutsideProjectError) else 400
        return JSONResponse({"detail": str(error)}, status)

    for kind in (TooltapeError, OSError, Exception):
        app.add_exception_handler(kind, refuse)
    return app
