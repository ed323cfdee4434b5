import asyncio
import os
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from tooltape import garbage_collection
from tooltape.client.notices import posted
from tooltape.launch.environment import Mode
from tooltape.launch.process import Agent, launched
from tooltape.text import say
from tooltape.transports import certificates

Launch = Callable[[Sequence[str], Mapping[str, str]], AbstractAsyncContextManager[Agent]]

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_PASSED_ON = (signal.SIGUSR1, signal.SIGUSR2, signal.SIGWINCH)
_SIGNALS_BEFORE_KILL = 3
_INSISTING_S = 5.0  # an interactive agent may take any number of Ctrl-Cs, spread over its run


class Foreground:
    """The terminal's side of `record` and `replay`. It takes over its event loop's signals."""

    def __init__(self) -> None:
        garbage_collection.settle()
        self.interrupted = asyncio.Event()
        self._agent: Agent | None = None
        self._stop_signals: list[tuple[float, int]] = []
        for number in (*_STOPPING, *_PASSED_ON):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                asyncio.get_running_loop().add_signal_handler(number, self._on_signal, number)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTSTP, self._suspend)

    @property
    def was_terminated(self) -> bool:
        """By a service manager, which expects work in hand to be finished, unlike Ctrl-C."""
        return [number for _, number in self._stop_signals] == [signal.SIGTERM]

    def _suspend(self) -> None:
        """Ctrl-Z. An agent left running would read what is typed to the shell."""
        self._on_signal(signal.SIGSTOP)
        os.kill(os.getpid(), signal.SIGSTOP)
        self._on_signal(signal.SIGCONT)

    def _on_signal(self, number: int) -> None:
        if number in _STOPPING:
            self.interrupted.set()
            now = time.monotonic()
            self._stop_signals.append((now, number))
            recent = sum(now - then < _INSISTING_S for then, _ in self._stop_signals)
            if recent >= _SIGNALS_BEFORE_KILL:
                number = signal.SIGKILL
        if self._agent:
            self._agent.send_signal(number)

    async def attend(
        self, command: Sequence[str], environment: Mapping[str, str], launch: Launch = launched
    ) -> int | None:
        """The command's exit code; with no command, None once a signal has come."""
        if not command:
            await self.serve(environment["TOOLTAPE_URL"], "record", Path())
            return None
        async with launch(command, environment) as agent:
            return await self.follow(agent)

    async def serve(
        self, url: str, mode: Mode, root: Path, local_tools: Sequence[str] = ()
    ) -> None:
        """Until a signal comes."""
        with posted(url, mode, root):
            say([f"listening on {url}; stop with Ctrl-C"])
            say([f"  for HTTPS, clients must trust {certificates.authority_certificate()}"])
            say([f"  for function tools and stdio servers, set TOOLTAPE_URL={url}"])
            if local_tools:
                names, cure = ", ".join(local_tools), "tooltape.wrap_frameworks()"
                say([f"  local tools ({names}) run for real unless the agent first calls {cure}"])
            await self.interrupted.wait()

    async def follow(self, agent: Agent) -> int:
        """Pass signals on to it until it ends."""
        self._agent = agent
        for _, number in self._stop_signals:  # they came while it was starting
            agent.send_signal(number)
        try:
            return await agent.wait()
        finally:
            self._agent = None
