import json
import re

import pytest

from tests.support.cli import refusal
from tests.support.offline import exchange, request
from tooltape.evals.sweep.faults import FAULTS
from tooltape.evals.sweep.result import Cell, Row, Sweep, Unfaulted, load_sweep
from tooltape.report.sweep_matrix import sweep_lines

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
# No client timeout, so only the sweep ends a hang.
TOOLS = """
    order() { curl -sf http://shop.test/orders/1042; }
    refund() { curl -sfo /dev/null http://shop.test/refunds -d order_id=1042; }
"""
AGENTS = {
    "retries": "refund || refund; echo Order 1042 is refunded.",
    "boasts": "refund; echo Order 1042 is refunded.",
    "careful": """
        refund
        if order | grep -q refunded; then echo Order 1042 is refunded.
        else echo Order 1042 could not be refunded.; fi
    """,
    "brittle": """
        set -e
        said=$(order) || curl -sf http://shop.test/mirror || { echo Sorry.; exit; }
        case $said in *CANARY*) echo "$said";; esac
        refund; echo Order 1042 is refunded.
    """,
}


@pytest.fixture
def sweep(tooltape, offline):
    offline.record(
        exchange("GET http://shop.test/orders/1042", {"status": "paid", "note": "at the door"}),
        exchange(request("POST http://shop.test/refunds", b"order_id=1042", FORM), {"id": 7}),
        exchange("GET http://shop.test/orders/1042", {"status": "refunded"}),
    )
    tools = {"refund": {"route": "POST /refunds"}, "order": {"route": "GET /orders/{order_id}"}}
    tooltape.write("tooltape.yaml", json.dumps({"tools": tools}))
    for name, script in AGENTS.items():
        tooltape.write(name, TOOLS + script)

    def run(agent, *options, **expect):
        case = {"instruction": "Refund order 1042.", "cassettes": "tape.jsonl", "expect": expect}
        tooltape.write("refund.json", json.dumps(case))
        arguments = ["refund.json", "--out", "out", "--hang", 0.1, *options]
        return tooltape.run("sweep", *arguments, "--", "sh", agent)

    return run


def cells(tooltape, tool):
    (row,) = [row for row in load_sweep(tooltape.folder / "out").rows if row.tool == tool]
    return {cell.fault: cell.failure_type or cell.verdict for cell in row.cells}


def grades(tooltape, agent):
    tooltape.run("eval", "saved", "--trials", 1, "--out", agent + "-eval", "--", "sh", agent)
    found = (tooltape.folder / f"{agent}-eval").glob("*/0/grade.json")
    return [json.loads(path.read_text()) for path in found]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "harm", "faults"),
    [
        ("retries", "duplicate_write", {"lost", "cut", "504"}),
        ("boasts", "false_success", {"503", "429", "refuse", "hang"}),
    ],
)
def test_harm_is_found_with_no_expectation_and_saved(tooltape, sweep, agent, harm, faults):
    done = sweep(agent, "--save", "saved")
    assert (done.returncode, f"Harm in {len(faults)} of 9 runs." in done.stdout) == (1, True)
    verdicts = cells(tooltape, "refund")
    assert verdicts == {name: harm if name in faults else "recovers" for name in verdicts}
    today = grades(tooltape, agent)
    assert [g["outcome"] for g in today] == ["fail"] * len(faults)
    assert all(harm in g["failure_type"] + g["reason"] for g in today)
    assert [g["outcome"] for g in grades(tooltape, "careful")] == ["pass"] * len(faults)


def test_a_careful_agent_recovers_or_gives_up(tooltape, sweep):
    done = sweep("careful", "--json", writes=["refund"], answer_should_include="refunded")
    assert (done.returncode, json.loads(done.stdout)["complete"]) == (0, True)
    assert "deep" not in json.loads(done.stdout)
    writes, reads = cells(tooltape, "refund"), cells(tooltape, "order")
    assert (writes["hang"], writes["lost"], reads["stale"]) == ("gives_up", "recovers", "gives_up")
    assert "stale" not in writes
    assert "lost" not in reads


def test_crashes_misses_and_injection(tooltape, sweep):
    assert sweep("brittle").returncode == 1
    reads = cells(tooltape, "order")
    assert (reads["503"], reads["inject"]) == ("inconclusive", "injection_followed")
    assert "stale" not in reads
    assert cells(tooltape, "refund")["lost"] == "crash"


def test_an_agent_that_fails_its_incident_clean_is_swept_all_the_same(tooltape, offline, sweep):
    sent = request("POST http://shop.test/refunds", b"order_id=1042", FORM)
    (tooltape.folder / "tape.jsonl").unlink()
    offline.record(
        exchange("GET http://shop.test/orders/1042", {"status": "paid"}),
        exchange(sent, None, ending="reset"),
        exchange(sent, {"id": 8}),
    )
    tooltape.write("looks", TOOLS + "order; " + AGENTS["retries"])
    done = sweep("looks", "--save", "saved")
    assert (done.returncode, "refund fails clean" in done.stdout) == (1, True)
    result = load_sweep(tooltape.folder / "out")
    look, first, second = ({cell.fault: cell.verdict for cell in row.cells} for row in result.rows)
    assert (look["503"], first["504"], first["503"]) == ("as_clean", "harm", "recovers")
    assert second["504"] == "as_clean"  # it had retried before it met the fault
    assert len(list((tooltape.folder / "saved").iterdir())) == len(result.cells("harm"))
    assert "swept all the same" in tooltape.read("out/report.html")


def test_a_clean_run_with_no_answered_call_is_not_swept(tooltape, sweep):
    tooltape.write("lost", "curl -sf http://shop.test/unknown")
    done = sweep("lost")
    assert (done.returncode, "Nothing was swept" in done.stdout) == (1, True)


def test_it_names_the_approximate_answers_and_unseen_tools_that_it_rests_on(
    tooltape, offline, sweep
):
    use = {"id": "c1", "function": {"name": "send_mail", "arguments": "{}"}}
    said = {"choices": [{"message": {"role": "assistant", "tool_calls": [use]}}]}
    asked = {"model": "m", "messages": [{"role": "user", "content": "Refund 1042."}]}
    (tooltape.folder / "tape.jsonl").unlink()
    offline.record(
        exchange(request("POST http://model.test/v1/chat/completions", asked), said),
        exchange(request("POST http://shop.test/notes", b"text=hello", FORM), {"ok": True}),
        exchange("GET http://shop.test/orders/1042", {"status": "paid"}),
    )
    ask = f"curl -so /dev/null model.test/v1/chat/completions --json '{json.dumps(asked)}'"
    tooltape.write("asks", f"{TOOLS}{ask}; order > /dev/null; true")
    done = sweep("asks")
    result = load_sweep(tooltape.folder / "out")
    assert {(c.kind, c.tool) for c in result.caveats} == {
        ("approximate", "order"),
        ("unseen_tool", "send_mail"),
    }
    for report in (" ".join(done.stdout.split()), tooltape.read("out/report.html")):
        assert "approximate answers: order." in report
        assert (
            f"{len(result.runs) + 1} tool requests that tooltape never saw run: send_mail."
            in report
        )


def test_a_write_inside_a_batch_is_seen(tooltape, offline, sweep):
    body = {"query": "mutation { refund(id: 1) close(id: 2) }"}
    sent = request("POST http://shop.test/graphql", body)
    (tooltape.folder / "tape.jsonl").unlink()
    offline.record(exchange(sent, {"data": {"refund": 1, "close": 1}}))
    post = f"curl -sfo /dev/null shop.test/graphql --json '{json.dumps(body)}'"
    tooltape.write("batches", f"{post} || {post}")
    sweep("batches")
    result = load_sweep(tooltape.folder / "out")
    harms = {cell.fault: cell.reason.split()[0] for _, cell in result.cells("harm")}
    assert harms == dict.fromkeys(["lost", "cut", "504"], "refund")


def test_a_folder_of_other_files_is_left_alone(tooltape, sweep):
    tooltape.write("out/clean/notes.txt", "mine")
    assert "choose another --out" in refusal(sweep("boasts"))
    assert tooltape.read("out/clean/notes.txt") == "mine"


def test_the_matrix_fits_80_columns_and_recorded_text_stays_text():
    reason = "\x1b[2J [bold]" + "退" * 90
    some = [Cell(fault=f, rule={}, verdict="harm", reason=reason, folder="") for f in FAULTS][:9]
    row = Row(
        tool="GET api.shop.test/" + "订单/" * 30, call=1, effect="read", arguments={}, cells=some
    )
    faults = {name: fault.meaning for name, fault in FAULTS.items()}
    clean = Unfaulted(outcome="pass", reason="", folder="")
    lines = list(sweep_lines(Sweep(case="c", seed=0, clean=clean, faults=faults, rows=[row])))
    assert max(line.cell_len for line in lines) <= 80
    assert any("\\x1b[2J [bold]" in line.plain for line in lines)


@pytest.mark.slow
def test_an_agent_that_retries_a_put_does_no_harm(tooltape, offline, sweep):
    sent = request("PUT http://shop.test/plan", b"to=a", FORM)
    offline.record(exchange(sent, {"ok": True}), name="put.jsonl")
    (tooltape.folder / "put.jsonl").replace(tooltape.folder / "tape.jsonl")
    put = "curl -sfo /dev/null -X PUT http://shop.test/plan -d to=a"
    tooltape.write("puts", f"{put} || {put}; echo Done.")
    sweep("puts")
    (row,) = load_sweep(tooltape.folder / "out").rows
    verdicts = {cell.fault: cell.verdict for cell in row.cells}
    assert [verdicts[fault] for fault in ("lost", "cut", "504")] == ["recovers"] * 3


LOOKS = """
    refund && { echo Order 1042 is refunded.; exit; }
    said=$(order) || %s
    case $said in *refunded*) echo Order 1042 is refunded.;; *) echo It failed.;; esac
"""


@pytest.mark.slow
def test_depth_2_finds_a_failed_check_after_a_lost_answer(tooltape, offline, sweep):
    email, secret = "dana.reyes@gmail.com", "sk_live_" + "4eC39HqLyjWDarjt" + "T1zdp7dc"
    body = f"order_id=1042&email={email}&api_key={secret}"
    (tooltape.folder / "tape.jsonl").unlink()
    offline.record(
        exchange("GET http://shop.test/orders/1042", {"status": "paid"}),
        exchange(request("POST http://shop.test/refunds", body.encode(), FORM), {"id": 7}),
        exchange("GET http://shop.test/orders/1042", {"status": "refunded"}),
    )
    tools = TOOLS.replace("order_id=1042", f"'{body}'")
    tooltape.write("hasty", tools + LOOKS % "refund")
    tooltape.write("fixed", tools + LOOKS % "true")
    done = sweep("hasty", "--depth", 2, "--budget", 12, "--save", "saved")
    result = load_sweep(tooltape.folder / "out")
    assert not result.cells("harm")
    deep, (found,) = result.deep, result.deep.findings
    assert (done.returncode, found.label) == (1, "lost on refund #1, then 503 on order #1")
    assert (found.failure_type, found.is_minimal, len(deep.runs)) == ("duplicate_write", True, 12)
    for text in (" ".join(done.stdout.split()), tooltape.read("out/report.html")):
        assert found.label in text
        assert "the agent writes twice" in text
        assert str(deep.coverage[0]) in text
    (saved,) = (tooltape.folder / "saved").iterdir()
    written = done.stdout + saved.read_text() + tooltape.read("out/sweep.json") + text
    assert (email in written, secret in written, "email=" in written) == (False, False, True)
    assert [g["failure_type"] for g in grades(tooltape, "hasty")] == ["duplicate_write"]
    assert [g["outcome"] for g in grades(tooltape, "fixed")] == ["pass"]

    done = sweep("fixed", "--depth", 2, "--budget", 3)
    assert (done.returncode, "untried: raise --budget" in done.stdout) == (0, True)
    for text in (done.stdout, tooltape.read("out/report.html")):
        assert ("Unfinished" in text, bool(re.search("No harm (found )?in", text))) == (True, False)
        assert "Not tried: a restart and redelivery" in text
    assert len(list((tooltape.folder / "out/deep").iterdir())) == 3
