"""A recorded run as the steps of a trace, which is what graders read."""

from collections.abc import Iterator, Sequence

from msgspec import UNSET
from msgspec.structs import replace

from tooltape.replay.index import Index
from tooltape.replay.keys import UsedKeys
from tooltape.session.retry_after import seconds_asked
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import READ_VERBS, WRITE_VERBS
from tooltape.trace.links import Linker
from tooltape.trace.step import Step
from tooltape.wire.fields import snake
from tooltape.wire.message import Exchange


def recorded_steps(exchanges: Sequence[Exchange], index: Index) -> Iterator[Step]:
    """A step's index is its exchange's position. Every write has its `party`."""
    keys: UsedKeys[int] = UsedKeys(index.key_rules)
    parties: dict[frozenset[str], int] = {}
    linker = Linker()
    hinted = {tool.name for tool in index.catalog.listed_tools if tool.is_hinted}
    for position, exchange in enumerate(exchanges):
        call, response = index.catalog.read(exchange.request), exchange.response
        wait = seconds_asked(response, exchange.started_at) if response else None
        step = Step(
            index=position,
            type=call.type,
            tool=call.name,
            arguments=call.arguments,
            result=call.result(response) if response else None,
            status=response.status if response else None,
            error=_error(call, exchange),
            started_at=exchange.started_at or "",
            duration_ms=exchange.duration_ms,
            effect="read" if call.name not in hinted and _seems_to_read(call) else call.effect,
            source="recorded",
            method=call.request.method,
            url=call.request.url,
            key_field=call.tool.idempotency_key or UNSET,
            retry_after=wait if wait and exchange.started_at else UNSET,
        )
        if step.is_ledger_write:
            step.committed = call.committed(response, exchange.ending)
            step.idempotent = index.is_idempotent(call)
            step.varying = list(index.made_values.texts_in(call))
            step.party = parties.setdefault(index.variants.party(call.request), len(parties))
            if keys.use(call, call) == "retry":
                step.committed, step.duplicate_of = False, keys.first_try(call, call)
            elif step.committed is not False:
                keys.add(call, call, position, step.committed)
        yield linker.link(replace(step, **call.details(response)))


def _seems_to_read(call: ToolCall) -> bool:
    """An eval stops at an MCP tool of unknown effect. A recorder cannot, and goes by its name."""
    if call.protocol != "mcp" or call.tool.effect:
        return False
    first, *rest = snake(call.name).split("_")
    does_more = "and" in rest or "or" in rest or "+" in call.name
    return bool(READ_VERBS.fullmatch(first)) and not (WRITE_VERBS.fullmatch(first) or does_more)


def _error(call: ToolCall, exchange: Exchange) -> str | None:
    if (response := exchange.response) is None:
        return "timeout" if exchange.ending == "silence" else "reset"
    if response.status >= 400:
        return f"HTTP {response.status}"
    return "tool_error" if response.status < 300 and not call.succeeded(response) else None
