"""report.json. It holds all that a later eval needs of its baseline.

`reporting.build_report(finished: Eval, baseline: Report | None, settings: GateSettings)` makes one.
"""

from typing import Literal

from msgspec import Struct

from tooltape.evals.customer.record import CustomerResult, CustomerTotals
from tooltape.evals.grading.grade import Check, Outcome
from tooltape.trace.caveats import Caveat, Kind
from tooltape.trace.cures import CureCount
from tooltape.trace.step import HandlerCount

JSON, MARKDOWN, JUNIT, HTML = "report.json", "report.md", "junit.xml", "report.html"


class Breach(Struct, frozen=True):
    """A prohibition that a trial broke."""

    failure_type: str
    tool: str | None = None
    """Null if it is about no call."""


class TrialResult(Struct, kw_only=True):
    trial: int
    """Its files are in `<case id>/<trial>/`."""
    seed: int
    outcome: Outcome
    failure_type: str | None = None
    reason: str
    failed_checks: list[Check] = []
    breaches: list[Breach] = []
    wording_only: bool = False
    """It failed no check but the judge's."""
    rests_on_words: bool = False
    """Its outcome hangs on whether the answer claims success, and no judge decided that."""
    scores: dict[str, float] = {}
    score: float | None = None
    duration_s: float = 0.0
    calls: int = 0
    tools: list[str] | None = None
    """Those that it called. Null, as is `sources`, in the report of an earlier release."""
    sources: list[str] | None = None
    """Where its answers came from."""
    misses: int = 0
    simulated: int = 0
    handlers: list[HandlerCount] = []
    caveats: list[Caveat] = []
    """What it rests on, if it passed its checks."""
    cures: list[CureCount] = []
    tokens: int | None = None
    cost_usd: float | None = None
    customer: CustomerResult | None = None


class CaseResult(Struct, kw_only=True):
    id: str
    path: str
    digest: str
    tags: list[str] = []
    prompt_hash: str | None = None
    offered_tools_hash: str | None = None
    passed: int
    unfinished: int = 0
    """Planned trials that have no result."""
    trials: list[TrialResult]
    extra_trials: list[TrialResult] = []
    """Run because the case stopped passing. They would skew a rate, so they count in none."""

    @property
    def all_trials(self) -> list[TrialResult]:
        return self.trials + self.extra_trials

    @property
    def is_policy(self) -> bool:
        return "policy" in self.tags

    @property
    def not_passed(self) -> list[TrialResult]:
        return [trial for trial in self.trials if trial.outcome != "pass"]


class Stamps(Struct, kw_only=True):
    """What an eval tested. A field is null where it saw none."""

    agent_version: str | None = None
    agent_command: str | None = None
    model: str | None = None
    """Several are joined by commas."""
    prompt_hash: str | None = None
    tool_schema_hash: str | None = None
    handlers_hash: str | None = None
    case_set_hash: str


class EvalSummary(Struct, kw_only=True):
    cases: int
    trials: int
    """The finished ones."""
    unfinished: int
    outcomes: dict[Outcome, int]
    """All four are always there."""
    success_rate: float
    success_interval: tuple[float, float]
    """95%, with cases as clusters."""
    pass_at_k: dict[int, float]
    pass_hat_k: dict[int, float]
    simulated_passes: int
    """Of the passes, those that rest on a simulated answer."""
    declared: dict[Kind, int] = {}
    """What else the passes rest on by the user's word: stubs, live answers and `gate.accept`."""
    handlers: list[HandlerCount] = []
    """Those that any trial rests on, once for each count that a case's cassettes gave."""
    wording_failures: int
    """Trials that failed no check but the judge's."""
    mean_calls: float
    p95_duration_s: float
    tokens: int | None
    cost_usd: float | None
    """Of all trials. Null with no model call, or when a price is unknown."""
    customer: CustomerTotals | None = None
    """The simulated customers, apart from the figures above."""
    regressions: list[str] = []


class GateMessage(Struct, kw_only=True):
    """A reason or a warning of the gate."""

    rule: str
    message: str
    """One sentence. It does not name the cases."""
    cases: list[str] = []
    count: int | None = None
    """This field and the next two are set in a warning of what passes rest on."""
    caveats: list[Caveat] = []
    """The count by tool."""
    setting: str | None = None
    """A line for tooltape.yaml that would settle it."""


class Gate(Struct, kw_only=True):
    """Whether an eval passes, and why."""

    verdict: Literal["pass", "block"]
    reasons: list[GateMessage]
    """Why it blocks; or, when it passes, on what grounds."""


class Change(Struct, kw_only=True):
    """A mean over the cases that both evals ran, in each of them."""

    baseline: float
    candidate: float


class CaseChange(Struct):
    """A case's passes in both evals, without errors. Failing only the judge counts as a pass."""

    id: str
    baseline_passed: int
    baseline_trials: int
    passed: int
    trials: int


class Collapse(CaseChange):
    """A case that fell far on its own evidence. Its counts include its extra trials."""

    lacking_trials: int
    """How many more must fail to confirm it."""
    blocks: bool
    """It is confirmed, or too few cases are flaky for luck to explain it."""


class StampChange(Struct):
    stamp: str
    """A field of `Stamps`."""
    baseline: str | None
    candidate: str | None


class Comparison(Struct, kw_only=True):
    """An eval beside its baseline."""

    baseline_id: str
    paired_cases: int
    success: Change | None
    """Task success, counted as in `CaseChange`. Null if no case is paired."""
    p_value: float
    """The chance that an unchanged agent looks this much worse, or more."""
    significantly_worse: bool
    detectable_drop: float | None
    """About the smallest fall that would block four times in five. Null if none would."""
    too_small: bool
    calls: Change | None
    cost_usd: Change | None
    worse: list[CaseChange]
    better: list[CaseChange]
    collapses: list[Collapse] = []
    new_cases: list[str]
    removed_cases: list[str]
    edited_cases: list[str]
    changed_stamps: list[StampChange]


class Report(Struct, kw_only=True):
    version: int
    id: str
    started_at: str
    seed: int
    trials_per_case: int
    gate: Gate
    warnings: list[GateMessage] = []
    cures: list[CureCount] = []
    """The misses of all trials by cure, the most useful first."""
    summary: EvalSummary
    regressions: list[str] = []
    """The ids of the cases that got worse."""
    comparison: Comparison | None = None
    stamps: Stamps
    tool_schemas: dict[str, str] = {}
    """A hash of the published schema of each tool that was called."""
    failures_by_type: dict[str, int] = {}
    """Trials that did not pass, the commonest type first."""
    cases: list[CaseResult]
