"""Tools that a provider runs itself, where tooltape cannot see them. An unknown one may act."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from tooltape.tools.models.chat import Json, at, text_at
from tooltape.tools.models.request_body import OWN_DATA
from tooltape.wire import jsontext
from tooltape.wire.fields import snake
from tooltape.wire.repeated import once_a_message

_RUN_BY_THE_AGENT = frozenset(
    {"function", "custom", "namespace", "function_declarations", "tool_spec", "cache_point"}
    | {"local_shell", "apply_patch", "bash", "text_editor", "memory", "browser_toolset"}
    | {"computer", "computer_use", "computer_toolset"}
)
_ONLY_READ = frozenset(
    {"web_search", "web_search_premium", "browser_search", "live_search", "x_search", "web_fetch"}
    | {"google_search", "google_search_retrieval", "enterprise_web_search", "google_maps"}
    | {"url_context", "file_search", "retrieval", "document_library", "nova_grounding"}
    | {"tool_search", "tool_search_tool_bm25", "tool_search_tool_regex"}
)
_CUT_OFF_FROM_THE_NETWORK = frozenset(
    {"code_execution", "nova_code_interpreter", "programmatic_tool_calling"}
    | {"image_generation", "advisor"}
)
_HARMLESS = _RUN_BY_THE_AGENT | _ONLY_READ | _CUT_OFF_FROM_THE_NETWORK
_CONTAINER_FIELDS = {"shell": "environment", "code_interpreter": "container"}
_NEW_OR_LOCAL_CONTAINERS = frozenset({"auto", "container_auto", "local"})
_VERSION = re.compile(r"(?:_preview)?(?:_\d{4}_?\d\d_?\d\d)?\Z")
# These hand a service over from outside a list of tools.
_REMOTE_TYPES = frozenset({"mcp", "mcp_server", "mcp_toolset", "mcp_approval_response"})
_REMOTE_FIELDS = frozenset({"mcp_servers", "connectors", "connector_id", "server_url"})


def lets_provider_act(value: Any) -> bool:
    """Whether a request to a model gives the provider a tool that is not known to be harmless."""
    return _hands_over(value, _message_hands_over)


def _hands_over(value: Any, for_items: Callable[[Any], bool] | None = None) -> bool:
    """`for_items` takes those of the outermost lists, which each call of a conversation repeats."""
    if isinstance(value, list):
        return any(map(for_items or _hands_over, value))
    if not isinstance(value, dict):
        return False
    return text_at(value, "type") in _REMOTE_TYPES or any(
        snake(key) in _REMOTE_FIELDS
        or (key == "tools" and not _are_harmless(item))
        or _hands_over(item, for_items)
        for key, item in value.items()
        if item and not _is_own_data(snake(key), item)
    )


_message_hands_over = once_a_message(_hands_over)


def model_requests_in(value: Any) -> Iterator[Json]:
    """Those that another request carries, as a batch or an uploaded file of JSON lines does."""
    if isinstance(value, dict):
        has_prompt = "model" in value and not value.keys().isdisjoint(("input", "prompt"))
        if has_prompt or not value.keys().isdisjoint(("messages", "contents", "assistant_id")):
            yield value
        value = list(value.values())
    elif isinstance(value, str) and value.lstrip().startswith("{"):
        value = [jsontext.parse_container(line) for line in value.split("\n")]
    for item in value if isinstance(value, list) else ():
        yield from model_requests_in(item)


def _is_own_data(field: str, value: Any) -> bool:
    return field in ("input_examples", "metadata") or (
        isinstance(value, dict) and field in OWN_DATA
    )


def _are_harmless(tools: Any) -> bool:
    listed = tools if isinstance(tools, list) else [tools]
    return all(
        isinstance(tool, dict) and all(_is_harmless(kind, tool) for kind in _kinds_of(tool))
        for tool in listed
    )


def _kinds_of(tool: Json) -> list[str]:
    """OpenAI and Anthropic give a `type`. Gemini and Bedrock name the kind in a key."""
    if kind := text_at(tool, "type") or text_at(tool, "systemTool", "name"):
        return [_VERSION.sub("", kind)]
    if "name" in tool:
        return ["custom"]
    return [snake(key) for key, value in tool.items() if value not in (None, [])]


def _is_harmless(kind: str, tool: Json) -> bool:
    if kind not in _CONTAINER_FIELDS:
        return kind in _HARMLESS
    # A container that was made earlier has a network policy that this request does not show.
    container = tool.get(_CONTAINER_FIELDS[kind])
    policy = at(container, "network_policy")
    return container is None or (
        text_at(container, "type") in _NEW_OR_LOCAL_CONTAINERS
        and (policy is None or text_at(policy, "type") == "disabled")
    )
