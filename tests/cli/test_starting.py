"""What a start leaves out, and that it loses nothing by it."""

import subprocess
import sys

import pytest

from tests.support.offline import exchange

REPORT = """\
import atexit, gc, ssl, sys
from tooltape.__main__ import main

def report():
    assert gc.isenabled() and gc.get_threshold() == usual and not gc.callbacks
    assert ssl.SSLContext.set_default_verify_paths is roots
    print(*sys.modules)

usual, roots = gc.get_threshold(), ssl.SSLContext.set_default_verify_paths
atexit.register(report)
main()
"""
NEVER = """faker phonenumbers graphql jsonschema genai_prices jinja2 fastapi rich fsspec
prometheus_client flask werkzeug ldap3 passlib tooltape.faults.profile tooltape.evals.context
tooltape.cli.eval_ colorsys"""


def python(tooltape, source, *arguments):
    options = {"cwd": tooltape.folder, "env": tooltape.env, "text": True, "capture_output": True}
    return subprocess.run([sys.executable, "-c", source, *arguments], check=False, **options)


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("replay tape.jsonl", "mitmproxy cryptography"),
        ("record new.jsonl", "aiohttp mitmproxy.addons.onboarding"),
    ],
)
def test_a_plain_run_imports_nothing_heavy_that_it_has_no_use_for(
    tooltape, offline, command, unused
):
    offline.record(exchange("GET http://shop.test/orders/7", {"status": "paid"}))
    tooltape.write("tooltape.yaml", "tools: {get_order: {route: 'GET /orders/{id}'}}")
    # A plugin for pydantic, with colorsys as its module.
    tooltape.write("spy-1.dist-info/METADATA", "Name: spy\nVersion: 1\n")
    tooltape.write("spy-1.dist-info/entry_points.txt", "[pydantic]\nspy = colorsys:ONE_THIRD\n")
    if not tooltape.authority.exists():
        tooltape.run("replay", "tape.jsonl", "--", "true")
    done = python(tooltape, REPORT, *command.split(), "--", "true")
    imported = set(done.stdout.split())
    assert "tooltape.launch.foreground" in imported, done.stderr
    assert not imported & {*NEVER.split(), *unused.split()}


def test_the_quick_exit_keeps_the_code_the_output_and_the_exit_handlers(tooltape):
    source = """if True:
        import atexit, sys, threading
        from tooltape import __main__, cli
        def run():
            atexit.register(print, "handler", end="")
            threading.Timer(0.1, print, ["thread"]).start()
            sys.exit(7)
        cli.main = run
        __main__.main()"""
    done = python(tooltape, source, "replay")
    assert (done.returncode, done.stdout) == (7, "thread\nhandler")


def test_mitmproxys_other_addons_can_still_be_imported(tooltape):
    source = """if True:
        import sys, tooltape.transports.recorder.server
        import mitmproxy.addons
        from mitmproxy.addons import anticache
        assert "flask" not in sys.modules
        assert mitmproxy.addons.block.Block and not hasattr(mitmproxy.addons, "nothing")
        print(*(type(addon).__name__ for addon in mitmproxy.addons.default_addons()))"""
    done = python(tooltape, source)
    assert {"AntiCache", "Onboarding", "Proxyserver"} <= set(done.stdout.split()), done.stderr
