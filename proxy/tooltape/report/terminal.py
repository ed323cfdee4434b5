"""An eval's report for a terminal or a CI log. The verdict comes last, where the eye lands."""

from collections.abc import Mapping
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from tooltape.evals.results.report import Report
from tooltape.report import cures, outline
from tooltape.text import clipped, counted, printable

_WIDTH, _MOST_CASES, _LONGEST_REASON = 80, 10, 220


def print_report(
    console: Console, report: Report, page: Path | None, commands: Mapping[str, str] | None = None
) -> None:
    def put(lead: str, text: str, style: str = "") -> None:
        room = max(20, min(console.width, _WIDTH) - cell_len(lead))
        for line in Text(printable(text)).wrap(console, room):
            console.print(Text(lead + line.plain.rstrip(), style), soft_wrap=True)
            lead = " " * cell_len(lead)

    def put_line(line: str | None) -> None:
        if line:  # never folded, so that it can be copied
            console.print(Text(printable(" " * 12 + line)), soft_wrap=True)

    put("", outline.headline(report.summary), "bold")
    troubles = outline.troubles(report)
    if troubles:
        console.print()
    for trouble in troubles[:_MOST_CASES]:
        put("  ", f"{trouble.case}  {trouble.tally}", "red")
        reason = clipped(trouble.reason, _LONGEST_REASON)
        put("    ", f"trial {trouble.trial}, {trouble.failure_type}: {reason}")
    if len(troubles) > _MOST_CASES:
        put("  ", f"and {counted(len(troubles) - _MOST_CASES, 'more case')}")
    console.print()
    for label, text in outline.figures(report):
        put(f"{label:<10}", text)
    if report.warnings:
        console.print()
    for warning in report.warnings:
        put("Warning   ", outline.sentence(warning), "yellow")
        if warning.caveats:
            put(" " * 10, outline.advice(warning))
            put_line(warning.setting)
    if report.cures:
        console.print()
    for count in report.cures[: cures.MOST_SHOWN]:
        put("Cure      ", cures.cure_sentence(count))
        put_line(count.cure.line)
    if more := cures.more_cures(report.cures):
        put(" " * 10, more)
    console.print()
    colour = "green" if report.gate.verdict == "pass" else "red"
    put("", outline.VERDICTS[report.gate.verdict], f"bold {colour}")
    for reason_given in report.gate.reasons:
        put("  - ", outline.sentence(reason_given))
    for label, line in {"Report": page, **(commands or {})}.items():
        if line:  # never folded, so that it can be copied
            console.print(Text(printable(f"{label + ':':<8}{line}")), soft_wrap=True)
