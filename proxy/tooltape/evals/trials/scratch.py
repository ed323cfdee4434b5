"""A trial's scratch folder: the case's files go in, and a test command may judge what comes out."""

import asyncio
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import Case
from tooltape.evals.context import as_arguments
from tooltape.evals.grading.graders.junit_results import TestCommand, is_named
from tooltape.evals.trials.record import TestRun
from tooltape.launch.replayed import launched_against
from tooltape.sanitize.clean import Clean
from tooltape.sanitize.files import write_file
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.transports.replayer.server import Replayer
from tooltape.wire.message import Message

_LARGEST_KEPT_BYTES = 2**20
_NOT_PASSED = ("failure", "error", "skipped")


def fill(workdir: Path, case: Case, root: Path) -> None:
    """A listed folder gives its contents, and a listed file keeps its base name."""
    if isinstance(case.files, dict):
        for name, content in case.files.items():
            (workdir / name).parent.mkdir(parents=True, exist_ok=True)
            (workdir / name).write_text(content, encoding="utf-8")
        return
    for source in (root / name for name in case.files):
        if source.is_dir():
            shutil.copytree(source, workdir, dirs_exist_ok=True)
        else:
            shutil.copy(source, workdir)


def keep(workdir: Path, copy: Path, sanitizer: Sanitizer) -> None:
    """Copy its text files, sanitized. What cannot be inspected is left behind."""
    for path in workdir.rglob("*"):
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _LARGEST_KEPT_BYTES:
            continue
        if (text := Message(body=path.read_bytes()).text()) is not None:
            clean = sanitizer.data([str(path.relative_to(workdir)), text])
            write_file(copy / clean.value[0], clean.map(lambda pair: str(pair[1])))


async def run_tests(
    tests: TestCommand, workdir: Path, replayer: Replayer, sanitizer: Sanitizer
) -> Clean[TestRun]:
    """The tests run the agent's code, so they are confined as the agent is."""
    results = workdir / tests.junit
    with suppress(OSError):
        results.unlink()  # the agent may have left one of its own
    silent: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    own = {"TOOLTAPE_WORKDIR": os.fspath(workdir)}
    command, cases, problem = as_arguments(tests.command), [], None
    async with launched_against(replayer, command, cwd=workdir, variables=own, **silent) as run:
        try:
            code = await asyncio.wait_for(run.wait(), tests.timeout)
            cases = list(ElementTree.parse(results).iter("testcase"))
        except TimeoutError:
            problem = "the test command was still running at its time limit"
        except (OSError, ElementTree.ParseError):
            problem = f"the test command exited with code {code} and left no valid {tests.junit}"
    for description in replayer.session.internal_errors:
        raise TooltapeError(description)

    ids = [f"{case.get('classname', '')}::{case.get('name', '')}" for case in cases]

    def results_of(names: list[str], pattern: str = "*") -> dict[str, bool]:
        ran = [
            (n, case)
            for n, raw, case in zip(names, ids, cases, strict=True)
            if is_named(raw, pattern)
        ]
        failed = {name for name, case in ran if any(part.tag in _NOT_PASSED for part in case)}
        return {name: name not in failed for name, _ in ran}

    def as_run(names: list[str]) -> TestRun:
        named = {p: results_of(names, p) for p in (*tests.must_now_pass, *tests.must_still_pass)}
        return TestRun(passed=results_of(names), by_pattern=named, problem=problem)

    return sanitizer.data(ids).map(as_run)  # a parameter in a test's id may be a customer's
