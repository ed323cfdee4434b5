"""What all model calls share. Each provider's file says how its API spells things."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from tooltape.tools.arguments import counted_fields
from tooltape.tools.call import ToolCall
from tooltape.tools.field_paths import without
from tooltape.tools.models import chat
from tooltape.tools.models.chat import Json, Reply
from tooltape.tools.models.records import edit_each, records_of
from tooltape.tools.models.request_body import INCIDENTAL_FIELDS, essence
from tooltape.tools.models.stub_responses import StubReply, stub_reply_of
from tooltape.tools.prices import Price, Usage, listed_cost, own_price
from tooltape.wire.message import Ending, Response, json_response

PREFIX = r"(?:/[\w.@~-]+)*"
"""What gateways and clouds put before an API's own path."""
MODEL = r"(?P<model>(?:[\w.:@-]|%3[Aa]|%2[Ff]|%40)+)"


class Text(NamedTuple):
    """Where a piece of the assistant's text may stand in a record."""

    holder: Any
    key: str
    copy: str = ""
    """Names the copy that it belongs to, in a stream that says its text more than once."""


@dataclass(kw_only=True)
class ModelCall(ToolCall):
    """A call to a language model, in any provider's API."""

    protocol: ClassVar[str] = "model"
    path: ClassVar[re.Pattern[str]]
    """It may have a group `model`, and a group `count` for the path that only counts tokens."""
    method: ClassVar[str] = "POST"
    query_fields: ClassVar[frozenset[str]] = frozenset(
        {"api-version", "beta", "alt", "$alt", "key", "api-key", "api_key"}
    )
    prompt_fields: ClassVar[tuple[str, ...]]
    """The fields of the body that `messages` stands for."""
    seller: ClassVar[str | None] = None
    """The price list's name for the provider, where a model's name does not give it away."""

    body: Json
    path_model: str | None
    only_counts: bool
    prices: Mapping[str, Price]

    def has_shape(self) -> bool:
        """Whether the body is what this API takes."""
        raise NotImplementedError

    def messages(self) -> list[Json]:
        raise NotImplementedError

    def reply(self, records: list[Json]) -> Reply:
        raise NotImplementedError

    def texts(self, record: Json) -> Iterator[Text]:
        return iter(())

    def error(self, status: int, kind: str, message: str) -> Response:
        """In OpenAI's form, which most servers have taken up."""
        error = {"message": message, "type": kind, "param": None, "code": None}
        return json_response(status, {"error": error})

    def saying(self, said: StubReply) -> Response | None:
        """None for an API in which no assistant speaks."""
        return None

    @property
    def model(self) -> str:
        return chat.text_at(self.body, "model") or self.path_model or ""

    @cached_property
    def counted(self) -> dict[str, Any]:
        counted = {
            name: value
            for name, value in counted_fields(self.arguments, self.tool).items()
            if name in self.tool.match
            or not (name in INCIDENTAL_FIELDS or (name == "stream" and not value))
        }
        return without(essence(counted), self.tool.ignore)  # a miss prints the paths of this

    @cached_property
    def ids(self) -> tuple[str, ...]:
        """None, since a model's answer follows from its prompt and not from the run's writes."""
        return ()

    def result(self, response: Response) -> Any:
        message = self._reply_in(response).message
        return super().result(response) if message is None else message

    def succeeded(self, response: Response) -> bool:
        """A stream reports a failure in an event, after its status of 200."""
        return 200 <= response.status < 300 and not any(
            record.get("error") or record.get("type") in ("error", "response.failed")
            for record in records_of(response)
        )

    def committed(self, response: Response | None, ending: Ending) -> bool | None:
        """Remote tools may have run before the provider failed."""
        committed = super().committed(response, ending)
        return (
            None if committed is False and response and response.status // 100 != 4 else committed
        )

    def edit_result(self, response: Response, edit: Callable[[Any], Any]) -> Response:
        """Edits the assistant's text. An answer with none stays as it is."""
        pieces = [text for record in records_of(response) for text in self._said(record)]
        if not pieces:
            return response
        new = str(edit("".join(p.holder[p.key] for p in pieces if p.copy == pieces[0].copy)))
        written: set[str] = set()

        def write(record: Json) -> None:
            for holder, key, copy in self._said(record):
                holder[key] = "" if copy in written else new
                written.add(copy)

        return edit_each(response, write)

    def details(self, response: Response | None) -> dict[str, Any]:
        reply = self._reply_in(response)
        usage = reply.usage
        return {
            "arguments": {k: v for k, v in self.arguments.items() if k not in self.prompt_fields},
            "model": self.model or reply.model,
            "messages": self.messages(),
            "requested_tools": chat.requested_tools(reply.message),
            "tokens": usage
            and {"input": usage.input, "output": usage.output, "cached": usage.cached},
            "cost_usd": response and usage and self._total_cost(reply, response),
        }

    def has_answer(self, response: Response) -> bool:
        return response.body.rstrip().endswith(b"data: [DONE]")

    def answer_with(self, result: Any) -> Response:
        said = None if self.only_counts else stub_reply_of(result, self.key.hex()[:12], self.model)
        return (said and self.saying(said)) or super().answer_with(result)

    def http_error(self, status: int, message: str) -> Response:
        usual = "api_error" if status >= 500 else "invalid_request_error"
        return self.error(status, "rate_limit_error" if status == 429 else usual, message)

    def tool_error(self, message: str) -> Response:
        return self.error(400, "invalid_request_error", message)

    def miss(self, reason: str) -> Response:
        answer = self.error(501, "tooltape_miss", f"tooltape: {reason}")
        return answer.with_header("x-should-retry", "false")

    def _said(self, record: Json) -> list[Text]:
        return [text for text in self.texts(record) if chat.text_at(text.holder, text.key)]

    def _reply_in(self, response: Response | None) -> Reply:
        if response is None or response.status >= 300 or not (records := records_of(response)):
            return Reply()
        return Reply(usage=Usage()) if self.only_counts else self.reply(records)

    def _total_cost(self, reply: Reply, response: Response) -> float | None:
        costs = []
        for one in [one for one in reply.passes if any(one.usage or ())] or [reply]:
            is_another = one.model not in ("", reply.model)
            asked, answering = one.model if is_another else self.model, one.model or reply.model
            if (cost := self._cost(one.usage or Usage(), asked, answering, response)) is None:
                return None
            costs.append(cost)
        return round(sum(costs), 12)

    def _cost(self, usage: Usage, asked: str, answering: str, response: Response) -> float | None:
        if not any(usage):
            return 0.0 if self.only_counts else None
        for name in (asked, answering):
            if price := own_price(self.prices, name):
                return price.of(usage)
        # The answer names the model behind an alias or an Azure deployment.
        costs = (
            listed_cost(usage, name, self.request.url, self.seller, response.header("date"))
            for name in (answering, asked)
            if name
        )
        return next((cost for cost in costs if cost is not None), None)
