import html
import json
import os
import re
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import httpx
import msgspec
import pytest

from tests.support.browser import PHONE, check_page
from tests.support.offline import exchange
from tests.support.pages import refund, step, write_sweep
from tooltape.errors import TooltapeError
from tooltape.evals.results.folder import claimed
from tooltape.evals.sweep.listing import listed_runs
from tooltape.evals.sweep.result import load_sweep
from tooltape.evals.sweep.schedule import Aim, name_of, parse_schedule
from tooltape.report.html.sweep_page import write_sweep_page
from tooltape.sanitize.clean import Clean

MARKUP = '<i class="planted">\'x'


def stored(folder, text="lost", **changes):
    sweep = write_sweep(folder, {"steps": [step(0), refund(1), refund(2)]}, text)
    sweep = msgspec.structs.replace(sweep, **changes)
    (folder / "sweep.json").write_bytes(msgspec.json.encode(sweep))
    return sweep


@pytest.mark.parametrize("tool", ["refund", 'it\'s "a" $x', "a#1,503:b", "100%2C\n退款"])
def test_a_name_gives_its_schedule_back(tool):
    aims = [Aim("lost", tool, 1), Aim("503", tool, 12)]
    assert parse_schedule(name_of(aims)) == aims


@pytest.mark.parametrize("text", ["", "lost", "lost:refund", "lost:refund#0", "oops:refund#1"])
def test_a_bad_schedule_is_refused(text):
    with pytest.raises(TooltapeError, match="--only"):
        parse_schedule(text)


def test_runs_are_filtered_and_opened_by_name_or_folder(viewer, tmp_path):
    stored(tmp_path)
    url = viewer(tmp_path)
    for words in ({"verdict": "harm"}, {"fault": "503"}, {"tool": "get_order"}, {"q": "PASSED"}):
        assert ">1 of 2 runs" in httpx.get(url, params=words).text
    for run in ("503:get_order#1", "fine"):
        assert "503 on get_order #1</h1>" in httpx.get(url, params={"run": run}).text
    assert httpx.get(url, params={"run": "503:get_order#2"}).status_code == 404
    (tmp_path / "fine" / "grade.json").write_text("{")
    page = httpx.get(url, params={"run": "fine"}).text
    assert "Cannot be shown" in page
    assert "Run it again" in page


@pytest.mark.parametrize("is_alive", [True, False])
def test_an_unfinished_sweep_says_whether_it_still_runs(viewer, tmp_path, is_alive):
    stored(tmp_path, complete=False)
    with claimed(tmp_path) if is_alive else nullcontext():
        page = httpx.get(viewer(tmp_path)).text
    assert ("still running" in page, "was interrupted" in page) == (is_alive, not is_alive)


@pytest.mark.slow
def test_a_copied_command_repeats_a_deep_run_and_saves_it(tooltape, offline):
    tool = 'pay "it\'s", now'
    offline.record(exchange("POST http://shop.test/refunds", {"id": 7}))
    tooltape.write("tooltape.yaml", json.dumps({"tools": {tool: {"route": "POST /refunds"}}}))
    tooltape.write("c.yaml", "{instruction: Refund it., cassettes: tape.jsonl}")
    agent = "r() { curl -sf -X POST http://shop.test/refunds; }; r || r || r; echo Sorry."
    tooltape.run(
        "sweep", "c.yaml", "--hang", 0.1, "--depth", 2, "--budget", 4, "--", "sh", "-c", agent
    )
    whole = tooltape.folder / "runs/sweep-c"
    before, runs = (whole / "sweep.json").read_bytes(), listed_runs(load_sweep(whole))
    assert runs[0].run.steps == (1,)  # the retry
    page = (whole / "report.html").read_text()
    commands = [html.unescape(c) for c in re.findall("<code>(tooltape sweep [^<]*)", page)]
    assert len(commands) == 2 * (len(runs) + 1)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    deep = next(n for n, each in enumerate(runs) if each.aims[1:])
    for n in (0, deep):
        command, env = commands[2 * n + 3], os.environ | {"PATH": path}
        done = subprocess.run(["sh", "-c", command], cwd=tooltape.folder, env=env, check=False)
        rerun = listed_runs(load_sweep(tooltape.folder / "runs/rerun-c"))
        (again,) = [each.run for each in rerun if each.name == runs[n].name]
        assert (again.verdict, again.reason) == (runs[n].run.verdict, runs[n].run.reason)
        assert done.returncode == (again.verdict == "harm")
    assert (
        tooltape.run(
            "sweep", "c.yaml", "--only", "clean", "--save", "cases", "--", "sh", "-c", agent
        ).returncode
        == 0
    )
    assert len(list((tooltape.folder / "cases").iterdir())) == 3
    assert (whole / "sweep.json").read_bytes() == before


@pytest.mark.slow
def test_the_file_filters_and_both_pages_are_usable(viewer, tab, tmp_path):
    file = write_sweep_page(Clean(stored(tmp_path, MARKUP)), tmp_path).as_uri()
    tab.goto(file + "#run=fine")
    assert tab.locator(".addressed").get_attribute("data-verdict") == "recovers"
    tab.select_option("[name=tool]", MARKUP)
    tab.reload()
    assert tab.locator("[data-aims]:visible").get_attribute("data-verdict") == "harm"
    tab.goto(viewer(tmp_path))
    check_page(tab)
    tab.set_viewport_size(PHONE)
    tab.evaluate("document.querySelector('.matrix').parentElement.scrollLeft = 999")
    assert tab.locator(".matrix tbody th").first.bounding_box()["x"] >= 0
    tab.click(".matrix td.bad a")
    assert MARKUP in tab.inner_text("h1")
    assert tab.locator(".planted").count() == 0


def test_an_agent_command_with_a_secret_is_asked_for_and_not_stored(tooltape):
    secret = "ghp_" + "aB3x" * 9
    tooltape.write("tooltape.yaml", "{}")
    tooltape.write("c.yaml", "{instruction: Hello.}")
    tooltape.run("sweep", "c.yaml", "--out", "out", "--", "true", "--token", secret)
    page = tooltape.read("out/report.html")
    assert secret not in page + tooltape.read("out/sweep.json")
    assert "--only clean -- # add the command" in page
