import json
import shutil

import pytest

from tests.support.cli import refusal
from tests.support.made_evals import made_eval, made_report
from tooltape.errors import TooltapeError
from tooltape.evals.results.reporting import load_report
from tooltape.evals.results.store import write_json
from tooltape.sanitize.clean import Clean


def test_a_lone_report_is_a_baseline_for_eval_and_compare(tooltape):
    tooltape.write("cases/greet.yaml", "{instruction: Hi, expect: {answer_should_include: hello}}")
    assert tooltape.run("eval", "--out", "old", "--", "echo", "hello").returncode == 0
    shutil.move(tooltape.folder / "old/report.json", tooltape.folder / "main.json")
    shutil.rmtree(tooltape.folder / "old")

    done = tooltape.run("eval", "--out", "new", "--baseline", "main.json", "--json", "--", "true")
    report = json.loads(tooltape.read("new/report.json"))
    assert (done.returncode, json.loads(done.stdout)) == (1, report)
    assert report["regressions"] == report["summary"]["regressions"] == ["greet"]
    assert report["summary"]["pass_hat_k"] == {"1": 0, "2": 0, "3": 0}
    assert 'failures="4"' in tooltape.read("new/junit.xml")

    same = tooltape.run("compare", "main.json", "new", "--markdown")
    assert (same.returncode, same.stdout) == (1, tooltape.read("new/report.md"))
    back = tooltape.run("compare", "new", "main.json")
    assert (back.returncode, "Gate passed" in back.stdout) == (0, True)


def test_the_threshold_flag_overrides_the_setting(tooltape):
    tooltape.write("tooltape.yaml", "{agent: {command: sh}, gate: {threshold: 0.6}}")
    tooltape.write("cases/flaky.yaml", "instruction: test $TOOLTAPE_TRIAL != 0")
    assert tooltape.run("eval").returncode == 0
    assert tooltape.run("eval", "--threshold", 0.7).returncode == 1


def test_a_bad_baseline_costs_no_trial(tooltape):
    tooltape.write("cases/a.yaml", "instruction: Hi")
    assert "no such eval" in refusal(tooltape.run("eval", "--baseline", "gone", "--", "true"))
    assert not (tooltape.folder / "runs").exists()


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("report.json", '{"version": 1', "corrupt"),
        ("report.json", '{"version": 2}', "upgrade tooltape"),
        ("report.html", "<html>", "give an eval's folder or its report.json"),
    ],
)
def test_what_is_no_report_is_refused(tmp_path, name, content, problem):
    (tmp_path / name).write_text(content)
    with pytest.raises(TooltapeError, match=problem):
        load_report(tmp_path / name)


def test_a_report_left_by_an_earlier_eval_in_the_folder_is_not_believed(tmp_path):
    manifest = made_eval({"a": "P"}).manifest
    manifest.id = "later"
    write_json(tmp_path / "eval.json", Clean(manifest))
    write_json(tmp_path / "report.json", Clean(made_report({"a": "P"})))
    assert [reason.rule for reason in load_report(tmp_path).value.gate.reasons] == ["unfinished"]
