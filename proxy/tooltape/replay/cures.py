"""What would cure a miss. A line that widens the match is offered only if it would match."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

from msgspec import structs

from tooltape.client.protocol import FUNCTIONS, is_local
from tooltape.layout import shown
from tooltape.replay.extras import differing
from tooltape.replay.history import Recorded, WriteHistory
from tooltape.replay.loose import LooseMatches
from tooltape.replay.made.forms import random_ids
from tooltape.replay.near_misses import differences_of
from tooltape.replay.pages import is_same_page
from tooltape.replay.relations import related_to
from tooltape.replay.settings import ReplaySettings
from tooltape.replay.sources import WITH_ORIGINALS, RunState
from tooltape.replay.wording import rewords
from tooltape.tools import conventions
from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.guess import Guess, guess_effect
from tooltape.tools.protocols.batch import Batch
from tooltape.tools.protocols.functions import is_unstored
from tooltape.tools.protocols.traced import TRACED
from tooltape.trace.caveats import as_yaml, route_of
from tooltape.trace.cures import with_caution
from tooltape.trace.step import Cure, Difference
from tooltape.wire import jsontext
from tooltape.wire.codings import unwrap
from tooltape.wire.fields import snake
from tooltape.wire.message import Request

_RECORD_AGAIN = Cure("record a run that makes this call")
_RECORD_EARLIER = Cure("record a run that makes this call before its writes")
OTHER_KEY = Cure("set TOOLTAPE_KEY to the key of the recording, or send its stand-ins")
_TOLERANT = Cure(
    "only wording or a page size differs; replay with --tolerant, or say in the case",
    setting="tolerant: true",
)
_LABELS = conventions.CLIENT_LABELS, conventions.CLIENT_REFERENCES, conventions.IGNORABLE_LABELS
_IF_MADE_UP = (
    "nothing gave the agent this id; only if it makes it up, and it names nothing that exists, "
    "take it out of the case's checks, and out of the match in tooltape.yaml"
)
_INDEXES = re.compile(r"\[\d+\]")
_MOST_SEARCHED = 2000
"""Calls. Going through more for a cure would make a miss slow."""


class CureFinder:
    """Chooses the cure for each miss of one run, from the recordings and the run's state."""

    def __init__(
        self,
        run: RunState,
        settings: ReplaySettings,
        loose: LooseMatches,
        sanitized: Callable[[Any], Any],
    ) -> None:
        """`sanitized` is for the values that a cure repeats from tooltape.yaml."""
        self._run, self._index, self._loose = run, run.index, loose
        self._settings, self._sanitized = settings, sanitized

    def cure(self, call: ToolCall, sent: Request) -> Cure:
        if alias := self._alias(call):
            return alias
        if call.type == "model_call":
            origins = [*self._settings.live, call.request.origin]
            text = "let the real model answer, in tooltape.yaml"
            return Cure(text, setting=f"live: {as_yaml(list(dict.fromkeys(origins)))}")
        recordings = self._index.by_key.get(call.key, ())
        if any(is_unstored(each.exchange) for each in recordings):
            return Cure("its result could not be stored; have it return data, and record again")
        if recordings and not any(call.accepts(each.exchange) for each in recordings):
            return Cure("record again, with the client's cache empty")
        others = [other for other in self._run.near_misses.same_tool(call) if other.key != call.key]
        return next(filter(None, self._candidates(call, others, sent)), _RECORD_AGAIN)

    def of_failed_handler(self, *, lacks_a_read: bool) -> Cure:
        if lacks_a_read and self._index.cassettes:
            if all(map(is_local, self._index.tools_by_origin)):
                return Cure("record a run that makes the read that the handler needs")
            return self._widening("record the read that the handler needs")
        return Cure("mend the handler, and check it", command="tooltape verify")

    def _candidates(
        self, call: ToolCall, others: list[ToolCall], sent: Request
    ) -> Iterator[Cure | None]:
        yield _TOLERANT if self._is_tolerable(call) else None
        yield from (self._ignoring(call, other) for other in others)
        if call.type != "tool_call" or isinstance(call, Batch):  # neither is one tool
            return
        if call.effect == "read":
            yield self._after_writes(call) or self._recording(call, sent)
        elif self._may_be_read(call):
            yield self._declaring(call)
        else:
            places = differing(call, others[0]) if others else []
            yield with_caution(self._handler(call.name), list(map(jsontext.dotted, places)))

    def _answers(self, other: ToolCall, call: ToolCall) -> bool:
        """Whether a recording of `other` could answer in this run's state."""
        return self._run.chooser.choose(other, call, "new", advance=False) is not None

    def _alias(self, call: ToolCall) -> Cure | None:
        today, recorded = call.request.origin, self._index.tools_by_origin
        if today in recorded or today in self._run.guard.origins or today == FUNCTIONS:
            return None
        for origin in sorted(recorded.keys() - {FUNCTIONS, TRACED}):
            moved = self._run.catalog.read(structs.replace(call.request, origin=origin))
            if self._answers(moved, moved):
                aliases = as_yaml(self._settings.aliases | {today: origin})
                text = "it was recorded at another origin; if both are one API, in tooltape.yaml"
                return Cure(text, setting=f"aliases: {aliases}")
        return None

    def _is_tolerable(self, call: ToolCall) -> bool:
        run = self._run
        is_too_many = len(self._index.keys_by_tool.get(call.name, ())) > _MOST_SEARCHED
        if run.options.tolerant or is_too_many:
            return False
        like = self._loose.nearest(call, tolerant=True, made=run.ledger.write_state.calls)
        if call.effect == "read" and run.pages.answer(call, like, advance=False):
            return True
        return (call.effect == "write" or is_same_page(call, like)) and self._answers(like, call)

    def _ignoring(self, call: ToolCall, other: ToolCall) -> Cure | None:
        differences = differences_of(call, other)
        if not (made_up := [d for d in differences if self._is_made_up(d, call, other)]):
            return None
        fields = (_INDEXES.sub("", difference.field) for difference in made_up)
        ignore = list(dict.fromkeys([*call.tool.ignore, *fields]))
        tool = call.tool.model_copy(update={"ignore": ignore})
        recorded = replace(other, tool=tool)
        left_out = {difference.field for difference in differences_of(other, recorded)}
        # With nothing left to match on, the field was what the call is about.
        is_lookup = not recorded.counted and not all(map(_is_time, made_up))
        if is_lookup or any(d.field not in left_out for d in made_up):
            return None
        text = "a random id or a time differs; leave it out of the match, in tooltape.yaml"
        if not all(_is_time(d) or _is_label(d) for d in made_up):
            text = _IF_MADE_UP
        if len(made_up) < len(differences):
            is_reworded = call.is_ledger_write and rewords(replace(call, tool=tool), recorded)
            if not (is_reworded and call.address == other.address):
                return None
            text = "be tolerant of the wording; also, " * (not self._run.options.tolerant) + text
        cure = Cure(text, setting=self._tools_line(call, ignore=ignore))
        return cure if self._answers(other, call) else None

    def _is_made_up(self, difference: Difference, call: ToolCall, other: ToolCall) -> bool:
        """Whether the client makes the value anew for each call, so that it names nothing."""
        values = str(difference.sent), str(difference.recorded)
        if values[0] in call.path_ids:
            return False
        if _is_time(difference):
            return True
        if not (_is_label(difference) or _may_be_label(difference, call)):
            return False
        if not all(map(conventions.RANDOM_LOOK.search, values)) or self._index.holds(values[0]):
            return False
        first = self._index.by_key[other.key][0]
        needle = values[1].encode(errors="replace")
        return not any(needle in each.line for each in self._recorded_before(first))

    def _recorded_before(self, recorded: Recorded) -> Iterator[Recorded]:
        for each in chain.from_iterable(self._index.by_key.values()):
            if each.history is recorded.history and each.order < recorded.order:
                yield each

    def _after_writes(self, read: ToolCall) -> Cure | None:
        subjects = related_to(read)
        state = self._run.ledger.write_state.state(subjects)
        if not (tools := sorted({tool for digest in state for tool in digest.tools})):
            return None
        if read.key in self._index.by_key:
            return self._handler(tools[0])
        if is_local(read.request.origin):
            return _RECORD_AGAIN
        if not read.declared:
            return self._declaring(read)
        for history in self._histories:
            end = max(history.write_orders[-1:], default=0) + 1
            if history.state_before(end, subjects) == state:  # where widened reads stand
                return Cure("record the reads around this run", command=_widen(history.name))
        return self._handler(read.name, may_simulate=False)

    def _recording(self, read: ToolCall, sent: Request) -> Cure:
        if is_local(read.request.origin):  # only the agent can make it
            return _RECORD_EARLIER if read.key in self._index.by_key else _RECORD_AGAIN
        if not read.declared:
            return self._declaring(read)
        if not self._index.cassettes or self._run.options.record_misses:
            return _RECORD_AGAIN
        if read.key in self._index.by_key:  # only after writes, which the API has seen as well
            return _RECORD_EARLIER
        if self._index.unreal.in_request(unwrap(sent)):  # it would not be fetched
            return _RECORD_AGAIN if self._is_widened else WITH_ORIGINALS
        # `widen` tries only the values that the recordings show.
        values = (value for _, value in islice(jsontext.leaves(read.counted), 16))
        are_shown = len(self._index.by_key) <= _MOST_SEARCHED and all(
            self._index.holds(str(value)) for value in values if value != {}
        )
        if are_shown and not self._is_widened:
            return self._widening("record this read, with --record-misses or by widening")
        return Cure("to fetch this read from the API, run again with", flag="--record-misses")

    @cached_property
    def _histories(self) -> list[WriteHistory]:
        return list(dict.fromkeys(some[0].history for some in self._index.by_key.values()))

    @cached_property
    def _is_widened(self) -> bool:
        """Then `widen` has had its chance."""
        return any(each.is_widened for each in chain.from_iterable(self._index.by_key.values()))

    def _widening(self, text: str) -> Cure:
        return Cure(text, command=_widen(str(shown(self._index.cassettes[0].path))))

    def _may_be_read(self, call: ToolCall) -> bool:
        """Such as a search by POST, which counts as a write until it is declared."""
        if call.tool.effect or call.declared or call.address[0] in ("PUT", "PATCH", "DELETE"):
            return False
        return _guessed_effect(call) == "read"

    def _declaring(self, call: ToolCall) -> Cure:
        if _guessed_effect(call) == "write":  # declared a read, it would be let out
            text = "this tool is named like a write; if it is one, say so in tooltape.yaml"
            return Cure(text, setting=self._tools_line(call, effect="write"))
        is_live = call.request.origin in self._run.guard.origins
        then = "" if is_live else ", and then widen the cassette or run with --record-misses"
        if is_local(call.request.origin):
            then = ", and record a run that makes this call"
        text = f"if this tool only reads, say so in tooltape.yaml{then}"
        return Cure(text, setting=self._tools_line(call, effect="read"))

    def _handler(self, tool: str, *, may_simulate: bool = True) -> Cure:
        if self._run.catalog.settings.tools.get(tool, UNDECLARED).handler:
            return Cure("have the handler of the write `put` this read")
        offers = may_simulate and not self._run.options.simulate
        text = (
            "guess, with --simulate or a case's `simulate: true`; or " * offers + "write a handler"
        )
        return Cure(text, command=shlex.join(["tooltape", "handler", "new", *_operand(tool)]))

    def _tools_line(self, call: ToolCall, **keys: Any) -> str:
        """The tool's whole entry, so that the line can take the place of the old one."""
        declared = call.tool.model_dump(exclude_defaults=True)
        entry = {key: self._sanitized(value) for key, value in declared.items()}
        if call.tool is UNDECLARED and (route := route_of(call.name, call.request.url)):
            entry["route"] = route
        return f"tools: {as_yaml({call.name: entry | keys})}"


def _guessed_effect(call: ToolCall) -> Guess:
    path = call.name.partition("/")[2] if route_of(call.name, call.request.url) else ""
    return guess_effect(call.request.method, path, "" if path else call.name)


def _widen(cassette: str) -> str:
    return shlex.join(["tooltape", "widen", *_operand(cassette)])


def _operand(text: str) -> list[str]:
    return ["--", text] if text.startswith("-") else [text]


def _last_name(difference: Difference) -> str:
    return snake(_INDEXES.sub("", difference.field).rpartition(".")[2])


def _is_label(difference: Difference) -> bool:
    return any(names.fullmatch(_last_name(difference)) for names in _LABELS)


def _may_be_label(difference: Difference, write: ToolCall) -> bool:
    """A fresh id under any name but a thing's or an addressee's, beside another id."""
    noun = conventions.NAMING_SUFFIX.sub("", _last_name(difference))
    things = conventions.LONG_LIVED_THINGS, conventions.THING_FIELDS
    values = str(difference.sent), str(difference.recorded)
    return (
        write.is_ledger_write
        and bool(set(write.ids) - set(values))
        and all(random_ids(value) and " " not in value for value in values)
        and not any(names.fullmatch(noun) for names in things)
        and not any(n.search(noun) for n in (conventions.EXACT_FIELDS, conventions.AMOUNT_FIELDS))
    )


def _is_time(difference: Difference) -> bool:
    """When the call was made. A delivery date is the agent's choice, and no such time."""
    values = str(difference.sent), str(difference.recorded)
    is_stamp = conventions.STAMPS.fullmatch(_last_name(difference))
    return bool(is_stamp) and all(map(conventions.MOMENTS.fullmatch, values))
