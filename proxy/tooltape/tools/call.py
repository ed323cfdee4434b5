"""The tool call, with the behaviour of plain HTTP. Other protocols override what differs."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar

from tooltape.tools.arguments import (
    FoundKey,
    counted_fields,
    id_fields,
    idempotency_key,
    is_taken_whole,
)
from tooltape.tools.commits import MAY_REPORT_FAILURE, by_fields, by_status
from tooltape.tools.computed_once import computed_once
from tooltape.tools.conventions import IDEMPOTENT_METHODS, NO_RETRY_HEADERS, VALIDATORS
from tooltape.tools.documents import with_documents_opened
from tooltape.tools.settings import Effect, Tool
from tooltape.wire import events, jsontext, urls
from tooltape.wire.content import content_of
from tooltape.wire.message import Ending, Exchange, Request, Response, json_response, text_response

StepType = Literal["tool_call", "model_call", "auth", "housekeeping"]

C = TypeVar("C", bound="ToolCall")
UNDECLARED = Tool()


@dataclass(kw_only=True)
class ToolCall:
    """What a request means: a name, arguments and an effect, and how to read its answer."""

    protocol: ClassVar[str] = "rest"

    request: Request
    name: str
    arguments: dict[str, Any]
    effect: Effect
    address: tuple[Any, ...]
    """All that chooses an answer besides the arguments: method, origin, path and the like."""
    type: StepType = "tool_call"
    declared: bool = False
    """Whether the user or the protocol vouches for the effect, beyond the HTTP method.

    The gateway lets a declared read out, and nothing else.
    """
    input_schema: dict[str, Any] | None = None
    """A self-contained JSON Schema of `arguments`, where the API has published one."""
    output_schema: dict[str, Any] | None = None
    """The same for a successful `result`."""
    tool: Tool = UNDECLARED
    path_ids: tuple[str, ...] = ()
    resource: tuple[str, ...] = ()
    """The origin and path segments, where the path names what is read or written."""

    @property
    def opened_arguments(self) -> dict[str, Any]:
        """The arguments, with each document in them taken apart. `ignore` names these."""
        if self.protocol != "rest":
            return self.arguments
        return with_documents_opened(self.arguments, self._may_be_a_document)

    def _may_be_a_document(self, name: str) -> bool:
        """A string in JSON stays text: it may be a file's content, in which each blank counts."""
        if is_taken_whole(name, self.tool):
            return False
        in_query = name in urls.parse_form(self.request.query)
        return in_query or self.request.json() is jsontext.NOT_JSON

    @computed_once
    def counted(self) -> dict[str, Any]:
        return counted_fields(self.opened_arguments, self.tool)

    @computed_once
    def key(self) -> bytes:
        """Equal for two calls exactly when they ask the same."""
        asked = jsontext.canonical([self.address, self.counted])
        return hashlib.blake2b(asked, digest_size=16).digest()

    @computed_once
    def ids(self) -> tuple[str, ...]:
        """The values of its path parameters and id fields."""
        return tuple(sorted({*self.path_ids, *(value for _, value in id_fields(self.counted))}))

    @computed_once
    def found_key(self) -> FoundKey | None:
        return idempotency_key(self.request, self.opened_arguments, self.tool)

    @property
    def idempotency_key(self) -> str | None:
        return self.found_key.value if self.found_key else None

    @property
    def is_ledger_write(self) -> bool:
        return self.effect == "write" and self.type == "tool_call"

    @property
    def moves_state(self) -> bool:
        """Whether later answers are chosen as coming after it."""
        return self.is_ledger_write

    @property
    def is_idempotent(self) -> bool:
        """Whether making this write again does no more than making it once."""
        if self.tool.idempotent is not None:
            return self.tool.idempotent
        return self._is_idempotent_by_protocol()

    def _is_idempotent_by_protocol(self) -> bool:
        return self.protocol == "rest" and self.address[0] in IDEMPOTENT_METHODS

    def recast(self, kind: Callable[..., C], **changes: Any) -> C:
        """As another protocol reads the same request. What is not given stays."""
        kept = ("request", "name", "arguments", "address", "tool")
        return kind(**{name: getattr(self, name) for name in kept} | changes)

    def result(self, response: Response) -> Any:
        """What the agent learns from an answer."""
        return content_of(response)

    def edit_result(self, response: Response, edit: Callable[[Any], Any]) -> Response:
        """The answer with another result, still valid in its protocol. Binary stays as it is."""
        text = response.text()
        if not text:
            return response
        if response.is_event_stream:
            return response.with_text(events.edit_json_events(text, edit))
        if (value := response.json()) is jsontext.NOT_JSON:
            return response.with_text(str(edit(text)))
        return response.with_json(edit(value))

    def succeeded(self, response: Response) -> bool:
        """Whether the answer reports no failure. `committed` also weighs what it leaves open."""
        return bool(by_status(self.request, response)) and self._by_result(response) is not False

    def committed(self, response: Response | None, ending: Ending) -> bool | None:
        """Whether a write that ended so took effect; None where nobody can tell."""
        if ending == "unreachable":
            return False
        if response is None:
            return None
        return by_status(self.request, response) and self._by_body(response)

    def _by_body(self, response: Response) -> bool | None:
        """Whether a write with a good status took effect, by the rules of its protocol."""
        return self.succeeded(response) and self._by_result(response)

    def _by_result(self, response: Response) -> bool | None:
        """The same by its result alone: as the user declares, or else by custom."""
        if response.status >= 300:
            return True
        if self.tool.failed_when:
            return self.tool.accepts(self.result(response), response.status)
        return not MAY_REPORT_FAILURE.search(response.body) or by_fields(self.result(response))

    def has_answer(self, response: Response) -> bool:
        """Whether a stream holds all that was asked for, so that a client may hang up on it."""
        return False

    def ending_of(self, response: Response | None, ending: Ending) -> Ending:
        """A stream that the client left with its answer in hand is complete."""
        is_done = ending == "silence" and response is not None and self.has_answer(response)
        return "complete" if is_done else ending

    def whole_response(self, exchange: Exchange) -> Response | None:
        is_whole = self.ending_of(exchange.response, exchange.ending) in ("complete", "late")
        return exchange.response if is_whole else None

    def successful_result(self, exchange: Exchange) -> Any:
        """None unless the answer came whole and tells of success."""
        response = self.whole_response(exchange)
        return self.result(response) if response and self.succeeded(response) else None

    def accepts(self, recorded: Exchange) -> bool:
        """Whether a recording with this call's key can answer it."""
        if recorded.response is None or recorded.response.status != 304:
            return True
        return all(self.request.header(n) == recorded.request.header(n) for n in VALIDATORS)

    def adapt(self, response: Response) -> Response:
        """Fit an answer that was given to an equal call to this one."""
        return response

    def details(self, response: Response | None) -> dict[str, Any]:
        """Further fields of this call's step."""
        return {}

    def default_answer(self) -> Response | None:
        """What the protocol itself prescribes when nothing is recorded, as for a ping."""
        return None

    def answer_with(self, result: Any) -> Response:
        """A successful answer that carries this result."""
        if isinstance(result, str):
            return text_response(200, result)
        return json_response(200, result)

    def tool_error(self, message: str) -> Response:
        """A failure of the tool, in the protocol's own form."""
        return json_response(400, {"error": {"type": "tool_error", "message": message}})

    def http_error(self, status: int, message: str) -> Response:
        """A failure of the server, with a body that the protocol's clients can read."""
        return json_response(status, {"error": {"code": status, "message": message}})

    def as_asked(self, result: Any, new_id: str) -> Any:
        """A made-up result in the shape that the request dictates, if it dictates one."""
        return result

    def miss(self, reason: str) -> Response:
        """The answer that says there is none. It must not hint at what was recorded."""
        return refusal(501, "tooltape_miss", reason)


def refusal(status: int, kind: str, reason: str) -> Response:
    """An error of tooltape's own, marked so that SDKs do not retry it."""
    body = {"error": {"type": kind, "message": f"tooltape: {reason}"}}
    return without_retries(json_response(status, body))


def without_retries(response: Response) -> Response:
    return response.with_headers((*response.headers, *NO_RETRY_HEADERS))
