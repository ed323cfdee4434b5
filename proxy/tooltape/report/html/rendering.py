"""Templates, and the policy that lets a page load nothing and run nothing."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tooltape import __version__, text
from tooltape.report.brief import brief, brief_arguments, ledger_mark
from tooltape.report.cures import cure_sentence
from tooltape.report.html import wording

_FOLDER = Path(__file__).with_name("templates")
_STYLE = (_FOLDER / "style.css").read_text(encoding="utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()

_environment = Environment(
    loader=FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals.update(style=_STYLE, style_hash=_STYLE_HASH, version=__version__)
_environment.filters.update(breakdown=text.breakdown, counted=text.counted, ledger_mark=ledger_mark)
_environment.filters.update(brief=brief, brief_arguments=brief_arguments, **wording.FILTERS)
_environment.filters.update(cure_sentence=cure_sentence)


def render(template: str, **values: Any) -> str:
    return _environment.get_template(template).render(values)


def render_page(template: str, **values: Any) -> str:
    return wording.visible(render(template, **values))
