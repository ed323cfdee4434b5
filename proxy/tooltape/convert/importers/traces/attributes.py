"""What one span shows, under the GenAI conventions, OpenInference and producers' own names."""

import re
from collections.abc import Iterator
from typing import Any

from tooltape.convert.importers.traces.envelopes import arguments_in, result_in
from tooltape.convert.importers.traces.messages import (
    AskedCall,
    Item,
    ToolReply,
    items_in,
    without_result_key,
)
from tooltape.convert.importers.traces.spans import Raised, Span, SpanKind
from tooltape.convert.importers.traces.values import ABSENT, decode, first, label, mapping

_KINDS = (
    *("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind"),
    *("langfuse.observation.type", "langsmith.span.kind", "mlflow.spanType", "ai.operationId"),
    *("mcp.method.name", "llm.request.type"),
)
_TOOL_KINDS = {"tool", "execute_tool", "ai.toolcall", "tools/call"}
_MODEL_KINDS = re.compile(
    r"llm|chat|chat_model|(text_)?completion|generate_content|generation|ai\.\w+\.do(gen|str)\w+"
)
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "mcp.tool.name")
_NAME_PREFIX = re.compile(r"^(execute_tool|tools/call|running tool:|Tool:|Function:) +|\.tool$")
_CALL_IDS = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id", "tool_call_id")
_INPUTS = ("input.value", "traceloop.entity.input", "langfuse.observation.input")
_OUTPUTS = ("output.value", "traceloop.entity.output", "langfuse.observation.output")
_ADK_ARGUMENTS, _ADK_RESULT = "gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response"
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.arguments", "gen_ai.tool.input", "tool_arguments"),
    *("ai.toolCall.args", "ai.toolCall.input", "mcp.request.arguments", _ADK_ARGUMENTS, *_INPUTS),
    *("mlflow.spanInputs", "gen_ai.prompt", "input"),
)
_RESULTS = (
    *("gen_ai.tool.call.result", "gen_ai.tool.result", "gen_ai.tool.output", "tool_response"),
    *("ai.toolCall.result", "ai.toolCall.output", "mcp.response.value", _ADK_RESULT, *_OUTPUTS),
    *("mlflow.spanOutputs", "gen_ai.completion", "output"),
)
_PROMPTS = (
    *("gen_ai.input.messages", "gcp.vertex.agent.llm_request", "ai.prompt.messages"),
    *("llm.input_messages", "gen_ai.prompt"),
)
_COMPLETIONS = (
    *("gen_ai.output.messages", "gcp.vertex.agent.llm_response", "llm.output_messages"),
    "gen_ai.completion",
)
_OTHER_INPUTS = (*_INPUTS, "request_data", "ai.prompt", "mlflow.spanInputs", "langfuse.trace.input")
_OTHER_OUTPUTS = (*_OUTPUTS, "response_data", "mlflow.spanOutputs", "langfuse.trace.output")
_HISTORY = "pydantic_ai.all_messages"
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


def kind_of(span: Span) -> SpanKind:
    fields = span.attributes
    kinds = [label(fields, name).strip('"').lower() for name in _KINDS if name in fields]
    if span.kind == "tool" or _TOOL_KINDS.intersection(kinds):
        return "tool"
    if not kinds and (label(fields, *_TOOL_NAMES) or _NAME_PREFIX.search(span.name)):
        return "tool"
    if span.kind == "model" or any(map(_MODEL_KINDS.fullmatch, kinds)):
        return "model"
    has_model = "gen_ai.request.model" in fields or any(name in fields for name in _PROMPTS)
    return "model" if has_model and not kinds else "other"


def tool_name(span: Span) -> str:
    named = label(span.attributes, *_TOOL_NAMES, "traceloop.entity.name")
    name = named or _NAME_PREFIX.sub("", span.name)
    return label(span.attributes, "name") if name == "{name}" else name  # Logfire's template


def call_id(span: Span) -> str:
    told = label(span.attributes, *_CALL_IDS)
    return told or label(mapping(first(_fields(span), *_RESULTS)), "tool_call_id")


def _fields(span: Span) -> dict[str, Any]:
    """The attributes, with those of events and with the span's own input and output."""
    fields = {name: value for _, event in span.events for name, value in event.items()}
    own = {_INPUTS[0]: span.input, _OUTPUTS[0]: span.output}
    return fields | span.attributes | {k: v for k, v in own.items() if v is not ABSENT}


def arguments_of(span: Span) -> Any:
    fields = _fields(span)
    if fields.get(_ADK_ARGUMENTS) == fields.get(_ADK_RESULT) == "{}":  # content capture is off
        return ABSENT
    told = first(fields, *_ARGUMENTS)
    if told is ABSENT:
        told = first(dict(span.events).get("gen_ai.tool.message", {}), "content")
    if told is ABSENT:
        sent = items_in(fields.get(_PROMPTS[0]))
        told = next((item.arguments for item in sent if isinstance(item, AskedCall)), ABSENT)
    return arguments_in(told)


def result_of(span: Span) -> tuple[Any, bool]:
    fields = _fields(span)
    if _ADK_RESULT in fields:
        told = fields[_ADK_RESULT]
        return result_in(ABSENT if told == "{}" else without_result_key(told))
    for item in items_in(fields.get(_COMPLETIONS[0])):
        if isinstance(item, ToolReply):
            return item.result, item.failed
    told = None if span.output is None else first(fields, *_RESULTS)
    if told is ABSENT:
        told = first(dict(span.events).get("gen_ai.choice", {}), "message")
    return result_in(told)


def error_of(span: Span) -> Raised | None:
    fields = span.attributes
    if not (span.error or label(fields, "error.type") or "error" in _statuses(fields)):
        return None  # an exception that it recorded was handled
    thrown = dict(span.events).get("exception", {})
    return Raised(
        label(thrown, "exception.type") or label(fields, "error.type", "exception.type"),
        label(thrown, "exception.message")
        or (span.error.message if span.error else "")
        or label(fields, "langfuse.observation.status_message"),
    )


def _statuses(fields: dict[str, Any]) -> list[str]:
    names = ("gen_ai.tool.status", "tool.status", "langfuse.observation.level")
    return [label(fields, name).lower() for name in names]


def messages_of(span: Span) -> tuple[list[Item], list[Item]]:
    """What went into the span, and what came out."""
    fields = _fields(span)
    sent, received = _in_events(span)
    system = {"role": "system", "content": fields.get("gen_ai.system_instructions")}
    calls = fields.get("ai.response.toolCalls")
    reply = {"role": "assistant", "content": fields.get("ai.response.text"), "tool_calls": calls}
    prompts = [*_under(fields, _PROMPTS), sent, *_under(fields, _OTHER_INPUTS)]
    completions = [*_under(fields, _COMPLETIONS), received, reply, *_under(fields, _OTHER_OUTPUTS)]
    completions.append(fields.get(_HISTORY))
    return [*items_in(system), *_best(prompts, "user")], _best(completions, "assistant")


def _best(sources: list[Any], role: str) -> list[Item]:
    """The first that holds messages. Broken JSON is not taken for something that was said."""
    for source in map(decode, sources):
        is_broken = isinstance(source, str) and source.lstrip('" ').startswith(("{", "["))
        if not is_broken and (items := list(items_in(source, role))):
            return items
    return []


def _under(fields: dict[str, Any], names: tuple[str, ...]) -> Iterator[Any]:
    """Each of these attributes, whole or put together from `NAME.0.role` and the like."""
    for name in names:
        tree: dict[str, Any] = {}
        for key, value in fields.items():
            if key.startswith(f"{name}."):
                *path, last = key[len(name) + 1 :].split(".")
                branch = tree
                for step in path:
                    if not isinstance(branch.get(step), dict):
                        branch[step] = {}
                    branch = branch[step]
                branch.setdefault(last, value)
        yield _with_lists(tree)
        yield fields.get(name)


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if all(key.isdecimal() for key in tree):
        return [_with_lists(tree[key]) for key in sorted(tree, key=int)]
    return {key: _with_lists(value) for key, value in tree.items()}


def _in_events(span: Span) -> tuple[list[Any], list[Any]]:
    """The older conventions had one event for each message. Logfire lists them in an attribute."""
    listed = decode(first(span.attributes, "events", "all_messages_events"))
    inline = [mapping(event) for event in listed] if isinstance(listed, list) else []
    sent, received = [], []
    for name, event in [*span.events, *((label(e, "event.name"), e) for e in inline)]:
        body = mapping(first(event, "gen_ai.event.content", "body")) or event
        if spoken := _MESSAGE_EVENT.fullmatch(name):
            sent.append({"role": spoken[1], **body})
        elif name == "gen_ai.choice":
            message = body.get("message")
            has_fields = isinstance(decode(message), dict)
            fields = mapping(message) if has_fields else {"content": message}
            received.append({"role": "assistant", "tool_calls": body.get("tool_calls"), **fields})
    return sent, received
