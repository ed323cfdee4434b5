from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tooltape.faults.rule import Rule
from tooltape.replay.stubs import Stub


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What sets one run apart from the others over the same cassettes."""

    rules: Sequence[Rule] = ()
    profile: str | None = None
    """The name that the trace gives the rules."""
    seed: int = 0
    paced: bool = False
    simulate: bool = False
    tolerant: bool = False
    record_misses: bool = False
    replay_model_until: int | None = None
    """How many of the recording's model answers come before the live model's."""
    stubs: Sequence[Stub] = ()
    """Before the project's."""
    state: Mapping[str, Any] = field(default_factory=dict)
    committed_text: str = ""
    """Such as a case. What stands in it is in git already, so the trace keeps it as it is."""
    task: str = ""
    """What the agent is told. An id or a date in it is not one that the agent made."""
    trace: Path | None = None
    isolated: bool = False
