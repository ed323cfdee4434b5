"""`handler new`: a handler to fill in, below its tool's recorded examples.

Recorded text enters only as a comment on one line, or through `repr`.
"""

import ast
import builtins
import keyword
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from tooltape.errors import TooltapeError, bad_file, reading
from tooltape.layout import shown
from tooltape.project import Project
from tooltape.project.cassettes import find_cassettes
from tooltape.replay.handlers.reads import is_telling
from tooltape.replay.index import Index
from tooltape.sanitize.files import append_file
from tooltape.session.cassette_set import CassetteSet
from tooltape.text import clipped, counted, printable
from tooltape.tools.call import UNDECLARED
from tooltape.trace.caveats import as_yaml, route_of
from tooltape.wire import jsontext
from tooltape.wire.fields import snake

_FILE = "handlers.py"
_MOST_EXAMPLES, _MOST_READS, _LONGEST_EXAMPLE = 10, 12, 2000


def write_handler(project: Project, tool: str, cassettes: Sequence[Path]) -> tuple[Path, list[str]]:
    """The file that the draft was added to, and what to do next."""
    # The handlers that there are need not load: this one may be named already, and be missing.
    tools = {n: t.model_copy(update={"handler": None}) for n, t in project.settings.tools.items()}
    settings = project.settings.model_copy(update={"tools": tools})
    loaded = CassetteSet(project.root, settings, find_cassettes(project.root, cassettes))
    sanitizer, index = loaded.sanitizer(), loaded.index
    if tool not in loaded.known_tools:
        close = " or ".join(get_close_matches(tool, loaded.known_tools))
        remedy = f"did you mean {close}?" if close else "name its cassette with --from"
        problem = sanitizer.data(f"no tool {tool} is recorded or declared; {remedy}")
        raise TooltapeError(problem.value)

    declared = project.settings.tools.get(tool, UNDECLARED).handler
    name = declared or f"{_FILE}:{_function_name(tool)}"
    source, _, function = name.rpartition(":")
    if not source.endswith(".py"):
        raise TooltapeError(f"{tool} has a handler already, {name}; edit that")
    path = shown(project.root / source)
    taken = _names_in(path)
    if function in taken:
        raise bad_file(path, f"it has {function} already; edit that, or delete it for a new draft")

    examples = _examples(index, tool)
    opening = "\n\n" * path.exists() + ("" if "tooltape" in taken else "import tooltape\n\n\n")
    reads = list(islice(_reads(index), _MOST_READS))
    draft = sanitizer.data(examples).map(
        lambda clean: opening + "\n".join(_draft(tool, function, clean, reads)) + "\n"
    )
    append_file(path, draft)
    advice = [f"drafted {function}, with {counted(len(examples), 'recorded example')}"]
    if not declared:
        line = sanitizer.data(_settings_line(index, tool, name)).value
        advice += ["add to tooltape.yaml:", f"  {line}"]
    return path, [*advice, "write its rules, then check them with 'tooltape verify'"]


def _function_name(tool: str) -> str:
    words = re.sub(r" [^/ ]+/", " ", tool, count=1)  # without the host of `POST shop.test/refunds`
    name = re.sub(r"[^a-z0-9]+", "_", snake(words)).strip("_")
    name = tool if tool.isidentifier() and tool.isascii() else name
    is_taken = keyword.iskeyword(name) or hasattr(builtins, name) or name == "tooltape"
    return name if name.isidentifier() and not is_taken else f"handle_{name}"


def _names_in(path: Path) -> set[str]:
    """What the file defines or imports at its top."""
    if not path.exists():
        return set()
    try:
        with reading(path):
            statements = ast.parse(path.read_bytes()).body
    except (SyntaxError, ValueError) as error:
        raise bad_file(path, "it is not Python; mend it", getattr(error, "lineno", None)) from error
    names = set()
    for statement in statements:
        is_definition = hasattr(statement, "name")
        for node in [statement] if is_definition else ast.walk(statement):
            is_set = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
            field = "id" if is_set else "asname" if getattr(node, "asname", None) else "name"
            names.add(str(getattr(node, field, "")))
    return names


def _examples(index: Index, tool: str) -> list[dict[str, Any]]:
    """Different ones, with successes and refusals in turn."""
    groups: dict[bool, dict[bytes, dict[str, Any]]] = {True: {}, False: {}}
    for key in index.keys_by_tool.get(tool, ()):
        for exchange in (recorded.exchange for recorded in index.by_key[key]):
            call = index.catalog.read(exchange.request)  # with its own fresh ids and times
            if (response := call.whole_response(exchange)) and is_telling(response):
                example = {"arguments": call.arguments, "status": response.status}
                example |= {"result": call.result(response), "ok": call.succeeded(response)}
                groups[call.succeeded(response)].setdefault(jsontext.canonical(example), example)
    in_turn = chain.from_iterable(zip_longest(groups[True].values(), groups[False].values()))
    return list(islice(filter(None, in_turn), _MOST_EXAMPLES))


def _reads(index: Index) -> Iterator[str]:
    for name, keys in index.keys_by_tool.items():
        if (call := index.call_of(keys[0])).type == "tool_call" and call.effect == "read":
            words = (f"{k}=..." if k.isidentifier() else f"**{{{k!r}: ...}}" for k in call.counted)
            yield f"world.read({', '.join([repr(name), *words])})"


def _comment(text: str) -> str:
    return f"# {printable(clipped(text, _LONGEST_EXAMPLE))}".rstrip()


def _draft(
    tool: str, function: str, examples: list[dict[str, Any]], reads: list[str]
) -> Iterator[str]:
    yield "# Recorded examples:" if examples else "# There is no recorded example:"
    yield _comment(f"  {tool}")
    for example in examples:
        yield _comment(f"  {jsontext.dump(example['arguments'])}")
        yield _comment(f"    -> {example['status']} {jsontext.dump(example['result'])}")
    yield f"def {function}(call, world):"
    if reads:
        yield "    # What it can read:"
        yield from (f"    {_comment(f'  {read}')}" for read in reads)
    refused = next((each for each in examples if not each["ok"]), None)
    status, body = (refused["status"], refused["result"]) if refused else (409, {"error": "..."})
    yield "    # Where the API refuses:"
    yield f"    {_comment(f'  raise tooltape.Refused({status}, {body!r})')}"
    yield "    # For each read that it changes:"
    yield "    #   world.put(TOOL, NEW_RESULT, ARGUMENT=...)"
    yield from _result(next((each for each in examples if each["ok"]), None))
    yield "    # Until this line goes, each call that no recording answers is a miss."
    yield '    raise NotImplementedError("this handler is a draft: write its rules")'
    yield "    return result"


def _result(example: dict[str, Any] | None) -> Iterator[str]:
    """The first success, with the arguments that it echoes."""
    result, arguments = (example["result"], example["arguments"]) if example else ({}, {})
    if not (isinstance(result, dict) and result):
        yield f"    result = {result!r}"
        return
    yield "    result = {"
    for field, value in result.items():
        is_echo = field in arguments and arguments[field] == value
        yield f"        {field!r}: {f'call.arguments.get({field!r})' if is_echo else repr(value)},"
    yield "    }"


def _settings_line(index: Index, tool: str, name: str) -> str:
    """The tool's whole entry, so that it can take the place of the old one."""
    declared = index.catalog.settings.tools.get(tool, UNDECLARED)
    entry = declared.model_dump(exclude_defaults=True) | {"handler": name}
    keys = index.keys_by_tool.get(tool) if declared is UNDECLARED else None
    if keys and (route := route_of(tool, index.call_of(keys[0]).request.origin)):
        entry = {"route": route} | entry
    return f"tools: {as_yaml({tool: entry})}"
