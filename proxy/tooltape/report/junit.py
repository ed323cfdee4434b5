"""An eval as JUnit XML: a suite for each case, a test for each trial, and one for the gate."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tooltape.evals.results.folder import ONE_TRIAL
from tooltape.evals.results.report import CaseResult, Report
from tooltape.report.cures import describe_cures
from tooltape.report.outline import advice, declared, sentence

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def render_junit(report: Report) -> bytes:
    root = Element("testsuites", name=f"tooltape {report.id}")
    for case in report.cases:
        _add_case(root, case)
    suite = SubElement(root, "testsuite", name="tooltape.gate")
    gate = SubElement(suite, "testcase", classname="tooltape", name="gate", time="0")
    if report.gate.verdict == "block":
        reasons = [sentence(reason) for reason in report.gate.reasons]
        failure = SubElement(gate, "failure", type="gate", message="; ".join(reasons))
        failure.text = "\n".join(reasons)
    elif alone := [each for each in report.warnings if each.rule == ONE_TRIAL]:
        SubElement(gate, "skipped", message=sentence(alone[0]))
    if notes := "\n".join(_notes(report)):
        SubElement(gate, "system-out").text = notes
    for element in (root, *root):
        _add_totals(element)
    indent(root)
    # ElementTree escapes markup, but passes the characters that XML has no way to write.
    text = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def _notes(report: Report) -> Iterator[str]:
    for warning in report.warnings:
        yield sentence(warning)
        if warning.caveats:
            yield f"  {advice(warning)}"
        if warning.setting:
            yield f"  {warning.setting}"
    yield from map(str, report.summary.handlers)
    yield from describe_cures(report.cures)
    if report.summary.declared:
        yield declared(report.summary)


def _add_case(root: Element, case: CaseResult) -> None:
    suite = SubElement(root, "testsuite", name=case.id, file=case.path)

    def add_test(label: str, seconds: float) -> Element:
        name = f"{case.id} [{label}]"
        return SubElement(suite, "testcase", classname=case.id, name=name, time=f"{seconds:.3f}")

    for trial in case.trials:
        test = add_test(f"trial {trial.trial}", trial.duration_s)
        if trial.outcome != "pass":
            tag, kind = "error" if trial.outcome == "error" else "failure", trial.failure_type
            problem = SubElement(test, tag, type=kind or trial.outcome, message=trial.reason)
            checks = [f"{check.grader}: {check.reason}" for check in trial.failed_checks]
            problem.text = "\n".join(
                [
                    f"{trial.outcome}; see {case.id}/{trial.trial}/",
                    *(checks or [trial.reason]),
                    *describe_cures(trial.cures),
                ]
            )
        if trial.rests_on_words:
            SubElement(test, "system-out").text = "this verdict rests on words alone"
    if case.unfinished:
        SubElement(add_test("unfinished", 0), "skipped", message=f"{case.unfinished} not run")


def _add_totals(element: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for total, tag in tags.items():
        element.set(total, str(len(element.findall(f".//{tag}"))))
    seconds = sum(float(test.attrib["time"]) for test in element.iter("testcase"))
    element.set("time", f"{seconds:.3f}")
