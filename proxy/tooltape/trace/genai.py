"""Steps in the words of OpenTelemetry's conventions for generative AI."""

from typing import Any, NamedTuple

from msgspec import UNSET

from tooltape.tools.models import chat
from tooltape.tools.models.chat import Json
from tooltape.trace.reader import Trace
from tooltape.trace.step import Step
from tooltape.trace.transcript import TrialTexts, as_text, reply_of
from tooltape.wire import jsontext

_PROVIDERS = {
    "api.openai.com": "openai",
    "openai.azure.com": "azure.ai.openai",
    "api.anthropic.com": "anthropic",
    "generativelanguage.googleapis.com": "gcp.gemini",
    "aiplatform.googleapis.com": "gcp.vertex_ai",
    "bedrock-runtime": "aws.bedrock",
}


class Description(NamedTuple):
    """The name and attributes of a span."""

    name: str
    attributes: dict[str, Any]


def describe_run(trace: Trace, told: TrialTexts) -> Description:
    run, summary = trace.run, trace.summary
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "error.type": f"exit code {summary.exit_code}" if summary.exit_code else None,
        "tooltape.cassettes": run.cassettes,
        "tooltape.faults": run.faults,
        "tooltape.seed": run.seed if abs(run.seed) < 2**63 else str(run.seed),
        "tooltape.isolated": run.isolated,
        "tooltape.writes.attempted": summary.writes.attempted,
        "tooltape.writes.committed": summary.writes.committed,
        "tooltape.writes.unknown": summary.writes.unknown,
    }
    return _described("invoke_agent", attributes, told.instruction or None, told.answer or None)


def describe_step(step: Step, call_id: str | None) -> Description:
    is_write = step.effect == "write"
    common = {
        "error.type": step.error and ("_OTHER" if step.source == "agent" else step.error),
        "tooltape.index": step.index,
        "tooltape.type": step.type,
        "tooltape.source": step.source,
        "tooltape.fault": step.fault,
        "tooltape.effect": step.effect,
        "tooltape.committed": step.committed if is_write else None,
        "tooltape.attempt": step.attempt,
        "tooltape.status": step.status,
        "tooltape.miss": step.miss.reason if step.miss else None,
    }
    if step.type == "model_call":
        name = f"chat {step.model or ''}".strip()
        return _described(name, common | _model_attributes(step), step.messages, step.result)
    if step.type != "tool_call":
        return _described(f"{step.type} {step.tool}", common, step.arguments, step.result)
    attributes = common | {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": step.tool,
        "gen_ai.tool.call.id": call_id or None,
        "gen_ai.tool.call.arguments": as_text(step.arguments),
        "gen_ai.tool.call.result": None if step.result is None else as_text(step.result),
    }
    return _described(f"execute_tool {step.tool}", attributes, step.arguments, step.result)


def _described(name: str, attributes: dict[str, Any], given: Any, got: Any) -> Description:
    # Not of the conventions, but the one pair that both Langfuse and LangSmith document as a
    # span's input and output.
    shown = {"input.value": given, "output.value": got}
    texts = {key: as_text(value) for key, value in shown.items() if value not in (None, UNSET)}
    return Description(name, {k: v for k, v in attributes.items() if v is not None} | texts)


def _model_attributes(step: Step) -> dict[str, Any]:
    tokens, reply = step.tokens or {}, reply_of(step)
    host = step.url.partition("://")[2].partition("/")[0]
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": next((n for sign, n in _PROVIDERS.items() if sign in host), host),
        "gen_ai.request.model": step.model or None,
        "gen_ai.usage.input_tokens": tokens.get("input"),
        "gen_ai.usage.output_tokens": tokens.get("output"),
        "gen_ai.usage.cache_read.input_tokens": tokens.get("cached"),
        "gen_ai.input.messages": jsontext.dump([_in_parts(m) for m in step.messages or ()]),
        "gen_ai.output.messages": reply and jsontext.dump([_as_output(reply)]),
        "tooltape.cost_usd": None if step.cost_usd is UNSET else step.cost_usd,
    }


def _as_output(reply: Json) -> Json:
    # The schema demands a reason, and a trace does not keep the provider's own.
    return _in_parts(reply) | {"finish_reason": "tool_call" if reply.get("tool_calls") else "stop"}


def _in_parts(message: Json) -> Json:
    role, content = message.get("role"), message.get("content")
    if role == "tool":
        call_id = message.get("tool_call_id")
        parts = [{"type": "tool_call_response", "id": call_id, "response": content}]
    else:
        blocks = [{"text": content}] if content and isinstance(content, str) else content
        parts = [
            {"type": "text", "content": block["text"]} if "text" in block else block
            for block in chat.objects(blocks)
        ]
        parts += [{"type": "tool_call", **tool} for tool in chat.requested_tools(message)]
    return {"role": role, "parts": parts}
