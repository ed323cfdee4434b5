"""What a trial leaves behind besides its trace and answer."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from tooltape.evals.customer.record import ConversationTurn, CustomerResult
from tooltape.trace.step import HandlerCount


class TestRun(Struct, kw_only=True):
    __test__ = False

    passed: dict[str, bool] = {}
    """By sanitized test id. A skipped test has not passed."""
    by_pattern: dict[str, dict[str, bool]] = {}
    """Those that each of the case's patterns named, while their ids were as they came."""
    problem: str | None = None
    """Why there are no results."""


class TurnRecord(Struct):
    """One turn that the agent was given."""

    lines: int
    """Of answer.txt, which holds the answers of all turns."""
    duration_s: float = 0.0
    before_crash: str | UnsetType = UNSET
    """What it said in the starts that a `crash` fault killed."""


class TrialRecord(Struct, kw_only=True):
    """What a trial leaves behind besides its trace and its answer, stored as trial.json."""

    version: int
    case_id: str
    trial: int
    seed: int
    exit_code: int | None = None
    timed_out: bool = False
    duration_s: float = 0.0
    turns: list[TurnRecord] = []
    last_error: str = ""
    """The last line of the agent's stderr, if it failed."""
    service_failure: str = ""
    """How a service failed, such as by an HTTP error."""
    late_writes: list[str] = []
    """The writes that carried its `traceparent` after it had closed. They were held back."""
    stray_writes: list[str] = []
    """Those that were held back just after it, and that nothing ties to a trial."""
    assumed: list[str] = []
    """What a pass takes for granted about a service."""
    never_went_live: bool = False
    """It ended within `replay_model_until`."""
    calls: int = 0
    """Tool calls."""
    misses: int = 0
    refused: list[str] = []
    """Why requests never became steps."""
    handlers: list[HandlerCount] = []
    """Those that its answers rest on."""
    simulated: int = 0
    """Tool calls with a simulated answer."""
    tokens: int | None = None
    cost_usd: float | None = None
    """Null with no model call, or when a price is unknown."""
    models: list[str] = []
    system_prompts: list[str] = []
    """The distinct ones that the agent sent to a model."""
    offered_tools: str | None = None
    """A hash of the tool definitions that the agent gave its model."""
    schemas: dict[str, dict[str, Any]] = {}
    """The published argument schemas of the tools that it called."""
    listed_reads: list[str] = []
    """The MCP tools that a cassette or a live server listed as read-only."""
    tests: TestRun | None = None
    customer: CustomerResult | None = None
    conversation: list[ConversationTurn] = []
    """With a simulated customer. A long answer keeps its two ends."""
