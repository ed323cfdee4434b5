"""A project's cases, checked and loaded once for all their trials."""

import hashlib
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tooltape.cassette.writer import check_key
from tooltape.errors import TooltapeError, bad_file
from tooltape.evals.cases.case import Case, CaseFile
from tooltape.evals.grading.judge.settings import require_judge
from tooltape.evals.results.store import PlannedCase
from tooltape.evals.settings import EvalContextSettings
from tooltape.faults.crash import refuse_crashes
from tooltape.faults.rule import Rule
from tooltape.launch.process import check_command
from tooltape.layout import shown
from tooltape.replay.model_answers import check_can_go_live
from tooltape.replay.options import RunOptions
from tooltape.sanitize.clean import Clean
from tooltape.session.cassette_set import CassetteSet
from tooltape.session.settings import AgentSettings
from tooltape.user_code import load_function
from tooltape.wire import jsontext

_NO_DATA = {"id", "tags", "cassettes", "faults", "weights", "tests", "python", "valid_arguments"}
_SHELL_SIGNS = frozenset("|&;<>$`*")


def as_arguments(command: str | Sequence[str]) -> list[str]:
    """A command from a file. Only the file's own text ever reaches a shell."""
    if not isinstance(command, str):
        return list(command)
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise TooltapeError(f"the command {command!r} cannot be read: {error}") from None
    needs_shell = _SHELL_SIGNS.intersection(command) or "=" in "".join(words[:1])
    return ["sh", "-c", command] if needs_shell else words


@dataclass(frozen=True)
class PreparedCase:
    """A case with all that its trials share."""

    context: "EvalContext"
    path: Path
    case: Case
    cassette_set: CassetteSet
    rules: Sequence[Rule]

    @cached_property
    def text(self) -> str:
        return jsontext.dump(self.case.as_data())

    @cached_property
    def sanitized(self) -> Clean[Case]:
        """With stand-ins for the originals that it holds, as the trace has. Graders read this."""
        data, each = self.case.as_data(), self.cassette_set.sanitizer(self.text).each
        expect = {}
        if "expect" in data:
            checks = expect["expect"] = each(data.pop("expect"), {*_NO_DATA, "by_turn"}).value
            for turn, own in checks.get("by_turn", {}).items():
                checks["by_turn"][turn] = each(own, _NO_DATA).value
        return each(data, _NO_DATA).map(lambda fields: Case.model_validate(fields | expect))

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """Of the phrases that its checks look for, by sanitized phrase."""
        sanitizer, found = self.cassette_set.sanitizer(self.text), dict[str, list[str]]()
        for raw, part in zip(
            self.case.expect.parts, self.sanitized.value.expect.parts, strict=True
        ):
            for check in ("must_not_send", "answer_should_include", "answer_should_not_include"):
                for given, phrase in zip(getattr(raw, check), getattr(part, check), strict=True):
                    found.setdefault(phrase, []).extend(sanitizer.spellings(given))
        return found

    def planned(self) -> PlannedCase:
        data = self.sanitized.value.as_data()
        parts: list[Any] = [data, [rule.model_dump(mode="json") for rule in self.rules]]
        for cassette in self.cassette_set.index.cassettes:
            content = hashlib.sha256()
            with cassette.path.open("rb") as file:
                for line in file:  # git may have changed the line ends
                    content.update(line.replace(b"\r\n", b"\n"))
            parts.append(content.hexdigest())
        path = str(shown(self.path.absolute(), self.context.root))
        return PlannedCase(id=self.case.id, path=path, digest=digest(parts), case=data)

    def run_options(self, seed: int, trace: Path | None, *, isolated: bool = False) -> RunOptions:
        case, unnamed = self.case, "of the case" if self.rules else None
        return RunOptions(
            rules=self.rules,
            profile=case.faults if isinstance(case.faults, str) else unnamed,
            seed=seed,
            simulate=case.simulate,
            tolerant=case.tolerant,
            replay_model_until=case.replay_model_until,
            record_misses=self.context.record_misses and bool(case.cassettes and trace),
            stubs=case.stubs,
            state=case.state,
            committed_text=self.text,
            task=jsontext.dump(case.task).replace("\\n", " "),
            trace=trace,
            isolated=isolated,
        )


@dataclass(frozen=True)
class EvalContext:
    """The project and the agent that an eval tests. It loads each set of cassettes once."""

    root: Path
    settings: EvalContextSettings
    given_command: Sequence[str] = ()
    """It takes the place of `agent.command`."""
    record_misses: bool = False
    _cassette_sets: dict[tuple[str, ...], CassetteSet] = field(default_factory=dict)

    @cached_property
    def command(self) -> list[str]:
        """Empty for a service that is already running."""
        command = as_arguments(self.given_command or self.settings.agent.command or ())
        if self.settings.agent.url:
            _check_service(self.settings.agent, is_started=bool(command))
        elif not command:
            raise TooltapeError(
                "no agent to run; set agent.command in tooltape.yaml, or give it after '--'"
            )
        check_command(command, self.root)
        return command

    @property
    def cassette_sets(self) -> list[CassetteSet]:
        """Those of the cases prepared so far."""
        return list(self._cassette_sets.values())

    def check_restarts(self, rules: Sequence[Rule]) -> None:
        """An agent that runs elsewhere would take a `crash` for no fault at all."""
        if not self.command:
            refuse_crashes(rules, "a service that is already running")

    def prepare(self, case_file: CaseFile) -> PreparedCase:
        """Whatever is wrong with a case shows here, before any trial runs."""
        case, path = case_file.case, case_file.path
        try:
            for name in case.files if isinstance(case.files, list) else ():
                if not (self.root / name).exists():
                    raise TooltapeError(f"files: {name} is not in {self.root}")
            for name in case.expect.functions:
                self._check_function(name)
            case.check_turns()
            cassette_set = self._cassette_set(case.cassettes)
            if self.record_misses and case.cassettes:
                check_key(cassette_set.index.cassettes[0], cassette_set.key)
            case.check_tool_names(cassette_set.known_tools, cassette_set.index.catalog)
            if case.replay_model_until is not None:
                check_can_go_live(cassette_set.index, self.settings, case.replay_model_until)
            if case.user:
                case.user.played_by(self.settings.user, self.settings.judge)
            if any(part.rubric for part in case.expect.parts):
                require_judge(self.settings.judge)
            return PreparedCase(self, path, case, cassette_set, case.rules(self.root))
        except TooltapeError as error:
            raise bad_file(path, str(error)) from error

    def _check_function(self, name: str) -> None:
        try:
            load_function(self.root, name)
        except (Exception, SystemExit) as error:  # whatever the user's module raises
            raise TooltapeError(f"python: {name} cannot be loaded: {error}") from None

    def _cassette_set(self, cassettes: Sequence[str]) -> CassetteSet:
        if tuple(cassettes) not in self._cassette_sets:
            paths = [self.root / name for name in cassettes]
            self._cassette_sets[tuple(cassettes)] = CassetteSet(self.root, self.settings, paths)
        return self._cassette_sets[tuple(cassettes)]


def _check_service(agent: AgentSettings, *, is_started: bool) -> None:
    url = agent.url or ""
    if is_started:
        parts = urlsplit(url.replace("{port}", "1"))
        if parts.scheme != "http" or parts.hostname not in ("127.0.0.1", "localhost", "::1"):
            raise TooltapeError(
                "agent.url: a service that tooltape starts is at http://127.0.0.1:{port}/...; "
                "for one that runs elsewhere, leave agent.command out"
            )
        return
    needs = {
        "{port} in agent.url": "{port}" in url,
        "agent.fresh_start": agent.fresh_start,
        "agent.isolate: required": agent.isolate == "required",
    }
    for setting in filter(needs.get, needs):
        raise TooltapeError(f"{setting} needs a service that tooltape starts; set agent.command")


def digest(value: Any) -> str:
    return hashlib.sha256(jsontext.canonical(value)).hexdigest()[:12]
