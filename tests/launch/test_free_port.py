"""The port that a replay picks is never that of a recorded API, whose calls it would refuse."""

import asyncio
import socket

import httpx
import pytest

from tests.support.offline import exchange
from tooltape import Replay
from tooltape.launch.replayed import launched_against
from tooltape.transports.listening import listen
from tooltape.transports.replayer.server import Replayer


@pytest.fixture
def url(offline, monkeypatch):
    """Of a recorded API, whose port is the next that the system hands out."""
    with listen(0) as api:
        port = api.getsockname()[1]
    offline.record(exchange(f"GET http://127.0.0.1:{port}/orders/7", {"id": 7}))
    create_server = socket.create_server

    def once(address, **options):
        monkeypatch.setattr(socket, "create_server", create_server)
        return create_server((address[0], port), **options)

    monkeypatch.setattr(socket, "create_server", once)
    return f"http://127.0.0.1:{port}/orders/7"


def test_in_a_block(offline, url):
    with Replay(offline.folder / "tape.jsonl") as replay:
        assert httpx.get(url, proxy=replay.url, trust_env=False).json() == {"id": 7}


def test_around_a_command(offline, url):
    session = offline.replay().session

    async def run():
        async with launched_against(Replayer(session), ["curl", "-s", url]) as agent:
            await agent.wait()

    asyncio.run(run())
    assert session.trace.summary.sources == {"recorded": 1}
