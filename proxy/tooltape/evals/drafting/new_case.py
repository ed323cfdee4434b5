"""From the name of a recorded run to a drafted case on disk."""

import os
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from tooltape.cassette.reader import Cassette, partial_path
from tooltape.cassette.run_names import SUFFIX, cassette_of_run, is_run_cassette
from tooltape.errors import TooltapeError, bad_file
from tooltape.evals.cases.case import Case
from tooltape.evals.context import EvalContext
from tooltape.evals.drafting.case_text import numbered, slug
from tooltape.evals.drafting.draft import draft_case
from tooltape.evals.drafting.incident import Incident
from tooltape.evals.drafting.other_key import check_instruction
from tooltape.layout import CASES
from tooltape.sanitize.clean import already_clean
from tooltape.sanitize.files import create_file
from tooltape.session.cassette_set import CassetteSet
from tooltape.text import say

_CASSETTES = "cassettes"
_YAML = (".yaml", ".yml")


def write_draft(
    context: EvalContext, found: Path, output: Path | None, case_id: str | None, told: str | None
) -> tuple[Path, Incident]:
    """`told` takes the place of the first recorded instruction."""
    cassette_set = CassetteSet(context.root, context.settings, [found])
    incident = Incident(Cassette(found), cassette_set)
    if not (incident.calls or incident.models or incident.instructions):
        raise bad_file(found, "it holds no tool call or model call; choose another run")
    name = slug(found.name.removesuffix(SUFFIX))
    case_id, path = _place(context.root, name, output, case_id)
    clean = cassette_set.sanitizer().data(told or "")
    if told and cassette_set.has_another_key:
        check_instruction(told, clean.value, Cassette(found), cassette_set.key)
    kept, recorded = _keep(context.root, found, name), incident.instructions
    turns = clean.map(lambda first: [first, *recorded[1:]] if first else recorded)
    if not create_file(path, turns.map(partial(draft_case, incident, case_id, kept))):
        raise _taken(path)
    return path, incident


def find_run(root: Path, source: str | None, run_id: str | None) -> Path:
    own = root / _CASSETTES
    if run_id is not None:
        places = [cassette_of_run(Path(source or own), run_id)]
    elif not source:
        raise TooltapeError("no run to draft from; give --from CASSETTE")
    elif os.path.isdir(given := Path(source)):
        raise bad_file(given, "this is a folder; name one of its runs with --run ID")
    else:
        places = [given, Path(f"{given}{SUFFIX}"), cassette_of_run(given.parent, given.name)]
        if given.name == source:
            places += [own / given, own / f"{given}{SUFFIX}", cassette_of_run(own, given.name)]
    for place in places:
        if os.path.isfile(place) and not Cassette(place).is_partial:
            return place
        if os.path.isfile(place) or os.path.isfile(partial_path(place)):
            problem = "it is still being recorded, so not fully sanitized; let the run end first"
            raise bad_file(place, problem)
    raise TooltapeError(
        f"{source or own}: no such cassette or run; check the path and the run's id"
        " (an unusual id is found only under the recorder's TOOLTAPE_KEY)"
    )


def _place(root: Path, name: str, output: Path | None, case_id: str | None) -> tuple[str, Path]:
    folder = Path(os.path.relpath(root / CASES))
    if output and (output.is_dir() or not output.suffix):
        folder, output = output, None
    if output and output.suffix not in _YAML:
        raise bad_file(output, "a draft is YAML; end the name in .yaml")
    free = (n for n in numbered(name) if not os.path.lexists(folder / f"{n}.yaml"))
    case_id = case_id or (output.stem if output else next(free))
    try:
        Case(id=case_id)
    except ValidationError as error:
        raise TooltapeError(f"--id: {error.errors()[0]['ctx']['error']}") from None
    path = output or folder / f"{case_id}.yaml"
    if os.path.lexists(path):
        raise _taken(path)
    return case_id, path


def _keep(root: Path, cassette: Path, name: str) -> str:
    """Its path for the case. One that may vanish, or lies outside the project, is copied in."""
    root, place = root.resolve(), cassette.parent.resolve() / cassette.name
    if place.is_relative_to(root) and not is_run_cassette(cassette):
        return place.relative_to(root).as_posix()
    content = already_clean(cassette.read_bytes())
    # Retention knows its files by their names, so the copy is safe in any folder.
    stem = f"{name}.case" if is_run_cassette(cassette) else name
    copies = (f"{_CASSETTES}/{each}{SUFFIX}" for each in numbered(stem))
    copies = (c for c in copies if root / c != place)
    copy = next(c for c in copies if create_file(root / c, content, reuse=True))
    say([f"copied the cassette to {copy}; commit it with the case"])
    return copy


def _taken(path: Path) -> TooltapeError:
    return bad_file(path, "it exists, and is left as it is; choose another --id or -o")
