"""`show`: a cassette or a trace as a table."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tooltape.cassette.reader import Cassette
from tooltape.report.summary import describe_misses, describe_run
from tooltape.report.text import brief, brief_arguments, counted, printable
from tooltape.tools.catalog import Catalog
from tooltape.trace.reader import Trace
from tooltape.trace.step import Step
from tooltape.wire.message import Exchange

_WIDTH_IN_A_PIPE = 200
_STYLES = {"miss": "bold red", "fault": "magenta", "approximate": "yellow", "simulated": "yellow"}


def console() -> Console:
    terminal = Console(highlight=False, markup=False, emoji=False)
    if not terminal.is_terminal:
        terminal.width = _WIDTH_IN_A_PIPE
    return terminal


def print_table(columns: Sequence[str], rows: Iterable[tuple[Sequence[str], str]]) -> None:
    """Each row comes with its style. Cells are text, never markup."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(column, overflow="fold", no_wrap=column in ("#", "source", "effect"))
    for cells, style in rows:
        table.add_row(*(Text(printable(cell)) for cell in cells), style=style)
    console().print(table)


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
        effect = call.effect if call.type == "tool_call" else call.type
        cells = (
            str(number),
            call.name,
            brief_arguments(call.arguments),
            effect,
            _outcome(exchange),
            result,
        )
        rows.append((cells, "" if exchange.ending == "complete" else "yellow"))
    if rows:
        print_table(("#", "tool", "arguments", "effect", "answer", "result"), rows)


def _outcome(exchange: Exchange) -> str:
    status = str(exchange.response.status) if exchange.response else ""
    if exchange.ending == "complete":
        return status
    return f"{status} {exchange.ending} ({exchange.duration_ms / 1000:.1f} s)".strip()


def show_trace(trace: Trace) -> None:
    faults = f", faults {trace.run.faults}, seed {trace.run.seed}" if trace.run.faults else ""
    print_lines([f"replay of {', '.join(trace.run.cassettes) or 'no cassette'}{faults}"])
    if trace.steps:
        rows = ((_step_cells(step), _STYLES.get(step.source, "")) for step in trace.steps)
        print_table(("#", "tool", "arguments", "source", "answer", "ledger"), rows)
    misses = [step for step in trace.steps if step.source == "miss"]
    print_lines([*describe_run(trace.summary), *describe_misses(misses, len(misses))])


def _step_cells(step: Step) -> tuple[str, ...]:
    answer = str(step.status or "")
    if step.error and step.error not in ("miss", f"HTTP {step.status}"):
        answer += f" {step.error}"
    if step.fault:
        answer += f" (fault: {step.fault})"
    ledger = ""
    if isinstance(step.duplicate_of, int):
        ledger = f"same as #{step.duplicate_of}"
    elif step.is_ledger_write:
        ledger = {True: "committed", False: "not committed", None: "perhaps committed"}[
            step.committed
        ]
    return (
        str(step.index),
        step.tool,
        brief_arguments(step.arguments),
        step.source,
        answer.strip(),
        ledger,
    )
