"""Tables and paragraphs as GitHub shows them."""

import inspect
import textwrap
from collections.abc import Iterable, Sequence


def code(*texts: object) -> str:
    return ", ".join(f"`{text}`" for text in texts)


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def paragraphs(docstring: str | None) -> str:
    """Python 3.13 strips a docstring's indent and 3.11 does not, so it is wrapped anew."""
    return "\n\n".join(
        part  # an indented example
        if part.startswith("    ")
        else textwrap.fill(one_line(part), 104, break_on_hyphens=False, break_long_words=False)
        for part in inspect.cleandoc(docstring or "").split("\n\n")
    )


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Without the columns that no row fills."""
    rows = list(rows)
    filled = [i for i in range(len(heads)) if any(row[i] for row in rows)]
    head, *body = (
        "| " + " | ".join(one_line(row[i]).replace("|", r"\|") for i in filled) + " |"
        for row in (heads, *rows)
    )
    return "\n".join([head, "|---" * len(filled) + "|", *body]) if rows else ""


def blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
