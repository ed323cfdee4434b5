"""A replay in the foreground: around the agent's command, or until a signal comes."""

import gc
import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from socket import socket

import uvloop

from tooltape.errors import TooltapeError, bad_file
from tooltape.faults.crash import refuse_crashes
from tooltape.launch.foreground import Foreground
from tooltape.launch.process import check_command
from tooltape.launch.repeated_input import RepeatedInput
from tooltape.launch.replayed import launched_against
from tooltape.replay.options import RunOptions
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.replay import ReplaySession
from tooltape.session.settings import SessionSettings
from tooltape.text import say
from tooltape.transports import certificates
from tooltape.transports.captured.replayed import named_ports
from tooltape.transports.listening import Reverse, listen, url_of
from tooltape.transports.replayer.server import Replayer


def replay_in_foreground(
    root: Path,
    settings: SessionSettings,
    cassettes: Sequence[Path],
    options: RunOptions,
    command: Sequence[str],
    port: int,
    reverse: Reverse | None,
    upstream_ca: Path | None,
) -> Replayer:
    """The replayer comes back with its session closed."""
    has_other_sources = settings.stubs or settings.live or settings.sandbox
    if not cassettes and (options.record_misses or not has_other_sources):
        raise TooltapeError("no CASSETTE is given; name one, or declare stubs in tooltape.yaml")
    check_command(command)
    if not command:
        refuse_crashes(options.rules, "an agent that only uses its port")
    certificates.check_certificates(upstream_ca)
    if options.trace and options.trace.resolve() in [path.resolve() for path in cassettes]:
        problem = "this is a cassette, which the trace would destroy; choose another path"
        raise bad_file(options.trace, problem)
    for path in cassettes[1:]:
        if not command and not path.exists() and shutil.which(path):
            raise bad_file(path, "not a cassette; put '--' before the agent's command")

    gc.disable()  # the index is many small objects, none of which will ever be garbage
    cassette_set = CassetteSet(root, settings, cassettes)
    gc.freeze()
    gc.enable()
    unfinished = (cassette for cassette in cassette_set.index.cassettes if cassette.is_partial)
    say(f"{cassette.path} is unfinished; replaying what it has" for cassette in unfinished)
    with listen(port, avoid=named_ports(cassette_set)) as listener:
        replayer = Replayer(ReplaySession(cassette_set, options), reverse, upstream_ca)
        if command and not port:
            listener.close()
        code = None
        try:
            code = uvloop.run(
                _serve(replayer, root, command, listener if port or not command else None)
            )
        finally:
            replayer.session.close(code)
    return replayer


async def _serve(
    replayer: Replayer, root: Path, command: Sequence[str], listener: socket | None
) -> int | None:
    foreground = Foreground()
    if listener and not command:
        async with replayer.serving(listener):
            url, local = url_of(listener.getsockname()[1]), replayer.session.settings.local_tools
            await foreground.serve(url, "replay", root, local)
        return None
    if any(rule.kills_agent for rule in replayer.session.options.rules):
        return await _follow_restarts(foreground, replayer, command, listener)
    async with launched_against(replayer, command, listener=listener) as agent:
        return await foreground.follow(agent)


async def _follow_restarts(
    foreground: Foreground, replayer: Replayer, command: Sequence[str], listener: socket | None
) -> int:
    """Starts the command again after each `crash` fault. What was typed is not repeated."""
    switch, given = replayer.session.kill_switch, None if os.isatty(0) else RepeatedInput()
    while True:
        with ExitStack() as stack:
            stdin = stack.enter_context(given.from_the_start()) if given else None
            port = stack.enter_context(listener.dup()) if listener else None  # serving closes it
            async with launched_against(replayer, command, listener=port, stdin=stdin) as agent:
                with switch.armed(agent.kill):
                    code = await foreground.follow(agent)
        if not switch.was_pulled or foreground.interrupted.is_set():
            return code
        say(["the fault 'crash' killed the agent; starting it again"])
