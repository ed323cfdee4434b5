"""The turns and tool calls of one trace, once each and in order.

One refund may show in four spans: the model's request for it, a wrapper, the tool's own span, and
the next prompt. Those are one call. Two spans of the tool, side by side, are two calls even if
they are equal, for that is what a double refund looks like.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tooltape.convert.importers.traces import attributes
from tooltape.convert.importers.traces.calls import SightedCall, call_in
from tooltape.convert.importers.traces.conversation import MergedConversation, SightedTurn
from tooltape.convert.importers.traces.envelopes import is_tool_message, unpacked
from tooltape.convert.importers.traces.messages import Item, Said, ToolReply
from tooltape.convert.importers.traces.spans import Span
from tooltape.convert.importers.traces.values import ABSENT, decode, is_cut_data, label

Sides = tuple[list[Item], list[Item]]
"""A prompt and its completion."""

_QUESTIONS = ("question", "query", "task", "instruction", "user_input", "user_message", "text")
_MERGED_TOOLS = ("(merged tools)", "(merged)")
"""ADK's summary of parallel calls, which have spans of their own."""


@dataclass(frozen=True)
class TraceTimeline:
    """What happened in a trace, and what its spans are known to lack."""

    entries: list[SightedTurn | SightedCall]
    spans_with_drops: int
    unread_prompts: int
    strays: int


class _SpanTree:
    def __init__(self, spans: list[Span]) -> None:
        self.spans = sorted(spans, key=lambda span: span.start or 0)
        self.kinds = {span: attributes.kind_of(span) for span in self.spans}
        self._by_id = {span.id: span for span in spans if span.id}

    def above(self, span: Span) -> Iterator[Span]:
        seen = {span}
        while (parent := self._by_id.get(span.parent)) and parent not in seen:
            seen.add(span := parent)
            yield span

    def of_kind(self, kind: str) -> list[Span]:
        return [span for span in self.spans if self.kinds[span] == kind]

    def is_in_tool(self, span: Span) -> bool:
        """Whether it belongs to an agent that another calls as a tool."""
        return any(
            self.kinds[parent] == "tool" or (parent.parent and parent in self._during_tools)
            for parent in self.above(span)
        )

    @cached_property
    def _during_tools(self) -> set[Span]:
        """Some producers put such an agent beside the tool's span, not under it."""
        tools = self.of_kind("tool")
        return {
            span
            for span in self.of_kind("other")
            if any(_contains(tool, span) and tool.start != span.start for tool in tools)
        }


def timeline_of(spans: list[Span]) -> TraceTimeline:
    tree = _SpanTree(spans)
    shown = {span: attributes.messages_of(span) for span in tree.of_kind("model")}
    merged = _conversation(tree, shown)
    entries = merged.entries
    requests = [entry for entry in entries if isinstance(entry, SightedCall)]
    limit = _length_limit(tree.spans)
    for entry in entries:
        entry.note_limit(limit)
    made = _calls_made(tree, {request.name for request in requests}, limit)
    paired = _pair(requests, made)
    for request, call in paired.items():
        call.fill_from(request)
    entries = [paired.get(e, e) if isinstance(e, SightedCall) else e for e in entries]
    _keep_sequence(entries)
    listed = set(entries)
    entries += [call for call in made if call not in listed]
    if all(entry.time is not None for entry in entries):
        entries.sort(key=lambda entry: entry.time or 0)
    unread = sum(map(_has_broken_prompt, shown))
    ids = {call.id for call in made if call.id}
    strays = sum(stray[0] not in ids for stray in merged.strays)
    return TraceTimeline(entries, sum(span.has_dropped for span in spans), unread, strays)


def _has_broken_prompt(span: Span) -> bool:
    texts = [value for name, value in span.attributes.items() if name.endswith("put.messages")]
    values = map(decode, [*texts, span.input, span.output])
    return any(map(is_cut_data, values))


def _conversation(tree: _SpanTree, shown: dict[Span, Sides]) -> MergedConversation:
    merged = MergedConversation()
    began = next((span.start for span in tree.spans if span.start), None)
    last: tuple[Span, list[Item]] | None = None
    for span, (prompt, completion) in _without_wrappers(tree, shown).items():
        speaks = not tree.is_in_tool(span)
        merged.add_prompt(prompt, span.start if merged.entries else began, speaks=speaks)
        if not (last and last[1] == completion and _seen_twice(last[0], span)):
            merged.add_completion(completion, span.end or span.start, speaks=speaks)
            last = span, completion
    _add_outermost(tree, merged, began)
    return merged


def _without_wrappers(tree: _SpanTree, shown: dict[Span, Sides]) -> dict[Span, Sides]:
    """Of a model's span inside another, the inner one is the real call. Either may show more."""
    kept = dict(shown)
    inside: dict[Span, list[Span]] = defaultdict(list)
    for span in filter(lambda span: any(shown[span]), shown):
        for wrapper in filter(shown.__contains__, _wrappers(tree, span)):
            inside[wrapper].append(span)
    for wrapper, spans in inside.items():
        innermost = [span for span in spans if span not in inside]
        prompt, completion = kept.pop(wrapper)
        if len(innermost) == 1:
            own = kept[innermost[0]]
            kept[innermost[0]] = (
                max(own[0], prompt, key=_detail),
                max(own[1], completion, key=_detail),
            )
    return kept


def _detail(items: list[Item]) -> tuple[int, int]:
    return sum(not isinstance(item, Said) for item in items), len(items)


def _wrappers(tree: _SpanTree, span: Span) -> Iterator[Span]:
    for parent in tree.above(span):
        if tree.kinds[parent] == "tool":
            return
        yield parent


def _add_outermost(tree: _SpanTree, merged: MergedConversation, began: float | None) -> None:
    """The agent's own spans have the user's words, and may have what no prompt shows."""
    turns = [entry for entry in merged.entries if isinstance(entry, SightedTurn)]
    roles = {turn.role for turn in turns}
    knows_calls = len(turns) < len(merged.entries) or "assistant" in roles
    ended = max((span.end or span.start or 0 for span in tree.spans), default=0) or None
    for span, sent, received in _agents(tree):
        if "user" in roles:
            _demote_preamble(turns, sent)
        else:
            merged.add_prompt(sent, span.start if span.id else began, speaks=True)
        news = received
        if knows_calls:  # the agent's state may hold older calls, which the prompts left out
            last = [] if "assistant" in roles else received[-1:]
            news = [i for i in received if isinstance(i, ToolReply) and merged.knows(i.id)]
            news += [item for item in last if isinstance(item, Said)]
        merged.add_prompt(news, span.end or ended, speaks=True)


def _agents(tree: _SpanTree) -> Iterator[tuple[Span, list[Item], list[Item]]]:
    """The outermost spans that show a user's words, with what went in and came out."""
    working = [span for span in tree.spans if tree.kinds[span] != "other"]
    around = {parent for span in working for parent in tree.above(span)}
    found: set[Span] = set()
    for span in sorted(tree.of_kind("other"), key=lambda s: (bool(s.id), len([*tree.above(s)]))):
        is_outer = (span in around or not span.parent) and found.isdisjoint(tree.above(span))
        if not is_outer or tree.is_in_tool(span):
            continue
        sent, received = attributes.messages_of(span)
        sent = sent or _question(span)
        if any(isinstance(item, Said) and item.role == "user" for item in sent + received):
            found.add(span)
            yield span, sent, received
            if not span.id:  # the trace as a whole
                return


def _question(span: Span) -> list[Item]:
    match attributes.arguments_of(span):
        case [str(text), *_]:
            return [Said("user", text)]
        case dict(fields) if text := label(fields, *_QUESTIONS):
            return [Said("user", text)]
    return []


def _demote_preamble(turns: list[SightedTurn], sent: list[Item]) -> None:
    """What precedes the user's first words was put there by the framework, in the user's name."""
    asked = [item.text for item in sent if isinstance(item, Said) and item.role == "user"]
    texts = [turn.text for turn in turns]
    if asked and asked[0] in texts:
        before = turns[: texts.index(asked[0])]
        if all(
            turn.role != "assistant" and turn.time == turns[0].time
            for turn in turns[: len(before) + 1]
        ):
            for turn in before:
                turn.role = "system"


def _calls_made(tree: _SpanTree, requested: set[str], limit: int | None) -> list[SightedCall]:
    """From the spans of tools. A span of no kind counts if it bears a requested tool's name."""
    around = {parent for span in tree.of_kind("tool") for parent in tree.above(span)}
    calls = {
        span: call_in(span, limit)
        for span, kind in tree.kinds.items()
        if kind == "tool"
        or (kind == "other" and span not in around and _acts_as_tool(span, requested))
    }
    inner: dict[Span, list[SightedCall]] = defaultdict(list)
    for span, call in calls.items():
        outer = (p for p in tree.above(span) if p in calls and _wraps(calls[p], call))
        if wrapper := next(outer, None):
            inner[wrapper].append(call)
    for span in sorted(inner, key=lambda span: -len(list(tree.above(span)))):
        call, *retries = inner[span]
        wrapping = calls.pop(span)
        if retries or call.span not in calls:  # each try reached the tool
            for attempt in inner[span]:
                attempt.fill_from(
                    SightedCall(id=wrapping.id, name="", arguments=wrapping.arguments)
                )
            if inner[span][-1].result is ABSENT and not inner[span][-1].error:
                inner[span][-1].fill_from(wrapping)
        elif call.span:
            wrapping.fill_from(calls.pop(call.span))
            calls[span] = wrapping
    kept: dict[str, list[SightedCall]] = defaultdict(list)
    for call in calls.values():
        if twin := next((c for c in kept[call.name][-20:] if _are_twins(c, call)), None):
            twin.fill_from(call)
        elif call.name and call.name not in _MERGED_TOOLS:
            kept[call.name].append(call)
    return sorted((call for same in kept.values() for call in same), key=lambda c: c.time or 0)


def _acts_as_tool(span: Span, requested: set[str]) -> bool:
    if attributes.tool_name(span) in requested:
        return True
    return bool(span.id) and is_tool_message(unpacked(decode(span.output)))


def _wraps(outer: SightedCall, inner: SightedCall) -> bool:
    if outer.id and inner.id:
        return outer.id == inner.id
    if outer.name == inner.name:
        if outer.arguments_flaw or inner.arguments_flaw:
            return True
        shared = outer.arguments.keys() & inner.arguments.keys()
        return all(str(outer.arguments[name]) == str(inner.arguments[name]) for name in shared)
    names = sorted((outer.name, inner.name), key=len)  # a client may prefix its server's name
    return names[1].endswith(f"_{names[0]}") and outer.arguments == inner.arguments


def _are_twins(one: SightedCall, other: SightedCall) -> bool:
    """Whether two instrumentations saw one call."""
    if not (one.span and other.span):
        return False
    if _seen_twice(one.span, other.span):
        return one.id == other.id if one.id and other.id else one.arguments == other.arguments
    are_equal = (one.id, one.arguments, one.error) == (other.id, other.arguments, other.error)
    return bool(one.id) and are_equal and _contains(one.span, other.span)


def _contains(outer: Span, inner: Span) -> bool:
    if not (outer.start and outer.end and inner.start and inner.end):
        return False
    return outer.start <= inner.start < outer.end and inner.end <= outer.end


def _seen_twice(one: Span, other: Span) -> bool:
    if not (one.start and one.end and other.start and other.end):
        return False
    return one.producer != other.producer and one.start <= other.end and other.start <= one.end


def _length_limit(spans: list[Span]) -> int | None:
    """An SDK cuts attributes silently, so the longest is broken or has a round length."""
    texts = {v for span in spans for v in span.attributes.values() if isinstance(v, str)}
    longest = max(map(len, texts), default=0)
    is_round = longest % 100 == 0 or longest.bit_count() == 1 or longest == 4095
    is_shown = any(len(text) == longest and is_cut_data(decode(text)) for text in texts)
    return longest if is_shown or (longest >= 64 and is_round) else None


def _pair(requests: list[SightedCall], made: list[SightedCall]) -> dict[SightedCall, SightedCall]:
    """The call that was made for each request: by id, then by arguments, then by order."""
    tests: list[Callable[[SightedCall, SightedCall], bool]] = [
        lambda r, c: bool(r.id) and (r.id, r.name, r.arguments) == (c.id, c.name, c.arguments),
        lambda r, c: bool(r.id) and r.id == c.id,
        lambda r, c: r.name == c.name and r.arguments == c.arguments and _may_follow(r, c),
        lambda r, c: r.name == c.name and not (r.id and c.id) and _may_follow(r, c),
    ]
    paired: dict[SightedCall, SightedCall] = {}
    free = list(made)
    for fits in tests:
        for request in requests:
            if request not in paired and (
                call := next((c for c in free if fits(request, c)), None)
            ):
                paired[request] = call
                free.remove(call)
    for request, call in paired.items():
        call.name = request.name  # a span may bear the name of the tool's class
        if retries := [c for c in free if c.id and c.id == call.id]:
            for attempt in (call, *retries):
                attempt.fill_from(SightedCall(id="", name="", arguments=request.arguments))
            retries[-1].fill_from(request)  # the model was told of the last try alone
            request.result, request.error = call.result, call.error
    return paired


def _may_follow(request: SightedCall, call: SightedCall) -> bool:
    """A call that a prompt already tells of was not made after that prompt."""
    if not (request.is_history and request.time and call.time):
        return True
    return call.time <= request.time


def _keep_sequence(entries: list[SightedTurn | SightedCall]) -> None:
    """What has no span of its own came no later than what follows it in the conversation."""
    latest = None
    for entry in reversed(entries):
        has_span = isinstance(entry, SightedCall) and entry.span
        if latest and entry.time and not has_span:
            entry.time = min(entry.time, latest)
        latest = min(filter(None, (entry.time, latest)), default=None)
