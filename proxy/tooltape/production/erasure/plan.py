"""What erasing a person does to each file. Nothing is changed until the plan is carried out."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tooltape.errors import TooltapeError, writing
from tooltape.production.erasure.eraser import Eraser, Substitutes
from tooltape.production.erasure.person import Person, identify
from tooltape.production.erasure.rewriting import erased
from tooltape.production.erasure.search import Query, personal_terms
from tooltape.production.erasure.terms import LINE_DIGITS, PLAIN, Term, Terms
from tooltape.production.stored_files import StoredFile, files_under
from tooltape.sanitize.place import NOWHERE

_HASHED_RUN = re.compile(r"run[.-]([0-9a-f]{24})\b")
_SHORTEST_VALUE = 4


@dataclass
class Change:
    """What becomes of one file. It is deleted if it has no content."""

    file: StoredFile
    content: bytes | None
    kinds: list[str]


@dataclass
class Plan:
    """All that an erasure would change, and what it could not read."""

    changes: list[Change] = field(default_factory=list)
    renames: dict[Path, str] = field(default_factory=dict)
    """The new name of each file or folder whose name finds them, the deepest first."""
    problems: list[str] = field(default_factory=list)
    files: int = 0
    has_cassettes: bool = False
    """Without one, nothing shows that the key is the right one."""

    def carry_out(self) -> None:
        """Cassettes go last: they tell who the person is, should this have to be run again."""
        for change in sorted(
            self.changes, key=lambda each: (each.file.is_cassette, each.file.is_trace)
        ):
            try:
                if change.content is not None:
                    change.file.rewrite(change.content)
                    continue
                with change.file.held(), writing(change.file.path):
                    change.file.path.resolve().unlink()
                    change.file.path.unlink(missing_ok=True)
            except TooltapeError as error:
                self.problems.append(str(error))
                self.renames.pop(change.file.path, None)
        for path, name in self.renames.items():
            try:
                path.rename(path.with_name(name))
            except OSError as error:
                self.problems.append(f"{path}: cannot rename it: {error.strerror}")


def plan_erasure(query: Query, paths: Sequence[Path]) -> Plan:
    shortest = LINE_DIGITS if query.value.isdigit() else _SHORTEST_VALUE  # 1042 is also a price
    if len(query.value) < shortest and query.value.isascii():
        raise TooltapeError("so short a value is not one person's; give their e-mail address")
    plan, files = Plan(), []
    for path in files_under(paths, plan.problems):
        try:
            file = StoredFile(path)
            file.pairs()
            file.check_key(query.key)
            file.forget_content()
            files.append(file)
        except TooltapeError as error:
            plan.problems.append(str(error))
    plan.files, plan.has_cassettes = len(files), any(file.is_cassette for file in files)
    planner = _Planner(query, identify(query, files), files)
    for file in sorted(files, key=lambda each: not (each.is_cassette or each.is_trace)):
        try:
            if change := planner.change(file, plan.problems):
                with file.held():
                    plan.changes.append(change)
            elif file.is_partial:  # its final pass may yet find them
                with file.held():
                    continue
        except TooltapeError as error:
            plan.problems.append(str(error))
        except (ValueError, RecursionError):
            plan.problems.append(f"{file.path}: it is past the limits of what can be read")
    kept = [change.file.path for change in plan.changes if change.content is not None]
    places = {each for path in kept for each in (path, *path.parents)}
    inside = (p for p in places if any(p.is_relative_to(top) for top in paths) and p.name)
    for place in sorted(inside, key=lambda each: -len(each.parts)):
        if (name := planner.new_name(place.name)) != place.name:
            plan.renames[place] = name
    return plan


class _Planner:
    def __init__(self, query: Query, person: Person, files: Sequence[StoredFile]) -> None:
        self._query, self._person = query, person
        self._known = {term for file in person.others for term in personal_terms(file)}
        self._substitutes = Substitutes({term.text for term in self._known | person.terms}, person)
        self._texts = [file for file in files if not (file.is_cassette or file.is_trace)]
        self._theirs: set[Path] = set()
        for file in person.others:  # a hashed run id may be any value of theirs
            if (hashed := _HASHED_RUN.match(file.path.name)) and self._mentions(file):
                person.terms.add(Term(PLAIN, hashed[1]))
        self._finder = Terms(person.terms)

    def new_name(self, name: str) -> str:
        return self._eraser(None).prose(NOWHERE, name)

    def _eraser(self, file: StoredFile | None) -> Eraser:
        person = self._person
        if file and file in person.others:
            shared = person.shared_with([m for m in person.others[file] if m.says_who])
            return Eraser(person, self._substitutes, personal_terms(file), shared)
        return Eraser(person, self._substitutes, self._known, person.shared)

    def _mentions(self, file: StoredFile) -> bool:
        eraser = self._eraser(file)
        with suppress(ValueError, RecursionError):
            erased(file, eraser, self._query.key, [])
        return bool(eraser.changed)

    def change(self, file: StoredFile, problems: list[str]) -> Change | None:
        is_named = any(self.new_name(p) != p for p in file.path.parts[-3:] if self._finder.hits(p))
        if not (is_named or self._finder.may_be_in(file.raw)):
            return None
        if not (is_named or self._mentions(file) or self._goes_with_theirs(file)):
            return None
        eraser = self._eraser(file)
        eraser.is_theirs = True
        content = erased(file, eraser, self._query.key, problems)
        if not (eraser.changed or is_named):
            return None
        self._theirs.add(file.path)
        kinds = sorted({term.kind for term in eraser.changed})
        return Change(file, None if self._is_theirs_alone(file) else content, kinds)

    def _goes_with_theirs(self, file: StoredFile) -> bool:
        """An answer beside their trace, or a case on their cassette, may use a first name alone."""
        if file.is_cassette or file.is_trace:
            return False
        cassettes = (path.name for path in self._theirs if path.name != "trace.jsonl")
        is_in_trial = any(folder / "trace.jsonl" in self._theirs for folder in file.path.parents)
        return is_in_trial or any(name in file.text for name in cassettes)

    def _is_theirs_alone(self, file: StoredFile) -> bool:
        """A recorder's own run, that shows nobody else and that no case replays."""
        name = file.header.get("run_file")
        if name != file.path.name.removesuffix(".partial") or str(name).startswith("unkeyed."):
            return False
        terms = personal_terms(file)
        if not terms or self._person.others.get(file) or not all(map(self._person.has, terms)):
            return False
        return not any(str(name) in each.text for each in self._texts)
