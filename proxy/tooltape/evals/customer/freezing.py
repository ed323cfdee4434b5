"""Turns a trial's conversation into a case with scripted turns."""

from functools import partial
from pathlib import Path

from pydantic import ValidationError

from tooltape.errors import TooltapeError, bad_file
from tooltape.evals.cases.case import Case
from tooltape.evals.drafting.case_text import comment, fields, numbered
from tooltape.evals.results import store
from tooltape.evals.trials.record import TrialRecord
from tooltape.layout import CASES, shown
from tooltape.sanitize.files import create_file


def freeze(root: Path, folder: Path, output: Path | None, case_id: str | None) -> Path:
    """The case is the one that the trial ran, as its eval stored it. No file is overwritten."""
    manifest = folder.resolve().parent.parent / store.MANIFEST
    if not (manifest.is_file() and (folder / store.RECORD).is_file()):
        raise bad_file(folder, "not a trial of an eval; give its folder, such as runs/EVAL/CASE/0")
    record = store.read_json(folder / store.RECORD, TrialRecord)
    cases = {case.id: case for case in store.read_json(manifest, store.Manifest).value.cases}
    if not (record.value.conversation and (planned := cases.get(record.value.case_id))):
        raise bad_file(folder, "no simulated customer spoke in it; choose a trial with `user`")
    given = case_id or (output and output.stem)
    for name in [given] if given else numbered(f"{planned.id}-frozen"):
        try:
            Case(id=name)
        except ValidationError:
            raise TooltapeError(f"'{name}' cannot be a case's id; give another --id") from None
        path = output or shown(root / CASES / f"{name}.yaml")
        if create_file(path, record.map(partial(_text, name, planned)), reuse=True):
            return path
    raise bad_file(path, "it exists; choose another --id or -o")


def _text(name: str, planned: store.PlannedCase, record: TrialRecord) -> str:
    first, *later = (turn.message for turn in record.conversation)
    replaced = ("id", "user", "instruction", "turns")
    data = {"id": name, "instruction": first, "turns": later}
    data |= {key: value for key, value in planned.case.items() if key not in replaced}
    origin = comment(f"What the simulated customer said in trial {record.trial} of {planned.id}.")
    return "\n".join([*origin, *fields(data, {}), ""])
