"""Gives a message again to an agent that a `crash` fault killed, as a queue would."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from tooltape.evals.trials.driver import AgentReply
from tooltape.session.kill_switch import KillSwitch


async def redelivered(
    switch: KillSwitch, deliver: Callable[[float], Awaitable[AgentReply]], limit_s: float
) -> AgentReply:
    """`deliver` takes the seconds that are left, and arms the switch. The rules bound the kills.

    A start that was killed gave no answer, so what it had said is kept apart.
    """
    deadline, earlier, all_said = time.monotonic() + limit_s, "", ""
    while True:
        switch.was_pulled = False
        reply = await deliver(deadline - time.monotonic())
        if not switch.was_pulled:
            return replace(reply, stderr=earlier + reply.stderr, before_crash=all_said)
        earlier += reply.stderr
        if said := reply.answer.strip():
            earlier += f"tooltape: its unfinished answer:\n{said}\n"
            all_said += f"{said}\n"
        earlier += "tooltape: the fault 'crash' killed the agent here\n"
