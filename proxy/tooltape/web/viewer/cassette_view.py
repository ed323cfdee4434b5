"""One recorded run: its flags, its calls, and what the sanitizer did and did not replace."""

import shlex
from collections import Counter
from collections.abc import Mapping

from tooltape.layout import shown
from tooltape.production.flags import flags_of
from tooltape.report.html.paging import page_of
from tooltape.sanitize import unread
from tooltape.text import counted
from tooltape.web.viewer.review.calls import Call, calls_of, is_short, lay_out
from tooltape.web.viewer.review.tape import Line, Tape, open_tape
from tooltape.web.viewer.view import NotFoundError, View

_PAGE_SIZE = 50
_UNINSPECTED = "uninspected"
# The page reads each range alone, so it cannot tell whether the sanitizer had the whole.
_WORDING = unread.WORDING | {unread.RANGE: ("range of a file", "ranges of files")}


def _chosen(tape: Tape, asked: Mapping[str, str]) -> list[Line]:
    lines, kind = tape.lines, asked["kind"]
    if kind == _UNINSPECTED:
        lines = [line for line in lines if tape.tally(line).uninspected]
    elif kind:
        lines = [line for line in lines if kind in tape.tally(line).replaced]
    if sought := asked["find"]:
        lines = [line for line in lines if line.number in tape.search(sought)]
    return lines


def _page_number(tape: Tape, chosen: list[Line], words: Mapping[str, str]) -> str | int | None:
    if step := words.get("step"):
        for position, line in enumerate(chosen):
            if str(line.order) == step:
                return position // _PAGE_SIZE + 1
        if not tape.problems and all(str(line.order) != step for line in tape.lines):
            raise NotFoundError(f"{tape.path.name} has no step {step}.")
    return words.get("page")


def _free_texts(calls: list[Call]) -> dict[str, Call]:
    """Each once, with its first call: a model is sent the same conversation again and again."""
    first: dict[str, Call] = {}
    for call in calls:
        for text in call.contents.free_texts:
            first.setdefault(text, call)
    return first


def page(view: View) -> str:
    tape = open_tape(view.path)
    asked = {name: view.words.get(name, "").strip() for name in ("find", "kind")}
    chosen = _chosen(tape, asked)
    listed = page_of(chosen, _page_number(tape, chosen, view.words), _PAGE_SIZE)
    calls = calls_of(tape, listed.items, view.catalog)
    own = [call for call in calls if not call.exchange.widened]
    counts_all = is_short(tape) or bool(asked["kind"])
    replaced, uninspected = Counter[str](), Counter[str]()
    for line in tape.lines if counts_all else listed.items:
        replaced.update(tape.tally(line).replaced)
        uninspected.update(tape.tally(line).uninspected)
    path = str(shown(view.path))
    flags = flags_of(view.path)
    return view.render(
        "cassette.html",
        tape=tape,
        name=view.path.name,
        quoted=shlex.quote(f"./{path}" if path.startswith("-") else path),
        flags=flags,
        flagged={order for flag in flags for order in flag.orders},
        problems=[message for _, message in sorted(tape.problems.items())],
        asked=asked,
        page=listed,
        own=own,
        widened=[call for call in calls if call.exchange.widened],
        axis_ms=lay_out(own),
        is_short=is_short(tape),
        counts_all=counts_all,
        replaced=replaced,
        kinds=sorted(replaced if counts_all else tape.marker.kinds),
        uninspected=[counted(n, *_WORDING[reason]) for reason, n in uninspected.items()],
        leaking=[call for call in calls if call.findings],
        free_texts=_free_texts(calls),
    )
