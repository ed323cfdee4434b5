"""What all fault rules share: which calls they pick, and what they are given to work on."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Annotated, Any, ClassVar, Protocol
from urllib.parse import urlsplit

from msgspec.structs import replace
from pydantic import Field, PositiveInt

from tooltape.config_files import Many, Settings
from tooltape.faults.delivery import Delivery
from tooltape.tools.call import StepType, ToolCall
from tooltape.tools.selection import includes, is_named, name_fits
from tooltape.tools.settings import Effect
from tooltape.wire import jsontext
from tooltape.wire.message import Response

Share = Annotated[float, Field(ge=0, le=1)]


class OtherAnswers(Protocol):
    """What else the cassettes know of a call's tool."""

    def recorded_error(self, call: ToolCall, status: int) -> Response | None: ...

    def before_last_write(self, call: ToolCall) -> Response | None: ...


@dataclass(frozen=True)
class FaultContext:
    """What a rule is given for one call."""

    call: ToolCall
    others: OtherAnswers
    random: Random
    """Seeded by the run's seed, the rule, the request and its attempt."""
    now_s: float
    """When the call arrived, on a clock with any zero."""
    memory: dict[str, float]
    """The rule's own, for the length of a run."""


class Rule(Settings):
    """A fault, and the calls that get it. Each kind of fault is a subclass."""

    replaces_answer: ClassVar[bool] = False
    """Whether the agent gets nothing of the true answer."""
    breaks_schema: ClassVar[bool] = False
    """Whether the result is meant not to fit the tool's published schema."""
    needs_a_field: ClassVar[bool] = False
    """Whether it has not fired if it found nothing to change, as with a mistyped path."""
    kills_agent: ClassVar[bool] = False
    """Whether the agent's process must be ended, and started again."""

    fault: str
    """The kind of fault."""
    tool: Many[str] = []
    """Tool names, with `*` wildcards."""
    type: StepType | None = None
    """Reaches model calls, token requests or housekeeping, which rules otherwise spare."""
    effect: Effect | None = None
    """Only reads, or only writes."""
    host: Many[str] = []
    """Host names, with `*` wildcards; or origins."""
    arguments: dict[str, Any] = {}
    """Only calls whose arguments include these."""
    calls: Many[PositiveInt] = []
    """Which of a tool's calls, counted from 1 as they arrive."""
    attempts: Many[PositiveInt] = []
    """Which repeats of one request, counted from 1."""
    rate: Share = 1.0
    """The share of the selected calls that get the fault."""
    commit: bool | None = None
    """Whether the API did the work. By default it did, unless the fault replaces the answer."""

    def selects(self, call: ToolCall, number: int, attempt: int) -> bool:
        return (
            self.type in (None, call.type)
            and (is_named(call, self.tool) or (self.type is not None and not self.tool))
            and self.effect in (None, call.effect)
            and (not self.calls or number in self.calls)
            and (not self.attempts or attempt in self.attempts)
            and (not self.host or self._fits_host(call.request.origin))
            and includes(call.arguments, self.arguments)
        )

    def _fits_host(self, origin: str) -> bool:
        parts = urlsplit(origin)
        patterns = [pattern.lower().rstrip("/") for pattern in self.host]
        return any(name_fits(n, patterns) for n in (origin, parts.netloc, parts.hostname or ""))

    @property
    def commits(self) -> bool:
        """Whether the call still uses up its recording and, as a write, takes effect."""
        return not self.replaces_answer if self.commit is None else self.commit

    def fires(self, context: FaultContext) -> bool:
        """The kind's own condition, asked of each call that the rule selects."""
        return True

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        """`true` is what would happen with no fault; it is empty if the call went no further."""
        raise NotImplementedError


def with_result(call: ToolCall, true: Delivery, edit: Callable[[Any], Any]) -> Delivery:
    """Edit the result inside its protocol's envelope. A failure stays the failure that it was."""
    if true.response is None or not call.succeeded(true.response):
        return true
    edited = call.edit_result(true.response, edit)
    is_same = jsontext.dump(call.result(edited)) == jsontext.dump(call.result(true.response))
    return true if is_same else replace(true, response=edited)
