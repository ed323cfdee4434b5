"""Cases, and how they are found."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    field_validator,
)

from tooltape.config_files import Many, Settings, read_settings, suggest
from tooltape.errors import TooltapeError, bad_file
from tooltape.evals.customer.settings import Customer
from tooltape.evals.grading.graders import GRADERS, Expect
from tooltape.evals.results.store import MANIFEST
from tooltape.faults.profile import AnyRule, load_profile
from tooltape.faults.rule import Rule
from tooltape.layout import CASES, SUFFIXES, case_files
from tooltape.replay.stubs import Stub
from tooltape.tools.catalog import Catalog

_RESERVED_IDS = ("eval.json", "report.json", "report.html", "report.md", "junit.xml")


def _check_id(name: str) -> str:
    is_unfit = not name.isprintable() or len(name.encode()) > 200 or "/" in name
    if is_unfit or name[:1] in ("", ".") or name in _RESERVED_IDS:
        raise ValueError("an id names a folder: keep it short, with no '/' and no leading '.'")
    return unicodedata.normalize("NFC", name)  # macOS spells a file's accents otherwise


def _bare(tool: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", tool).casefold()))


def _check_inside(name: str) -> str:
    if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
        raise ValueError(f"'{name}' leads out of its folder; give a relative path with no '..'")
    return name


_Inside = Annotated[str, AfterValidator(_check_inside)]


class Case(Settings):
    """A task for the agent, the cassettes that answer it, and what is expected of it."""

    id: Annotated[str, AfterValidator(_check_id)] = ""
    """By default, the file's name."""
    description: str = ""
    """For people."""
    instruction: str = ""
    """The agent gets it on stdin and in TOOLTAPE_INSTRUCTION."""
    turns: Many[str] = []
    """Follow-up instructions. The agent is started again for each, against the same replay."""
    user: Customer | None = None
    """A model plays the customer, after any `instruction` and `turns`."""
    context: dict[str, Any] = {}
    """The agent gets it as JSON in TOOLTAPE_CONTEXT."""
    tags: Many[str] = []
    """`policy` allows no failed trial."""
    cassettes: Many[str] = []
    """Paths from the project's root."""
    faults: str | list[AnyRule] = []
    """A profile's name or path, or rules in place."""
    simulate: bool = False
    """Make up answers to unrecorded writes."""
    tolerant: bool = False
    """Free text in a write, and page sizes, may differ. Such answers are `approximate`."""
    replay_model_until: NonNegativeInt | None = None
    """The agent gets this many of the recording's model answers, and then its live model."""
    stubs: list[Stub] = []
    """Before the project's."""
    state: dict[str, Any] = {}
    """The JSON that stubs read and change."""
    files: dict[_Inside, str] | list[_Inside] = {}
    """For the scratch folder: contents by name, or paths in the project to copy."""
    timeout: PositiveFloat | None = None
    """Seconds for a whole trial; by default `eval.timeout`."""
    expect: Expect = Expect()
    """What the graders check."""
    weights: dict[str, NonNegativeFloat] = {}
    """By grader, for a score beside the verdict."""

    @field_validator("faults", mode="before")
    @classmethod
    def _unwrap_rules(cls, faults: Any) -> Any:
        return faults.get("rules", [faults]) if isinstance(faults, dict) else faults

    @field_validator("weights")
    @classmethod
    def _graders_exist(cls, weights: dict[str, float]) -> dict[str, float]:
        for name in weights:
            if name not in GRADERS:
                raise ValueError(f"unknown grader '{name}'; {suggest(name, list(GRADERS))}")
        return weights

    @property
    def instructions(self) -> list[str]:
        return [self.instruction, *self.turns]

    @property
    def task(self) -> list[Any]:
        """All that the agent is given, or may be told by a simulated customer."""
        known = [self.user.goal, self.user.facts] if self.user else []
        return [self.instructions, self.context, *known]

    def rules(self, root: Path) -> Sequence[Rule]:
        faults = self.faults
        return load_profile(faults, root).rules if isinstance(faults, str) else faults

    def check_tool_names(self, known: Collection[str], catalog: Catalog) -> None:
        """`Refund` for `refund` would forbid nothing. A name unlike any known one may be meant."""
        patterns = []
        for part in self.expect.parts:
            patterns += [*part.must_call, *part.must_not_call, *(part.may_call or ())]
            patterns += [*(part.writes or ()), *(rule.then for rule in part.must_precede)]
        spellings = {_bare(tool): tool for tool in sorted(known)}
        for name in (pattern.tool for pattern in patterns):
            is_literal = not set("*?[").intersection(name)
            if not is_literal or name in known:
                continue
            if meant := spellings.get(_bare(name)) or catalog.renamed(name):
                raise TooltapeError(f"no tool is named '{name}'; did you mean '{meant}'?")

    def check_turns(self) -> None:
        most = max(len(self.instructions), self.user.max_turns if self.user else 0)
        if (last := max(self.expect.by_turn, default=0)) >= most:
            problem = f"by_turn checks turn {last}, but the case's last turn is {most - 1}"
            raise TooltapeError(f"{problem}; the instruction is turn 0, and `turns` start at 1")

    def as_data(self) -> dict[str, Any]:
        """What its file would hold."""
        return self.model_dump(mode="json", exclude_unset=True, warnings=False)


@dataclass(frozen=True)
class CaseFile:
    path: Path
    case: Case


def load_case(path: Path) -> CaseFile:
    case = read_settings(path, Case)
    if not case.model_fields_set:
        raise bad_file(path, "it is empty; give it an instruction, and what to expect")
    try:
        name = case.id or _check_id(path.stem.lstrip("."))
    except ValueError:
        raise bad_file(path, "its name cannot be the case's id; give it an `id`") from None
    return CaseFile(path, case.model_copy(update={"id": name}))


def find_cases(selectors: Sequence[str], tags: Sequence[str], root: Path) -> list[CaseFile]:
    """A selector is a file or folder, from here or from the root, or a case's id or tag."""
    found: dict[Path, CaseFile] = {}
    for selector in selectors or [str(root / CASES)]:
        for case_file in _select(selector, root):
            found.setdefault(case_file.path.resolve(), case_file)
    chosen = [f for f in found.values() if not tags or set(tags).intersection(f.case.tags)]
    if not chosen:
        raise TooltapeError(f"no case is tagged {' or '.join(tags)}; check --tag")
    by_id: dict[str, CaseFile] = {}
    for case_file in chosen:
        first = by_id.setdefault(case_file.case.id.casefold(), case_file)
        if first is not case_file:
            raise bad_file(
                case_file.path, f"{first.path} has the id '{first.case.id}' too; change one"
            )
    return chosen


def _select(selector: str, root: Path) -> list[CaseFile]:
    path = Path(selector)
    for place in (path, root / path):
        if place.is_file():
            return [load_case(place)]
        # An eval's folder is often named after the tag that it ran, and holds no cases.
        if not (place / MANIFEST).is_file() and (files := case_files(place)):
            return [load_case(file) for file in files]
    if "/" in selector or path.suffix in SUFFIXES or path.name in ("", CASES):
        raise bad_file(path, "no case is there; draft one with 'tooltape case new --from CASSETTE'")
    name = unicodedata.normalize("NFC", selector.removeprefix("tag:"))
    everything = [load_case(file) for file in case_files(root / CASES)]
    if named := [f for f in everything if name in (f.case.id, *f.case.tags)]:
        return named
    known = sorted({word for f in everything for word in (f.case.id, *f.case.tags)})
    raise TooltapeError(
        f"{selector}: no such file, case or tag" + (f"; {suggest(name, known)}" if known else "")
    )
