"""The lines of a trace."""

from collections import Counter
from typing import Any, Final, Literal

from msgspec import UNSET, Struct, UnsetType, field

from tooltape.sanitize.clean import Clean
from tooltape.text import counted
from tooltape.tools.call import StepType
from tooltape.tools.settings import Effect

VERSION: Final = 2
HEADER_FIELDS: Final = frozenset({"request_headers", "response_headers"})
_TRAFFIC_FIELDS: Final = (
    *("arguments", "result", "withheld", "url", "messages", "requested_tools"),
    *("state", "earlier_states"),
)

Source = Literal[
    "recorded", "approximate", "stub", "handler", "simulated", "live", "fault", "miss", "agent"
]
SpanType = Literal["span", "retrieval", "guardrail", "approval"]
"""Of the steps that the agent reports itself, whose source is `agent`."""


def traffic_fields(line: dict[str, Any]) -> list[str]:
    """Those of a parsed line that the agent or an API filled. A call's `error` is our own word."""
    names = (*_TRAFFIC_FIELDS, "error") if line.get("source") == "agent" else _TRAFFIC_FIELDS
    return [name for name in names if name in line]


class RunInfo(Struct, kw_only=True, tag="run", tag_field="type"):
    """The first line of a trace."""

    version: int = VERSION
    started_at: str
    cassettes: list[str]
    faults: str | None = None
    seed: int = 0
    isolated: bool = False
    """Whether the agent ran in a network namespace whose only way out was the proxy."""
    replay_model_until: int | UnsetType = UNSET


class Difference(Struct, omit_defaults=True):
    """A field in which a miss differs from a recording. A side that lacks it is unset."""

    field: str
    sent: Any = UNSET
    recorded: Any = UNSET


class NearMiss(Struct):
    """A recording that is close to a missed call."""

    tool: str
    cassette: str
    differences: list[Difference]


class Cure(Struct, frozen=True, omit_defaults=True):
    """What would get a missed call its answer. It has at most one line to copy."""

    text: str
    setting: str | None = None
    """A line of YAML."""
    command: str | None = None
    """Quoted for a shell."""
    flag: str | None = None
    """For the command that ran."""
    caution: str | None = None
    """Why the miss may be the agent's fault, and want no cure."""
    differing: tuple[str, ...] = ()
    """The fields that the caution is about."""

    @property
    def line(self) -> str | None:
        return self.setting or self.command or self.flag


class Miss(Struct):
    """Why a call had no answer."""

    reason: str
    nearest: list[NearMiss] = []
    cure: Cure | UnsetType = UNSET


class Assumption(Struct, frozen=True):
    """Something about the API that an answer rests on, and that no evidence showed."""

    text: str
    setting: str
    """The key and value of the tool's settings that would settle it, or else `aliases`."""


class HandlerCount(Struct, frozen=True):
    """A handler, and how many recordings of its tool in the run's cassettes it reproduces."""

    tool: str
    handler: str
    reproduced: int
    recordings: int

    def __str__(self) -> str:
        if not self.recordings:
            return f"{self.handler} is unverified: 0 recordings"
        total = counted(self.recordings, "recording")
        return f"{self.handler} reproduces {self.reproduced:,} of {total}"


class Step(Struct, kw_only=True):
    """One call or span of a run, and where its answer came from."""

    index: int
    turn: int = 0
    """Of the conversation, when the step began: 0 for the instruction."""
    type: StepType | SpanType
    tool: str
    arguments: dict[str, Any]
    result: Any = None
    """What the agent got, after faults."""
    status: int | None = None
    error: str | None = None
    started_at: str
    duration_ms: float
    attempt: int = 1
    effect: Effect
    committed: bool | None = False
    """Null for a write whose fate the recording cannot tell, and false for every read."""
    source: Source
    fault: str | None = None
    method: str = ""
    url: str = ""
    request_headers: dict[str, str] | UnsetType = UNSET
    """By name in lower case, without those that say nothing, such as `Host`."""
    response_headers: dict[str, str] | UnsetType = UNSET
    withheld: Any = UNSET
    """The result of an answer that came too late or was lost. The agent never saw it."""
    late_ms: float | UnsetType = UNSET
    """How long after the call began a late answer would have come."""
    duplicate_of: int | UnsetType = UNSET
    """The step whose idempotency key this one repeats."""
    key_field: str | UnsetType = UNSET
    """Where the tool declares its idempotency key to be, so that graders leave that out."""
    idempotent: bool | UnsetType = UNSET
    """Set for a write that does no more when it is made twice."""
    party: int | UnsetType = UNSET
    """Set for such a write by another caller or tenant than the run's first: their number."""
    varying: list[str] | UnsetType = UNSET
    """Texts in a write's arguments, such as a fresh id, in which its repeat may differ."""
    wording: list[str] | UnsetType = UNSET
    """In a tolerant run, the arguments of a write that hold free text, as dotted paths."""
    extras: list[str] | UnsetType = UNSET
    """For a write that a handler or simulation answered, the fields in which it says more than
    the recording of the same ids, amounts and choices."""
    assumed: Assumption | UnsetType = UNSET
    handlers: list[HandlerCount] | UnsetType = UNSET
    """Those that its answer rests on."""
    miss: Miss | UnsetType = UNSET
    retry_after: float | UnsetType = UNSET
    """The seconds that the answer's `Retry-After` or `retry-after-ms` header asked for."""
    canary: str | UnsetType = UNSET
    """What an `inject` fault planted in the result."""
    goes_live: bool | UnsetType = UNSET
    """Under `replay_model_until`, set for the first chat that went to the live model."""
    parent: int | UnsetType = UNSET
    """The model call that asked for this step, or the span that contains it."""
    model: str | UnsetType = UNSET
    """This field and the next four are set for a call to a model."""
    messages: list[dict[str, Any]] | UnsetType = UNSET
    """The prompt, system prompt included, as chat messages in OpenAI's style."""
    requested_tools: list[dict[str, Any]] | UnsetType = UNSET
    """The `id`, `name` and `arguments` of each tool call in the model's answer."""
    tokens: dict[str, int] | UnsetType | None = UNSET
    """`input`, `output` and `cached`, which is part of `input`. Null if the answer has none."""
    cost_usd: float | UnsetType | None = UNSET
    """Null where the tokens or the price are unknown."""

    @property
    def is_ledger_write(self) -> bool:
        return self.effect == "write" and self.type == "tool_call"


class LedgerEntry(Struct):
    """One attempted write, and whether it took effect."""

    index: int
    tool: str
    arguments: dict[str, Any]
    committed: bool | None

    @classmethod
    def of(cls, step: Step) -> "LedgerEntry":
        return cls(step.index, step.tool, step.arguments, step.committed)


class WriteCounts(Struct):
    """The entries of a ledger, by their fate."""

    attempted: int = 0
    committed: int = 0
    unknown: int = 0
    sandboxed: int = 0
    """Those that really went out, to a sandbox origin."""


class RunSummary(Struct, kw_only=True, tag="summary", tag_field="type"):
    """The last line of a trace."""

    calls: int = 0
    sources: dict[str, int] = field(default_factory=Counter)
    faults: dict[str, int] = field(default_factory=Counter)
    writes: WriteCounts = field(default_factory=WriteCounts)
    exit_code: int | None = None
    """The agent's own, if tooltape started it."""
    state: Any = UNSET
    """What the stubs have made of the declared state."""
    earlier_states: list[Any] | UnsetType = UNSET
    """The same at the end of each turn but the last."""
    handlers: list[HandlerCount] | UnsetType = UNSET
    """Those that any answer rests on."""
    ledger: list[LedgerEntry] = []
    stand_ins: dict[str, list[str]] | UnsetType = UNSET
    internal_errors: dict[str, int] | UnsetType = UNSET
    """How often the run met each bug of tooltape's own."""

    def conclude(self, states: Clean[list[Any]], internal_errors: dict[str, int]) -> None:
        *earlier, state = states.value
        self.earlier_states = earlier if earlier and any(states.value) else UNSET
        self.state, self.internal_errors = state or UNSET, dict(internal_errors) or UNSET

    def count(self, step: Step) -> None:
        if step.source == "agent":
            return
        self.calls += 1
        self.sources[step.source] = self.sources.get(step.source, 0) + 1
        if step.handlers:
            self.handlers = list(dict.fromkeys([*(self.handlers or ()), *step.handlers]))
        if step.fault:
            self.faults[step.fault] = self.faults.get(step.fault, 0) + 1
        if step.is_ledger_write:
            self.writes.attempted += 1
            self.writes.sandboxed += step.source == "live"
            self.writes.committed += step.committed is True
            self.writes.unknown += step.committed is None
