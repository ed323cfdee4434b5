"""Starts the agent's command once for each turn, and gathers what it prints."""

import asyncio
import os
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from tooltape.evals.context import PreparedCase
from tooltape.evals.grading.grader import ANSWER_CUT, LONGEST_ANSWER_BYTES
from tooltape.evals.trials.driver import AgentReply, History
from tooltape.evals.trials.redelivery import redelivered
from tooltape.launch.replayed import launched_against
from tooltape.transports.replayer.server import Replayer
from tooltape.wire import jsontext

_KEPT_END_BYTES = 2**20
_LONGEST_VARIABLE_BYTES = 120_000  # Linux refuses to start a process with a longer one


@dataclass(frozen=True)
class CommandDriver:
    """An agent that reads one message, prints its answer and exits."""

    prepared: PreparedCase
    replayer: Replayer
    number: int
    workdir: Path

    async def say(self, message: str, history: History, limit_s: float) -> AgentReply:
        start = partial(self._start, message, history)
        return await redelivered(self.replayer.session.kill_switch, start, limit_s)

    async def _start(self, message: str, history: History, limit_s: float) -> AgentReply:
        context, deadline = self.prepared.context, time.monotonic() + limit_s
        # Files, not pipes: an agent that prints much, or reads nothing, cannot block.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(message.encode())
            stdin.seek(0)
            options: dict[str, Any] = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
            options |= {"cwd": context.root, "variables": self._variables(message, history)}
            async with launched_against(self.replayer, context.command, **options) as agent:
                try:
                    with self.replayer.session.kill_switch.armed(agent.kill):
                        left_s = deadline - time.monotonic()
                        exit_code = await asyncio.wait_for(agent.wait(), left_s)
                except TimeoutError:
                    exit_code = None
            return AgentReply(_answer(stdout), _tail(stderr), exit_code)

    def _variables(self, message: str, history: History) -> dict[str, str]:
        case = self.prepared.case
        of_turn = {
            "TOOLTAPE_INSTRUCTION": message.replace("\0", ""),
            "TOOLTAPE_TURN": str(len(history) // 2),
            "TOOLTAPE_HISTORY": jsontext.dump(history),
        }
        return {
            "TOOLTAPE_CASE": case.id,
            "TOOLTAPE_CONTEXT": jsontext.dump(case.context),
            "TOOLTAPE_TRIAL": str(self.number),
            "TOOLTAPE_SEED": str(self.replayer.session.options.seed),
            "TOOLTAPE_WORKDIR": str(self.workdir),
            **{k: v for k, v in of_turn.items() if len(v.encode()) <= _LONGEST_VARIABLE_BYTES},
        }


def _answer(file: IO[bytes]) -> str:
    """One that is too long keeps its two ends, and a mark that bars a pass."""
    file.seek(0)
    if os.fstat(file.fileno()).st_size <= LONGEST_ANSWER_BYTES:
        return file.read(LONGEST_ANSWER_BYTES).decode(errors="replace")
    return file.read(_KEPT_END_BYTES).decode(errors="replace") + ANSWER_CUT + _tail(file)


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, os.fstat(file.fileno()).st_size - _KEPT_END_BYTES))
    return file.read().decode(errors="replace")
