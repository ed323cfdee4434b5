"""Templates, and the policy that lets a page load nothing and run no script but its own."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tooltape import __version__, text
from tooltape.report.brief import brief, brief_arguments, ledger_mark
from tooltape.report.cures import cure_sentence
from tooltape.report.html import wording
from tooltape.report.html.links import anchor

_FOLDER = Path(__file__).parent


def _joined(pattern: str) -> str:
    """`base` comes first, as the others build on it."""
    files = sorted(_FOLDER.glob(pattern), key=lambda file: (file.stem != "base", file.name))
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def _source(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"


_STYLE, _SCRIPT = _joined("styles/*.css"), _joined("scripts/*.js")
_INLINE_ONLY = (
    f"default-src 'none'; style-src {_source(_STYLE)}; script-src {_source(_SCRIPT)}; "
    "base-uri 'none'"
)
FILE_POLICY = f"{_INLINE_ONLY}; form-action 'none'"
SERVED_POLICY = f"{_INLINE_ONLY}; form-action 'self'; connect-src 'self'; frame-ancestors 'none'"

_environment = Environment(
    loader=FileSystemLoader(_FOLDER / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals.update(style=_STYLE, script=_SCRIPT, policy=FILE_POLICY)
_environment.globals.update(version=__version__, anchor=anchor)
_environment.filters.update(breakdown=text.breakdown, counted=text.counted, ledger_mark=ledger_mark)
_environment.filters.update(brief=brief, brief_arguments=brief_arguments, **wording.FILTERS)
_environment.filters.update(cure_sentence=cure_sentence)


def render(template: str, **values: Any) -> str:
    return _environment.get_template(template).render(values)


def render_page(template: str, **values: Any) -> str:
    """`values` has `links`."""
    return wording.visible(render(template, **values))
