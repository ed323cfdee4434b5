"""What the agent finds when tooltape starts it."""

import json
import shutil

import pytest

CLIENTS = """
    import subprocess, sys, urllib.request, httpx, requests
    url = sys.argv[1]
    print(requests.get(f"{url}/requests").text)
    print(httpx.get(f"{url}/httpx").text)
    print(urllib.request.urlopen(f"{url}/urllib").read().decode(), flush=True)
    subprocess.run(["curl", "-sSf", f"{url}/curl"], check=True)
"""
PRINT_ENVIRONMENT = ("python", "-c", "import json, os; print(json.dumps(dict(os.environ)))")


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize("server", ["api", "plain_api"])
def test_real_clients_use_the_proxy_although_no_proxy_was_set(request, tooltape, server):
    api = request.getfixturevalue(server)
    api.routes["*"] = lambda call: call.seen.target.encode()
    tooltape.write("agent.py", CLIENTS)
    agent = ("--", "python", "agent.py", api.url)
    env = {"no_proxy": "127.0.0.1", "NO_PROXY": "*"}

    recorded = tooltape.run(
        "record", "tape.jsonl", "--upstream-ca", tooltape.upstream_ca, *agent, env=env
    )
    connections = api.connections
    replayed = tooltape.run("replay", "tape.jsonl", *agent, env=env)

    for result in (recorded, replayed):
        assert (result.returncode, result.stdout) == (0, "/requests\n/httpx\n/urllib\n/curl")
    assert recorded.stderr == "tooltape: recorded 4 exchanges in tape.jsonl\n"
    assert replayed.stderr == "tooltape: 4 calls: 4 recorded\n"
    assert api.connections == connections


def test_secrets_are_real_in_record_and_dummies_in_replay(tooltape):
    secret = "s3cr3t" * 4
    env = dict.fromkeys(["SHOP_API_KEY", "MODEL_TOKEN", "JUDGE_API_KEY"], secret)
    env |= {"DATABASE_URL": f"postgres://app:{secret}@db.test/app", "REGION": "eu"}
    tooltape.write("tooltape.yaml", "agent: {pass_env: [MODEL_TOKEN, JUDGE_*]}")

    recorded, replayed = (
        json.loads(tooltape.run(mode, "tape.jsonl", "--", *PRINT_ENVIRONMENT, env=env).stdout)
        for mode in ("record", "replay")
    )

    assert env.items() <= recorded.items()
    assert {name: replayed[name] for name in env} == env | {
        "SHOP_API_KEY": "tooltape-dummy",
        "DATABASE_URL": "postgres://app:tooltape-dummy@db.test/app",
    }
    for seen in (recorded, replayed):
        assert "TOOLTAPE_KEY" not in seen
        assert seen["TOOLTAPE_URL"] == seen["https_proxy"] == seen["HTTPS_PROXY"]


@pytest.mark.parametrize("mode", ["record", "replay"])
def test_streams_arguments_and_exit_code_are_the_agents_own(tooltape, offline, mode):
    if mode == "replay":
        offline.record()
    script = 'cat; printf "[%s]" "$@"; echo oops >&2; exit 7'
    arguments = ("--port", "--", "a b", "$HOME", "")
    result = tooltape.run(
        mode, "tape.jsonl", "--", "sh", "-c", script, "sh", *arguments, stdin="退款\n"
    )
    assert (result.returncode, result.stdout) == (7, "退款\n[--port][--][a b][$HOME][]")
    assert result.stderr.startswith("oops\n")
    assert "no traffic reached the proxy" in result.stderr
    assert "--reverse" in result.stderr
    assert "record --isolate" in result.stderr


@pytest.mark.parametrize(("ending", "code"), [("pass", 1), ("exit(5)", 5), ("os.abort()", 134)])
def test_a_miss_exits_1_unless_the_agent_failed_first(tooltape, offline, plain_api, ending, code):
    offline.record()
    agent = f"import httpx, os; httpx.get('{plain_api.url}/orders/1'); {ending}"
    result = tooltape.run("replay", "tape.jsonl", "--", "python", "-c", agent)
    assert result.returncode == code
    assert "miss at step 0" in result.stderr
    assert "no traffic" not in result.stderr
