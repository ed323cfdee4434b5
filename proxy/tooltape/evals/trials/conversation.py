"""The loop over a case's turns. A driver takes each message to the agent."""

import time
from dataclasses import dataclass, field

from tooltape.evals.context import PreparedCase
from tooltape.evals.customer.player import CustomerPlayer
from tooltape.evals.trials.driver import Driver
from tooltape.session.replay import ReplaySession


@dataclass
class Conversation:
    """What the agent answered in all its turns, and how it ended."""

    answers: list[str] = field(default_factory=list)
    durations_s: list[float] = field(default_factory=list)
    """Of each turn."""
    before_crash: list[str] = field(default_factory=list)
    """Of each turn."""
    stderr: str = ""
    exit_code: int | None = None
    timed_out: bool = False
    duration_s: float = 0.0
    customer: CustomerPlayer | None = None


async def converse(prepared: PreparedCase, driver: Driver, session: ReplaySession) -> Conversation:
    case, start = prepared.case, time.monotonic()
    deadline = start + (case.timeout or prepared.context.settings.eval.timeout)
    conversation = Conversation()
    history: list[dict[str, str]] = []
    customer = conversation.customer = CustomerPlayer(prepared, session, conversation.answers)
    async for message in customer.messages():
        if history:
            session.next_turn()
        asked_at = time.monotonic()
        reply = await driver.say(message, history, deadline + customer.waited_s - time.monotonic())
        conversation.answers.append(reply.answer)
        conversation.before_crash.append(reply.before_crash)
        conversation.durations_s.append(round(time.monotonic() - asked_at, 3))
        conversation.stderr += reply.stderr
        conversation.exit_code, conversation.timed_out = reply.exit_code, reply.exit_code is None
        if reply.exit_code != 0:
            break
        history.append({"role": "user", "content": message})
        history.append({"role": "assistant", "content": reply.answer.rstrip("\n")})
    conversation.duration_s = round(time.monotonic() - start - customer.waited_s, 3)
    return conversation
