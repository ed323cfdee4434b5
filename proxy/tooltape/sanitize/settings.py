"""The `sanitize` part of tooltape.yaml."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator

from tooltape.config_files import Many, Regex, Settings, suggest
from tooltape.sanitize.declared_formats import DeclaredFormats
from tooltape.sanitize.declared_keys import DeclaredKeys
from tooltape.sanitize.field_reader import depends_on_neighbours
from tooltape.sanitize.kinds import PERSONAL
from tooltape.sanitize.rules import KEEP, SECRET, Rules
from tooltape.tools.routes import Route, RouteTable
from tooltape.wire.fields import snake
from tooltape.wire.jsonpath import compile_path


def _check_selector(selector: str) -> str:
    if selector.startswith("$"):
        compile_path(selector)
    return selector


def _check_kind(kind: str) -> str:
    if kind != SECRET and kind not in PERSONAL:
        raise ValueError(f"unknown kind '{kind}'; {suggest(kind, [*PERSONAL, SECRET])}")
    return kind


Selector = Annotated[str, AfterValidator(_check_selector)]
KindName = Annotated[str, AfterValidator(_check_kind)]


class Pattern(Settings):
    regex: Regex
    """If it has a group named `value`, only that part is replaced."""
    kind: KindName = "other"
    """A kind of personal data, or `secret`."""


class SanitizeSettings(Settings):
    keep: Many[Selector] = []
    """Field names or JSONPaths that stay as they are."""
    secret: Many[Selector] = []
    """Further field names or JSONPaths that hold secrets."""
    personal: Annotated[
        dict[Selector, KindName],
        BeforeValidator(
            lambda v: dict.fromkeys(map(str, v), "other") if isinstance(v, list) else v
        ),
    ] = {}
    """Further field names or JSONPaths that hold personal data, each with its kind."""
    patterns: Many[
        Annotated[Pattern, BeforeValidator(lambda v: {"regex": v} if isinstance(v, str) else v)]
    ] = []
    """Further shapes to look for in all text."""
    binary: Literal["keep", "drop"] = "keep"
    """What becomes of bodies that cannot be inspected."""
    strict: bool = False
    """Store no free text, and nothing that cannot be inspected, unless it is under `keep`."""
    ner: str | None = None
    """A model that finds further names in prose: its name on Hugging Face, or its folder."""
    _routes: RouteTable[None] | None = None
    _keys: DeclaredKeys = DeclaredKeys()
    _formats: DeclaredFormats = DeclaredFormats()

    @property
    def formats(self) -> DeclaredFormats:
        return self._formats

    def with_specs(self, specs: Iterable[Path]) -> Self:
        settings = self.model_copy()
        settings._formats = DeclaredFormats(tuple(specs))
        return settings

    @property
    def keys(self) -> DeclaredKeys:
        return self._keys

    def with_keys(self, keys: DeclaredKeys) -> Self:
        settings = self.model_copy()
        settings._keys = keys
        return settings

    @property
    def routes(self) -> RouteTable[None] | None:
        """None if no route has a parameter that could matter, which spares the look-up."""
        return self._routes

    def with_routes(self, routes: Iterable[str]) -> Self:
        parsed, ruled = list(map(Route.parse, routes)), self.rules().by_field
        names = (name for route in parsed for name in route.parameters)
        settings = self.model_copy()
        is_telling = any(snake(name) in ruled or depends_on_neighbours(name) for name in names)
        settings._routes = RouteTable((route, None) for route in parsed) if is_telling else None
        return settings

    def rules(self) -> Rules:
        rules = dict.fromkeys(self.keep, KEEP) | self.personal | dict.fromkeys(self.secret, SECRET)
        return Rules(
            by_field={snake(name): rule for name, rule in rules.items() if name[:1] != "$"},
            by_path={path: rule for path, rule in rules.items() if path[:1] == "$"},
            by_pattern={re.compile(pattern.regex): pattern.kind for pattern in self.patterns},
        )
