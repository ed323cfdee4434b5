"""Starts the agent once for each of a case's turns, and gathers what it prints."""

import asyncio
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from tooltape.evals.context import PreparedCase
from tooltape.evals.grading.grader import ANSWER_CUT, LONGEST_ANSWER_BYTES
from tooltape.launch.replayed import launched_against
from tooltape.transports.replayer.server import Replayer
from tooltape.wire import jsontext

_KEPT_END_BYTES = 2**20
_LONGEST_VARIABLE_BYTES = 120_000  # Linux refuses to start a process with a longer one


@dataclass
class Conversation:
    """What the agent printed in all its turns, and how it ended."""

    answers: list[str] = field(default_factory=list)
    stderr: str = ""
    exit_code: int | None = None
    timed_out: bool = False
    duration_s: float = 0.0


async def converse(
    prepared: PreparedCase, replayer: Replayer, number: int, workdir: Path
) -> Conversation:
    context, case, start = prepared.context, prepared.case, time.monotonic()
    deadline = start + (case.timeout or context.settings.eval.timeout)
    variables = {
        "TOOLTAPE_CASE": case.id,
        "TOOLTAPE_CONTEXT": jsontext.dump(case.context),
        "TOOLTAPE_TRIAL": str(number),
        "TOOLTAPE_SEED": str(replayer.session.options.seed),
        "TOOLTAPE_WORKDIR": str(workdir),
    }
    conversation = Conversation()
    history: list[dict[str, str]] = []
    for turn, instruction in enumerate(case.instructions):
        own = {
            "TOOLTAPE_INSTRUCTION": instruction.replace("\0", ""),
            "TOOLTAPE_TURN": str(turn),
            "TOOLTAPE_HISTORY": jsontext.dump(history),
        }
        own = {k: v for k, v in own.items() if len(v.encode()) <= _LONGEST_VARIABLE_BYTES}
        # Files, not pipes: an agent that prints much, or reads nothing, cannot block.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(instruction.encode())
            stdin.seek(0)
            options: dict[str, Any] = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
            options |= {"cwd": context.root, "variables": variables | own}
            async with launched_against(replayer, context.command, **options) as agent:
                try:
                    left_s = deadline - time.monotonic()
                    conversation.exit_code = await asyncio.wait_for(agent.wait(), left_s)
                except TimeoutError:
                    conversation.exit_code, conversation.timed_out = None, True
            conversation.answers.append(_answer(stdout))
            conversation.stderr += _tail(stderr)
        if conversation.exit_code != 0:
            break
        history.append({"role": "user", "content": instruction})
        history.append({"role": "assistant", "content": conversation.answers[-1].rstrip("\n")})
    conversation.duration_s = round(time.monotonic() - start, 3)
    return conversation


def _answer(file: IO[bytes]) -> str:
    """One that is too long keeps its two ends, and a mark that bars a pass."""
    file.seek(0)
    if os.fstat(file.fileno()).st_size <= LONGEST_ANSWER_BYTES:
        return file.read(LONGEST_ANSWER_BYTES).decode(errors="replace")
    return file.read(_KEPT_END_BYTES).decode(errors="replace") + ANSWER_CUT + _tail(file)


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, os.fstat(file.fileno()).st_size - _KEPT_END_BYTES))
    return file.read().decode(errors="replace")
