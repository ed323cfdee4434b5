"""Writes the parts of the reference that the code already knows. `make docs` runs it.

A page asks for a part by name, with any arguments, and what stands between the markers is replaced:

    <!-- generated: keys settings -->
    ...
    <!-- end -->

To change a description, edit the docstring or the option's help in the source.
"""

import re
from pathlib import Path

from docs.generate import commands, faults, keys, python_api, tables

PAGES = sorted(Path(__file__).parents[1].glob("reference/*.md"))
PARTS = {
    "commands": commands.every_command,
    "keys": keys.keys_of_file,
    "graders": keys.graders,
    "fault-selectors": faults.selectors,
    "fault-kinds": faults.kinds,
    "fault-profiles": faults.profiles,
    "exports": python_api.exports,
    "class": python_api.class_members,
    "kinds": tables.personal_kinds,
    "proxy-variables": tables.proxy_variables,
    "metrics": tables.metrics,
    "limit": tables.limit,
}
_MARKED = re.compile(r"(<!-- generated: ([^>]+) -->)(.*?)<!-- end -->", re.S)


def _filled(marked: re.Match[str]) -> str:
    name, *arguments = marked[2].split()
    if name not in PARTS or "<!-- generated" in marked[3]:
        raise ValueError(f"{marked[1]} lacks its end, or is none of {', '.join(PARTS)}")
    part = PARTS[name](*arguments)
    gap = "\n\n" if "\n" in part else ""  # a single value stands inside a sentence or a cell
    return f"{marked[1]}{gap}{part.strip()}{gap}<!-- end -->"


def refreshed(page: str) -> str:
    return _MARKED.sub(_filled, page)
