"""Who may ask the viewer, and what it may touch."""

import http.client
import os

import httpx
import pytest

from tests.support.cli import refusal
from tests.support.pages import refund, write_eval
from tooltape.web.viewer.confinement import confined

PRIVATE = "what lies outside"


@pytest.fixture
def root(tmp_path):
    write_eval(tmp_path / "root/eval", {"refund": [{"steps": [refund(0)]}]})
    write_eval(tmp_path / "outside", {"refund": [{"steps": [], "answer": PRIVATE}]}, id=PRIVATE)
    return tmp_path / "root"


def get(url, **headers):
    return httpx.get(url, headers=headers, trust_env=False)


def test_only_its_own_pages_may_ask(viewer, root):
    url = viewer(root)
    assert get(url, Origin=url).status_code == get(url, Host="localhost:9000").status_code == 200
    for name in ("shop.test", "localhost.shop.test", "127.0.0.1:80@shop.test"):
        assert get(url, Host=name).status_code == 403
    for origin in ("http://shop.test", "null", "http://127.0.0.1:1"):
        assert get(url, Origin=origin).status_code == 403
    assert httpx.post(url, trust_env=False).status_code == 405
    assert "default-src 'none'" in get(url).headers["content-security-policy"]


@pytest.mark.parametrize("path", ["../outside", "%2e%2e%2foutside", "link", "{outside}", "a%00"])
def test_no_address_leads_outside(viewer, root, path):
    (root / "link").symlink_to(root.parent / "outside")
    line = http.client.HTTPConnection(viewer(root).removeprefix("http://"))
    line.request("GET", "/at/" + path.format(outside=root.parent / "outside"))
    answer = line.getresponse()
    assert (answer.status, PRIVATE in answer.read().decode()) == (404, False)
    line.close()


def test_no_link_among_a_trials_files_leads_outside(viewer, root):
    (root / "eval/refund/0/answer.txt").unlink()
    (root / "eval/refund/0/answer.txt").symlink_to(root.parent / "outside/refund/0/answer.txt")
    page = get(f"{viewer(root)}/at/eval?case=refund&trial=0")
    assert (page.status_code, PRIVATE in page.text) == (200, False)
    assert "order_id" in page.text


def test_nothing_can_be_changed_while_a_page_is_made(root):
    with confined(root):
        for change in (
            (root / "new").touch,
            (root / "new").mkdir,
            (root / "eval/eval.json").unlink,
        ):
            with pytest.raises(PermissionError, match="changes nothing"):
                change()
    assert [path.name for path in root.iterdir()] == ["eval"]


def test_the_command_serves_until_it_is_stopped(tooltape, root):
    with tooltape.start("view", root) as process:
        url = process.stderr.readline().split()[3].rstrip(";")
        assert "eval" in get(url).text
        process.terminate()
    assert (url.startswith("http://127.0.0.1:"), process.returncode) == (True, 0)


def test_a_path_that_it_cannot_show_is_refused(tooltape):
    tooltape.write("notes.txt", "hello")
    assert "no such file or folder" in refusal(tooltape.run("view", "gone"))
    assert "no cassette, trace, eval" in refusal(tooltape.run("view", "notes.txt"))
    tooltape.write("eval.json", "{}")
    assert "give its folder" in refusal(tooltape.run("view", "eval.json"))


def test_an_odd_name_opens_and_a_message_names_files_from_the_root(viewer, root):
    (root / "a\nb").mkdir()
    (root / "a\nb/sweep.json").write_text("{")
    page = get(f"{viewer(root)}/at/a%0Ab")
    assert (page.status_code, "sweep.json" in page.text) == (200, True)
    assert str(root) not in page.text


def test_a_pipe_or_a_link_to_a_library_is_not_read(root):
    os.mkfifo(root / "pipe")
    (root / "link").symlink_to(httpx.__file__)
    with confined(root):
        for name in ("pipe", "link"):
            with pytest.raises(PermissionError):
                os.open(root / name, os.O_RDONLY | os.O_NONBLOCK)


@pytest.mark.parametrize("settings", ["agent: [", "openapi: [gone.yaml]"])
def test_broken_settings_cost_only_a_warning(tooltape, root, settings):
    (root / "tooltape.yaml").write_text(settings)
    with tooltape.start("view", root) as process:
        warning, _, listening = (process.stderr.readline() for _ in range(3))
        page = get(listening.split()[3].rstrip(";") + "/at/eval")
        process.terminate()
    assert ("warning" in warning, "refund" in page.text) == (True, True)
