"""An eval's report for a pull request."""

import re

from tooltape.evals.results.report import GateMessage, Report
from tooltape.report import cures, outline
from tooltape.text import clipped, counted, printable
from tooltape.trace.cures import CureCount

# With these, the text fits in a GitHub comment.
_MOST_CASES, _LONGEST_REASON, _LONGEST_SETTING = 50, 300, 4000


def render_markdown(report: Report) -> str:
    blocks = [
        [f"## {outline.VERDICTS[report.gate.verdict]}"],
        [_bullet(reason) for reason in report.gate.reasons],
        [f"**{outline.headline(report.summary)}**"],
    ]
    if troubles := outline.troubles(report):
        rows = [
            f"| {_cell(t.case)} | {t.tally} | {_cell(t.failure_type)} "
            f"| {_cell(clipped(t.reason, _LONGEST_REASON))} |"
            for t in troubles[:_MOST_CASES]
        ]
        blocks.append(["| case | trials | failure | reason |", "|---|---|---|---|", *rows])
    if len(troubles) > _MOST_CASES:
        blocks.append([f"And {counted(len(troubles) - _MOST_CASES, 'more case')}."])
    if report.warnings:
        blocks += [["### Warnings"], [_bullet(warning) for warning in report.warnings]]
    if report.cures:
        items = [_cure(count) for count in report.cures[: cures.MOST_SHOWN]]
        blocks += [["### Cures for the misses"], items]
    if more := cures.more_cures(report.cures):
        blocks.append([more])
    figures = [f"- {label}: {_code(text)}" for label, text in outline.figures(report)]
    blocks += [["### Figures"], figures]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _bullet(finding: GateMessage) -> str:
    bullet = f"- {outline.sentence(finding, _code)}"
    if finding.caveats:
        bullet += f"\n  - {outline.advice(finding, _code)}{_line(finding.setting)}"
    return bullet


def _cure(count: CureCount) -> str:
    return f"1. {cures.cure_sentence(count, quote=_code)}{_line(count.cure.line)}"


def _line(line: str | None) -> str:
    return f" {_code(clipped(line, _LONGEST_SETTING))}" if line else ""


def _code(text: str) -> str:
    """Only in a code span is text safe from links, mentions and HTML alike."""
    text = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    gap = " " if "`" in text or not text else ""
    return f"{fence}{gap}{text}{gap}{fence}"


def _cell(text: str) -> str:
    """A table is cut at its bars before code spans are read."""
    return _code(re.sub(r"(\\*)\|", r"\1\1\\|", text))
