"""One request for a page."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from tooltape.errors import TooltapeError
from tooltape.report.html.links import Links
from tooltape.report.html.rendering import render_page
from tooltape.tools.catalog import Catalog
from tooltape.web.viewer.review.scan_rules import ScanRules


class NotFoundError(TooltapeError):
    """The address names nothing."""


@dataclass(frozen=True)
class View:
    """A file or folder under the viewer's root, and the words of its address."""

    root: Path
    relative: PurePosixPath
    words: Mapping[str, str]
    catalog: Catalog
    scan_rules: ScanRules = field(default_factory=ScanRules)

    @property
    def path(self) -> Path:
        return self.root / self.relative

    @property
    def links(self) -> Links:
        return Links(self.relative)

    def locate(self, relative: str) -> Path:
        """What an address names, from the root."""
        return locate(self.root, relative)

    def link_to(self, path: Path, **words: str | int) -> str | None:
        """None for what lies outside the root."""
        is_inside = path.is_relative_to(self.root) and ".." not in path.parts
        return self.links.at(path.relative_to(self.root).as_posix(), words) if is_inside else None

    def render(self, template: str, **values: Any) -> str:
        return render_page(template, links=self.links, words=self.words, **values)


def locate(root: Path, relative: str) -> Path:
    path = root / relative
    try:
        is_there = ".." not in path.parts and path.resolve(strict=True).is_relative_to(root)
    except (OSError, ValueError, RuntimeError):
        is_there = False
    if not is_there or not path.is_relative_to(root) or not (path.is_dir() or path.is_file()):
        raise NotFoundError(
            "There is no such file under the viewed path. It may have been removed."
        )
    return path
