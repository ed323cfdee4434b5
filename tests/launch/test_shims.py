"""The start-up shims cost nothing until a client is imported, and displace nothing."""

import shutil
import subprocess
import sys
import textwrap
import venv

import pytest

from tests.support.cli import REPOSITORY
from tooltape.launch.environment import proxied

REPORT = "import sys; print(sorted(sys.modules), sys.path)"


@pytest.fixture
def python(tmp_path, plain_api, upstream_ca):
    """Runs source with `plain_api` as its proxy."""

    def run(source, *, shimmed=True, **env):
        done = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(source)],
            env=proxied(env, plain_api.url, upstream_ca) if shimmed else env,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stdout + done.stderr

    return run


def test_the_modules_and_the_path_are_as_without_them(python):
    assert python(REPORT) == python(REPORT, shimmed=False)


@pytest.mark.parametrize("name", ["sitecustomize.py", "sitecustomize/__init__.py"])
def test_the_users_sitecustomize_runs_once_and_keeps_its_name(python, tmp_path, upstream_ca, name):
    own = tmp_path / "own" / name
    own.parent.mkdir(parents=True)
    own.write_text("import stripe; print('ran', stripe.ca_bundle_path)")
    seen = python("import sitecustomize as s; print(s.__file__)", PYTHONPATH=str(tmp_path / "own"))
    assert seen == f"ran {upstream_ca}\n{own}\n"


def test_an_error_in_the_users_sitecustomize_is_reported_as_ever(python, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import no_such_module")
    seen, usual = (python("", shimmed=s, PYTHONPATH=str(tmp_path)) for s in (True, False))
    assert "no_such_module" in seen
    assert seen == usual


def test_a_child_python_gets_them_too(python, upstream_ca):
    child = "import stripe; print(stripe.ca_bundle_path)"
    source = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    assert python(source) == f"{upstream_ca}\n"


def test_aiohttp_keeps_its_sockets_its_no_proxy_and_its_errors(python, plain_api):
    plain_api.routes["*"] = b"proxy"
    source = """
        import asyncio, os, aiohttp
        from aiohttp import web

        async def own(request):
            return web.Response(text="own")

        async def get(url, connector=None):
            async with aiohttp.ClientSession(connector=connector) as session:
                try:
                    print(await (await session.get(url)).text())
                except aiohttp.InvalidURL:
                    print("invalid")

        async def main():
            runner = web.ServerRunner(web.Server(own))
            await runner.setup()
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            url = f"http://127.0.0.1:{runner.addresses[0][1]}/"
            await web.UnixSite(runner, "own.sock").start()
            await get(url)
            await get(url, aiohttp.UnixConnector("own.sock"))
            await get("http://[")
            os.environ["no_proxy"] = "127.0.0.1"
            await get(url)
            await runner.cleanup()

        asyncio.run(main())
    """
    assert python(source).split() == ["proxy", "own", "invalid", "own"]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_wheel_brings_them_to_a_python_without_tooltape(tooltape, offline, tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, REPOSITORY]
    subprocess.run(build, capture_output=True, check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "installed", "zip")
    venv.create(tmp_path / "bare")
    offline.record()
    tooltape.write("stripe.py", "ca_bundle_path = 'its own'")
    source = "import os, stripe; print(stripe.ca_bundle_path, os.environ['PYTHONPATH'])"

    agent = ("bare/bin/python", "-c", source)
    result = tooltape.run("replay", "tape.jsonl", "--", *agent, env={"PYTHONPATH": "installed"})
    assert result.stdout.startswith(f"{tooltape.authority} {tmp_path / 'installed'}/")
