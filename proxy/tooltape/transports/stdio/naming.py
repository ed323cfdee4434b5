"""The origin under which a stdio server's calls are stored.

    npx -y @acme/billing-mcp@2 eu /tmp/x81     DETAIL.billing-mcp-WORDS.mcp.tooltape.invalid
    /opt/py/bin/python3 /src/shop/crm.py       crm.mcp.tooltape.invalid

The name is the program and its plain words, and two names are two servers. The detail is a short
hash of the other arguments. It keeps apart two copies in one recording, and a replay may do
without it: see `replay.mcp_servers`.
"""

import hashlib
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from tooltape.errors import TooltapeError
from tooltape.sanitize.environment import secret_values
from tooltape.tools.protocols.mcp.stdio import SUFFIX

_LAUNCHER = re.compile(
    r"(python|pypy|ruby|php)[\d.]*|py|node(js)?|npx|npm|pnpm|pnpx|yarn|bunx?|deno|tsx|ts-node|uvx?"
    r"|pipx|poetry|pdm|docker|podman|java|dotnet|go|cargo|env|(ba|z|da)?sh|fastmcp|mcp"
    r"|run|exec|dlx|tool"
)
_LAUNCHER_OPTIONS = frozenset(
    """--directory --project --python --with --from --package --spec --prefix --env --env-file
    --volume --mount --name --network --user --workdir --require --import --extra --group
    -e -v -p -w -r -X -W -cp""".split()  # noqa: SIM905
)
"""They take a value, which is not the program."""
_ANY_SERVER = re.compile(
    r"server|main|index|app|cli|mcp|mcp.server|__main__|dist|build|src|bin|lib"
)
_SCRIPT = re.compile(r"\.(py|[cm]?[jt]s|jar|dll|rb|php|sh|exe)$")
_PLAIN_WORD = re.compile(r"[a-z][a-z_-]{0,23}\d{0,2}")
_TAKES_A_PATH = re.compile(r"dir|path|root|folder|file|db|repo|log")
_ASSIGNMENT = re.compile(r"-*([\w.-]+)(?:=|: ?)(?!//)(?:Bearer |Basic )?(.*)", re.DOTALL)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_NAME = re.compile(r"[A-Za-z0-9]([\w-]{0,61}[A-Za-z0-9])?", re.ASCII)


def origin_of(command: Sequence[str], name: str | None) -> str:
    if name is not None:
        if not _NAME.fullmatch(name):
            raise TooltapeError(
                "--name: expected up to 63 letters, digits and hyphens, as in crm-eu"
            )
        return f"http://{name.lower().replace('_', '-')}{SUFFIX}"
    command = _out_of_shell(command)
    ends = [n + 1 for n, word in enumerate(command[:-1]) if word == "&&" or word.endswith(";")]
    command = command[max(ends, default=0) :]
    start = _program_at(command)
    program, details = _program(command[start])
    words = []
    for option, value in _arguments(command[start + 1 :]):
        if _is_secret(option):
            continue
        if _PLAIN_WORD.fullmatch(value) and not _TAKES_A_PATH.search(option):
            words.append(value)
        else:
            host, path = _host_and_path(value)
            words += [host] if host else []
            details += filter(None, [os.path.basename(path.rstrip("/"))])
    # A word may be a person's name or a password, so only its hash is kept.
    label = re.sub(r"[^a-z0-9]+", "-", program.lower())[-50:].strip("-") or "server"
    label += f"-{_hash(words)}" if words else ""
    return f"http://{_hash(details)}.{label}{SUFFIX}" if details else f"http://{label}{SUFFIX}"


def secrets_of(command: Sequence[str]) -> list[str]:
    """Those of the server's environment and of its command line, longest first."""
    found = set(secret_values(os.environ))
    for option, value in _arguments(_out_of_shell(command)):
        found.update(secret_values({option.replace("authorization", "auth"): value}))
    return sorted(found, key=len, reverse=True)


def _out_of_shell(command: Sequence[str]) -> Sequence[str]:
    """The words of the line that `sh -c` runs, less its redirections."""
    match command:
        case [shell, "-c" | "-lc" | "-ec", line, *rest] if shell.endswith("sh"):
            with suppress(ValueError):
                words = [word for word in shlex.split(line) if not re.match(r"\d?>", word)]
                return [*words, *rest] or command
    return command


def _hash(words: list[str]) -> str:
    """Of letters, so that it looks like no id or number to the sanitizer."""
    digest = hashlib.sha256(os.fsencode("\0".join(words))).digest()
    return "".join("bcdfghjklmnpqrstvwxz"[byte % 20] for byte in digest[:5])


def _program_at(command: Sequence[str]) -> int:
    for index, word in enumerate(command):
        is_value = index > 0 and command[index - 1] in _LAUNCHER_OPTIONS
        is_launcher = _LAUNCHER.fullmatch(os.path.basename(word))
        if not (is_value or is_launcher or word.startswith("-") or re.match(r"\w+=", word)):
            return index
    return len(command) - 1


def _program(word: str) -> tuple[str, list[str]]:
    """Its name, and what may differ on another machine."""
    if re.search(r"\s", word) and not _SCRIPT.search(word) and not os.path.isabs(word):
        return f"script-{_hash([word])}", []  # as after `python -c`
    path = Path(re.sub(r"(?<=\w)(@|==|:)[^/]*$", "", word))
    name = _SCRIPT.sub("", path.name)
    if not _ANY_SERVER.fullmatch(name):
        return name, []
    # Many servers have this name, so its folder tells. But that may be only the checkout's.
    for folder in path.parents:
        if folder.name and folder.name != ".." and not _ANY_SERVER.fullmatch(folder.name):
            if _is_project(folder) and path.is_absolute():
                break
            is_own = not path.is_absolute() or any(map(_is_project, folder.parents))
            is_own = is_own or "node_modules" in folder.parts
            return (f"{folder.name}-{name}", []) if is_own else (name, [folder.name])
    return name, []


def _is_project(folder: Path) -> bool:
    return any(os.path.exists(folder / mark) for mark in ("tooltape.yaml", ".git"))


def _arguments(words: Sequence[str]) -> list[tuple[str, str]]:
    """Each value, with the option or variable that names it. An option is a value too."""
    pairs = []
    for before, word in zip(["", *words], words, strict=False):
        if assigned := _ASSIGNMENT.fullmatch(word):
            pairs.append((assigned[1].lower(), assigned[2]))
        else:
            is_value = before.startswith("-") and "=" not in before and not word.startswith("-")
            pairs.append((before.lstrip("-").lower() if is_value else "", word))
    return pairs


def _is_secret(option: str) -> bool:
    """By its option alone, since a replay may be given a short dummy or nothing."""
    return bool(secret_values({option.replace("authorization", "auth"): "long enough"}))


def _host_and_path(value: str) -> tuple[str | None, str]:
    """Of a URL, without its login and query; a loopback port may be another on each run."""
    with suppress(ValueError):
        if "://" in value:
            url = urlsplit(value)
            return None if url.hostname in _LOOPBACK else url.hostname, url.path
    return None, value
