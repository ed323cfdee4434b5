"""Runs a command against a replayer. Any number can run at once, each on its own port."""

import os
import socket
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

from tooltape.launch.environment import disarmed, proxied, with_java_trust
from tooltape.launch.process import Agent, launched
from tooltape.launch.provider_keys import passed_variables
from tooltape.replay import spans
from tooltape.session.replay import ReplaySession
from tooltape.tools.selection import name_fits
from tooltape.transports import certificates
from tooltape.transports.captured.intake import Intake
from tooltape.transports.captured.replayed import named_ports, replay_connection
from tooltape.transports.listening import listen, url_of
from tooltape.transports.replayer.server import Replayer


def replay_environment(
    session: ReplaySession, url: str, variables: Mapping[str, str] | None = None
) -> dict[str, str]:
    """This process's, with dummies for the secrets that need not pass, and `variables` as given."""
    passed = passed_variables(session.settings)
    guarded = disarmed(os.environ, passed)
    for name in session.settings.own_key_variables():
        if name in guarded and guarded[name] == os.environ[name] and not name_fits(name, passed):
            guarded[name] = "tooltape-dummy"
    own = {"TOOLTAPE_SPANS_URL": url + spans.PATH, **(variables or {})}
    return proxied(guarded | own, url, certificates.authority_certificate())


@asynccontextmanager
async def launched_against(
    replayer: Replayer,
    command: Sequence[str],
    *,
    variables: Mapping[str, str] | None = None,
    listener: socket.socket | None = None,
    own_ports: Collection[str] = (),
    api_ports: Collection[int] = (),
    **options: Any,
) -> AsyncIterator[Agent]:
    """Leaving the block ends the agent and all that it started, and then the serving.

    A `listener` fixes the port, which then answers both outside the agent's namespace and inside.
    `own_ports` and `api_ports` add to those that the session names. `options` are Popen's.
    """
    async with AsyncExitStack() as stack:
        named = {*named_ports(replayer.session.cassette_set), *api_ports}
        outside = listener or stack.enter_context(listen(0, avoid=named))
        port, isolated = outside.getsockname()[1], replayer.session.options.isolated
        environment = replay_environment(replayer.session, url_of(port), variables)
        replayer.session.run.bindings.note_surroundings([*command, *environment.values()])
        ports = named if isolated else set()
        if isolated:
            environment = with_java_trust(environment, certificates.authority_certificate())
        if listener or not isolated:
            await stack.enter_async_context(replayer.serving(outside))
        else:
            outside.close()  # it only chose a number that no API on this machine has
        agent = await stack.enter_async_context(
            launched(
                command,
                environment,
                isolated_port=port if isolated else None,
                named_ports=ports,
                own_ports=[*replayer.session.settings.agent.own_ports, *own_ports],
                **options,
            )
        )
        if agent.listener and agent.namespace:
            await stack.enter_async_context(replayer.serving(agent.listener))
            take, errors = partial(replay_connection, replayer), replayer.session.internal_errors
            await stack.enter_async_context(Intake(agent.namespace, take, ports, errors).serving())
            stack.push_async_callback(agent.end)
        yield agent
