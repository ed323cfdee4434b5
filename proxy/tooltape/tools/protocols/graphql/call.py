"""A GraphQL call and its answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from msgspec.structs import replace

from tooltape.tools.call import ToolCall, without_retries
from tooltape.tools.commits import any_committed
from tooltape.tools.protocols.batch import Batch
from tooltape.tools.protocols.graphql.commits import by_answer, by_payloads
from tooltape.tools.schema.outline import as_dict
from tooltape.wire import events
from tooltape.wire.content import content_of
from tooltape.wire.message import Response, json_response


@dataclass(kw_only=True)
class GraphqlCall(ToolCall):
    """One GraphQL operation, named by its root fields."""

    protocol: ClassVar[str] = "graphql"

    selection: Sequence[Any] = ()
    """The root fields, as `document` lays them out."""

    def result(self, response: Response) -> Any:
        """The data; or the whole answer, if there are errors to see."""
        body = super().result(response)
        return body["data"] if _has(body, "data") and not _has(body, "errors") else body

    def edit_result(self, response: Response, edit: Callable[[Any], Any]) -> Response:
        def edit_data(body: Any) -> Any:
            return body | {"data": edit(body["data"])} if _has(body, "data") else body

        if response.is_event_stream:
            return response.with_text(events.edit_json_events(response.text() or "", edit_data))
        body = response.json()
        return response.with_json(edit_data(body)) if _has(body, "data") else response

    def succeeded(self, response: Response) -> bool:
        has_errors = any(_has(body, "errors") for body in _bodies(response))
        return not has_errors and super().succeeded(response)

    def _by_body(self, response: Response) -> bool | None:
        def by_data(data: dict[str, Any]) -> bool | None:
            if self.tool.failed_when:
                return self.tool.accepts(data, response.status)
            return by_payloads(data) if self.effect == "write" else True

        roots = sum(field[1] != "__typename" for field in _fields(self.selection))
        return any_committed(by_answer(body, roots, by_data) for body in _bodies(response))

    def _by_result(self, response: Response) -> bool | None:
        return self._by_body(response)

    def answer_with(self, result: Any) -> Response:
        return json_response(200, {"data": self._under_root(result)})

    def _under_root(self, result: Any) -> Any:
        """A lone root field's value may be given without that field around it."""
        roots = [field[:2] for field in _fields(self.selection) if field[1] != "__typename"]
        if len(roots) != 1:
            return result
        ((alias, name),) = roots
        keys = list(result.keys() - {"__typename"}) if isinstance(result, dict) else []
        return {alias: result[keys[0]] if keys in ([alias], [name]) else result}

    def as_asked(self, result: Any, new_id: str) -> Any:
        if not self.selection:
            return result
        return _selected(self._under_root(result), self.selection, new_id)

    def http_error(self, status: int, message: str) -> Response:
        return json_response(status, {"errors": [{"message": message}]})

    def tool_error(self, message: str) -> Response:
        return json_response(200, {"data": None, "errors": [{"message": message}]})

    def miss(self, reason: str) -> Response:
        return replace(without_retries(self.tool_error(f"tooltape: {reason}")), status=501)


@dataclass(kw_only=True)
class GraphqlBatch(Batch):
    """Several GraphQL operations in one request."""

    protocol: ClassVar[str] = "graphql"


def _fields(selection: Sequence[Any]) -> Iterator[tuple[str, str, list[Any]]]:
    """The alias, name and own selection of each field, with fragments spread."""
    for part in selection:
        yield from _fields(part[-1]) if part[0] == "..." else [(part[0], part[1], part[-1])]


def _selected(value: Any, selection: Sequence[Any], new_id: str) -> Any:
    """The fields that were asked for and no others. What the value lacks is null, or the new id."""
    if isinstance(value, list):
        return [_selected(item, selection, new_id) for item in value]
    if not isinstance(value, dict) or not selection:
        return value
    known = {"id": new_id} | as_dict(value.get("input")) | value
    inner: dict[tuple[str, str], list[Any]] = {}
    for alias, name, parts in _fields(selection):
        inner.setdefault((alias, name), []).extend(parts)
    return {
        alias: _selected(known.get(alias, known.get(name)), parts, new_id)
        for (alias, name), parts in inner.items()
    }


def _bodies(response: Response) -> list[dict[str, Any]]:
    """A stream has several."""
    content = content_of(response)
    return list(map(as_dict, content if isinstance(content, list) else [content]))


def _has(body: Any, field: str) -> bool:
    return isinstance(body, dict) and body.get(field) not in (None, [])
