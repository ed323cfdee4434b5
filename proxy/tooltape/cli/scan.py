from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, Json
from tooltape.text import counted, printable, say


def scan(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...")],
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Find secrets and personal data left in cassettes, traces, cases and other text."""
    from tooltape.cassette.reader import Cassette
    from tooltape.project import load_project
    from tooltape.report.as_json import print_json
    from tooltape.sanitize.scan.file_scan import TOO_DEEP
    from tooltape.sanitize.scan.scanner import UNFINISHED, Scanner
    from tooltape.sanitize.unread import BINARY, WORDING

    wording = {reason: f"{one}, not inspected" for reason, (one, _) in WORDING.items()} | {
        BINARY: "binary, not inspected",
        TOO_DEEP: "nested too deeply to inspect",
        UNFINISHED: "unfinished recording; the next 'tooltape record' in its folder finishes it",
    }
    project = load_project(config)
    scanner = Scanner(paths, project.settings.sanitize, project.root, Cassette)
    kinds: Counter[str] = Counter()
    found = []
    for path, line, field, kind in scanner.findings():
        kinds[kind] += 1
        if as_json:
            name = printable(str(path))
            found.append({"path": name, "line": line or None, "field": field or None, "kind": kind})
            continue
        where = f"{path}:{line}" if line else str(path)
        print(printable(": ".join(filter(None, [where, field, wording.get(kind, kind)]))))
    if as_json:
        print_json({"files": len(scanner.files), "findings": found})

    unread = {reason: kinds.pop(reason) for reason in WORDING if reason in kinds}
    outcome = counted(kinds.total(), "finding") if kinds else "nothing found"
    what = ", ".join(
        f"{n:,} binary" if reason == BINARY else counted(n, *WORDING[reason])
        for reason, n in unread.items()
    )
    aside = f"; {what}, not inspected" if unread else ""
    say([f"{outcome} in {counted(len(scanner.files), 'file')}{aside}"])
    if kinds.keys() - wording.keys():
        say(["remove each value, or list a harmless field under sanitize.keep in tooltape.yaml"])
    is_too_strict = bool(unread) and project.settings.sanitize.strict
    if is_too_strict:
        say(["sanitize.strict allows nothing uninspected; remove it, or record it again"])
    raise typer.Exit(int(bool(kinds) or is_too_strict))
