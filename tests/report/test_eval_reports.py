from io import StringIO
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from tests.support.made_evals import made_report
from tooltape.report.junit import render_junit
from tooltape.report.markdown import render_markdown
from tooltape.report.outline import figures
from tooltape.report.terminal import print_report

ODD = "<img src=x> [a](b) ``x` | \\| **@team** ]]> & [red] \x00\x1b[2J\uffff\n# 退款"


@pytest.fixture
def report():
    baseline = made_report({"<b>|*a*`": "PPP", "policy": "PPP"})
    marks = {"<b>|*a*`": "PFE", "policy": "PPI", "short": "P"}
    return made_report(marks, baseline, reason=ODD, models=[ODD], duration_s=0.5)


def test_junit_is_valid_and_adds_up_whatever_the_text(report):
    root = ElementTree.fromstring(render_junit(report))
    totals = [root.get(name) for name in ("tests", "failures", "errors", "skipped", "time")]
    assert totals == ["9", "3", "1", "1", "3.500"]
    assert root.find(".//error").get("message").startswith(ODD.partition("\x00")[0] + "\\x00")
    assert "policy" in root.find(".//*[@name='gate']/failure").text


def test_recorded_text_stays_text_in_markdown(report):
    tokens = MarkdownIt().enable("table").parse(render_markdown(report))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert not [child for child in inline if child.type == "text" and "@team" in child.content]
    cells = [tokens[i + 1].children[0].content for i, t in enumerate(tokens) if t.type == "td_open"]
    assert (cells[4], cells[7][:26], cells[7][-4:]) == ("<b>|*a*`", ODD[:26], "# 退款")


def test_the_terminal_report_fits_and_ends_with_the_verdict():
    marks = {f"{'long-' * 20}{number}": "PF" for number in range(12)}
    report = made_report(marks, reason=ODD + "退" * 200)
    output = StringIO()
    print_report(Console(file=output, width=200), report, Path("out/report.html"))
    text = output.getvalue()
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "\x1b" not in text
    assert text.startswith("12 of 24 trials passed")
    assert text.split("\n\n")[-1].startswith("Gate blocked\n")
    assert text.endswith("\nReport: out/report.html\n")


@pytest.mark.parametrize(
    ("version", "said"),
    [(None, "agent.version"), ("a1-dirty", "not committed"), ("a1", "nothing that is stamped")],
)
def test_equal_stamps_do_not_pass_for_an_unchanged_agent(version, said):
    report = made_report({"a": "P"}, made_report({"a": "P"}))
    report.stamps.agent_version = version
    assert said in dict(figures(report))["Changed"]
