"""Shell commands for a person to copy. Whatever a name holds, it stays one argument."""

import shlex
from pathlib import Path

from tooltape.evals.results.store import Manifest
from tooltape.wire.fields import PLACEHOLDER

# Pasted as it is, this fails and asks for the command, rather than run another agent.
WITHHELD = "-- # add the command of the agent, which is not stored as it held private values"


def repeat_trial(manifest: Manifest, case_id: str, number: int, *, strict: bool = False) -> str:
    """To be run where the eval was. The case and its cassettes are read as they are then."""
    path = next((case.path for case in manifest.cases if case.id == case_id), case_id)
    words = ["tooltape eval", path_word(path), f"--seed {manifest.seed} --trial {number}"]
    if manifest.config:
        words += ["--config", path_word(manifest.config)]
    if strict:
        words.append("--strict")
    if not manifest.agent_command.startswith(("http://", "https://")):  # else it runs elsewhere
        words += ["--no-isolate"] * (not manifest.isolated) + _agent(manifest)
    return " ".join(words)


def view(path: Path) -> str:
    return f"tooltape view {path_word(str(path))}"


def _agent(manifest: Manifest) -> list[str]:
    if manifest.sanitized_command == "from_settings":
        return []
    if manifest.sanitized_command or PLACEHOLDER in manifest.agent_command:
        return [WITHHELD]
    try:
        words = shlex.split(manifest.agent_command)
    except ValueError:  # an earlier release's sanitizer took a quote with a value
        return [WITHHELD]
    return ["--", *map(quoted, words)] if words else []


def path_word(path: str) -> str:
    return quoted(f"./{path}" if path.startswith("-") else path)


def quoted(word: str) -> str:
    """On one line, since a terminal and a page would each change a control character."""
    if word.isprintable():
        return shlex.quote(word)
    escaped = (
        each
        if each.isprintable() and each not in "\\'"
        else "".join(f"\\{byte:03o}" for byte in each.encode(errors="surrogateescape"))
        for each in word
    )
    return f"$'{''.join(escaped)}'"
