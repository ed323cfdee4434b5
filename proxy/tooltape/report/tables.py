"""`show`: a cassette or a trace as a table."""

from collections.abc import Iterable, Sequence

from msgspec import UNSET
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from tooltape.cassette.reader import Cassette
from tooltape.report.brief import brief, brief_arguments, ledger_mark
from tooltape.report.landmarks import landmarks
from tooltape.report.summary import describe_misses, describe_run
from tooltape.text import counted, printable
from tooltape.tools.call import ToolCall
from tooltape.tools.catalog import Catalog
from tooltape.tools.protocols.traced import TracedCall, TracedTurn, gap_in
from tooltape.trace.reader import Trace
from tooltape.trace.repeats import Duplicates
from tooltape.trace.step import Step
from tooltape.wire.message import Exchange

_GAP = "  "
_STYLES = {
    "miss": "bold red",
    "fault": "magenta",
    "approximate": "yellow",
    "handler": "yellow",
    "simulated": "yellow",
}


def console() -> Console:
    return Console(highlight=False, markup=False, emoji=False)


def print_table(
    columns: Sequence[str], rows: Iterable[tuple[Sequence[str], str]], details: Sequence[str] = ()
) -> None:
    """Each row comes with its style. Cells are text, never markup.

    A row is one line, for grep. On a narrow terminal the `details` columns move under their row.
    """
    terminal = console()
    table = [(list(columns), "bold")]
    table += [([printable(cell) for cell in cells], style) for cells, style in rows]
    widths = [max(cell_len(cells[i]) for cells, _ in table) for i in range(len(columns))]
    is_narrow = terminal.is_terminal and sum(widths) + len(_GAP) * len(widths) > terminal.width
    below = [i for i, column in enumerate(columns) if is_narrow and column in details]
    indent = " " * widths[0] + _GAP * 2
    for position, (cells, style) in enumerate(table):
        padded = (set_cell_size(c, widths[i]) for i, c in enumerate(cells) if i not in below)
        line = _GAP.join(padded).rstrip()
        if not terminal.is_terminal:
            print(line)
            continue
        terminal.print(Text(line, style), soft_wrap=True)
        for detail in (cells[i] for i in below if position and cells[i]):
            terminal.print(Text(indent + detail, "dim"), no_wrap=True, overflow="ellipsis")


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def show_cassette(cassette: Cassette, catalog: Catalog) -> None:
    exchanges = cassette.exchanges()
    state = ", unfinished" if cassette.is_partial else ""
    stand_ins = counted(len(cassette.pairs()), "stand-in")
    print_lines([f"{cassette.path}: {counted(len(exchanges), 'exchange')}, {stand_ins}{state}"])
    rows = []
    for number, exchange in enumerate(exchanges):
        call, response = catalog.read(exchange.request), exchange.response
        result = brief(call.result(response), 60) if response and response.body else ""
        cells = (
            call.name,
            _effect(call),
            _outcome(exchange),
            brief_arguments(call.arguments),
            result,
        )
        rows.append(((str(number), *cells), "" if exchange.ending == "complete" else "yellow"))
    if rows:
        details = ("arguments", "result")
        print_table(("#", "tool", "effect", "answer", *details), rows, details)


def _effect(call: ToolCall) -> str:
    if isinstance(call, TracedCall) and not call.is_effect_known:
        return "unknown"
    if isinstance(call, TracedTurn):
        return "turn"
    return call.effect if call.type == "tool_call" else call.type


def _outcome(exchange: Exchange) -> str:
    status = str(exchange.response.status) if exchange.response else ""
    if gap_in(exchange.request) or gap_in(exchange.response):
        return f"{status} incomplete".strip()
    if exchange.ending == "complete":
        return f"{status} widened" if exchange.widened else status
    return f"{status} {exchange.ending} ({exchange.duration_ms / 1000:.1f} s)".strip()


def show_trace(trace: Trace) -> None:
    faults = f", faults {trace.run.faults}, seed {trace.run.seed}" if trace.run.faults else ""
    print_lines([f"replay of {', '.join(trace.run.cassettes) or 'no cassette'}{faults}"])
    if trace.steps:
        rows: list[tuple[Sequence[str], str]] = []
        for step, marks in zip(trace.steps, landmarks(trace.steps), strict=True):
            rows += [(("--", mark, "", "", "", ""), "bold") for mark in marks]
            rows.append((_step_cells(step), _STYLES.get(step.source, "")))
        print_table(("#", "tool", "source", "answer", "ledger", "arguments"), rows, ["arguments"])
    misses = [step for step in trace.steps if step.source == "miss"]
    print_lines(describe_run(trace.summary, Duplicates(trace.steps)))
    print_lines(describe_misses(misses, len(misses)))
    if trace.run.replay_model_until is not UNSET and not any(s.goes_live for s in trace.steps):
        print_lines(["the model never went live: the run ended within replay_model_until"])
    if not trace.is_finished:
        print_lines(
            ["unfinished: the replay is still running, was killed, or the file is cut short"]
        )


def _step_cells(step: Step) -> tuple[str, ...]:
    answer = str(step.status or "")
    if step.error and step.error not in ("miss", f"HTTP {step.status}"):
        answer += f" {step.error}"
    if step.fault and step.source != "fault":
        answer += f" (fault: {step.fault})"
    cells = step.tool, step.source, answer.strip(), ledger_mark(step)
    return str(step.index), *cells, brief_arguments(step.arguments)
