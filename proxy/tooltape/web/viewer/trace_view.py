"""The page of a trace."""

from pathlib import Path

from tooltape.report.html.reading import Reading
from tooltape.report.html.story import story_of
from tooltape.web.viewer.view import View


def page(view: View) -> str:
    return trace_page(view, view.path)


def trace_page(view: View, path: Path, trouble: str = "") -> str:
    reading = Reading(story_of(path), view.links, {}, view.words)
    return view.render("trace.html", name=path.name, reading=reading, trouble=trouble)
