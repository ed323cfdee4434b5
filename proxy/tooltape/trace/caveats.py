"""What a run rests on besides its recordings, in groups, and the settings that would settle it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, get_args

from msgspec import UNSET, Struct
from msgspec.structs import replace

from tooltape.text import counted
from tooltape.tools.routes import literal
from tooltape.trace.step import Step
from tooltape.trace.unseen import unseen_requests
from tooltape.wire import jsontext

Kind = Literal[
    "miss",
    "approximate",
    "handler",
    "simulated",
    "unseen_tool",
    "unseen_connection",
    "assumption",
    "unknown_commit",
    "stub",
    "live",
]
DECLARED: tuple[Kind, ...] = ("stub", "live")
"""Answers that the user asked for. They are counted, and leave nothing to settle."""

_NOUNS: dict[Kind, tuple[str, str]] = {
    "miss": ("miss", "misses"),
    "approximate": ("approximate answer", "approximate answers"),
    "handler": ("handler answer", "handler answers"),
    "simulated": ("simulated answer", "simulated answers"),
    "unseen_tool": (
        "tool request that tooltape never saw run",
        "tool requests that tooltape never saw run",
    ),
    "unseen_connection": (
        "sandbox connection whose writes tooltape cannot see",
        "sandbox connections whose writes tooltape cannot see",
    ),
    "assumption": ("assumption", "assumptions"),
    "unknown_commit": ("write that may have committed", "writes that may have committed"),
    "stub": ("stub answer", "stub answers"),
    "live": ("live answer", "live answers"),
}
_DEFAULT_NAME = re.compile(r"([A-Z]+) (\S+/\S*)")
_BARE = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z_][A-Za-z0-9_]*")
_ALIASES = "aliases: "
_MOST_ARGUMENTS, _LONGEST_ARGUMENT = 4, 40


class Caveat(Struct, omit_defaults=True):
    """The calls of one tool that rest on one kind of thing."""

    kind: Kind
    tool: str
    count: int
    assumed: str = ""
    """For an assumption, its text."""
    declaration: str = ""
    """The tool's settings that would settle an assumption, or bring an unseen tool into view."""
    arguments: dict[str, Any] = {}
    """For a miss, the short arguments that all these calls share."""
    has_cure: bool = False
    """And whether each of them has a better cure than a stub."""


def caveats_of(steps: Sequence[Step], members: Sequence[Step] | None = None) -> list[Caveat]:
    """`members` are the steps with each batch taken apart, if the caller can do that."""
    unseen = (
        Caveat("unseen_tool", asked.name, 1, declaration="local: true")
        for asked in unseen_requests(members or steps)
    )
    return merged([*(caveat for step in steps for caveat in _of_step(step)), *unseen])


def _of_step(step: Step) -> Iterator[Caveat]:
    match step.source:
        case "miss":
            short = {name: value for name, value in step.arguments.items() if _is_short(value)}
            has_cure = bool(step.miss and step.miss.cure and step.miss.cure.line)
            yield Caveat("miss", step.tool, 1, arguments=short, has_cure=has_cure)
        case "live" if step.type == "span":
            yield Caveat("unseen_connection", step.tool, 1)
        case "simulated" if step.type != "tool_call":
            pass  # a protocol's housekeeping, which has only one right answer
        case "approximate" | "handler" | "simulated" | "stub" | "live" as source:
            yield Caveat(source, step.tool, 1)
    if step.assumed is not UNSET:
        declaration = ", ".join([*_route(step), step.assumed.setting])
        yield Caveat("assumption", step.tool, 1, step.assumed.text, declaration)
    if step.is_ledger_write and step.committed is None and not step.fault:
        yield Caveat("unknown_commit", step.tool, 1)


def _is_short(value: Any) -> bool:
    return isinstance(value, str | int) and len(str(value)) <= _LONGEST_ARGUMENT


def _route(step: Step) -> Iterator[str]:
    if route := route_of(step.tool, step.url):
        yield f"route: {as_yaml(route)}"


def route_of(tool: str, url: str) -> str | None:
    """A REST tool is declared by its route. It keeps the name by which cases know it."""
    parts = _DEFAULT_NAME.fullmatch(tool)
    return f"{parts[1]} {url.partition('://')[0]}://{literal(parts[2])}" if parts else None


def merged(caveats: Iterable[Caveat]) -> list[Caveat]:
    """One for each kind and tool: by kind, and then the commonest first."""
    groups: dict[tuple[str, ...], Caveat] = {}
    for caveat in caveats:
        key = caveat.kind, caveat.tool, caveat.assumed, caveat.declaration
        if old := groups.get(key):
            shared = {k: v for k, v in old.arguments.items() if caveat.arguments.get(k) == v}
            groups[key] = replace(
                old,
                count=old.count + caveat.count,
                arguments=shared,
                has_cure=old.has_cure and caveat.has_cure,
            )
        else:
            groups[key] = caveat
    return sorted(groups.values(), key=lambda c: (get_args(Kind).index(c.kind), -c.count, c.tool))


def by_kind(caveats: Iterable[Caveat]) -> dict[Kind, list[Caveat]]:
    groups: dict[Kind, list[Caveat]] = {}
    for caveat in merged(caveats):
        groups.setdefault(caveat.kind, []).append(caveat)
    return groups


def counted_kind(kind: Kind, count: int) -> str:
    return counted(count, *_NOUNS[kind])


def settings_line(caveats: Sequence[Caveat]) -> str | None:
    """For tooltape.yaml, if a declaration can settle these, which are of one kind."""
    declared: dict[str, dict[str, None]] = {}
    stubs, aliases = [], {}
    for caveat in caveats:
        if caveat.declaration.startswith(_ALIASES):
            aliases.update(jsontext.parse(caveat.declaration.removeprefix(_ALIASES)))
        elif caveat.declaration:
            declared.setdefault(caveat.tool, {})[caveat.declaration] = None
        elif caveat.kind == "miss" and not caveat.has_cure:
            arguments = dict(list(caveat.arguments.items())[:_MOST_ARGUMENTS])
            narrowed = {"arguments": arguments} if arguments else {}
            stubs.append({"tool": caveat.tool, **narrowed, "result": {}})
    lines = [_ALIASES + as_yaml(aliases)] if aliases else []
    if declared:
        entries = (f"{as_yaml(tool)}: {{{', '.join(keys)}}}" for tool, keys in declared.items())
        lines.append(f"tools: {{{', '.join(entries)}}}")
    return "\n".join(lines) or (f"stubs: {as_yaml(stubs)}" if stubs else None)


def as_yaml(value: Any) -> str:
    """On one line, with quotes only where they are needed."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_yaml(k)}: {as_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    return value if isinstance(value, str) and _BARE.fullmatch(value) else jsontext.dump(value)
