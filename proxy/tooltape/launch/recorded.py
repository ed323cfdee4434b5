"""Runs a command in a namespace from which every connection leads to a recorder."""

from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from tooltape.launch.process import Agent, launched
from tooltape.transports.captured.intake import Intake
from tooltape.transports.captured.recorded import RecorderEntry
from tooltape.transports.listening import LOOPBACK
from tooltape.transports.recorder.server import Recorder
from tooltape.wire.urls import DEFAULT_PORTS


@asynccontextmanager
async def launched_isolated(
    recorder: Recorder,
    port: int,
    command: Sequence[str],
    environment: Mapping[str, str],
    *,
    own_ports: Collection[int | str],
    sanitized: Callable[[str], str],
) -> AsyncIterator[Agent]:
    """The recorder must be serving on `port`, which is the same inside the namespace."""
    options, tally, ports = recorder.options, recorder.writer.own_tally, [*DEFAULT_PORTS.values()]
    host = LOOPBACK if options.host == "0.0.0.0" else options.host

    def drop(reason: str) -> None:
        tally.dropped[sanitized(reason)] += 1

    entry = RecorderEntry(host, port, options.token, drop, block_writes=options.block_writes)
    async with launched(
        command, environment, isolated_port=port, named_ports=ports, own_ports=own_ports
    ) as agent:
        assert agent.namespace
        assert agent.listener
        namespace = replace(agent.namespace, sockets=[agent.listener, *agent.namespace.sockets])
        async with Intake(namespace, entry.take, ports, tally.internal_errors).serving():
            try:
                yield agent
            finally:
                await agent.end()
