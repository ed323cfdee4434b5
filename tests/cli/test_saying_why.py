"""What goes wrong around a run, or is left out of it, is named."""

import json
import pwd
import resource
import sys

import pytest

import tooltape as package
from tests.session.test_separate_runs import LIST, LISTED, LOOK, SEEN
from tests.support.cli import refusal
from tests.support.offline import exchange, request
from tests.support.store_worker import worker_of
from tooltape import storage
from tooltape.cassette.reader import Cassette
from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import load_case
from tooltape.evals.trials.crash_line import crash_line
from tooltape.project import load_project
from tooltape.report.unused_recordings import describe_unused

FRAME = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    run()\n'
GROUP = """\
  + Exception Group Traceback (most recent call last):
  |   File "a.py", line 1, in <module>
  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "a.py", line 2, in call
    | CAUSE
    +------------------------------------
"""


def test_the_summary_names_a_skipped_refund_first(tooltape, offline):
    reads = [exchange(f"GET /orders/{number}", {}) for number in range(8)]
    offline.record(*reads, exchange(request("POST /refunds", {"order_id": 1}), {"id": "re_1"}))
    with tooltape.replay() as proxy:
        proxy.http.get("https://api.shop.test/orders/0")
    lines = proxy.stderr.partition("tooltape: 8 recordings not used:\n")[2].splitlines()
    assert lines[0] == "  write POST api.shop.test/refunds order_id=1"
    assert [line.split()[0::3] for line in lines[1:5]] == [["read", f'id="{n}"'] for n in "1234"]
    assert (lines[5], proxy.code) == ("  and 3 more", 0)


def test_the_summary_names_an_assumption_and_the_line_that_settles_it(tooltape, offline):
    offline.record(exchange("POST /refunds", {"id": "re_1"}))

    def summary_of_a_retry():
        with tooltape.replay() as proxy:
            for _ in range(2):
                proxy.http.post("https://api.shop.test/refunds", headers={"Idempotency-Key": "k"})
        return proxy.stderr

    line = summary_of_a_retry().partition("say so in tooltape.yaml: ")[2].splitlines()[0]
    assert "deduplicates: true" in line
    (offline.folder / "tooltape.yaml").write_text(line)
    assert "assumed" not in summary_of_a_retry()


def test_a_run_that_plays_everything_lists_nothing(offline):
    offline.record(exchange("GET /orders/1", {}))
    run = offline.replay()
    state = run.session.run
    assert next(describe_unused(state.index, state.chooser.played)) == "1 recording not used:"
    run.call("GET /orders/1")
    assert list(describe_unused(state.index, state.chooser.played)) == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_is_counted_and_the_agents_exit_code_is_kept(tooltape, plain_api):
    def fill_the_disk(_):
        resource.prlimit(worker_of(recorder), resource.RLIMIT_FSIZE, (0, -1))
        return {}

    plain_api.routes |= {"*": {}, "GET /fill": fill_the_disk}
    stored = "until grep -q kept tape.jsonl.partial; do sleep 0.05; done"
    script = f"curl -s $0/kept; {stored}; curl -s $0/fill $0/lost; exit 7"
    with tooltape.start(
        "record", "tape.jsonl", "--", "sh", "-c", script, plain_api.url
    ) as recorder:
        said = recorder.stderr.read()
    assert recorder.returncode == 7
    assert "recorded 1 exchange in tape.jsonl.partial" in said
    assert "2 exchanges not recorded: the cassette could not be written" in said
    assert "tape.jsonl.partial: cannot finish it" in said
    (kept,) = Cassette(tooltape.folder / "tape.jsonl").exchanges()
    assert kept.request.target == "/kept"


def test_no_home(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "TOOLTAPE_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    with pytest.raises(TooltapeError, match=r"HOME is not set.*set TOOLTAPE_HOME"):
        storage.home()
    assert not list(tmp_path.iterdir())

    (tmp_path / "file").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "file"))
    with pytest.raises(TooltapeError, match=r"cannot make it.*set TOOLTAPE_HOME"):
        storage.home()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version https://git-lfs.github.com/spec/v1\nsize 9\n", ":1: a Git LFS pointer"),
        ("<<<<<<< HEAD\n{0}\n=======\n{0}\n>>>>>>> b\n{1}\n", ":1: a marker of an unresolved"),
        ("{0}\n<<<<<<< HEAD\n{1}\n=======\n>>>>>>> b\n", ":2: a marker of an unresolved"),
    ],
)
def test_what_git_left_in_a_cassette(offline, text, cause):
    tape = offline.record(exchange("GET /orders/1", {}))
    tape.write_text(text.format(*tape.read_text().splitlines()))
    with pytest.raises(TooltapeError, match=cause):
        offline.replay()


def test_merge_markers_in_the_settings(tooltape):
    path = tooltape.write("a.yaml", "live: []\n<<<<<<< HEAD\nstate: {}\n=======\n>>>>>>> b\n")
    with pytest.raises(TooltapeError, match=":2: a marker of an unresolved merge"):
        load_project(path)


@pytest.mark.parametrize("command", ["record", "replay"])
def test_reverse_twice(tooltape, command):
    twice = "--reverse", "http://127.0.0.1:1", "--reverse", "http://127.0.0.1:2"
    result = tooltape.run(command, "tape.jsonl", *twice, "--", "true")
    assert refusal(result).startswith("--reverse is given more than once")


@pytest.mark.parametrize(
    ("stderr", "cause"),
    [
        (FRAME + "CAUSE\nDuring task with name 'tools' and id '1'\n", "KeyError: 'total'"),
        (FRAME + "CAUSE\nFor troubleshooting, read on\n", "graph.TooDeep: limit reached"),
        (f"{FRAME}OSError: first\n\nDuring handling:\n\n{FRAME}CAUSE\n", "KeyboardInterrupt"),
        (GROUP, "ValueError: no such order"),
        ("CAUSE\n    at main (a.js:1:1)\n\nNode.js v22.1.0\n", "TypeError: fetch failed"),
        ("starting\nCAUSE\n", "no order was given"),
        ("", ""),
    ],
)
def test_the_line_of_a_crash(stderr, cause):
    assert crash_line(stderr.replace("CAUSE", cause)) == cause


def test_show_knows_a_read_by_its_hint(tooltape, offline):
    offline.record(
        exchange(request("POST /mcp", LIST), LISTED), exchange(request("POST /mcp", LOOK), SEEN)
    )
    assert tooltape.run("show", "tape.jsonl").stdout.splitlines()[-1].split()[1:3] == [
        "look",
        "read",
    ]
    calls = json.loads(tooltape.run("show", "tape.jsonl", "--json").stdout)["calls"]
    assert calls[1]["effect"] == "read"


def test_read_trace_takes_a_path_as_text(offline, tmp_path):
    offline.record(exchange("GET /orders/1", {}))
    run = offline.replay(trace=tmp_path / "t.jsonl")
    run.call("GET /orders/1")
    run.session.close()
    assert len(package.read_trace(str(tmp_path / "t.jsonl")).steps) == 1
    with pytest.raises(TooltapeError, match=r"gone\.jsonl: cannot read it"):
        package.read_trace(str(tmp_path / "gone.jsonl"))


def test_crlf_line_ends_edit_no_case(tooltape, offline):
    tape = offline.record(exchange("GET /orders/1", {}))
    case = tooltape.write("a.yaml", "instruction: |\n  one\n  two\ncassettes: [tape.jsonl]\n")

    def digest():
        return offline.project.eval_context().prepare(load_case(case)).planned().digest

    before = digest()
    for path in (tape, case):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert digest() == before
