"""The pytest plugin. Until a test uses it, it imports nothing but pytest."""

from __future__ import annotations  # pytest loads this wherever function tools are, as on 3.9

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from tooltape.embed.proxy import Proxy
    from tooltape.embed.pytest_guard import PytestGuard

_FIXTURE = "tooltape_replay"
_ACTIVE = pytest.StashKey[tuple["Proxy", bool]]()
"""A test's proxy, and whether it allows misses."""
_TESTS = pytest.StashKey[dict[Path, list[pytest.Function]]]()
"""The tests that use tooltape, by file, with those that are not selected."""
_IS_OURS = pytest.StashKey[bool]()
"""Whether the running test uses tooltape."""
_GUARD = pytest.StashKey["PytestGuard"]()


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
    parser.addini(
        "tooltape_direct_hosts",
        "Servers, as HOST or HOST:PORT, that tooltape tests and their fixtures may call directly.",
        type="args",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "tooltape(*cassettes, faults=None, seed=0, simulate=False, tolerant=False, case=None, "
        "reverse=None, allow_misses=False): answer the test's HTTP calls from cassettes",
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


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem(collector: pytest.Collector) -> Generator[None, Any, Any]:
    made = yield
    tests = collector.config.stash.setdefault(_TESTS, {}).setdefault(collector.path, [])
    tests += (t for t in (made if isinstance(made, list) else [made]) if _uses_tooltape(t))
    return made


def _uses_tooltape(item: object) -> bool:
    return isinstance(item, pytest.Function) and (
        _FIXTURE in item.fixturenames or item.get_closest_marker("tooltape") is not None
    )


def _guard(session: pytest.Session) -> PytestGuard:
    if _GUARD not in session.stash:
        from tooltape.embed.pytest_guard import PytestGuard

        plain = (item for item in session.items if not _uses_tooltape(item))
        fixtures = {name for item in plain for name in getattr(item, "fixturenames", ())}
        session.stash[_GUARD] = PytestGuard(session.config, fixtures)
    return session.stash[_GUARD]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    item.session.stash[_IS_OURS] = _uses_tooltape(item)
    if not _uses_tooltape(item) and _GUARD in item.session.stash:
        _guard(item.session).leave_alone(item)
    return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    try:
        return (yield)
    finally:
        if _GUARD in item.session.stash:
            _guard(item.session).forget_failures()


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(
    fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
) -> Generator[None, Any, Any]:
    """A marker starts the replay before the test's own fixtures, which may make clients.

    Without one it starts in its turn, since an earlier fixture may make its cassette.
    """
    if not request.session.stash.get(_IS_OURS, False) or fixturedef.argname == _FIXTURE:
        return (yield)
    if fixturedef.scope != "function" or not (
        request.node.get_closest_marker("tooltape") or _ACTIVE in request.node.stash
    ):
        with _guard(request.session).setting_up(fixturedef, request):
            return (yield)
    try:
        request.getfixturevalue(_FIXTURE)
    except BaseException:
        # pytest resets only a fixture that has a result, and would trip over this one next time.
        fixturedef.cached_result = None, None, None
        raise
    with _guard(request.session).failing():
        return (yield)


@pytest.fixture(name=_FIXTURE)
def _replay(request: pytest.FixtureRequest) -> Iterator[Proxy]:
    """A running `tooltape.Replay`, whose environment is this process's until the test ends."""
    from tooltape.errors import TooltapeError

    guard = _guard(request.session)
    guard.make_way_for_replay()
    with guard.failing(), ExitStack() as stack:
        try:
            proxy = stack.enter_context(_make_proxy(request, stack))
        except TooltapeError as error:
            raise pytest.fail.Exception(f"tooltape: {error}", pytrace=False) from None
        stack.enter_context(guard.calls.on())
        request.node.stash[_ACTIVE] = proxy, _marked(request.node)[1].get("allow_misses", False)
        yield proxy


def _marked(test: pytest.Item) -> tuple[list[Any], dict[str, Any]]:
    """The cassettes that its marker names, and the marker's other arguments."""
    marker = test.get_closest_marker("tooltape")
    names, options = (marker.args, dict(marker.kwargs)) if marker else ((), {})
    return [*names, *filter(None, [options.pop("cassette", None)])], options


def _can_record(names: list[Any], options: dict[str, Any]) -> bool:
    """A test with faults expects failures that the real API would not give."""
    return len(names) <= 1 and not options.keys() & {"faults", "case"}


def _make_proxy(request: pytest.FixtureRequest, stack: ExitStack) -> Any:
    from tooltape.embed.api import Replay
    from tooltape.embed.pytest_cassettes import own_cassette, recording_turn
    from tooltape.errors import bad_file

    config = _config_above(request.path)
    root = config.parent if config else request.config.rootpath
    names, options = _marked(request.node)
    options.pop("allow_misses", None)
    if isinstance(options.get("case"), str | Path):
        options["case"] = root / options["case"]
    again = request.config.getoption("tooltape_rerecord")
    records = (again or request.config.getoption("tooltape_record")) and _can_record(names, options)
    cassettes = [root / name for name in names]
    if not names and "case" not in options:
        neighbours = request.config.stash.get(_TESTS, {}).get(request.path, [])
        cassettes = [own_cassette(request.node, root, neighbours, records=records)]
    if records:
        if again and names and cassettes[0].exists():
            _check_none_left_out(request.session, root, cassettes[0])
        notes = request.getfixturevalue("tmp_path_factory").getbasetemp()
        notes = notes.parent if hasattr(request.config, "workerinput") else notes
        reverse = options.get("reverse")
        turn = recording_turn(cassettes[0], notes, again=again, reverse=reverse, config=config)
        if record := stack.enter_context(turn):
            return record
    if len(cassettes) == 1 and not cassettes[0].exists():
        raise bad_file(cassettes[0], "no such cassette; record it with --tooltape-record")
    return Replay(*cassettes, config=config, patch_env=True, **options)


def _check_none_left_out(session: pytest.Session, root: Path, cassette: Path) -> None:
    from tooltape.errors import bad_file

    selected = {item.nodeid for item in session.items}
    for tests in session.config.stash.get(_TESTS, {}).values():
        for test in (test for test in tests if test.nodeid not in selected):
            names, options = _marked(test)
            if names and _can_record(names, options) and root / names[0] == cassette:
                problem = f"recording it again would lose the calls of {test.nodeid}"
                raise bad_file(cassette, f"{problem}; select that test too, or delete the file")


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
        with _guard(item.session).failing():
            yield
    except BaseException:
        if not isinstance(proxy, Record) and (text := near_misses()):
            item.add_report_section("call", "tooltape", text)
        raise
    if isinstance(proxy, Record):
        proxy.passed = True
        return None
    if not allows_misses and (text := near_misses()):
        pytest.fail(text, pytrace=False)
    if bugs := proxy.trace.summary.internal_errors:
        pytest.fail("\n".join(describe_bugs(bugs)), pytrace=False)
    return None
