"""The files with which a project starts."""

from collections.abc import Iterator
from pathlib import Path

from tooltape.layout import CONFIG, CONFIGS
from tooltape.project.schemas import write_schemas
from tooltape.sanitize.clean import already_clean
from tooltape.sanitize.files import create_file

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
#   lookup: {local: true, effect: read}    # a function tool of the agent's framework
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
_FOLDERS = ("cassettes", "fault_profiles", "cases")
_IGNORED = ("*.partial", "runs/")


def start_project(tools: str | None) -> Iterator[str]:
    """In this folder, and over no file of the user's. It names each thing that it makes."""
    if not any(Path(name).exists() for name in CONFIGS):
        create_file(Path(CONFIG), already_clean(_AGENT + (tools or _TOOLS) + _OTHER_SETTINGS))
        yield CONFIG
    for folder in map(Path, _FOLDERS):
        if not folder.exists():
            folder.mkdir()
            yield f"{folder}/"
    if write_schemas(Path(_SCHEMAS)):
        yield f"schemas for editors in {_SCHEMAS}/"
    if _ignore_in_git(Path(".gitignore")):
        yield "entries in .gitignore"


def _ignore_in_git(gitignore: Path) -> bool:
    old = gitignore.read_bytes() if gitignore.exists() else b""
    missing = "".join(f"{pattern}\n" for pattern in _IGNORED if pattern.encode() not in old.split())
    if missing:
        with gitignore.open("a") as file:
            file.write(f"\n{missing}" if old and not old.endswith(b"\n") else missing)
    return bool(missing)
