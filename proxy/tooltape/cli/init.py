from pathlib import Path
from typing import Annotated

import typer

_SCHEMAS = ".tooltape"
_AGENT = f"""\
# yaml-language-server: $schema={_SCHEMAS}/settings.schema.json
# Every key is optional. Uncomment what you need.

# agent:
#   command: python agent.py
#   pass_env: [OPENAI_API_KEY]     # other secret-looking variables hold dummies in replay
#   isolate: auto                  # or required, or off: no network in replay but the proxy

"""
_TOOLS = """\
# openapi: [shop.openapi.yaml]     # gives tools their names and schemas

# Without a route, a tool is named like "GET api.shop.test/orders/{id}".
# GET, HEAD and OPTIONS are reads; all else is a write unless `effect` says otherwise.
# tools:
#   get_order: {route: "GET https://api.shop.test/orders/{order_id}"}
#   search: {route: "POST https://api.shop.test/search", effect: read}
#   refund: {route: "POST https://api.shop.test/refunds", ignore: [note]}
"""
_OTHER_SETTINGS = """
# match_headers: [X-Tenant]        # these headers count in a match, as arguments

# sanitize:
#   keep: [support_email]
#   secret: [pin]
#   personal: {contact: phone}

# live: ["https://api.openai.com"]        # in replay, model calls and declared reads go out
# sandbox: ["https://sandbox.pay.test"]   # the one place where writes go out

# stubs:                           # answers that come before the cassette's
#   - {tool: search, result: []}

# record:
#   exclude_hosts: [telemetry.shop.test]

# eval:
#   trials: 3                      # for each case
#   timeout: 120                   # seconds for a trial

# gate:
#   threshold: 0.9                 # the lowest success rate that passes
#   cost: warn                     # or block, or ignore: when it rises over the baseline's

# judge:                           # the model that grades a case's `rubric`
#   base_url: https://api.openai.com/v1
#   model: gpt-4o-mini
#   key_env: OPENAI_API_KEY
"""
_FIRST_STEPS = (
    "  next: tooltape record cassettes/first.jsonl -- python agent.py",
    "  then: tooltape replay cassettes/first.jsonl --faults flaky -- python agent.py",
)
_FOLDERS = ("cassettes", "fault_profiles", "cases")
_IGNORED = ("*.partial", "runs/")


def init(
    source: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="SPEC|CASSETTE", help="Draft the tools from a spec or a cassette."
        ),
    ] = None,
) -> None:
    """Start a project in this folder. None of your files is overwritten."""
    from tooltape.cli.schemas import write_schemas
    from tooltape.layout import CONFIG, CONFIGS
    from tooltape.text import counted, say

    is_cassette = source is not None and source.suffix == ".jsonl"
    tools, notes, made = _TOOLS, [], []
    if source:
        from tooltape.convert.tool_draft import draft_tools

        draft = draft_tools(source)
        tools = draft.as_yaml()
        notes = [f"drafted {counted(len(draft.entries), 'tool')}, {draft.doubts} marked CONFIRM"]
    if not any(Path(name).exists() for name in CONFIGS):
        Path(CONFIG).write_text(_AGENT + tools + _OTHER_SETTINGS, encoding="utf-8")
        made.append(CONFIG)
    elif source:
        typer.echo(tools.encode(), nl=False)
        notes.append("your settings are unchanged; copy what you want from the draft on stdout")
    for folder in map(Path, _FOLDERS):
        if not folder.exists():
            folder.mkdir()
            made.append(f"{folder}/")
    if write_schemas(Path(_SCHEMAS)):
        made.append(f"schemas for editors in {_SCHEMAS}/")
    if _ignore_in_git(Path(".gitignore")):
        made.append("entries in .gitignore")
    say(
        [
            *notes,
            f"created {', '.join(made)}" if made else "this project is set up already",
            *([f"  next: tooltape case new --from {source}"] if is_cassette else _FIRST_STEPS),
        ]
    )


def _ignore_in_git(gitignore: Path) -> bool:
    old = gitignore.read_bytes() if gitignore.exists() else b""
    missing = [
        pattern.encode() + b"\n" for pattern in _IGNORED if pattern.encode() not in old.split()
    ]
    if missing:
        separator = b"\n" if old and not old.endswith(b"\n") else b""
        gitignore.write_bytes(old + separator + b"".join(missing))
    return bool(missing)
