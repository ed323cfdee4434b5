"""Runs a command against a replayer. Any number can run at once, each on its own port."""

import os
import socket
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from tooltape.launch.environment import disarmed, proxied
from tooltape.launch.process import Agent, launched
from tooltape.replay import spans
from tooltape.transports import certificates
from tooltape.transports.listening import listen, url_of
from tooltape.transports.replayer.server import Replayer


@asynccontextmanager
async def launched_against(
    replayer: Replayer,
    command: Sequence[str],
    *,
    isolated: bool,
    pass_env: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
    listener: socket.socket | None = None,
    **options: Any,
) -> AsyncIterator[Agent]:
    """Leaving the block ends the agent and all that it started, and then the serving.

    `isolated` comes from `isolation.decide`. The agent gets this process's environment, with
    dummies for the secrets outside `pass_env`, and `variables` as they are. A `listener` fixes the
    port, which then answers both outside the namespace and inside. `options` are Popen's.
    """
    async with AsyncExitStack() as stack:
        outside = listener or stack.enter_context(listen(0))
        port = outside.getsockname()[1]
        environment = proxied(
            {
                **disarmed(os.environ, pass_env),
                "TOOLTAPE_SPANS_URL": url_of(port) + spans.PATH,
                **(variables or {}),
            },
            url_of(port),
            certificates.authority_certificate(),
        )
        if listener or not isolated:
            await stack.enter_async_context(replayer.serving(outside))
        else:
            outside.close()  # it only chose a number that no API on this machine has
        agent = await stack.enter_async_context(
            launched(command, environment, isolated_port=port if isolated else None, **options)
        )
        if agent.listener:
            await stack.enter_async_context(replayer.serving(agent.listener))
            stack.push_async_callback(agent.end)
        yield agent
