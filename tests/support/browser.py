"""Headless Chromium, a viewer in this process, and what every page must pass."""

import shutil
import threading
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn

from tests.support.api import wait_until
from tooltape.layout import nearest_config
from tooltape.project import Project, ProjectSettings, load_project
from tooltape.transports.listening import listen, url_of
from tooltape.web.viewer.app import make_app
from tooltape.web.viewer.review.scan_rules import ScanRules

PHONE, DESK = {"width": 375, "height": 740}, {"width": 1280, "height": 900}


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("chromium is not on PATH")
    flags = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=flags)
        yield browser
        browser.close()


@contextmanager
def viewing(path):
    """Gives the URL."""
    config = nearest_config(path)
    project = load_project(config) if config else Project(path, ProjectSettings())
    app = make_app(path, project.catalog(), ScanRules(project.settings.sanitize, config))
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        wait_until(lambda: server.started)
        try:
            yield url_of(listener.getsockname()[1])
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def viewer():
    """Starts a viewer of a path, and gives its URL."""
    with ExitStack() as running:
        yield lambda path: running.enter_context(viewing(path))


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def tab(browser):
    """A test fails if a script throws, or if the content policy has to stop something."""
    context = browser.new_context(viewport=DESK, permissions=["clipboard-read", "clipboard-write"])
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
    yield page
    context.close()
    assert errors == []


def check_page(tab):
    """As it stands: axe finds nothing in either scheme, and a phone needs no sideways scroll."""
    from axe_playwright_python.sync_playwright import Axe

    for scheme, size in (("dark", PHONE), ("light", DESK)):
        tab.emulate_media(color_scheme=scheme)
        tab.set_viewport_size(size)
        found = Axe().run(tab, options={"resultTypes": ["violations"], "preload": False})
        assert found.violations_count == 0, found.generate_report()
        assert tab.evaluate("document.documentElement.scrollWidth") <= size["width"]
    assert tab.locator(".planted").count() == 0
