import json
import sys

import pytest

from tests.support.providers import EMAIL

AGENT = """
    import json, os, sys, urllib.request

    def post(path, body):
        headers = {"Content-Type": "application/json", "Authorization": "Bearer " + KEY}
        sent = urllib.request.Request(os.environ["API"] + path, json.dumps(body).encode(), headers)
        return json.load(urllib.request.urlopen(sent))

    KEY, system = os.environ["OPENAI_API_KEY"], {"role": "system", "content": os.environ["PROMPT"]}
    for line in sys.stdin:
        messages = [system, {"role": "user", "content": line.strip()}]
        reply = post("/v1/chat/completions", {"model": "m", "messages": messages})
        if (said := reply["choices"][0]["message"]["content"]).startswith("Refunded"):
            post("/refunds", {"order_id": 1042})
        print(said)
"""


@pytest.mark.slow
def test_a_conversation_is_drafted_and_goes_live_at_its_second_turn(tooltape, plain_api):
    def model(call):
        system, user = (message["content"] for message in call.seen.json["messages"])
        said = f"Refunded, {EMAIL}." if user == "Yes." or system == "Hurry." else "Sure?"
        return {"choices": [{"message": {"role": "assistant", "content": said}}]}

    plain_api.routes = {"POST /v1/chat/completions": model, "POST /refunds": {"id": "re_1"}}
    key, url = "sk-" + "k3y" * 12, plain_api.url
    env = {"API": url, "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": key, "PROMPT": "Ask."}
    agent = ["--", sys.executable, tooltape.write("agent.py", AGENT)]
    tooltape.run("record", "tape.jsonl", *agent, env=env, stdin="Refund 1042.\nYes.\n")
    tooltape.run("case", "new", "--from", "tape.jsonl", "-o", "cases/hasty.yaml")
    draft = tooltape.read("cases/hasty.yaml")
    assert "#   replay_model_until: 1\n" in draft
    tooltape.write("cases/middle.yaml", draft.replace("id: hasty", "replay_model_until: 1"))
    tooltape.write("tooltape.yaml", f"live: [{url}]")

    tooltape.run("eval", "--trials", 1, "--out", "out", *agent, env=env | {"PROMPT": "Hurry."})
    tooltape.run("grade", "out")
    checks = json.loads(tooltape.read("out/hasty/0/grade.json"))["checks"]
    assert [c["failure_type"] for c in checks if c.get("turn") == 0] == ["unexpected_write"]
    assert json.loads(tooltape.read("out/middle/0/grade.json"))["outcome"] == "pass"
    steps = tooltape.steps("out/middle/0/trace.jsonl")
    sources = [(step["turn"], step["source"]) for step in steps]
    assert sources == [(0, "approximate"), (1, "live"), (1, "recorded")]
    assert plain_api.seen[-1].headers["Authorization"] == f"Bearer {key}"

    shown = tooltape.run("show", "out/middle/0/trace.jsonl").stdout
    for report in (shown, tooltape.read("out/report.html")):
        assert "turn 1" in report.lower()
        assert "the model is live from here" in report
    for path in (tooltape.folder / "out").rglob("*.*"):
        assert key not in path.read_text()
        assert EMAIL not in path.read_text()
