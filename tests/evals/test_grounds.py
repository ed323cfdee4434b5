"""A pass names what it rests on."""

import html
import json
from xml.etree import ElementTree

import pytest
import yaml
from msgspec import UNSET

from tests.support.grading import asks
from tests.support.made_evals import made_eval, made_report
from tests.support.offline import exchange, request, response
from tests.support.traces import tool_step, trace_of
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.results.reporting import build_report
from tooltape.evals.results.store import Trial
from tooltape.report.markdown import render_markdown
from tooltape.trace.caveats import caveats_of, settings_line
from tooltape.trace.step import Assumption

KEYS = Assumption("it honours keys", "deduplicates: true")
WRITE = {"effect": "write", "committed": None}


def step(tool, **fields):
    return tool_step(tool, {}, None) | fields


@pytest.fixture
def report_on(monkeypatch):
    """Each trial of the eval has a trace of these steps."""

    def make(*steps, marks="PP", baseline=None, **gate):
        monkeypatch.setattr(Trial, "trace", lambda _: trace_of(*steps))
        return build_report(made_eval({"a": marks}), baseline, GateSettings(**gate))

    return make


@pytest.mark.parametrize(
    ("fields", "rule"),
    [
        (step("look", source="approximate"), "approximate"),
        (step("look", source="simulated"), "simulated"),
        (step("pay", **WRITE), "unknown_commit"),
    ],
)
def test_each_kind_is_counted_once_and_its_line_settles_it(report_on, fields, rule):
    report = report_on(fields, fields, step("other"), marks="PPF")
    (warning,) = report.warnings
    assert (warning.rule, warning.count, warning.cases) == (rule, 4, ["a"])
    assert warning.message.startswith("2 passes rest on 4 ")
    assert report_on(fields, strict=True).summary.outcomes["inconclusive"] == 2
    settled = report_on(fields, strict=True, **yaml.safe_load(warning.setting)["gate"])
    assert (settled.gate.verdict, settled.warnings) == ("pass", [])
    assert settled.summary.declared == {rule: 2}


def test_an_unseen_tool_is_to_be_declared_local_and_may_be_accepted(report_on):
    fields = step("chat") | asks("refund_order", {"order": 1})
    (warning,) = report_on(fields, fields, step("other"), marks="PPF").warnings
    assert (warning.rule, warning.count, warning.cases) == ("unseen_tool", 4, ["a"])
    assert warning.setting == "tools: {refund_order: {local: true}}"
    assert report_on(fields, strict=True).summary.outcomes["inconclusive"] == 2
    settled = report_on(fields, strict=True, accept={"unseen_tool": "refund_order"})
    assert (settled.gate.verdict, settled.warnings) == ("pass", [])
    assert settled.summary.declared == {"unseen_tool": 2}


def test_what_was_recorded_prescribed_or_caused_by_a_fault_is_quiet(report_on):
    steps = step("look"), step("ping", type="protocol", source="simulated")
    report = report_on(*steps, step("pay", fault="timeout", **WRITE), strict=True)
    assert (report.gate.verdict, report.warnings, report.summary.declared) == ("pass", [], {})


def test_stubs_and_live_answers_are_one_line_and_no_warning(report_on):
    report = report_on(step("look", source="stub"), step("chat", source="live"), strict=True)
    assert (report.gate.verdict, report.warnings) == ("pass", [])
    assert "2 stub answers, 2 live answers" in render_markdown(report)


def test_a_line_that_accepts_keeps_what_is_accepted_already(report_on):
    steps = [step(tool, source="approximate") for tool in ("look", "GET a.test/{id}")]
    (warning,) = report_on(*steps, accept={"approximate": "lo*"}).warnings
    accepted = yaml.safe_load(warning.setting)["gate"]["accept"]
    assert accepted == {"approximate": ["lo*", "GET a.test/{id}"]}


def test_strict_blocks_even_if_the_baseline_rested_on_as_much(report_on):
    assumed = step("pay", assumed=KEYS)
    report = report_on(assumed, marks="PPP", baseline=report_on(assumed, marks="PPP"), strict=True)
    assert [reason.rule for reason in report.gate.reasons] == ["strict"]
    assert (report.regressions, report.failures_by_type) == ([], {"strict": 3})
    assert report.warnings[0].setting == "tools: {pay: {deduplicates: true}}"


def test_a_refused_request_and_the_bare_count_of_an_older_report_are_misses():
    for record, count in (({"refused": ["too large"]}, 1), ({"misses": 2}, 2)):
        (warning,) = made_report({"a": "P"}, **record).warnings
        assert (warning.rule, warning.count, warning.setting) == ("miss", count, None)


def test_the_line_for_an_assumption_settles_it_and_an_unnamed_tool_keeps_its_name(offline):
    refund = request("POST /orders/1042/refunds", {"amount": 5}, {"Idempotency-Key": "k1"})
    offline.record(exchange(refund, response({"id": "re_1"}, 201)))
    before = list(map(offline.replay().call, [refund, refund]))
    (caveat,) = (caveat for caveat in caveats_of(before) if caveat.kind == "assumption")
    assert caveat.count == 1
    offline.settings = yaml.safe_load(settings_line([caveat]))
    after = list(map(offline.replay().call, [refund, refund]))
    assert (caveats_of(after), after[1].tool, after[1].duplicate_of) == ([], before[1].tool, 0)


def test_the_line_for_misses_answers_them_and_spares_other_calls(offline):
    offline.record(exchange("GET /orders/1?on=no", {"id": 1}))
    lines = ["GET /orders/7?on=no&try=1", "GET /orders/7?on=no&try=2", "GET /orders/1?on=no"]
    steps = list(map(offline.replay().call, lines))
    assert settings_line(caveats_of(steps)) is None
    for step in steps[:2]:
        step.miss.cure = UNSET  # as in an older trace
    offline.settings = yaml.safe_load(settings_line(caveats_of(steps)))
    assert [s.source for s in map(offline.replay().call, lines)] == ["stub", "stub", "recorded"]


def test_no_writes_while_every_call_misses_is_a_warning_in_every_report(tooltape, offline):
    offline.record(exchange("GET http://shop.test/orders/1", {"id": 1}))
    settings = "agent: {command: sh}\n"
    tooltape.write("tooltape.yaml", settings)
    script = "curl -s http://shop.test/orders/7 http://shop.test/orders/7 http://shop.test/stock"
    case = {"instruction": script, "cassettes": "tape.jsonl", "expect": {"writes": []}}
    tooltape.write("cases/a.json", json.dumps(case))
    done = tooltape.run("eval", "--trials", 1, "--out", "out")
    report = json.loads(tooltape.read("out/report.json"))
    (warning,) = report["warnings"]
    assert (done.returncode, warning["rule"], warning["count"]) == (0, "miss", 3)
    assert [count["misses"] for count in report["cures"]] == [2, 1]
    junit = ElementTree.fromstring(tooltape.read("out/junit.xml")).findtext(".//system-out")
    page = html.unescape(tooltape.read("out/report.html"))
    for text in (done.stdout, tooltape.read("out/report.md"), junit, page):
        assert "1 pass rests on 3 misses" in text
        assert all(count["cure"]["setting"] in text for count in report["cures"])

    strict = tooltape.run("grade", "out", "--strict", "--json")
    outcomes = json.loads(strict.stdout)["summary"]["outcomes"]
    assert (strict.returncode, outcomes["inconclusive"]) == (1, 1)
    tooltape.write("tooltape.yaml", settings + "stubs: [{tool: '*', result: {}}]")
    settled = tooltape.run("eval", "--trials", 1, "--strict", "--json")
    assert (settled.returncode, json.loads(settled.stdout)["warnings"]) == (0, [])
