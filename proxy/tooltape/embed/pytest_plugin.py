"""The pytest plugin. Until a test uses it, it imports nothing but pytest."""

import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from tooltape.embed.proxy import Proxy

_FIXTURE = "tooltape_replay"
_ACTIVE = pytest.StashKey[tuple["Proxy", bool]]()
"""A test's proxy, and whether it allows misses."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tooltape")
    group.addoption(
        "--tooltape-record",
        action="store_true",
        help="Call the real APIs, and record the cassettes that are missing.",
    )
    group.addoption(
        "--tooltape-rerecord",
        action="store_true",
        help="Call the real APIs, and record every cassette again.",
    )
    group.addoption("--tooltape-trials", type=int, metavar="N", help="For each case file.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "tooltape(*cassettes, faults=None, seed=0, simulate=False, case=None, reverse=None, "
        "allow_misses=False): answer the test's HTTP calls from cassettes",
    )


def _config_above(path: Path) -> Path | None:
    """As `layout.nearest_config`, which an unused plugin must not import."""
    nearest = (up / name for up in path.parents for name in ("tooltape.yaml", "tooltape.yml"))
    return next((config for config in nearest if config.is_file()), None)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """The case files in the `cases` folder beside a tooltape.yaml."""
    if file_path.suffix.lower() not in (".yaml", ".yml", ".json") or "cases" not in file_path.parts:
        return None
    config = _config_above(file_path)
    if config is None or not file_path.is_relative_to(config.parent / "cases"):
        return None
    if any(part[0] in "._" for part in file_path.relative_to(config.parent).parts):
        return None
    from tooltape.embed.pytest_cases import CaseCollector

    return CaseCollector.from_parent(parent, path=file_path, settings=config)


def pytest_itemcollected(item: pytest.Item) -> None:
    """The marker alone starts a replay."""
    if isinstance(item, pytest.Function) and item.get_closest_marker("tooltape"):
        item.fixturenames = [*item.fixturenames, _FIXTURE]


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(
    fixturedef: "pytest.FixtureDef[Any]", request: pytest.FixtureRequest
) -> None:
    """It starts before the test's own fixtures, which may make clients, and after wider ones."""
    is_own = fixturedef.scope == "function" and fixturedef.argname != _FIXTURE
    if is_own and request.node.get_closest_marker("tooltape"):
        request.getfixturevalue(_FIXTURE)


@pytest.fixture(name=_FIXTURE)
def _replay(request: pytest.FixtureRequest) -> Iterator["Proxy"]:
    """A running `tooltape.Replay`, whose environment is this process's until the test ends."""
    from tooltape.errors import TooltapeError

    marker = request.node.get_closest_marker("tooltape")
    options = dict(marker.kwargs) if marker else {}
    allows_misses = options.pop("allow_misses", False)
    try:
        proxy = _make_proxy(request, list(marker.args) if marker else [], options)
    except TooltapeError as error:
        raise pytest.fail.Exception(f"tooltape: {error}", pytrace=False) from None
    with proxy:
        request.node.stash[_ACTIVE] = proxy, allows_misses
        yield proxy


def _make_proxy(request: pytest.FixtureRequest, names: list[Any], options: dict[str, Any]) -> Any:
    from tooltape.embed.api import Replay
    from tooltape.embed.recording import Record
    from tooltape.errors import bad_file

    config = _config_above(request.path)
    root = config.parent if config else request.config.rootpath
    names += filter(None, [options.pop("cassette", None)])
    if isinstance(options.get("case"), str | Path):
        options["case"] = root / options["case"]
    if not names and "case" not in options:
        test = re.sub(r"[^\w.-]+", "-", request.node.nodeid.partition("::")[2]).strip("-")
        names = [Path("cassettes", request.path.stem, f"{test}.jsonl")]
    cassettes = [root / name for name in names]
    is_missing = len(cassettes) == 1 and not cassettes[0].exists()
    asked = request.config.getoption
    should_record = asked("tooltape_rerecord") or (is_missing and asked("tooltape_record"))
    # A test with faults expects failures that the real API would not give.
    if should_record and len(cassettes) == 1 and not options.keys() & {"faults", "case"}:
        return Record(cassettes[0], reverse=options.get("reverse"), config=config)
    if is_missing:
        raise bad_file(cassettes[0], "no such cassette; record it with --tooltape-record")
    return Replay(*cassettes, config=config, patch_env=True, **options)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    if _ACTIVE not in item.stash:
        return (yield)
    from tooltape.embed.recording import Record
    from tooltape.report.summary import describe_bugs, describe_misses
    from tooltape.text import printable

    proxy, allows_misses = item.stash[_ACTIVE]

    def near_misses() -> str:
        misses = proxy.misses
        return "\n".join(map(printable, describe_misses(misses[:10], len(misses))))

    try:
        yield
    except BaseException:
        if isinstance(proxy, Record):
            proxy.failed = True
        elif text := near_misses():
            item.add_report_section("call", "tooltape", text)
        raise
    if not allows_misses and not isinstance(proxy, Record) and (text := near_misses()):
        pytest.fail(text, pytrace=False)
    if not isinstance(proxy, Record) and (bugs := proxy.trace.summary.internal_errors):
        pytest.fail("\n".join(describe_bugs(bugs)), pytrace=False)
    return None
