import subprocess
import sys

import pytest
import requests
import vcr

from tooltape.cassette.reader import Cassette

pytestmark = pytest.mark.integration

CONFTEST = """
import tooltape

def pytest_recording_configure(config, vcr):
    vcr.register_persister(tooltape.VcrPersister(vcr.persister))
"""
TESTS = """
import os, pytest, requests

@pytest.mark.vcr("shared.yaml", match_on=["method", "uri", "body"])
def test_signup():
    url = os.environ["API"]
    assert requests.get(f"{url}/plans").json() == ["free"]
    sent = {"email": "marta.v@corp.io"}
    key = {"api_key": os.getenv("API_KEY")}
    assert requests.post(f"{url}/users", params=key, json=sent).json() == sent
"""


def test_one_line_makes_pytest_recording_write_cassettes(tmp_path, plain_api, monkeypatch):
    key = "sk_" + "live_" + "a1B" * 8
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("API", plain_api.url)
    monkeypatch.setenv("API_KEY", key)
    plain_api.routes = {"GET /plans": ["free"], "POST /users": lambda call: call.seen.json}
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_users.py").write_text(TESTS)
    path = tmp_path / "cassettes/test_users/test_signup.yaml"
    with vcr.use_cassette(path.with_name("shared.yaml")):
        requests.get(f"{plain_api.url}/plans")

    def calls_made(*options):
        before = len(plain_api.seen)
        command = [sys.executable, "-m", "pytest", "-q", *options]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return len(plain_api.seen) - before

    assert calls_made("--record-mode=new_episodes") == 1
    assert calls_made("--record-mode=rewrite") == 1
    assert [each.request.path for each in Cassette(path).exchanges()] == ["/users"]
    assert not any(value in path.read_text() for value in (key, "corp.io"))
    monkeypatch.delenv("API_KEY")
    assert calls_made("--block-network", "--tooltape-trials=1") == 0
