"""`faults new`: where a drafted profile goes."""

import os
from collections.abc import Sequence
from pathlib import Path

from tooltape.errors import TooltapeError, bad_file, writing
from tooltape.evals.drafting.case_text import numbered
from tooltape.faults.profile import FOLDER
from tooltape.layout import shown
from tooltape.production.profile.draft import describe_sources, profile_text
from tooltape.production.profile.tally import FailureTally
from tooltape.project import Project
from tooltape.sanitize.files import create_file

_TAKEN = "this file exists, and is never overwritten; name another"


def write_profile(
    project: Project, sources: Sequence[Path], out: Path | None, sample: float | None
) -> tuple[Path, list[str]]:
    """Its path, and what to tell the user."""
    if out and os.path.lexists(out):
        raise bad_file(out, _TAKEN)
    if out and out.suffix not in (".yaml", ".yml"):
        raise bad_file(out, "a draft is YAML, for its comments; end the name with .yaml")
    sample = project.settings.record.sample if sample is None else sample
    if not 0 < sample <= 1:
        raise TooltapeError(
            "rates need some runs without an error; give --sample, above 0 and at most 1"
        )
    tally = FailureTally(project.catalog(), sample)
    tally.read(sources)
    if not tally.tools:
        raise TooltapeError("no recorded tool call was found; name the folder of 'record DIR/'")
    text = profile_text(tally, project.cassette_set([]).sanitizer())

    folder = out.parent if out else project.root / FOLDER
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for path in [out] if out else (folder / f"{stem}.yaml" for stem in numbered("production")):
        if create_file(path, text):
            advice = f"Use it with --faults {out or path.stem}, or as a case's `faults`."
            return shown(path), [*describe_sources(tally), advice]
    raise bad_file(path, _TAKEN)
