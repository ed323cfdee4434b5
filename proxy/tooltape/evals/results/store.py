"""An eval's folder: eval.json, and `<case_id>/<trial>/` with the files of each trial."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from tooltape import jsonlines
from tooltape.errors import bad_file
from tooltape.evals.grading.grade import VERSION, Grade
from tooltape.evals.trials.record import TrialRecord
from tooltape.sanitize.clean import Clean, already_clean
from tooltape.sanitize.files import write_file
from tooltape.trace.reader import Trace, read_trace
from tooltape.wire import jsontext

MANIFEST = "eval.json"
TRACE, ANSWER, STDERR = "trace.jsonl", "answer.txt", "stderr.txt"
GRADE, RECORD, WORKDIR = "grade.json", "trial.json", "work"

T = TypeVar("T")
Shard = tuple[int, int] | None
"""I of N, from 1."""


class PlannedCase(Struct, kw_only=True):
    id: str
    path: str
    """From the project's root, if it lies inside."""
    digest: str
    """Of the case, its cassettes and its fault rules."""
    case: dict[str, Any]
    """As its file had it, sanitized."""

    @property
    def tags(self) -> list[str]:
        return list(self.case.get("tags", ()))


class Manifest(Struct, kw_only=True):
    """The plan of an eval, stored as eval.json."""

    version: int
    id: str
    started_at: str
    seed: int
    trials: int
    """For each case."""
    extra_trials: dict[str, int] = {}
    """By case id, those that were added to judge a case that stopped passing."""
    only_trial: int | None = None
    """Set by `--trial`: of the trials above, only this one is run, so this is no whole eval."""
    config: str | None = None
    """As `--config` gave it."""
    agent_command: str
    sanitized_command: Literal["given", "from_settings"] | None = None
    """Where the command came from, if the sanitizer changed it."""
    agent_version: str | None = None
    later_versions: list[str] = []
    """Of the git checkout, where a resumed eval found it changed."""
    handlers_hash: str | None = None
    """Of the files that hold the handlers."""
    isolated: bool = False
    shard: Shard = None
    cases: list[PlannedCase]


@dataclass(frozen=True)
class Trial:
    """A finished trial in its folder."""

    folder: Path
    record: TrialRecord
    grade: Grade

    def trace(self) -> Trace | None:
        """None if tooltape failed before it had one."""
        return read_trace(self.folder / TRACE) if (self.folder / TRACE).is_file() else None

    def answer(self) -> str:
        path = self.folder / ANSWER
        return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


@dataclass(frozen=True)
class Eval:
    """An eval's folder as it stands, finished or not."""

    folder: Path
    manifest: Manifest
    trials: dict[str, list[Trial]]
    """The finished ones, by case id."""

    @property
    def unfinished(self) -> list[tuple[str, int]]:
        done = {(t.record.case_id, t.record.trial) for some in self.trials.values() for t in some}
        return [slot for slot in planned_trials(self.manifest) if slot not in done]


def planned_trials(manifest: Manifest) -> list[tuple[str, int]]:
    """Each case's first trial comes before any second, so an interrupted eval has some of all."""
    ids = sorted(case.id for case in manifest.cases)
    if manifest.only_trial is not None:
        return [(case_id, manifest.only_trial) for case_id in ids]
    slots = [(case_id, number) for number in range(manifest.trials) for case_id in ids]
    for case_id, extra in manifest.extra_trials.items():
        slots += [(case_id, manifest.trials + number) for number in range(extra)]
    return slots[manifest.shard[0] - 1 :: manifest.shard[1]] if manifest.shard else slots


def trial_folder(folder: Path, case_id: str, number: int) -> Path:
    return folder / case_id / str(number)


def write_json(path: Path, value: Clean[Any]) -> None:
    write_file(path, value.map(jsontext.indented))


def read_json(path: Path, model: type[T]) -> Clean[T]:
    record = jsontext.parse(content := path.read_bytes())
    if not isinstance(record, dict):
        raise bad_file(path, "corrupt; run the eval again")
    jsonlines.check_version(path, record, VERSION)
    try:
        return already_clean(msgspec.json.decode(content, type=model))
    except msgspec.ValidationError as error:
        raise bad_file(path, f"corrupt ({error}); run the eval again") from None


def save_trial(folder: Path, record: Clean[TrialRecord], grade: Clean[Grade]) -> Trial:
    write_json(folder / RECORD, record)
    write_json(folder / GRADE, grade)
    return Trial(folder, record.value, grade.value)


def load_trial(folder: Path) -> Trial:
    record, grade = read_json(folder / RECORD, TrialRecord), read_json(folder / GRADE, Grade)
    return Trial(folder, record.value, grade.value)


def load_eval(folder: Path) -> Clean[Eval]:
    if not (folder / MANIFEST).is_file():
        raise bad_file(folder, "not an eval; give a folder that 'tooltape eval' wrote")
    return read_json(folder / MANIFEST, Manifest).map(lambda plan: _with_trials(folder, plan))


def _with_trials(folder: Path, manifest: Manifest) -> Eval:
    trials: dict[str, list[Trial]] = {case.id: [] for case in manifest.cases}
    for case_id, number in planned_trials(manifest):
        place = trial_folder(folder, case_id, number)
        if (place / GRADE).is_file():  # written last, so the trial is whole
            trials[case_id].append(load_trial(place))
    return Eval(folder, manifest, trials)
