"""Inputs of any size for the viewer, written directly. Each function gives the path to view."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.grading.grade import VERSION, Check, decide
from tooltape.evals.results import report, store
from tooltape.evals.results.reporting import build_report
from tooltape.evals.trials.record import TrialRecord
from tooltape.trace.step import RunInfo, RunSummary, Step
from tooltape.wire import jsontext

_START = datetime(2026, 1, 1, tzinfo=UTC)
_CASSETTE = Path(__file__).parents[1] / "cassettes" / "double-refund.jsonl"
_TRIALS_A_CASE = 5


def _trace(steps: int) -> bytes:
    calls = [
        Step(
            index=index,
            type="tool_call",
            tool="refund" if index % 3 == 2 else "get_order",
            arguments={"order_id": index},
            result={"id": index, "status": "paid", "note": "Left at the door. " * 10},
            started_at=(_START + timedelta(milliseconds=10 * index)).isoformat(),
            duration_ms=5.0,
            status=200,
            effect="write" if index % 3 == 2 else "read",
            committed=True if index % 3 == 2 else None,
            source="recorded",
        )
        for index in range(steps)
    ]
    run = RunInfo(started_at=_START.isoformat(), cassettes=[])
    return jsontext.encoder.encode_lines([run, *calls, RunSummary(calls=steps)])


def write_trace(folder: Path, steps: int) -> Path:
    folder.mkdir(parents=True)
    (path := folder / "run.trace.jsonl").write_bytes(_trace(steps))
    return path


def write_runs(folder: Path, runs: int) -> Path:
    folder.mkdir(parents=True)
    content = _CASSETTE.read_bytes()
    for number in range(runs):
        (folder / f"run-{number}.jsonl").write_bytes(content)
    return folder


def write_eval(folder: Path, trials: int) -> Path:
    """One trial in seven fails."""
    encode, trace = jsontext.encoder.encode, _trace(3)
    broken = Check(grader="writes", layer="hard", passed=False, reason="refunded twice", steps=[2])
    grades = decide([], None, {}), decide([broken], None, {})
    finished: dict[str, list[store.Trial]] = {}
    for index in range(trials):
        case, number = f"case-{index // _TRIALS_A_CASE}", index % _TRIALS_A_CASE
        record = TrialRecord(version=VERSION, case_id=case, trial=number, seed=index, calls=3)
        grade, place = grades[index % 7 == 0], store.trial_folder(folder, case, number)
        place.mkdir(parents=True)
        (place / store.TRACE).write_bytes(trace)
        (place / store.ANSWER).write_bytes(b"Done.")
        (place / store.RECORD).write_bytes(encode(record))
        (place / store.GRADE).write_bytes(encode(grade))
        finished.setdefault(case, []).append(store.Trial(place, record, grade))
    manifest = store.Manifest(
        version=VERSION,
        id=folder.name,
        started_at=_START.isoformat(),
        seed=0,
        trials=_TRIALS_A_CASE,
        agent_command="python agent.py",
        cases=[
            store.PlannedCase(id=case, path=f"{case}.yaml", digest="0", case={"instruction": "Go."})
            for case in finished
        ],
    )
    (folder / store.MANIFEST).write_bytes(encode(manifest))
    built = build_report(store.Eval(folder, manifest, finished), None, GateSettings())
    (folder / report.JSON).write_bytes(jsontext.indented(built))
    return folder
