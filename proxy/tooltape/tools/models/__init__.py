"""Model calls. The gateway lets these out, so whatever is in doubt is not one."""

import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import unquote

from tooltape.tools.call import ToolCall
from tooltape.tools.models import anthropic, bedrock, gemini, ollama, openai_chat, openai_responses
from tooltape.tools.models.call import ModelCall
from tooltape.tools.models.hosted_tools import lets_provider_act, model_requests_in
from tooltape.tools.prices import Price
from tooltape.wire import urls

APIS: tuple[type[ModelCall], ...] = (
    openai_chat.Chat,
    openai_chat.Embeddings,
    openai_responses.Responses,
    openai_responses.ResponsePoll,
    anthropic.Messages,
    gemini.GenerateContent,
    gemini.EmbedContent,
    bedrock.Converse,
    bedrock.TitanEmbeddings,
    ollama.OllamaChat,
    ollama.OllamaGenerate,
    ollama.OllamaEmbed,
)

_DOT_SEGMENT = re.compile(r"/\.\.?(/|$)")


def read_model_call(rest: ToolCall, prices: Mapping[str, Price]) -> ToolCall | None:
    if call := _read_by_path(rest, prices):
        return call
    # Whoever declared a batch a read did not vouch for the tools that its requests hand over.
    may_go_out = rest.effect == "read" and rest.request.body
    if may_go_out and any(map(lets_provider_act, model_requests_in(rest.arguments))):
        return replace(rest, effect="write")
    return None


def _read_by_path(rest: ToolCall, prices: Mapping[str, Price]) -> ToolCall | None:
    method = rest.request.method
    if method != rest.address[0] or rest.tool.effect == "write":
        return None
    for api in APIS:
        if method == api.method and (path := api.path.fullmatch(rest.request.path)):
            body = rest.request.json() if rest.request.body else {}
            if not isinstance(body, dict):
                return None
            parts = {name: unquote(text) for name, text in path.groupdict().items() if text}
            is_write = lets_provider_act(body)
            call = rest.recast(
                api,
                effect="write" if is_write else "read",
                type="tool_call" if is_write else "model_call",
                declared=True,
                body=body,
                path_model=parts.get("model"),
                only_counts="count" in parts,
                prices=prices,
            )
            # A write needs no shape: as plain REST, a route of the user's could make it a read.
            return call if is_write or (call.has_shape() and _says_nothing_else(call)) else None
    return None


def _says_nothing_else(call: ModelCall) -> bool:
    """Some servers take the action from the query, a header or a form, whatever the path."""
    request = call.request
    is_unlabelled = "/" not in request.media_type  # some recorders redact every header
    return (
        (request.media_type == "application/json" or is_unlabelled)
        and urls.parse_form(request.query).keys() <= call.query_fields
        and not (request.header("x-amz-target") or request.header("soapaction"))
        and not _DOT_SEGMENT.search(unquote(request.path))
    )
