"""Drafts the `tools` of tooltape.yaml from a spec or a cassette.

An entry declares its effect to the gateway, so only a GET that plainly reads becomes a read.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import yaml

from tooltape.cassette.reader import Cassette, is_meant_as_cassette
from tooltape.convert.model_tools import given_tools, tools_that_call_out
from tooltape.convert.recorded_calls import RecordedCalls, is_read_only
from tooltape.tools.call import ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.tools.conventions import ACTION_FIELDS, SAFE_METHODS
from tooltape.tools.guess import Guess, guess_effect
from tooltape.tools.protocols.batch import Batch
from tooltape.tools.protocols.functions import FunctionCall
from tooltape.tools.protocols.mcp.call import McpToolCall
from tooltape.tools.protocols.traced import TracedCall
from tooltape.tools.routes import Route, RouteTable, literal, name_from_path
from tooltape.tools.schema.spec import Spec, load_spec
from tooltape.tools.settings import Effect, ToolSettings
from tooltape.wire import urls

_PLAIN = re.compile(r"(?!(true|false|null|yes|no|on|off)$)[a-z_][\w./-]*", re.ASCII | re.IGNORECASE)
_SUMMARY_WIDTH = 96
_OF_LOCAL = ["# A `local` tool never runs in replay. After you declare one, record again."]
# A route would hide the tools behind such an endpoint.
_ENDPOINT = re.compile(r"/(graphql|gql|mcp)(\.json)?/?$")


@dataclass(frozen=True)
class Entry:
    """One drafted tool, with any doubt about its effect."""

    name: str
    effect: Effect | None
    routes: tuple[str, ...] = ()
    summary: str = ""
    doubt: str = ""
    is_local: bool = False
    is_optional: bool = False

    @property
    def is_active(self) -> bool:
        return not self.is_optional and (self.effect != "read" or not self.doubt)


@dataclass(frozen=True)
class Draft:
    """The drafted `tools` of tooltape.yaml."""

    entries: list[Entry]
    spec: Path | None = None

    @property
    def doubts(self) -> int:
        return sum(bool(entry.doubt) for entry in self.entries)

    def as_yaml(self) -> str:
        lines = [f"openapi: [{_scalar(str(self.spec))}]", ""] if self.spec else []
        lines += [
            "# A read listed here may reach a `live` origin during replay. Go through the lines",
            "# that ask you to confirm: correct the effect, or uncomment a read that you trust.",
            *_OF_LOCAL * any(entry.is_local for entry in self.entries),
            "tools:",
        ]
        for entry in self.entries:
            if summary := _comment(entry.summary):
                lines.append(f"  # {summary}")
            # With several servers, the entry reaches them all through the operation's name.
            route = f"route: {_scalar(entry.routes[0])}, " if len(entry.routes) == 1 else ""
            local = "local: true, " * entry.is_local
            effect = f"effect: {entry.effect}" if entry.effect else ""
            line = f"{_scalar(entry.name)}: {{{route}{local}{effect}}}"
            doubt = f"  # CONFIRM: {entry.doubt}" if entry.doubt else ""
            lines.append(f"  {'' if entry.is_active else '# '}{line}{doubt}")
        return "\n".join(lines) + "\n"


def draft_tools(source: Path) -> Draft:
    if is_meant_as_cassette(source):
        recorded = RecordedCalls(Cassette(source), Catalog(ToolSettings()))
        return Draft(_shielded(_from_cassette(recorded)))
    return Draft(_shielded(list(_from_spec(load_spec(source)))), source)


def _scalar(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    return yaml.safe_dump(text, default_style='"', width=math.inf, allow_unicode=True).strip()


def _comment(text: str) -> str:
    words = "".join(c if c.isprintable() else " " for c in text).split()
    return " ".join(words)[:_SUMMARY_WIDTH].rstrip()


def _judged(name: str, method: str, guess: Guess, routes: tuple[str, ...], summary: str) -> Entry:
    entry = Entry(name, "write", routes, summary)
    if method not in SAFE_METHODS:
        may_read = method == "POST" and guess == "read"
        return replace(entry, doubt="it may only read") if may_read else entry
    if guess == "write":
        return replace(entry, doubt=f"a {method}, but its wording suggests a write")
    return replace(entry, effect="read", doubt="" if guess == "read" else "does it only read?")


def _from_spec(spec: Spec) -> Iterator[Entry]:
    for operation in spec.operations:
        if _ENDPOINT.search(operation.path):
            continue
        name = operation.name if "operationId" in operation.definition else ""
        path, _, query = operation.path.partition("?")
        actions = [query] if query else ACTION_FIELDS & {*operation.parameters.get("query", ())}
        guess = guess_effect(operation.method, path, name, operation.summary, actions)
        routes = tuple(operation.routes)
        yield _judged(operation.name, operation.method, guess, routes, operation.summary)


def _from_cassette(recorded: RecordedCalls) -> list[Entry]:
    entries: dict[str, Entry] = {}
    names: dict[str, str] = {}
    for entry in _listed(recorded):
        _add(entries, entry)
    for call, _ in recorded.calls:
        for member in call.members if isinstance(call, Batch) else [call]:
            for entry in _unlisted(member, recorded):
                _add(entries, entry)
    for call, _ in recorded.calls:
        # A route cannot tell apart the actions that a header names.
        is_routable = call.protocol == "rest" and not any(call.address[3:5])
        if is_routable and not _ENDPOINT.search(call.request.path):
            entry = _from_rest(call)
            if entry.routes[0] not in names:
                name, number = entry.name, 1
                while name in entries:
                    name = f"{entry.name}_{(number := number + 1)}"
                names[entry.routes[0]] = name
            _add(entries, replace(entry, name=names[entry.routes[0]]))
    local = [entry for entry in _local(recorded) if entry.name not in entries]
    return [*entries.values(), *local]


def _local(recorded: RecordedCalls) -> Iterator[Entry]:
    """One that makes calls is seen through them, and `local` would replace those with itself."""
    effects: dict[str, Effect] = {
        call.name: call.effect if isinstance(call, FunctionCall) else "write"
        for call, _ in recorded.calls
        if isinstance(call, FunctionCall | TracedCall)
    }
    calling_out = tools_that_call_out(recorded.all_calls) - effects.keys()
    served = [f"_{name}" for tools in recorded.tool_lists.values() for name in tools]
    for name, summary in (dict.fromkeys(effects, "") | given_tools(recorded.all_calls)).items():
        entry = Entry(name, effects.get(name, "write"), summary=summary, is_local=True)
        if name not in effects and name.endswith(tuple(served)):
            continue  # an MCP tool, with its server's name before it
        if name in calling_out:
            yield replace(entry, is_optional=True, doubt="only if it does more than its HTTP calls")
        elif entry.effect == "write" and guess_effect("POST", "", name, summary) == "read":
            yield replace(entry, doubt="it may only read")
        else:
            yield entry


def _listed(recorded: RecordedCalls) -> Iterator[Entry]:
    for tools in recorded.tool_lists.values():
        for name, definition in tools.items():
            summary = str(definition.get("description") or "")
            guess = guess_effect("POST", "", name, summary)
            if not is_read_only(definition):
                doubt = "no hint says so, but it may only read" if guess == "read" else ""
                yield Entry(name, "write", summary=summary, doubt=doubt)
            else:
                doubt = "its hint says read, but its wording does not" if guess == "write" else ""
                yield Entry(name, "read", summary=summary, doubt=doubt)


def _unlisted(call: ToolCall, recorded: RecordedCalls) -> Iterator[Entry]:
    if isinstance(call, McpToolCall) and recorded.definition_of(call) is None:
        yield Entry(call.name, "write", doubt="the cassette does not list it; it may only read")
    elif call.protocol == "graphql" and call.declared:
        for field in call.name.split("+"):
            # `effect: read` would also vouch for a mutation of the same name.
            if call.effect == "read":
                yield Entry(field, None, summary="A GraphQL query, and so a read.")
            else:
                yield Entry(field, "write")


def _from_rest(call: ToolCall) -> Entry:
    method, origin, template = call.address[:3]
    query = urls.parse_form(call.request.query)
    actions = {k: v for k, v in query.items() if k.lower() in ACTION_FIELDS}
    guess = guess_effect(method, template, actions=map(str, actions.values()))
    route = f"{method} {origin}{literal(template)}"
    route += f"?{urlencode(actions, doseq=True)}" if actions else ""
    name = name_from_path(method, " ".join([template, *map(str, actions.values())]))
    return _judged(name, method, guess, (route,), "")


def _add(entries: dict[str, Entry], entry: Entry) -> None:
    effects = {entries.setdefault(entry.name, entry).effect, entry.effect}
    if len(effects) > 1:
        effect: Effect | None = None if None in effects else "write"
        entries[entry.name] = Entry(entry.name, effect, doubt="tools of two kinds share this name")


def _shielded(entries: list[Entry]) -> list[Entry]:
    """`GET /jobs/{id}` would vouch for a commented-out `GET /jobs/next`, so that one is a write."""
    reads = RouteTable(
        (Route.parse(entry.routes[0]), entry.name)
        for entry in entries
        if entry.effect == "read" and entry.is_active and len(entry.routes) == 1
    )

    def is_covered(route: str) -> bool:
        method, url = route.split(maxsplit=1)
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.netloc}".lower().removesuffix(":443").removesuffix(":80")
        return reads.find(method, origin, parts.path, urls.parse_form(parts.query)) is not None

    return [
        replace(entry, effect="write")
        if not entry.is_active and any(map(is_covered, entry.routes))
        else entry
        for entry in entries
    ]
