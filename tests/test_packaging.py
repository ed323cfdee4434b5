"""Each way of installing gives a command that works outside the checkout."""

import subprocess
import sys
import tomllib
import zipfile

import pytest

from tests.support.cli import REPOSITORY

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

ORDERS = 20
AGENT = """\
    import json, sys, urllib.error, urllib.request

    def get(url):
        try:
            return json.load(urllib.request.urlopen(url))
        except urllib.error.HTTPError:
            return json.load(urllib.request.urlopen(url))

    print([get(f"{sys.argv[1]}/orders/{n}")["id"] for n in range(int(sys.argv[2]))])
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_wheel(folder, *options):
    run(sys.executable, "-m", "build", *options, "--outdir", folder, REPOSITORY)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"), "--wheel")


@pytest.fixture(scope="module")
def wheel_from_sdist(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("sdist"))  # `build` goes by the sdist by default


@pytest.fixture(scope="module")
def git_url():
    if not (REPOSITORY / ".git").exists():
        pytest.skip("not a git checkout")
    return f"git+{REPOSITORY.as_uri()}"


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The bin folder of an environment that starts empty. Dependencies stay between tests."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "wheel_from_sdist"])
def test_a_wheel_holds_the_ready_profiles_as_real_files(source, request):
    profiles = {path.name: path.read_bytes() for path in REPOSITORY.glob("fault_profiles/*.yaml")}
    with zipfile.ZipFile(request.getfixturevalue(source)) as archive:
        names = archive.namelist()
        packed = {
            name.rpartition("/")[2]: archive.read(name)
            for name in names
            if name.startswith("tooltape/faults/ready")
        }
    assert "flaky.yaml" in packed
    assert packed == profiles
    assert "tooltape/py.typed" in names
    assert all(name.startswith(("tooltape/", "tooltape-")) for name in names)


@pytest.mark.parametrize("source", ["wheel", "wheel_from_sdist", "git_url"])
def test_an_install_records_and_replays(source, request, scripts, tooltape, api):
    pip = (scripts / "python", "-m", "pip", "--quiet")
    run(*pip, "uninstall", "--yes", "tooltape", cwd=tooltape.folder)
    run(*pip, "install", "--no-compile", request.getfixturevalue(source), cwd=tooltape.folder)
    outside = {"cwd": tooltape.folder, "env": tooltape.env}
    module = run(scripts / "python", "-c", "import tooltape; print(tooltape.__file__)", **outside)
    assert module.startswith(str(scripts.parent))

    api.routes["*"] = lambda call: {"id": int(call.path.rpartition("/")[2])}
    agent = (scripts / "python", tooltape.write("agent.py", AGENT), api.url, str(ORDERS))

    def answer(*arguments):
        return run(scripts / "tooltape", *arguments, "--", *agent, **outside).strip()

    expected = str(list(range(ORDERS)))
    assert answer("record", "tape.jsonl", "--upstream-ca", tooltape.upstream_ca) == expected
    connections = api.connections

    assert answer("replay", "tape.jsonl", "--trace", "trace.jsonl") == expected
    assert tooltape.summary()["sources"] == {"recorded": ORDERS}

    assert answer("replay", "tape.jsonl", "--trace", "trace.jsonl", "--faults", "flaky") == expected
    assert tooltape.summary()["sources"]["recorded"] == ORDERS
    assert tooltape.summary()["faults"]["status"] > 0
    assert api.connections == connections


def test_the_oldest_dependencies_that_it_allows_work(wheel, tooltape, plain_api, tmp_path_factory):
    wanted = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"]
    oldest = [requirement.replace(">=", "==") for requirement in wanted]
    run(sys.executable, "-m", "venv", folder := tmp_path_factory.mktemp("oldest"))
    run(folder / "bin/python", "-m", "pip", "--quiet", "install", "--no-compile", wheel, *oldest)

    def output(*arguments):
        return run(folder / "bin/tooltape", *arguments, cwd=tooltape.folder, env=tooltape.env)

    plain_api.routes["*"] = {"email": "dana@customer-mail.com", "phone": "+1 415 867 5309"}
    agent = "--", "curl", "-sf", f"{plain_api.url}/me"
    tooltape.write(
        "cases/a.yaml", "{instruction: x, cassettes: [tape.jsonl], expect: {writes: []}}"
    )
    assert "--reverse" in output("replay", "--help")
    assert "dana@" in output("record", "tape.jsonl", *agent)
    assert "dana@" not in output("replay", "tape.jsonl", *agent)
    assert "read" in output("show", "tape.jsonl")
    assert "properties" in output("schema", "case")
    output("eval", "--trials", "1", *agent)
    assert len(plain_api.seen) == 1
