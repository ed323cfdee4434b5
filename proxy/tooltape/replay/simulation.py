from functools import partial
from random import Random
from typing import Any, NamedTuple

from tooltape.replay import synthesis
from tooltape.replay.index import Index
from tooltape.replay.near_misses import NearMisses
from tooltape.replay.relations import Subject, touched_by
from tooltape.replay.state import State, WriteState
from tooltape.tools.arguments import id_fields
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import OUTCOME_FIELDS, is_id_field
from tooltape.wire.fields import PLACEHOLDER, snake
from tooltape.wire.message import Response


class _Write(NamedTuple):
    call: ToolCall
    result: Any
    subjects: frozenset[Subject]
    is_simulated: bool
    """If so, its result may show another record's fields."""


class Simulation:
    """Makes up answers to writes that were never recorded, and to the reads that follow them."""

    def __init__(
        self, index: Index, near_misses: NearMisses, write_state: WriteState, seed: int
    ) -> None:
        self._index, self._near_misses, self._write_state = index, near_misses, write_state
        self._seed = seed
        self._writes: list[_Write] = []
        self._records: dict[tuple[str, str], dict[str, Any]] = {}
        """What the agent was last told of each record, by its id."""

    def saw(self, result: Any) -> None:
        record = _unwrapped(result)
        if isinstance(record, dict) and (identity := _identity(record)):
            self._records[identity] = self._records.get(identity, {}) | record

    def note(self, write: ToolCall, result: Any, *, is_simulated: bool) -> None:
        """A committed write, whatever answered it."""
        subjects = frozenset(touched_by(write, result))
        self._writes.append(_Write(write, _unwrapped(result), subjects, is_simulated))
        self.saw(result)

    def answer(self, like: ToolCall, call: ToolCall, attempt: int) -> Response | None:
        if call.protocol == "model":  # another prompt's answer is no answer to this one
            return None
        if call.is_ledger_write:
            return self._write(call, Random(f"{self._seed}/{call.key.hex()}/{attempt}"))
        return self._read(like, call) if call.type == "tool_call" else None

    def _write(self, call: ToolCall, random: Random) -> Response:
        seed, new_id = random.random(), str(synthesis.fresh_id("sim_0a0a0a0a", random))

        def edit(model: ToolCall, result: Any) -> Any:
            made = synthesis.from_recording(call, model, seed, result)
            self._keep_own_fields(_unwrapped(made), call, model)
            return call.as_asked(made, new_id)

        for model in self._near_misses.same_tool(call):
            if response := self._index.success(model):
                made = call.edit_result(call.adapt(response), partial(edit, model))
                return made.without_headers({"location", "etag"})
        if call.output_schema:
            return call.answer_with(synthesis.from_schema(call, call.output_schema, random))
        echo = {k: v for k, v in call.arguments.items() if v != PLACEHOLDER}
        return call.answer_with(call.as_asked(echo, new_id))

    def _keep_own_fields(self, made: Any, call: ToolCall, model: ToolCall) -> None:
        """Cancelling order 7 must not show order 8's items, only order 8's new status."""
        identity = _identity(made) if isinstance(made, dict) else None
        if not identity or identity[1] not in call.ids or identity[1] in model.ids:
            return
        for field, known in self._records.get(identity, {}).items():
            is_outcome = (
                known is None or isinstance(known, bool) or OUTCOME_FIELDS.search(snake(field))
            )
            if field in made and not is_outcome:
                made[field] = call.arguments.get(field, known) if field != identity[0] else known

    def _read(self, like: ToolCall, call: ToolCall) -> Response | None:
        """A read that was never recorded is never invented."""
        grouped = self._index.recordings_of(like)
        if grouped is None:
            return None
        now = self._write_state.state(grouped.subjects)
        writes = [w for w in self._writes if not w.subjects.isdisjoint(grouped.subjects)]
        sure = grouped.sure
        for state in sorted(
            grouped.by_state, key=lambda s: (_unlikeness(s[:sure], now[:sure]), _unlikeness(s, now))
        ):
            exchange = grouped.by_state[state][-1].exchange
            if (whole := call.whole_response(exchange)) and call.accepts(exchange):
                response = call.adapt(whole).without_headers({"etag"})
                if not call.succeeded(response):
                    return response
                return call.edit_result(response, lambda result: _after(call, result, writes))
        return None


def _unwrapped(result: Any) -> Any:
    """Without envelopes such as `data`, or a GraphQL mutation's name."""
    inner = [*result.values()] if isinstance(result, dict) else []
    return _unwrapped(inner[0]) if len(inner) == 1 and isinstance(inner[0], dict) else result


def _unlikeness(recorded: State, now: State) -> tuple[int, int, int]:
    """Worst is a recording that shows the work of a tool that this run has not used."""
    pairs = list(zip(recorded, now, strict=True))
    return (
        sum(len(then.tools - here.tools) for then, here in pairs),
        sum(len(here.tools - then.tools) for then, here in pairs),
        sum(abs(then.writes - here.writes) for then, here in pairs),
    )


def _after(read: ToolCall, result: Any, writes: list[_Write]) -> Any:
    for write in writes:
        same_path = bool(read.resource) and read.resource == write.call.resource
        is_about = same_path or not set(read.ids).isdisjoint(write.call.ids)
        result = _patched(result, write, is_about=is_about)
    return result


def _identity(record: dict[str, Any]) -> tuple[str, str] | None:
    """A record's own id: `id`, or else its first id field."""
    scalars = {key: value for key, value in record.items() if not isinstance(value, dict | list)}
    return ("id", str(scalars["id"])) if "id" in scalars else next(id_fields(scalars), None)


def _patched(value: Any, write: _Write, *, is_about: bool) -> Any:
    """Set the write's fields in each record that it names. Only fields that exist are set."""
    if isinstance(value, list):
        return [_patched(item, write, is_about=False) for item in value]
    if not isinstance(value, dict):
        return value
    identity = _identity(value)
    is_named = identity[1] in write.call.ids if identity else is_about
    record = {k: _patched(v, write, is_about=is_about and not identity) for k, v in value.items()}
    if not is_named:
        return record
    answered = _identity(write.result) if isinstance(write.result, dict) else None
    if identity and answered and answered != identity and answered[1] not in write.call.ids:
        return record  # the write made another thing: a refund's amount is not its order's
    changes = {k: v for k, v in write.call.counted.items() if not is_id_field(k)}
    part = write.call.resource[-1] if write.call.resource else ""
    if isinstance(record.get(part), dict) and part not in changes:  # PUT /orders/1/address
        changes = {part: changes}
    if identity and answered == identity and not write.is_simulated:
        changes |= write.result
    return _merged(record, changes)


def _merged(record: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    def merge(old: Any, new: Any) -> Any:
        return _merged(old, new) if isinstance(old, dict) and isinstance(new, dict) else new

    return {key: merge(old, changes.get(key, old)) for key, old in record.items()}
