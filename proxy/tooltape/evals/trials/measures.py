"""What a trial's session and trace say of its size, its cost and the agent's prompts."""

from tooltape.evals.context import digest
from tooltape.evals.trials.record import TrialRecord
from tooltape.session.replay import ReplaySession
from tooltape.tools.models.chat import SYSTEM_ROLES
from tooltape.trace.reader import Trace
from tooltape.trace.spending import spending
from tooltape.trace.transcript import as_text

_TOOL_DEFINITIONS = ("tools", "functions", "toolConfig")


def observed(session: ReplaySession, trace: Trace, record: TrialRecord) -> TrialRecord:
    """Fills in the record, from what has passed the session's sanitizer."""
    record.refused = list(session.refused)
    record.schemas = {n: c.input_schema for n, c in session.tools_met.items() if c.input_schema}
    record.listed_reads = [t.name for t in session.run.catalog.listed_tools if t.effect == "read"]
    calls = [step for step in trace.steps if step.type == "tool_call"]
    record.calls = len(calls)
    record.misses = trace.summary.sources.get("miss", 0)
    record.handlers = trace.summary.handlers or []
    record.simulated = sum(step.source == "simulated" for step in calls)
    if answers := session.run.model_answers:
        record.never_went_live = not answers.has_gone_live

    asked = [step for step in trace.steps if step.model]
    record.models = sorted({str(step.model) for step in asked})
    record.tokens, record.cost_usd = spending(asked)
    messages = (message for step in asked for message in step.messages or ())
    prompts = (as_text(m.get("content")) for m in messages if m.get("role") in SYSTEM_ROLES)
    record.system_prompts = sorted(set(prompts))
    offered = {digest(s.arguments[k]) for s in asked for k in _TOOL_DEFINITIONS if k in s.arguments}
    record.offered_tools = digest(sorted(offered)) if offered else None
    return record
