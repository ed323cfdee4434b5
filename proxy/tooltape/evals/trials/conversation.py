"""Starts the agent once for each of a case's turns, and gathers what it prints."""

import asyncio
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Any

from tooltape.evals.cases.case import Case
from tooltape.evals.context import EvalContext
from tooltape.launch.replayed import launched_against
from tooltape.transports.replayer.server import Replayer
from tooltape.wire import jsontext

_KEPT_OUTPUT_BYTES = 2**20
_LONGEST_VARIABLE_BYTES = 120_000  # Linux refuses to start a process with a longer one


@dataclass
class Conversation:
    answers: list[str] = field(default_factory=list)
    stderr: str = ""
    exit_code: int | None = None
    timed_out: bool = False


async def converse(
    context: EvalContext, case: Case, replayer: Replayer, variables: Mapping[str, str]
) -> Conversation:
    loop = asyncio.get_running_loop()
    deadline = loop.time() + (case.timeout or context.settings.eval.timeout)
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
        with (
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            stdin.write(instruction.encode())
            stdin.seek(0)
            streams: dict[str, Any] = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
            async with launched_against(
                replayer,
                context.command,
                cwd=context.root,
                variables={**variables, **own},
                **streams,
            ) as agent:
                try:
                    conversation.exit_code = await asyncio.wait_for(
                        agent.wait(), deadline - loop.time()
                    )
                except TimeoutError:
                    conversation.exit_code, conversation.timed_out = None, True
            conversation.answers.append(_tail(stdout))
            conversation.stderr += _tail(stderr)
        if conversation.exit_code != 0:
            break
        history.append({"role": "user", "content": instruction})
        history.append({"role": "assistant", "content": conversation.answers[-1].rstrip("\n")})
    return conversation


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, os.fstat(file.fileno()).st_size - _KEPT_OUTPUT_BYTES))
    return file.read().decode(errors="replace")
