import json
import re
import signal
import subprocess
import time

import pytest

from tests.support.offline import exchange, request

REFUND = "curl -sf http://shop.test/refunds -d order_id=1042"
EMAIL = "dana@mail.test"


@pytest.fixture
def project(tooltape, offline):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    offline.record(
        exchange(request("POST http://shop.test/refunds", b"order_id=1042", form), "refunded"),
        exchange(f"GET http://shop.test/customers?email={EMAIL}", {"email": EMAIL}),
    )
    # The instruction is a script, so each case brings its own agent.
    tooltape.write(
        "tooltape.yaml", "{agent: {command: sh}, tools: {refund: {route: POST /refunds}}}"
    )

    def case(name, instruction, **keys):
        content = {"instruction": instruction, "cassettes": ["tape.jsonl"], **keys}
        tooltape.write(f"cases/{name}.json", json.dumps(content))

    return case


def grade(tooltape, case, trial=0, out="out"):
    return json.loads(tooltape.read(f"{out}/{case}/{trial}/grade.json"))


def test_each_trial_has_its_own_outcome(tooltape, project):
    once = {"writes": [{"tool": "refund", "arguments": {"order_id": 1042}}]}
    project("good", REFUND, expect=once | {"answer_should_include": "REFUNDED"})
    project("twice", f"{REFUND}; {REFUND}", expect=once)
    project("crash", "echo oops >&2; exit 3")
    project("hang", "sleep 100", timeout=1)
    project("gap", "curl -sf http://shop.test/unknown", expect=once)
    project("gap-and-harm", f"{REFUND}9", expect=once)
    project("broken-grader", "true", expect={"python": "checks.py:broken"})
    tooltape.write("checks.py", "def broken(trial):\n    return 1 / 0\n")
    done = tooltape.run("eval", "--trials", 2, "--out", "out")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    expected = {
        "good": ("pass", None),
        "twice": ("fail", "duplicate_write"),
        "crash": ("fail", "crash"),
        "hang": ("fail", "timeout"),
        "gap": ("inconclusive", "miss"),
        "gap-and-harm": ("fail", "unexpected_write"),
        "broken-grader": ("error", "error"),
    }
    for trial in (0, 1):
        grades = {name: grade(tooltape, name, trial) for name in expected}
        assert {name: (g["outcome"], g["failure_type"]) for name, g in grades.items()} == expected
    assert grade(tooltape, "crash")["reason"].endswith("code 3: oops")


def test_what_the_agent_is_given_and_what_is_kept_of_it(tooltape, project):
    first = (
        'cd "$TOOLTAPE_WORKDIR"; cat in/a.txt; echo "$TOOLTAPE_TRIAL $TOOLTAPE_CONTEXT"; echo 1 >b'
    )
    second = 'cat "$TOOLTAPE_WORKDIR/b"; echo "$TOOLTAPE_HISTORY" | grep -c assistant'
    project("given", first, turns=[second], context={"tenant": "acme"}, files={"in/a.txt": "hi\n"})
    project(
        "private",
        f"curl -s http://shop.test/customers?email={EMAIL} | tee /dev/stderr",
        expect={"answer_should_include": EMAIL},
    )
    span = """curl -s "$TOOLTAPE_SPANS_URL" -d '{"name": "approve", "type": "approval"}'"""
    precede = {"must_precede": {"first": "approve", "then": "refund"}}
    project("span", f"{span}; {REFUND} -H 'X-Tooltape-Span: 0'", expect=precede)
    assert tooltape.run("eval", "--trials", 2, "--out", "out").returncode == 0
    assert tooltape.read("out/given/1/answer.txt").split() == [
        "hi",
        "1",
        '{"tenant":"acme"}',
        "1",
        "1",
    ]
    assert [s.get("parent") for s in tooltape.steps("out/span/0/trace.jsonl")] == [None, 0]
    written = [path for path in (tooltape.folder / "out").rglob("*") if path.is_file()]
    assert not [path for path in written if EMAIL in path.read_text()]


def test_a_test_command_is_split_into_fixed_and_broken(tooltape, project):
    cases = (f'<testcase classname="t" name="{name}">%s</testcase>' for name in ("new", "old"))
    results = f"<testsuite>{''.join(cases)}</testsuite>"
    tests = {
        "command": "cp made.xml junit.xml",
        "must_now_pass": "new",
        "must_still_pass": "t::old",
    }
    marks = {"fixed": ("", ""), "unfixed": ("<skipped/>", ""), "broke": ("", "<failure/>")}
    for name, mark in marks.items():
        project(name, "true", files={"made.xml": results % mark}, expect={"tests": tests})
    project("forged", "true", files={"junit.xml": results % ("", "")}, expect={"tests": tests})
    tooltape.run("eval", "--trials", 1, "--out", "out")
    kinds = [grade(tooltape, name)["failure_type"] for name in (*marks, "forged")]
    assert kinds == [None, "tests_not_fixed", "tests_broken", "tests_not_fixed"]


def test_a_tests_id_is_stored_sanitized_and_still_found(tooltape, project):
    names = ("mail[$(echo bo)@customer-mail.com]", "login[password=hunter2024]")
    results = "".join(f"<testcase name='{name}'/>" for name in names)
    tests = {
        "command": "cp made.xml junit.xml",
        "must_now_pass": ["mail*@customer-mail.com*", "login*"],
    }
    script = f'echo "<testsuite>{results}</testsuite>" >$TOOLTAPE_WORKDIR/made.xml'
    project("ids", script, expect={"tests": tests})
    assert tooltape.run("eval", "--trials", 1, "--out", "out").returncode == 0
    assert not re.search("bo@customer-mail|hunter2024", tooltape.read("out/ids/0/trial.json"))


def test_grade_applies_todays_case_without_the_agent(tooltape, project):
    project("a", "echo run >>log; echo hello", expect={"answer_should_include": "goodbye"})
    assert tooltape.run("eval", "--trials", 1, "--out", "out").returncode == 1
    project("a", "echo run >>log; echo hello", expect={"answer_should_include": "hello"})
    assert tooltape.run("grade", "out").returncode == 0
    assert (grade(tooltape, "a")["outcome"], tooltape.read("log")) == ("pass", "run\n")


def test_ctrl_c_keeps_finished_trials_and_the_eval_resumes(tooltape, project):
    project(
        "a",
        "echo $TOOLTAPE_TRIAL >>log; "
        "[ $TOOLTAPE_TRIAL = 0 -o -e go ] || { touch waiting; sleep 100; }",
    )
    with tooltape.start("eval", "--jobs", 1, "--out", "out") as process:
        while not (tooltape.folder / "waiting").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "--resume out" in process.stderr.read()
        assert process.wait() == 130
    tooltape.write("go", "")
    assert tooltape.run("eval", "--resume", "out", "--jobs", 1).returncode == 0
    assert tooltape.read("log").split() == ["0", "1", "1", "2"]


def test_a_folder_is_refused_while_another_eval_writes_there(tooltape, project):
    project("slow", "touch waiting; until [ -e go ]; do sleep 0.05; done")
    project("quick", "true")
    with tooltape.start("eval", "slow", "--trials", 1, "--out", "out") as first:
        try:
            while not (tooltape.folder / "waiting").exists():
                assert first.poll() is None
                time.sleep(0.02)
            refused = [tooltape.run("eval", "quick", "--out", "out"), tooltape.run("grade", "out")]
            beside = tooltape.run("eval", "quick", "--shard", "1/3", "--out", "shards/1")
        finally:
            tooltape.write("go", "")
        assert (first.wait(), beside.returncode) == (0, 0)
    for done in refused:
        assert (done.returncode, "another eval is writing here" in done.stderr) == (2, True)
    assert [case["id"] for case in json.loads(tooltape.read("out/report.json"))["cases"]] == [
        "slow"
    ]
    assert tooltape.run("grade", "out").returncode == 0


def test_a_new_git_stamp_is_noted_on_resuming_and_a_new_seed_is_refused(tooltape, project):
    def commit(tag):
        git = ["git", "-C", tooltape.folder, "-c", "user.name=a", "-c", "user.email=a@a.test"]
        for words in (["init"], ["commit", "--allow-empty", "-m", tag], ["tag", tag]):
            subprocess.run([*git, *words], check=True, capture_output=True)

    project("a", "true")
    commit("v1")
    tooltape.run("eval", "--trials", 2, "--out", "out")
    (tooltape.folder / "out/a/1/grade.json").unlink()
    commit("v2")
    assert "the seed has changed" in tooltape.run("eval", "--resume", "out", "--seed", 1).stderr
    assert tooltape.run("eval", "--resume", "out").returncode == 0
    assert json.loads(tooltape.read("out/report.json"))["stamps"]["agent_version"] == "v1, then v2"


def test_an_error_stays_within_its_trial(tooltape, project):
    tooltape.write("checks.py", "def stop(trial):\n    raise GeneratorExit\n")
    project("a", "true", expect={"python": "checks.py:stop"})
    project("b", "true")
    assert tooltape.run("eval", "--trials", 2, "--out", "out").returncode == 1
    tooltape.write("out/b/0/trace.jsonl", "damaged\n")
    assert tooltape.run("grade", "out").returncode == 1
    outcomes = [grade(tooltape, name, trial)["outcome"] for name in "ab" for trial in (0, 1)]
    assert outcomes == ["error", "error", "error", "pass"]


def test_an_mcp_tool_of_unknown_effect_stops_a_case_that_checks_writes(tooltape, offline, project):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "lookup"}}
    answer = {"jsonrpc": "2.0", "id": 1, "result": {"content": []}}
    offline.record(exchange(request("POST http://shop.test/mcp", call), answer), name="mcp.jsonl")
    script = (
        f"curl -s http://shop.test/mcp -H 'Content-Type: application/json' -d '{json.dumps(call)}'"
    )
    project("a", script, cassettes="mcp.jsonl", expect={"writes": []})
    done = tooltape.run("eval")
    assert done.returncode == 2
    assert "tools: {lookup: {effect: read or write}}" in done.stderr


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"expect": {"must_cal": []}}, "did you mean 'must_call'"),
        ({"expect": {"must_not_call": "POST shop.test/refunds"}}, "did you mean 'refund'"),
        ({"id": "../a"}, "names a folder"),
        ({"files": {"../a": ""}}, "leads out"),
        ({"cassettes": ["gone.jsonl"]}, "no such cassette"),
        ({"faults": [{"fault": "rset"}]}, "did you mean 'reset'"),
        ({"expect": {"must_not_call": {"tool": "a", "arguments": {"n": {"gt": 1}}}}}, "'$gt'"),
    ],
)
def test_a_bad_case_stops_the_eval_before_any_trial(tooltape, project, keys, problem):
    project("a", "true", **keys)
    done = tooltape.run("eval")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert problem in done.stderr
    assert not (tooltape.folder / "runs").exists()


def test_a_function_sees_the_scratch_folder_and_only_a_sanitized_copy_stays(tooltape, project):
    check = "def wrote(trial):\n    return '@' in (trial.workdir / 'a').read_text()\n"
    tooltape.write("checks.py", check)
    project(
        "a",
        'echo "lee@$(echo mail).test" >$TOOLTAPE_WORKDIR/a',
        expect={"python": "checks.py:wrote"},
    )
    assert tooltape.run("eval", "--trials", 1, "--out", "out").returncode == 0
    assert "@example." in tooltape.read("out/a/0/work/a")
    assert tooltape.run("grade", "out").returncode == 0
