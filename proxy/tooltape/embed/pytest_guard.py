"""Keeps a test that uses tooltape, and the fixtures that it needs, from the real APIs."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pytest

from tooltape.embed.direct_calls import DirectCallGuard

_IN_A_TEST = (
    "Its client does not use this test's proxy, most often because it was made before the test. "
    "Make the client in the test, or in a function-scoped fixture that asks for tooltape_replay."
)
_IN_A_FIXTURE = "No cassette is open outside a test. Make the fixture function-scoped."
_BEFORE_THE_REPLAY = "It runs outside the replay. Have the fixture ask for tooltape_replay."
_OWN_SERVER = (
    "If that host is a server of the tests, add `tooltape_direct_hosts = HOST:PORT` to pytest's "
    "settings. Leave the port out if it varies."
)


class PytestGuard:
    """The `DirectCallGuard` of a pytest session, and the rules for when it is on."""

    def __init__(self, config: pytest.Config, plain_fixtures: set[str]) -> None:
        """`plain_fixtures` are those that some test without tooltape will ask for."""
        self.calls = DirectCallGuard(config.getini("tooltape_direct_hosts"))
        config.add_cleanup(self.calls.close)
        self._plain_fixtures = plain_fixtures
        self._guarded: set[str] = set()
        self._early_setups: list[ExitStack] = []
        self._failed: list[tuple[pytest.FixtureDef[Any], Any]] = []

    @contextmanager
    def failing(self, who: str = "this test", remedy: str = _IN_A_TEST) -> Iterator[None]:
        """Fails if a request was stopped, even one whose error the client swallowed."""
        try:
            yield
        finally:
            if stopped := ", ".join(self.calls.take_stopped()):
                problem = f"tooltape: {who} tried to reach a real API, and was held back: {stopped}"
                message = f"{problem}\n{remedy}\n{_OWN_SERVER}"
                raise pytest.fail.Exception(message, pytrace=False) from None

    @contextmanager
    def setting_up(self, fixture: "pytest.FixtureDef[Any]", request: Any) -> Iterator[None]:
        """Guards a fixture that outlasts the replay, now and at its teardown, whenever that is."""
        setup, teardown = ExitStack(), ExitStack()
        before: dict[str, str | None] = {}

        def start_teardown() -> None:
            if fixture.argname in self._guarded:
                teardown.enter_context(self._around(fixture, before))

        def end_teardown() -> None:
            try:
                teardown.close()
            except pytest.fail.Exception as failure:
                # Grouped with the fixture's own error, it would stop pytest's other teardowns.
                raise AssertionError(failure.msg) from None

        self._guarded.add(fixture.argname)
        request.addfinalizer(end_teardown)  # finalizers run last to first
        try:
            with setup:
                setup.enter_context(self._around(fixture, before))
                if fixture.scope == "function":
                    self._early_setups.append(setup)
                    setup.callback(self._early_setups.pop)
                yield
        except pytest.fail.Exception:
            self._failed.append((fixture, request))
            raise
        finally:
            request.addfinalizer(start_teardown)

    def make_way_for_replay(self) -> None:
        """A fixture may start the replay halfway through its setup, with `getfixturevalue`."""
        while self._early_setups:
            self._early_setups[-1].close()

    def forget_failures(self) -> None:
        """pytest would hand a fixture's error to later tests, or its value with no word."""
        while self._failed:
            fixture, request = self._failed.pop()
            fixture.finish(request)

    def leave_alone(self, item: pytest.Item) -> None:
        """What a test without tooltape has done with a fixture, its teardown may have to undo."""
        self._guarded.difference_update(getattr(item, "fixturenames", ()))

    @contextmanager
    def _around(
        self, fixture: "pytest.FixtureDef[Any]", before: dict[str, str | None]
    ) -> Iterator[None]:
        who = f"the {fixture.scope}-scoped fixture '{fixture.argname}'"
        # A client or a child keeps its proxy, so a fixture that other tests share gets none.
        is_wide = fixture.scope != "function"
        is_shared = is_wide and fixture.argname in self._plain_fixtures
        variables = {} if is_shared else self.calls.dead_end_variables()
        remedy = _IN_A_FIXTURE if is_wide else _BEFORE_THE_REPLAY
        with self.failing(who, remedy), self.calls.on(), _lent(variables, before):
            yield


@contextmanager
def _lent(variables: dict[str, str], before: dict[str, str | None]) -> Iterator[None]:
    """Sets variables for a block. They yield to the fixture's own, and to a replay that it opens.

    A teardown that undoes its changes brings these back, so `before` lasts from setup until then.
    """
    for name, value in variables.items() if "TOOLTAPE_URL" not in os.environ else ():
        before.setdefault(name, os.environ.get(name))
        os.environ[name] = value
    try:
        yield
    finally:
        for name, old in before.items() if "TOOLTAPE_URL" not in os.environ else ():
            if os.environ.get(name) == variables[name]:
                del os.environ[name]
                os.environ.update({} if old is None else {name: old})
