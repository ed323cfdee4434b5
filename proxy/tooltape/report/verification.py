"""What `verify` found, for a terminal."""

from collections.abc import Iterator, Sequence

from tooltape.replay.handlers.verification import Verification
from tooltape.report.brief import brief, brief_arguments
from tooltape.text import counted
from tooltape.trace.step import HandlerCount

_MOST_SHOWN = 20


def verification_lines(results: Sequence[Verification]) -> Iterator[str]:
    for each in results:
        count = HandlerCount(each.tool, each.handler, each.reproduced, each.recordings)
        yield f"{each.tool}: {count}"
        if each.fresh_fields:
            yield f"  fresh ids and times were not compared, in {', '.join(each.fresh_fields)}"
        if each.left_out:
            more = counted(each.left_out, "more recording")
            yield f"  {more} left out: an outage, a rate limit, a redirect or a retry shows no rule"
        for one in each.differences[:_MOST_SHOWN]:
            yield f"  order {one.order} of {one.cassette}: {brief_arguments(one.arguments)}"
            sides = f"recorded {brief(one.recorded)}, handler {brief(one.handler)}"
            yield f"    {one.problem or f'{one.field}: {sides}'}"
        if (hidden := len(each.differences) - _MOST_SHOWN) > 0:
            yield f"  and {hidden:,} more; --json lists them all"
