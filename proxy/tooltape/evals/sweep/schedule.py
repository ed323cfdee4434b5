"""A run's name: its faults in order, as `lost:refund#1,503:order#2`, or `clean`.

`--only` takes it, and a page's address has it. A folder's name would not do for either, as it
holds a position that moves when the agent makes other calls.
"""

from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

from tooltape.errors import TooltapeError
from tooltape.evals.sweep.faults import FAULTS

CLEAN = "clean"


class Aim(NamedTuple):
    fault: str
    tool: str
    call: int


def _escaped(tool: str) -> str:
    return "".join(
        c if c.isprintable() and c not in ",%" else quote(c, errors="surrogatepass") for c in tool
    )


def name_of(aims: Iterable[Aim]) -> str:
    return ",".join(f"{aim.fault}:{_escaped(aim.tool)}#{aim.call}" for aim in aims) or CLEAN


def parse_schedule(text: str) -> list[Aim]:
    aims = []
    for part in text.split(",") if text != CLEAN else ():
        fault, _, place = part.strip().partition(":")
        tool, _, call = place.rpartition("#")
        if not (tool and call.isascii() and call.isdigit() and len(call) < 10 and int(call)):
            raise TooltapeError(f"--only: '{part}' is not FAULT:TOOL#N, as in 'lost:refund#1'")
        if fault not in FAULTS:
            raise TooltapeError(f"--only: '{fault}' is no fault; choose from {', '.join(FAULTS)}")
        aims.append(Aim(fault, unquote(tool, errors="surrogatepass"), int(call)))
    return aims
