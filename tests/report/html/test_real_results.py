"""Real evals and sweeps, through the real `tooltape view`."""

import json
import shlex

import httpx
import pytest

from tests.support.api import wait_until
from tests.support.browser import check_page
from tests.support.cli import refusal
from tests.support.offline import exchange

pytestmark = pytest.mark.slow

BOOK = "curl -sfo /dev/null -X POST http://air.test/bookings"


@pytest.fixture(autouse=True)
def _project(tooltape, offline):
    offline.record(exchange("POST http://air.test/bookings", {"id": 7}))
    tooltape.write("tooltape.yaml", "tools: {book: {route: POST /bookings}}")
    for name, writes in (("one-seat", ["book"]), ("no-seat", [])):
        case = {"instruction": name, "cassettes": "tape.jsonl", "expect": {"writes": writes}}
        tooltape.write(f"cases/{name}.json", json.dumps(case))


def test_a_failure_is_found_followed_and_repeated(tooltape, tab):
    tooltape.write("agent", f"{BOOK}; echo Booked.")
    assert tooltape.run("eval", "--trials", 2, "--out", "out", "--", "sh", "agent").returncode == 1
    with tooltape.serving("view") as server:
        tab.goto(server.url)
        tab.get_by_role("link", name="out", exact=True).click()
        tab.get_by_label("Outcome").select_option("fail")
        tab.get_by_role("button", name="Filter").press("Enter")
        tab.wait_for_url("**outcome=fail*")
        assert tab.inner_text("#found") == "1 of 2 cases, 2 of 4 trials"
        tab.locator(".case-row").get_by_role("link", name="no-seat").press("Enter")
        tab.get_by_role("link", name="Trial 1").press("Enter")
        tab.wait_for_url("**trial=1")
        tab.locator("a[href*='step=']").first.press("Enter")
        tab.wait_for_url("**step=*")
        tab.reload()
        assert "book" in tab.inner_text(".addressed[open] > summary")
        tab.locator("[data-copy]").first.press("Enter")
        tab.get_by_role("button").filter(has_text="Copied").wait_for()
        command = shlex.split(tab.evaluate("navigator.clipboard.readText()"))
        check_page(tab)
    assert tooltape.run(*command[1:]).returncode == 1
    (again,) = (tooltape.folder / "runs").rglob("trial.json")
    first, second = (
        json.loads(tooltape.read(each)) for each in ("out/no-seat/1/trial.json", again)
    )
    assert (second["case_id"], second["seed"]) == ("no-seat", first["seed"])


@pytest.mark.parametrize(
    ("command", "running", "stopped"),
    [
        (["eval", "--trials", 1], "Running", "Interrupted"),
        (["sweep", "--only", "503:book#1"], "Running: 0 runs", "Unfinished after 0 runs"),
    ],
    ids=["eval", "sweep"],
)
def test_a_killed_rerun_keeps_no_earlier_verdict(tooltape, viewer, command, running, stopped):
    arguments = [*command, "cases/one-seat.json", "--out", "out", "--", "sh", "agent"]
    tooltape.write("agent", f"{BOOK} && echo Booked. || echo Sorry, that failed.")
    tooltape.run(*arguments)
    page, mark, url = (
        tooltape.folder / "out/report.html",
        tooltape.folder / "waiting",
        viewer(tooltape.folder),
    )
    assert page.exists()
    tooltape.write("agent", f"touch {mark}; while [ -e {mark} ]; do sleep 0.1; done")
    with tooltape.start(*arguments) as process:
        try:
            wait_until(mark.exists)
            assert running in httpx.get(f"{url}/at/out").text
            assert '"folder" data-running' in httpx.get(url).text
            assert "is writing here" in refusal(tooltape.run(*arguments))
        finally:
            process.kill()
            mark.unlink(missing_ok=True)
    assert stopped in httpx.get(f"{url}/at/out").text
    assert "did not pass" not in httpx.get(url).text
    assert not page.exists()
