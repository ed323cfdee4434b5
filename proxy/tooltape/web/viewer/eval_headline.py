"""How an eval stands, by as little of its folder as will tell: no case and no trial is decoded."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import msgspec
from msgspec import Struct

from tooltape import jsonlines
from tooltape.errors import TooltapeError
from tooltape.evals.grading.grade import VERSION
from tooltape.evals.results import store
from tooltape.evals.results.folder import is_claimed
from tooltape.evals.results.report import JSON, EvalSummary, Gate, Stamps
from tooltape.web.viewer.file_versions import Version, version_of

T = TypeVar("T")
State = Literal["pass", "block", "running", "interrupted", "unjudged"]


@dataclass(frozen=True)
class Headline:
    """An eval in a list."""

    id: str
    started_at: str
    state: State
    """The gate's verdict if it has one. `unjudged` has all its trials, but no report of them."""
    finished: int
    planned: int
    stamps: Stamps
    summary: EvalSummary | None = None
    """With a verdict: `success_rate`, `success_interval`, `cost_usd` and the like."""
    baseline_id: str | None = None
    problems: tuple[str, ...] = ()
    """With its report or its plan."""


class _Compared(Struct):
    baseline_id: str


class _ReportTop(Struct):
    version: int
    id: str
    started_at: str
    gate: Gate
    summary: EvalSummary
    stamps: Stamps
    comparison: _Compared | None = None


class _PlanTop(Struct):
    version: int
    id: str
    shard: store.Shard = None
    only_trial: int | None = None


def folder_of(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _decode(path: Path, model: Any, _version: Version) -> Any:
    try:
        value = msgspec.json.decode(path.read_bytes(), type=model)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise TooltapeError(f"{path.name} is damaged ({error}).") from None
    jsonlines.check_version(Path(path.name), {"version": value.version}, VERSION)
    return value


_decode_top, _decode_whole = lru_cache(2048)(_decode), lru_cache(8)(_decode)


def read(path: Path, model: type[T], problems: list[str]) -> T | None:
    """None for a file that is not there, and for one that adds to `problems`."""
    decode = _decode_top if model in (_ReportTop, _PlanTop) else _decode_whole
    try:
        return cast("T", decode(path, cast("Any", model), version_of(path)))
    except FileNotFoundError:
        pass
    except OSError as error:
        problems.append(f"{path.name} cannot be read: {error.strerror}.")
    except TooltapeError as error:
        problems.append(str(error))
    return None


def finished_trials(folder: Path, plan: store.Manifest) -> dict[tuple[str, int], int]:
    """When each was graded. No file is opened."""
    found = {}
    for case_id, number in store.planned_trials(plan):
        try:
            status = os.stat(f"{folder}/{case_id}/{number}/{store.GRADE}")
        except (OSError, ValueError):
            continue
        found[case_id, number] = status.st_mtime_ns
    return found


def headline(path: Path) -> Headline:
    """Of an eval's folder, eval.json or report.json. TooltapeError if neither file can be read."""
    folder = folder_of(path)
    problems: list[str] = []
    # Asked first: an eval that ends meanwhile has then written its report.
    is_running = is_claimed(folder)
    report = read(folder / JSON, _ReportTop, problems)
    top = read(folder / store.MANIFEST, _PlanTop, problems)
    if report and top and report.id != top.id:
        report = None  # of an earlier eval in this folder
    is_whole = report and not report.summary.unfinished
    plan = read(folder / store.MANIFEST, store.Manifest, problems) if top and not is_whole else None
    if plan:
        finished, planned = len(finished_trials(folder, plan)), len(store.planned_trials(plan))
        # The report of an interrupted eval holds until that is resumed.
        if not report or is_running or planned - finished < report.summary.unfinished:
            stopped: State = "interrupted" if finished < planned else "unjudged"
            stamps = Stamps(
                agent_version=plan.agent_version,
                agent_command=plan.agent_command,
                handlers_hash=plan.handlers_hash,
                case_set_hash="",
            )
            state: State = "running" if is_running else stopped
            return Headline(
                plan.id, plan.started_at, state, finished, planned, stamps, problems=tuple(problems)
            )
    if not report:
        raise TooltapeError(" ".join(problems) or "This is no eval.")
    return Headline(
        report.id,
        report.started_at,
        report.gate.verdict,
        report.summary.trials,
        report.summary.trials + report.summary.unfinished,
        report.stamps,
        report.summary,
        report.comparison.baseline_id if report.comparison else None,
        tuple(problems),
    )


def planned_part(folder: Path) -> str:
    """Empty unless it was planned as only a part of an eval."""
    top = read(folder / store.MANIFEST, _PlanTop, [])
    if top and top.shard:
        return f"shard {top.shard[0]} of {top.shard[1]}"
    return f"only trial {top.only_trial}" if top and top.only_trial is not None else ""


def eval_id(folder: Path) -> str | None:
    top = read(folder / store.MANIFEST, _PlanTop, []) or read(folder / JSON, _ReportTop, [])
    return top.id if top else None
