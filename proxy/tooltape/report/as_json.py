"""What `--json` prints for commands whose results have no file format of their own."""

import sys
from typing import TYPE_CHECKING, Any

from tooltape.text import printable
from tooltape.wire import jsontext

if TYPE_CHECKING:
    from tooltape.cassette.reader import Cassette
    from tooltape.tools.catalog import Catalog
    from tooltape.trace.reader import Trace
    from tooltape.transports.file_import import ImportResult


def print_json(value: Any) -> None:
    sys.stdout.buffer.write(jsontext.indented(value))


def trace_as_json(trace: "Trace") -> dict[str, Any]:
    return {
        "type": "trace",
        "finished": trace.is_finished,
        "run": trace.run,
        "steps": trace.steps,
        "summary": trace.summary,
    }


def cassette_as_json(cassette: "Cassette", catalog: "Catalog") -> dict[str, Any]:
    calls = []
    for index, exchange in enumerate(cassette.exchanges()):
        call, response = catalog.read(exchange.request), exchange.response
        row: dict[str, Any] = {"index": index, "type": call.type, "tool": call.name}
        row |= {"effect": call.effect, "arguments": call.arguments}
        row["status"] = response.status if response else None
        row["result"] = call.result(response) if response and response.body else None
        row |= {"widened": True} if exchange.widened else {}
        calls.append(row | {"ending": exchange.ending, "duration_ms": exchange.duration_ms})
    return {
        "type": "cassette",
        "finished": not cassette.is_partial,
        "stand_ins": len(cassette.pairs()),
        "calls": calls,
    }


def import_as_json(result: "ImportResult") -> dict[str, Any]:
    tally = result.tally
    return {
        "format": result.format,
        "cassette": printable(str(result.saved)),
        "exchanges": tally.endings.total(),
        "replaced": tally.replaced,
        "uninspected": tally.uninspected,
        "skipped": result.skipped,
        "dropped": tally.dropped,
        "mixes_keys": result.mixes_keys,
    }
