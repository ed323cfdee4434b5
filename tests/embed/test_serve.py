import re
import ssl
import time
from contextlib import contextmanager

import httpx
import pytest

TOKEN = "-".join(["control", "token"])


@contextmanager
def serving(tooltape, *options):
    with tooltape.serving("serve", *options, env={"TOOLTAPE_TOKEN": TOKEN}) as server:
        headers = {"Authorization": f"Bearer {TOKEN}"}
        with httpx.Client(
            base_url=server.url, headers=headers, trust_env=False, timeout=60
        ) as control:
            yield control
    assert server.code == 0


def agent_of(opened):
    trust = ssl.create_default_context(cafile=opened["ca_file"])
    return httpx.Client(proxy=opened["url"], verify=trust, trust_env=False)


def test_a_harness_opens_faults_grades_and_closes_a_replay(tooltape, shop, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "tape.jsonl"
    outside.write_text(tooltape.read())
    (tooltape.folder / "link.jsonl").symlink_to(outside)
    tooltape.write("cases/out.yaml", f"cassettes: [{outside}]")
    with serving(tooltape) as control:
        opened = control.post(
            "/replays", json={"cassettes": ["tape.jsonl"], "faults": "outage"}
        ).json()
        here = f"/replays/{opened['id']}"
        with agent_of(opened) as agent:
            assert agent.get(f"{shop}/orders/1").status_code == 503
            assert control.put(f"{here}/faults", json={"faults": []}).status_code == 204
            assert agent.post(f"{shop}/refunds", json={"order_id": 1}).status_code == 200
            assert [entry["committed"] for entry in control.get(f"{here}/ledger").json()] == [True]
            grade = control.post(
                f"{here}/grade", json={"case": "cases/once.yaml", "answer": "done"}
            )
            assert grade.json()["outcome"] == "pass"
            through_proxy = agent.get(control.base_url.join("/replays"), headers=control.headers)
            assert through_proxy.status_code == 501
        assert len(control.get(f"{here}/trace").json()["steps"]) == 3
        assert control.delete(here).json()["summary"]["calls"] == 3
        assert control.get(f"{here}/trace").status_code == 404
        with pytest.raises(httpx.ConnectError), agent_of(opened) as agent:
            agent.get(f"{shop}/orders/1")

        for token in ("", "Bearer wrong"):
            assert control.get("/replays", headers={"Authorization": token}).status_code == 401
        assert control.post("/replays", json={"cassettes": ["a" * 500]}).status_code == 400
        linked = re.findall(r'(?:src|href)="(.+?)"', control.get("/docs").text)
        assert {link[0] for link in linked} == {"/"}
        assert {control.get(link).status_code for link in linked} == {200}
        assert "/replays/{replay_id}/grade" in control.get("/openapi.json").json()["paths"]
        for body in (
            {"cassettes": [str(outside)]},
            {"cassettes": ["../tape.jsonl"]},
            {"cassettes": ["link.jsonl"]},
            {"faults": str(outside)},
            {"case": "cases/out.yaml"},
            {"case": {"cassettes": "link.jsonl"}},
        ):
            assert control.post("/replays", json=body).status_code == 403
        assert (
            control.post("/replays", json={"case": {"expect": {"python": "os:system"}}}).status_code
            == 400
        )
        in_a_turn = {"case": {"expect": {"by_turn": {"0": {"python": "json:dumps"}}}}}
        assert "runs code" in control.post("/replays", json=in_a_turn).text


def test_a_replay_is_graded_by_turn(tooltape, shop):
    case = {"turns": ["Yes."], "expect": {"by_turn": {"1": {"answer_should_include": "done"}}}}
    with serving(tooltape) as control:
        place = "/replays/" + control.post("/replays", json={"case": case}).json()["id"]
        assert control.post(f"{place}/turns").status_code == 204
        grade = control.post(f"{place}/grade", json={"answer": ["Done.", "Sure?"]}).json()
    assert grade["reason"] == "in turn 1, the answer lacks 'done'"


def test_an_abandoned_replay_expires(tooltape, shop):
    with serving(tooltape, "--idle", "0.2") as control:
        assert control.post("/replays", json={"cassettes": ["tape.jsonl"]}).status_code == 201
        deadline = time.monotonic() + 30
        while control.get("/replays").json():
            assert time.monotonic() < deadline
            time.sleep(0.05)
