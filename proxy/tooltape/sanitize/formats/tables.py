"""CSV and its cousins: a cell's field is the heading of its column."""

import re
from typing import Any

from tooltape.sanitize.formats.editor import Editor
from tooltape.sanitize.place import NOWHERE, Place

MEDIA_TYPES = frozenset({"text/csv", "application/csv", "text/tab-separated-values"})
ROWS_FIELDS = frozenset({"rows", "data", "values"})

_A_FILE = re.compile(r"(^|_)(file|attachment)s?$")
_HEADINGS = re.compile(r'"?[^\W\d][\w .-]{0,40}"?(?:([,;\t])"?\w[\w .-]{0,40}"?)+\r?\n([^\n]+)')


def is_table(text: str) -> bool:
    """Whether unlabelled text starts with a row of headings, and then a row as wide."""
    start = _HEADINGS.match(text)
    return bool(start and start[2].count(start[1]) >= start[0].partition("\n")[0].count(start[1]))


def of_contents(place: Place) -> Place:
    """What is written in a file is not itself a file, as the URL or the field would have it."""
    return NOWHERE if not place.rule and _A_FILE.search(place.field or place.owner) else place


def edit_table(editor: Editor, owner: Place, table: str) -> str:
    owner = of_contents(owner)
    # Cells are found in place: the csv module would change quoting and line ends.
    separator = max(",;\t", key=table.partition("\n")[0].count)
    cell = re.compile(rf'(?:"((?:[^"]|"")*+)"|([^{separator}\r\n]*))({separator}|\r\n|\n|\r|\Z)')
    headings: list[str] = []
    siblings: set[str] = set()
    column, is_first_row = 0, True

    def edit(found: re.Match[str]) -> str:
        nonlocal column, is_first_row
        text = found[2] if found[1] is None else found[1].replace('""', '"')
        if is_first_row:
            headings.append(text)
            siblings.add(text)
            edited = editor.key(text)
        else:
            heading = headings[column] if column < len(headings) else ""
            edited = editor.value(editor.enter(owner, heading, siblings), text)
        is_first_row &= found[3] == separator
        column = column + 1 if found[3] == separator else 0
        if edited == text:
            return found[0]
        if found[1] is not None or separator in edited:
            edited = '"' + edited.replace('"', '""') + '"'
        return edited + found[3]

    return cell.sub(edit, table)


def columns_of(fields: dict[str, Any], key: str) -> tuple[str, ...]:
    """The headings of rows in JSON: an SQL result lists them beside its rows."""
    rows = fields[key]
    if not (isinstance(rows, list) and rows and isinstance(rows[0], list)):
        return ()
    columns = fields.get("columns", fields.get("headers"))
    if not isinstance(columns, list):
        return ()
    return tuple([str(c.get("name") if isinstance(c, dict) else c) for c in columns])
