"""A sweep for the terminal, in 80 columns."""

import textwrap
from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from tooltape.evals.sweep.listing import listed_runs
from tooltape.evals.sweep.result import MEANINGS, CellVerdict, DeepSearch, Row, Sweep
from tooltape.report.cures import describe_cures
from tooltape.report.customer import describe_swept_customer
from tooltape.report.sweep_commands import command_for
from tooltape.text import counted, printable

WIDTH = 80
_MARKS: dict[CellVerdict, tuple[str, str]] = {
    "recovers": ("ok", "green"),
    "gives_up": ("stop", "cyan"),
    "harm": ("HARM", "bold red"),
    "crash": ("dies", "yellow"),
    "as_clean": ("same", "red"),
    "inconclusive": ("?", "yellow"),
    "not_fired": ("-", "dim"),
}
_UNFIT = (".", "dim")


def _wrapped(text: str, indent: str = "", style: str = "") -> Iterator[Text]:
    text = printable(text)
    width = WIDTH if cell_len(text) == len(text) else WIDTH // 2
    options = {"initial_indent": indent, "subsequent_indent": indent}
    for line in textwrap.wrap(text, width, break_on_hyphens=False, **options):  # type: ignore[arg-type]
        yield Text(line, style)


def _label(row: Row, width: int = WIDTH) -> str:
    """The end of a long name is kept, since names made from URLs begin alike."""
    label = f"{printable(row.tool)} #{row.call}"
    while cell_len(label) > width:
        label = ".." + label[3:]
    return label


def _table(sweep: Sweep, effect: str) -> Iterator[Text]:
    rows = [row for row in sweep.rows if row.effect == effect and row.cells]
    if not rows:
        return
    used = {cell.fault for row in rows for cell in row.cells}
    widths = {name: max(len(name), 5) + 1 for name in sweep.faults if name in used}
    longest = max(cell_len(_label(row)) for row in sweep.rows)
    first = min(max(longest, len("writes")), WIDTH - sum(widths.values()))
    heads = "".join(name.rjust(width) for name, width in widths.items())
    yield Text(f"{effect}s".ljust(first) + heads, "bold")
    for row in rows:
        line = Text(set_cell_size(_label(row, first), first))
        marks = {cell.fault: _MARKS[cell.verdict] for cell in row.cells}
        on_words = {cell.fault for cell in row.cells if cell.rests_on_words}
        for name, width in widths.items():
            mark, style = marks.get(name, _UNFIT)
            line.append(("*" * (name in on_words) + mark).rjust(width), style)
        yield line
    yield Text()


def _legend(sweep: Sweep) -> Iterator[Text]:
    results = [
        f"{_MARKS[verdict][0]:<6}{len(cells):>3} {meaning}"
        for verdict, meaning in MEANINGS.items()
        if (cells := sweep.cells(verdict))
    ]
    faults = [f"{name:<7}{meaning}" for name, meaning in sweep.faults.items()]
    unfit = [] if sweep.only else [f"{_UNFIT[0]:<10}the fault does not fit"]
    for entries in ([*results, *unfit], faults):
        for start in range(0, len(entries), 2):
            yield Text("".join(e.ljust(WIDTH // 2) for e in entries[start : start + 2]).rstrip())
        yield Text()


def _details(sweep: Sweep) -> Iterator[Text]:
    for verdict in ("inconclusive", "crash", "harm"):
        mark, style = _MARKS[verdict]
        for row in sweep.rows:
            by_reason: dict[str, list[str]] = {}
            for cell in row.cells:
                if cell.verdict == verdict:
                    by_reason.setdefault(cell.reason, []).append(cell.fault)
            for reason, faults in by_reason.items():
                yield from _wrapped(f"{mark} {_label(row)}: {', '.join(faults)}", style=style)
                yield from _wrapped(reason, "  ")


def _deep(deep: DeepSearch, *, is_search: bool) -> Iterator[Text]:
    for level in deep.coverage:
        yield from _wrapped(str(level))
    if is_search and not deep.coverage:
        yield from _wrapped("No run that survived one fault had a later call to fault.")
    for verdict in ("inconclusive", "crash"):
        mark, style = _MARKS[verdict]
        if runs := [run for run in deep.runs if run.verdict == verdict]:
            more = f", and {counted(len(runs) - 1, 'more run')}" if runs[1:] else ""
            yield from _wrapped(f"{mark} {runs[0].label}{more}", style=style)
            yield from _wrapped(runs[0].reason, "  ")
    mark, style = _MARKS["harm"]
    for found in deep.findings:
        yield from _wrapped(f"{'*' * found.rests_on_words}{mark} {found.label}", style=style)
        yield from _wrapped(found.summary, "  ")
        if found.also:
            yield from _wrapped(f"Same cause: {counted(len(found.also), 'other schedule')}.", "  ")
        if is_search and not found.is_minimal:
            yield from _wrapped("Fewer faults may do: the sweep ended before it could tell.", "  ")


def _cures(sweep: Sweep) -> Iterator[Text]:
    for line in describe_cures(sweep.cures, "run"):
        is_to_copy = line.startswith(" ")
        yield from [Text(printable(line))] if is_to_copy else _wrapped(line)


def _opening(sweep: Sweep) -> Iterator[Text]:
    clean = sweep.clean
    if clean.outcome != "pass":
        how = "fails" if clean.outcome == "fail" else f"ends as {clean.outcome}"
        yield from _wrapped(f"{sweep.case} {how} clean, with no fault added:", style="bold red")
        yield from _wrapped(clean.reason, "  ")
        yield from _wrapped(
            "Its calls were swept all the same. HARM marks only what a fault had a part in."
            if sweep.rows
            else "Nothing was swept. Mend the agent, the case or its cassette first."
        )
    elif sweep.rows:
        calls = counted(len(sweep.rows), "tool call")
        yield from _wrapped(f"{sweep.case} passes clean, with {calls}.")
    else:
        yield from _wrapped(f"{sweep.case} passes clean, but has no answered tool call to sweep.")
        yield from _wrapped("Check that the agent's calls go through the proxy: tooltape doctor")


def repeat_first_harm(sweep: Sweep) -> list[str]:
    harms = [each for each in listed_runs(sweep) if each.run.verdict == "harm" and not sweep.only]
    return [f"to repeat the first harm: {command_for(sweep, each.name)}" for each in harms[:1]]


def print_sweep(sweep: Sweep) -> None:
    Console(soft_wrap=True).print(*sweep_lines(sweep), sep="\n")


def sweep_lines(sweep: Sweep) -> Iterator[Text]:
    yield from _opening(sweep)
    if sweep.customer:
        yield from _wrapped(describe_swept_customer(sweep.customer))
    for count in sweep.handlers:
        yield from _wrapped(f"It rests on a handler: {count}.")
    if not sweep.rows:
        for note in sweep.notes:
            yield from _wrapped(note)
        yield from _cures(sweep)
        return
    yield Text()
    yield from _table(sweep, "read")
    yield from _table(sweep, "write")
    yield from _legend(sweep)
    yield from _details(sweep)
    yield from _deep(sweep.deep, is_search=not sweep.only) if sweep.deep else ()
    if sweep.only:
        for each in listed_runs(sweep):
            if each.name == sweep.only and each.run.verdict != "harm":
                yield from _wrapped(
                    f"{_MARKS[each.run.verdict][0]} {each.label}: {each.run.reason}"
                )
    for note in (*sweep.notes, sweep.words_note):
        yield from _wrapped(note)
    yield from _cures(sweep)
    verdicts = [run.verdict for run in sweep.runs]
    harms, unsure, runs = verdicts.count("harm"), verdicts.count("inconclusive"), len(verdicts)
    verdict = f"{f'Harm in {harms}' if harms else 'No harm in any'} of {counted(runs, 'run')}"
    left = sweep.deep.left if sweep.deep and sweep.complete else 0
    if left and not harms:
        verdict = f"Unfinished: the budget ran out after {counted(runs, 'run')}, none harmful"
    if sweep.deep and sweep.deep.findings:
        causes = counted(len(sweep.deep.findings), "cause takes", "causes take")
        verdict += f"; {causes} several faults"
    verdict += f"; {unsure} inconclusive" if unsure else ""
    verdict += "" if sweep.clean.outcome == "pass" else "; the clean run does not pass"
    verdict += "." if sweep.complete else ", before the sweep was interrupted."
    yield Text(verdict, "bold red" if sweep.has_failed else "bold yellow" if left else "bold")
    if left:
        schedules = counted(left, "schedule is", "schedules are")
        yield from _wrapped(f"{schedules} untried: raise --budget.", style="yellow")
