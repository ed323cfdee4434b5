"""Takes apart a step that holds several calls: a batch, or a GraphQL operation with many fields.

Where the trace cannot tell, a member of a write counts as a write that may have committed.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

from msgspec.structs import replace

from tooltape.tools.catalog import Catalog
from tooltape.tools.protocols.graphql.commits import by_answer, by_payloads
from tooltape.tools.schema.outline import as_dict, as_list
from tooltape.trace.step import Step
from tooltape.wire import urls
from tooltape.wire.message import Request


@dataclass(frozen=True)
class Splitter:
    """Takes a step apart into the calls that it holds."""

    reads: Collection[str] = ()
    """The tools that are declared or hinted to be reads."""
    is_graphql: Callable[[str], bool] = lambda url: False

    @classmethod
    def of(cls, catalog: Catalog, listed_reads: Collection[str] = ()) -> Self:
        effects = {tool.name: tool.effect for tool in catalog.listed_tools}
        effects |= dict.fromkeys(listed_reads, "read")
        effects |= {name: t.effect for name, t in catalog.settings.tools.items() if t.effect}
        reads = {name for name, effect in effects.items() if effect == "read"}
        return cls(reads, cache(partial(_is_graphql, catalog)))

    def members(self, step: Step) -> list[Step]:
        """Each keeps the step's index."""
        if step.type != "tool_call":
            return [step]
        calls = self._of_batch(step)
        if self.is_graphql(step.url):
            return [field for call in calls for field in self._of_operation(call)]
        return calls

    def _member(self, step: Step, **own: Any) -> Step:
        is_read = {"effect": "read", "committed": False} if own["tool"] in self.reads else {}
        return replace(step, **own | is_read)

    def _of_batch(self, step: Step) -> list[Step]:
        calls = step.arguments.get("calls")
        if not isinstance(calls, list) or not all(map(_is_call, calls)):
            return [step]
        names = set(step.tool.split("+"))
        own = [names.issuperset(call["tool"].split("+")) for call in calls]  # not housekeeping
        if not any(own):  # a tool whose own arguments look like a batch's
            return [step]
        is_paired = isinstance(step.result, list) and len(step.result) == len(calls)
        members = []
        for position, call in enumerate(calls):
            result = step.result[position] if is_paired else step.result
            has_failed = step.error == "tool_error" and is_paired and _is_error(result)
            if own[position]:
                committed = step.committed
                if has_failed and committed:
                    roots = len(call["tool"].split("+"))
                    committed = "errors" in result and by_answer(result, roots, by_payloads)
                members.append(self._member(step, **call, result=result, committed=committed))
        return members

    def _of_operation(self, step: Step) -> list[Step]:
        """With several root fields, each argument's name starts with its field's alias."""
        fields = step.tool.split("+")
        data = step.result.get("data") if _is_error(step.result) else step.result
        answered = [key for key in data if key != "__typename"] if isinstance(data, dict) else []
        shared = {name: value for name, value in step.arguments.items() if "." not in name}
        by_alias: dict[str, dict[str, Any]] = {}
        for path, value in step.arguments.items():
            alias, _, name = path.partition(".")
            if name:
                by_alias.setdefault(alias, {})[name] = value
        if len(fields) == 1 and not _is_repeated(list(by_alias), answered):
            return [step]
        aliases = list(dict.fromkeys([*by_alias, *answered])) if by_alias else fields
        unnamed = [field for field in fields if field not in aliases]
        # The trace does not say which field an alias stands for, so it counts as each that it may.
        pairs = [(a, f) for a in aliases for f in ([a] if a in fields else unnamed or fields)]
        pairs += [(field, field) for field in fields if all(field != f for _, f in pairs)]
        members = []
        for alias, field in pairs:
            result = data.get(alias) if isinstance(data, dict) else None
            own = {
                "arguments": shared | by_alias.get(alias, {}),
                "committed": _field_committed(step, alias),
            }
            members.append(self._member(step, tool=field, result=result, **own))
        return members


def _field_committed(step: Step, alias: str) -> bool | None:
    """Beside `errors`, each root field is judged by its own data and the errors that name it."""
    has_errors = step.error == "tool_error" and _is_error(step.result)
    if not (step.is_ledger_write and has_errors and isinstance(step.result.get("data"), dict)):
        return step.committed
    errors = map(as_dict, as_list(step.result["errors"]))
    own = [error for error in errors if as_list(error.get("path"))[:1] in ([], [alias])]
    return by_answer(
        {"data": {alias: step.result["data"].get(alias)}, "errors": own}, 1, by_payloads
    )


def _is_graphql(catalog: Catalog, url: str) -> bool:
    """A step does not name its protocol, so see how a query to its URL would be read."""
    if not url:
        return False
    origin, target = urls.split_url(url.partition("?")[0])
    headers = (("Content-Type", "application/json"),)
    query = Request(
        method="POST", origin=origin, target=target, headers=headers, body=b'{"query": "{a}"}'
    )
    return catalog.read(query).protocol == "graphql"


def _is_call(call: Any) -> bool:
    match call:
        case {"tool": str(), "arguments": dict(), **rest}:
            return not rest
    return False


def _is_error(result: Any) -> bool:
    """In the form that JSON-RPC or GraphQL gives it."""
    return isinstance(result, dict) and (result.keys() == {"error"} or bool(result.get("errors")))


def _is_repeated(prefixes: list[str], answered: list[str]) -> bool:
    """One field under several aliases, and not one whose inner fields take arguments."""
    return len(prefixes) > 1 and (not answered or set(prefixes) <= set(answered))
