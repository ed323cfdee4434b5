"""Nothing gets out around a test's replay, and other tests are left alone."""

import re

from tests.embed.test_pytest_plugin import run_pytest


def outcomes(output):
    found = re.findall(r"^(PASSED|FAILED|ERROR) \S+::(\w+)", output, re.MULTILINE)
    return {name: outcome for outcome, name in found}


def test_wider_fixtures_and_early_clients_reach_no_api(tooltape, shop, api, plain_api, upstream_ca):
    api.routes["*"] = plain_api.routes["*"] = {}
    tooltape.write(
        "test_wide.py",
        f"""
        import asyncio, contextlib, ssl, subprocess, httpx, pytest

        pytestmark = pytest.mark.tooltape("tape.jsonl")
        TRUST = ssl.create_default_context(cafile="{upstream_ca}")
        EARLY = httpx.Client(verify=TRUST)
        EARLY.get("{api.url}/opens-a-connection")
        EARLY_ASYNC = httpx.AsyncClient(verify=TRUST)

        @pytest.fixture(scope="module")
        def posts():
            with contextlib.suppress(httpx.HTTPError):
                httpx.post("{plain_api.url}/refunds")

        @pytest.fixture(scope="module")
        def runs_curl():
            subprocess.run(["curl", "-sd", "x", "{plain_api.url}/refunds"])

        @pytest.fixture(scope="session")
        def held():
            return httpx.Client()

        @pytest.fixture(scope="session")
        def cleans_up():
            yield
            EARLY.delete("{plain_api.url}/refunds")

        def test_setup(posts): pass
        def test_setup_again(posts): pass
        def test_child(runs_curl): pass
        def test_held(held): held.post("{plain_api.url}/refunds")
        def test_open_connection(): EARLY.post("{api.url}/refunds")
        def test_async(): asyncio.run(EARLY_ASYNC.post("{api.url}/refunds"))

        def test_async_client_of_its_own(cleans_up):
            assert asyncio.run(httpx.AsyncClient().get("{shop}/orders/1")).is_success

        def test_last(): pass
        """,
    )
    output = run_pytest(tooltape, "test_wide.py")
    assert [seen.target for seen in (*api.seen, *plain_api.seen)] == ["/opens-a-connection"]
    assert outcomes(output) == {
        **dict.fromkeys(["test_setup", "test_setup_again", "test_child", "test_last"], "ERROR"),
        **dict.fromkeys(["test_held", "test_open_connection", "test_async"], "FAILED"),
        "test_async_client_of_its_own": "PASSED",
    }
    held_back = "tried to reach a real API, and was held back"
    assert f"fixture 'posts' {held_back}: POST to 127.0.0.1:{plain_api.server_port}" in output
    assert f"the session-scoped fixture 'cleans_up' {held_back}: DELETE" in output
    assert f"this test {held_back}: POST to 127.0.0.1:{api.server_port}" in output


def test_other_tests_listed_hosts_and_other_protocols_are_left_alone(
    tooltape, shop, api, plain_api
):
    api.routes["*"] = plain_api.routes["*"] = {}
    tooltape.write("pytest.ini", f"[pytest]\ntooltape_direct_hosts = 127.0.0.1:{api.server_port}")
    tooltape.write(
        "test_mixed.py",
        f"""
        import os, socket, httpx, pytest, tooltape

        replayed = pytest.mark.tooltape("tape.jsonl")
        BEFORE = dict(os.environ)

        @pytest.fixture(scope="module")
        def shared():
            client = httpx.Client(base_url="{plain_api.url}")
            client.post("/setup")
            yield client
            client.post("/teardown")

        @pytest.fixture(scope="module")
        def services():
            httpx.post("{api.url}/listed", verify=False)
            with socket.create_server(("127.0.0.1", 0)) as database:
                with socket.create_connection(database.getsockname()) as connection:
                    connection.sendall(b"GET key\\r\\n")

        @pytest.fixture(scope="class")
        def own_replay():
            with tooltape.Replay("tape.jsonl", patch_env=True) as replay:
                assert httpx.get("{shop}/orders/1").is_success
                yield replay
                assert os.environ["https_proxy"] == replay.url

        @replayed
        def test_first(shared): pass

        @replayed
        def test_services(services, own_replay): pass

        def test_plain(shared):
            shared.post("/plain")
            assert dict(os.environ.items() - BEFORE.items()).keys() == {{"PYTEST_CURRENT_TEST"}}

        @replayed
        def test_last(): pass
        """,
    )
    passing = dict.fromkeys(["test_services", "test_plain", "test_last"], "PASSED")
    assert outcomes(run_pytest(tooltape, "test_mixed.py")) == {"test_first": "ERROR", **passing}
    assert [seen.target for seen in plain_api.seen] == ["/setup", "/plain", "/teardown"]
    assert [seen.target for seen in api.seen] == ["/listed"]


def test_a_missing_cassette_does_not_break_the_next_tests_fixtures(tooltape, shop):
    tooltape.write(
        "test_two.py",
        """
        import pytest

        @pytest.mark.tooltape("absent.jsonl")
        def test_missing(monkeypatch): pass

        def test_plain(monkeypatch): monkeypatch.setenv("A", "b")
        """,
    )
    output = run_pytest(tooltape, "test_two.py")
    assert outcomes(output) == {"test_missing": "ERROR", "test_plain": "PASSED"}


def test_without_a_marker_earlier_fixtures_run_first_and_reach_no_api(tooltape, shop, plain_api):
    plain_api.routes["*"] = {}
    tooltape.write(
        "test_early.py",
        f"""
        import os, pathlib, shutil, socket, subprocess, httpx, pytest

        BEFORE = dict(os.environ), socket.socket.send

        @pytest.fixture
        def made(request):
            folder = pathlib.Path("cassettes/test_early")
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy("tape.jsonl", folder / (request.node.name + ".jsonl"))

        @pytest.fixture
        def posts(): subprocess.run(["curl", "-sd", "x", "{plain_api.url}/refunds"])

        @pytest.fixture
        def cleans_up():
            yield
            httpx.delete("{plain_api.url}/refunds", trust_env=False)

        @pytest.fixture
        def client(): return httpx.Client()

        @pytest.fixture
        def starts_it(request):
            request.getfixturevalue("tooltape_replay")
            return httpx.Client()

        def test_made(made, tooltape_replay, client):
            assert client.get("{shop}/orders/1").is_success
        def test_setup(made, posts, tooltape_replay): pass
        def test_teardown(made, cleans_up, tooltape_replay): pass
        def test_client(made, client, tooltape_replay): client.post("{plain_api.url}/refunds")
        def test_started(made, starts_it, tooltape_replay):
            assert starts_it.get("{shop}/orders/1").is_success

        def test_plain(made):
            assert dict(os.environ.items() - BEFORE[0].items()).keys() == {{"PYTEST_CURRENT_TEST"}}
            assert socket.socket.send is BEFORE[1]
        """,
    )
    output = run_pytest(tooltape, "test_early.py")
    assert not plain_api.seen
    assert outcomes(output) == {
        **dict.fromkeys(["test_made", "test_started", "test_plain"], "PASSED"),
        **dict.fromkeys(["test_setup", "test_teardown"], "ERROR"),
        "test_client": "FAILED",
    }
    assert "Have the fixture ask for tooltape_replay" in output


def test_the_error_says_how_a_fixture_may_poll_its_own_server(tooltape, shop, plain_api):
    plain_api.routes["*"] = {}
    tooltape.write(
        "test_poll.py",
        f"""
        import urllib.request, pytest

        @pytest.fixture(scope="session")
        def server(): urllib.request.urlopen("{plain_api.url}/health").close()

        @pytest.mark.tooltape("tape.jsonl")
        def test_up(server): pass
        """,
    )
    assert "add `tooltape_direct_hosts = HOST:PORT`" in run_pytest(tooltape, "test_poll.py")
    tooltape.write("pytest.ini", "[pytest]\ntooltape_direct_hosts = 127.0.0.1")
    assert outcomes(run_pytest(tooltape, "test_poll.py")) == {"test_up": "PASSED"}
    assert [seen.target for seen in plain_api.seen] == ["/health"]
