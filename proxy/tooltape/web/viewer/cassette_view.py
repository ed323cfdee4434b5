"""One recorded run: its flags, its calls, and what the sanitizer did and did not replace."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from tooltape.layout import nearest_config, shown
from tooltape.production.flags import flags_of
from tooltape.report.commands import path_word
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


def _leaking(tape: Tape, calls: list[Call]) -> dict[tuple[int, int | None], list[tuple[str, str]]]:
    """The kinds and fields that are still found, by line and by the order of its call, if any."""
    if not is_short(tape):
        return {
            (0, call.exchange.order): [(each.kind, each.field) for each in call.findings]
            for call in calls
            if call.findings
        }
    orders = {line.number: line.order for line in tape.lines}
    found: dict[tuple[int, int | None], list[tuple[str, str]]] = {}
    for leak in tape.leaks:
        number = leak.line or 1
        found.setdefault((number, orders.get(number)), []).append((leak.kind, leak.field))
    return found


def _arguments(view: View) -> str:
    """For a command that is run where the viewer was, with the same settings."""
    words, config = [path_word(str(shown(view.path)))], view.scan_rules.config
    if config and config.resolve() != nearest_config(Path.cwd()):
        words += ["--config", path_word(str(shown(config)))]
    return " ".join(words)


def page(view: View) -> str:
    tape = open_tape(view.path, view.scan_rules)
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
    flags = flags_of(view.path)
    return view.render(
        "cassette.html",
        tape=tape,
        name=view.path.name,
        quoted=_arguments(view),
        has_settings=view.scan_rules.config is not None,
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
        leaking=_leaking(tape, calls),
        free_texts=_free_texts(calls),
    )
