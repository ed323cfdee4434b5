import json
import shutil

from tooltape.sanitize.key import load_key

DISTRUSTFUL = """
    import ssl, sys, urllib.request
    if "stripe" in sys.modules:  # it would take this for the real one
        raise ImportError
    def get(url):
        urllib.request.urlopen(url, context=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
"""


def test_it_tries_the_installed_clients(tooltape):
    settings = tooltape.write("tooltape.yaml", "agent: {command: python agent.py}")
    tooltape.write("site/httpx2.py", "raise ImportError")
    tooltape.write("site/httpx.py", DISTRUSTFUL)
    result = tooltape.run("doctor", "--json", env={"PYTHONPATH": "site"})
    assert (result.returncode, result.stderr) == (0, "")

    report = json.loads(result.stdout)
    checks, clients = (
        {found["name"]: f"{found['status']}: {found['detail']}" for found in report[part]}
        for part in ("checks", "clients")
    )
    assert checks["settings"] == f"ok: {settings}"
    assert checks["key"] == f"ok: TOOLTAPE_KEY, fingerprint {load_key().fingerprint}"
    assert checks["authority"].startswith(f"ok: {tooltape.authority}")
    for name in ("urllib", "requests", "aiohttp", "stripe", "boto3"):
        assert clients[name].startswith("ok: comes through")
    assert clients["urllib3"].startswith("warning: goes around the proxy")
    assert ("record --isolate" in clients["urllib3"]) == checks["isolation"].startswith("ok")
    assert clients["httpx"].startswith("warning: does not trust")
    assert "httpx2" not in clients
    assert ("curl" in clients) == bool(shutil.which("curl"))


def test_it_names_every_fault_and_exits_1(tooltape):
    tooltape.write("tooltape.yaml", "agent: {isolate: sometimes}")
    tooltape.write("home/ca/mitmproxy-ca-cert.pem", "not a certificate")
    result = tooltape.run("doctor", env={"TOOLTAPE_HOME": "home", "TOOLTAPE_KEY": ""})
    assert (result.returncode, result.stderr) == (1, "")

    settings, _, authority, key = (line.split(None, 2) for line in result.stdout.splitlines())
    assert settings[:2] == ["failed", "settings"]
    assert "tooltape.yaml:1: agent.isolate" in settings[2]
    assert authority == [
        "failed",
        "authority",
        "its files are damaged; delete home/ca to get a new one",
    ]
    assert key[:2] == ["ok", "key"]
    assert tooltape.read("home/key").strip() not in result.stdout
