"""What a conversation needs of an agent: one message in, one answer out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

History = Sequence[dict[str, str]]
"""The earlier turns, as chat messages: a user's and an assistant's for each."""


@dataclass(frozen=True)
class AgentReply:
    """The agent's answer to one message, and how that turn ended."""

    answer: str = ""
    stderr: str = ""
    exit_code: int | None = 0
    """Null if it ran out of time."""
    before_crash: str = ""
    """What it said in the starts that a `crash` fault killed."""


class Driver(Protocol):
    """The agent of one trial."""

    async def say(self, message: str, history: History, limit_s: float) -> AgentReply: ...
