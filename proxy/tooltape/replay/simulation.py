from functools import partial
from random import Random
from typing import Any

from tooltape.replay import synthesis
from tooltape.replay.index import Index
from tooltape.replay.near_misses import NearMisses
from tooltape.replay.patching import CommittedWrite, Patch, identity_of
from tooltape.replay.relations import Subject, names_in, touched_by
from tooltape.replay.state import State, WriteDigest, WriteState
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import ANNOTATING_WRITES, OUTCOME_FIELDS
from tooltape.wire.fields import PLACEHOLDER, snake
from tooltape.wire.message import Response


class Simulation:
    """Makes up answers to writes that were never recorded, and to the reads that follow them."""

    def __init__(
        self, index: Index, near_misses: NearMisses, write_state: WriteState, seed: int
    ) -> None:
        self._index, self._near_misses, self._write_state = index, near_misses, write_state
        self._seed = seed
        self._writes: list[CommittedWrite] = []
        self._records: dict[tuple[str, str], dict[str, Any]] = {}
        """What the agent was last told of each record, by its id."""

    def saw(self, result: Any) -> None:
        record = _unwrapped(result)
        if isinstance(record, dict) and (identity := identity_of(record)):
            self._records[identity] = self._records.get(identity, {}) | record

    def note(self, write: ToolCall, result: Any, *, is_simulated: bool) -> None:
        """A committed write, whatever answered it."""
        subjects = frozenset(touched_by(write, result))
        self._writes.append(CommittedWrite(write, _unwrapped(result), subjects, is_simulated))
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
        identity = identity_of(made) if isinstance(made, dict) else None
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
            if exchange.widened and grouped.progress(state)[0] > grouped.progress(now)[0]:
                continue  # it shows a write that this run has not made
            if (whole := call.whole_response(exchange)) and call.accepts(exchange):
                response = call.adapt(whole).without_headers({"etag"})
                then = dict(zip(grouped.subjects, state, strict=True))
                return self._after(writes, call, response, then)
        return None

    def _after(
        self,
        writes: list[CommittedWrite],
        read: ToolCall,
        response: Response,
        then: dict[Subject, WriteDigest],
    ) -> Response | None:
        """None if it would show a record as untouched that a simulated write may have changed."""
        hidden = []

        def patched(result: Any) -> Any:
            for write in writes:
                patch = Patch(write, read, result)
                result = patch.result
                if patch.hides_the_write and write.is_simulated:
                    hidden.append(write.call)
            return result

        if read.succeeded(response):
            response = read.edit_result(response, patched)
        else:  # a record that was not found may exist by now
            sets = (w.call for w in writes if w.is_simulated and w.call.address[0] == "PUT")
            hidden += [write for write in sets if write.resource == read.resource]
        is_stale = any(
            not (_was_made(write, then) or self._leaves_alone(write, read)) for write in hidden
        )
        return None if is_stale else response

    def _leaves_alone(self, write: ToolCall, read: ToolCall) -> bool:
        """Whether this tool's writes were seen to leave what they name as it was, or by custom."""
        index, is_seen = self._index, False
        keys = index.keys_by_tool.get(write.name, ())
        for key in index.keys_by_tool[read.name] if keys else ():
            other = index.call_of(key)
            if grouped := index.recordings_of(other) if index.by_key[key][1:] else None:
                if ("tool", write.name) in grouped.subjects:  # seen to change such a read
                    return False
                harmless = map(index.call_of, grouped.harmless.intersection(keys))
                is_seen |= any(not set(each.ids).isdisjoint(other.ids) for each in harmless)
        is_aside = ANNOTATING_WRITES.search(snake(write.name)) and write.resource != read.resource
        return is_seen or bool(is_aside)


def _was_made(write: ToolCall, then: dict[Subject, WriteDigest]) -> bool:
    """Whether a recording already shows the work of this tool on all that the write names."""
    named = [then[subject] for name in names_in(write) if (subject := ("id", name)) in then]
    digests = named or [d for subject, d in then.items() if subject[0] == "below"]
    return bool(digests) and all(write.name in digest.tools for digest in digests)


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
