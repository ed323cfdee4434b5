"""The command that repeats a trial, run as a person would paste it."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.evals import test_customer, test_service
from tests.support.made_evals import made_eval
from tests.support.offline import exchange
from tooltape.evals.results import store
from tooltape.report.commands import repeat_trial

CASE = "-it's $(odd).json"
AGENT = """for n in $(seq 24); do curl -so /dev/null -w '%{http_code} ' http://shop.test/a; done
echo "$TOOLTAPE_TRIAL $TOOLTAPE_SEED\""""


def paste(tooltape, command):
    options = {"cwd": tooltape.folder, "env": tooltape.env, "capture_output": True, "text": True}
    return subprocess.run(["bash", "-c", command], check=False, **options)


def folder_of(tooltape, done):
    page = re.search("Report: (.*)", done.stdout)
    assert page, done.stderr
    return tooltape.folder / Path(page[1]).parent


def test_the_copied_command_meets_the_same_faults(tooltape, offline):
    offline.record(exchange("GET http://shop.test/a", "fine"))
    faults = [{"fault": "status", "status": 503, "rate": 0.5}]
    case = {"id": "odd", "cassettes": ["tape.jsonl"], "faults": faults}
    tooltape.write(CASE, json.dumps(case | {"expect": {"answer_should_include": "never"}}))
    tooltape.write("other.yaml", "{agent: {command: 'false'}}")
    options = f"./{CASE}", "--config", "other.yaml", "--no-isolate"
    first = tooltape.run("eval", *options, "--seed", -7, "--out", "a b", "--", "sh", "-c", AGENT)
    whole = store.load_eval(tooltape.folder / "a b").value
    assert "\nView:   tooltape view 'a b'\n" in first.stdout
    assert first.stdout.endswith(f"\nRepeat: {repeat_trial(whole.manifest, 'odd', 0)}\n")

    again = paste(tooltape, repeat_trial(whole.manifest, "odd", 2))
    alone, original = store.load_eval(folder_of(tooltape, again)).value, whole.trials["odd"][2]
    assert [trial.answer() for trial in alone.trials["odd"]] == [original.answer()]
    assert {"200", "503"} <= set(original.answer().split())
    assert (again.returncode, alone.manifest.isolated, alone.unfinished) == (1, False, [])
    assert "trial 2 alone" in again.stdout

    seed = "--seed", original.record.seed, "--trials", 1
    tooltape.run("eval", *options, *seed, "--out", "b", "--", "sh", "-c", AGENT)
    assert tooltape.read("b/odd/0/answer.txt").split()[:24] != original.answer().split()[:24]


def test_one_trial_never_passes_for_a_whole_eval(tooltape):
    tooltape.write("tooltape.yaml", "{agent: {command: 'true', isolate: 'off'}}")
    tooltape.write("cases/a.yaml", "instruction: go")
    tooltape.write("cases/b.yaml", "instruction: go")
    assert tooltape.run("eval", "a", "--trial", 7, "--out", "one").returncode == 0
    assert "trial 7 alone" in tooltape.run("eval", "--resume", "one").stdout
    assert [path.name for path in (tooltape.folder / "one/a").iterdir()] == ["7"]
    tooltape.write("copy.json", tooltape.read("one/report.json"))
    tooltape.run("eval", "a", "--trials", 1, "--out", "whole")
    tooltape.write("kept/report.json", tooltape.read("whole/report.json"))
    tooltape.run("sweep", "a", "--out", "swept")
    assert '<skipped message="this is trial 7 alone' in tooltape.read("one/junit.xml")
    for words, problem in {
        "eval --baseline copy.json": "this is one trial",
        "eval --resume one --trials 8": "for a whole eval",
        "merge one --out merged": "not a shard",
        "eval --trial 0": "of one case",
        "eval a --trial 0 --out whole": "would replace the results",
        "eval a --trial 0 --out kept": "would replace the results",
        "grade one --baseline whole": "this is one trial",
        "compare whole one": "this is one trial",
        "sweep a --only clean --out swept": "would replace the sweep",
        "eval a --trial 0 --out swept": "would replace the results",
        "eval --trial 0 --resume whole": "the choice of trial has changed",
    }.items():
        done = tooltape.run(*words.split())
        assert (done.returncode, problem in done.stderr) == (2, True), done.stderr


def test_a_service_and_its_customer_are_repeated(tooltape, plain_api):
    test_customer.script(plain_api, "pay", test_customer.STOP)
    test_service.project(tooltape, [("", {"user": test_customer.USER})])
    model = {"user": {"base_url": f"{plain_api.url}/v1", "model": "m"}}
    tooltape.write("tooltape.yaml", json.dumps(json.loads(tooltape.read("tooltape.yaml")) | model))
    first = tooltape.run("eval", "--seed", 3)
    again = paste(tooltape, first.stdout.rpartition("Repeat: ")[2])
    runs = [store.load_trial(folder_of(tooltape, done) / "c0/0") for done in (first, again)]
    assert runs[0].folder != runs[1].folder
    told = {(t.record.seed, t.grade.failure_type, t.record.customer.ended) for t in runs}
    assert told == {(runs[0].record.seed, "unexpected_write", "done")}


def test_a_command_that_was_sanitized_is_asked_for(tooltape):
    tooltape.write("tooltape.yaml", "{agent: {command: 'true'}}")
    tooltape.write("cases/a.yaml", "instruction: go")
    done = tooltape.run("eval", "--trials", 1, "--", "false", "dana@mail.test")
    command = done.stdout.rpartition("Repeat: ")[2]
    assert "@" not in command
    assert "no command follows" in paste(tooltape, command).stderr


@pytest.mark.parametrize(
    ("fields", "end"),
    [
        ({"agent_command": "https://agent.test/chat"}, ""),
        ({"isolated": True, "sanitized_command": "from_settings"}, ""),
        ({"isolated": True, "agent_command": "run 'a b'"}, " -- run 'a b'"),
        ({}, " --no-isolate -- agent"),
    ],
)
def test_the_agent_is_named_where_it_can_be(fields, end):
    manifest = replace(made_eval({"-a": "P"}).manifest, **fields)
    assert repeat_trial(manifest, "-a", 4) == f"tooltape eval ./-a --seed 0 --trial 4{end}"
