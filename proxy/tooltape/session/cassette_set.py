import os
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from tooltape.cassette.format import decode_caller
from tooltape.cassette.reader import Cassette
from tooltape.handlers.process import HandlerCode
from tooltape.replay.handlers.run import HandlerSet
from tooltape.replay.index import Index
from tooltape.replay.loose import LooseMatches
from tooltape.replay.named import argument_schemas
from tooltape.replay.pool import Pool
from tooltape.sanitize.callers import is_issued, issued_in
from tooltape.sanitize.environment import dummies, secret_values
from tooltape.sanitize.key import load_key, warn_once
from tooltape.sanitize.precedent import Precedent
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.session.settings import SessionSettings
from tooltape.tools.catalog import Catalog
from tooltape.wire.fields import PLACEHOLDER
from tooltape.wire.message import Request

_NO_LETTERS = re.compile(r"\\\\[bs]|\\n")
"""A line end in JSON, and a regular expression's `\\b` and `\\s`."""


def _warn_of_two_keys(cassettes: Sequence[Cassette]) -> None:
    by_key = {each.header.key: each.path for each in cassettes if each.header.stand_ins}
    if len(by_key) > 1:
        examples = ", ".join(f"{path.name} under {key}" for key, path in by_key.items())
        warn_once(
            f"these cassettes were recorded under different keys ({examples}), so one person has "
            "different stand-ins in them; record them under one TOOLTAPE_KEY"
        )


class CassetteSet:
    """Cassettes loaded once, for any number of separate runs. No run changes it."""

    def __init__(self, root: Path, settings: SessionSettings, cassettes: Sequence[Path]) -> None:
        self.settings = settings
        self.key, opened = load_key(), [Cassette(path) for path in cassettes]
        pool = Pool(opened, self.key, settings.sanitize.rules())
        self.index = Index(opened, Catalog(settings, root), pool)
        self.loose = LooseMatches(self.index)
        self._unmarked: dict[str, bool] = {}
        _warn_of_two_keys(self.index.cassettes)
        self.secrets = [*secret_values(os.environ), *secret_values(dummies(os.environ))]
        own = {f"{name}_KEY": os.environ.get(name, "") for name in settings.own_key_variables()}
        self.secrets += [key for key in secret_values(own) if key not in self.secrets]
        self.handlers: HandlerSet | None = None
        if names := [tool.handler for tool in settings.tools.values() if tool.handler]:
            code = HandlerCode(root, names)
            code.check(lambda value: self.sanitizer().data(value).value)
            self.handlers = HandlerSet(self.index, code, self.sanitizer)

    @property
    def known_tools(self) -> set[str]:
        listed = (tool.name for tool in self.index.catalog.listed_tools)
        return {*self.index.keys_by_tool, *self.settings.tools, *listed}

    @cached_property
    def argument_schemas(self) -> dict[str, dict[str, Any]]:
        return argument_schemas(self.index)

    @property
    def has_another_key(self) -> bool:
        """Whether a cassette's stand-ins were chosen under another key than this user's."""
        headers = (cassette.header for cassette in self.index.cassettes)
        return any(header.stand_ins and header.key != self.key.fingerprint for header in headers)

    def authenticates(self, stand_in: str) -> bool:
        """Whether a recorded request had this token of the API's in a header or a cookie."""
        return any(mark in self._login_marks for mark in issued_in(stand_in))

    @cached_property
    def _login_marks(self) -> set[str]:
        marks: set[str] = set()
        for recorded in chain.from_iterable(self.index.by_key.values()):
            if any(is_issued(mark) and mark not in marks for mark in decode_caller(recorded.line)):
                caller = recorded.exchange.request.caller
                marks |= {mark for at, mark in caller if not at.startswith(("field ", "path"))}
        return marks

    def sanitizer(self, committed_text: str = "") -> Sanitizer:
        """`committed_text` is a case, as JSON. What it names stays, so that its checks see it."""
        text = _NO_LETTERS.sub(" ", committed_text).lower()  # checks take no notice of case

        def holds(value: str) -> bool:
            word = value.lower()
            whole = rf"(?<![a-z0-9_.+-]){re.escape(word)}(?![a-z0-9_@-])"
            return bool(word in text and re.search(whole, text)) or self.index.holds(value)

        stand_ins = StandIns(self.key, Traffic.REPLAY, self.index.pairs, holds)
        stand_ins.precedent = Precedent(stand_ins.holds, self.index.holds, committed_text)
        return Sanitizer(self.settings.sanitize, stand_ins, self.secrets, self._predates_marks)

    def _predates_marks(self, request: Request) -> bool:
        """Whether its mark would count in a match with recordings that have none."""
        if not any(PLACEHOLDER in value for value in self._matched(request)):
            return False
        call = self.index.catalog.read(request)
        return call.key not in self.index.by_key and self._is_unmarked(call.name)

    def _is_unmarked(self, tool: str) -> bool:
        if tool not in self.index.keys_by_tool:
            return False
        if tool not in self._unmarked:
            requests = (self.index.call_of(key).request for key in self.index.keys_by_tool[tool])
            values = (
                value for each in requests if not each.caller for value in self._matched(each)
            )
            self._unmarked[tool] = any(PLACEHOLDER in value for value in values)
        return self._unmarked[tool]

    def _matched(self, request: Request) -> list[str]:
        return [request.header(name.lower()) or "" for name in self.settings.match_headers]
