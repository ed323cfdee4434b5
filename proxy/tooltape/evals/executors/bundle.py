"""What a worker with no access to this disk needs for a trial, and the trial that it runs."""

import io
import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

import uvloop

from tooltape import storage
from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import CaseFile
from tooltape.evals.context import EvalContext, PreparedCase
from tooltape.evals.results import store
from tooltape.evals.settings import EvalContextSettings
from tooltape.evals.trials.trial import run_trial, trial_seed
from tooltape.faults.profile import find_profile
from tooltape.launch.provider_keys import passed_variables
from tooltape.layout import RUNS
from tooltape.sanitize.environment import dummies
from tooltape.sanitize.key import key_text

_MOST_BYTES = 2**29


@dataclass(frozen=True, kw_only=True)
class WorkerBundle:
    manifest: store.Manifest
    settings: EvalContextSettings
    command: list[str]
    cases: dict[str, CaseFile]
    project: bytes = field(repr=False)
    variables: dict[str, str] = field(repr=False)
    """The key, and the secrets that the agent, the judge or the customer may have."""
    dummies: dict[str, str]
    """For the other secrets, whose real values stay here."""


def pack(cases: Sequence[PreparedCase], planned: store.Eval) -> WorkerBundle:
    context, root = cases[0].context, cases[0].context.root
    unwanted = [root / RUNS, planned.folder.absolute(), storage.home().absolute()]
    unwanted = [folder for folder in unwanted if root in folder.parents]
    files = {p for p in _project_files(root) if not any(map(p.is_relative_to, unwanted))}
    files.update(path for prepared in cases for path in _named_files(prepared))
    files = {path for path in files if path.is_relative_to(root) and os.path.lexists(path)}
    if (size := sum(path.lstat().st_size for path in files)) > _MOST_BYTES:
        raise TooltapeError(
            f"{root}: {size >> 20:,} MB is too much to send to workers; list large files in"
            " .gitignore"
        )
    return WorkerBundle(
        manifest=planned.manifest,
        settings=context.settings,
        command=context.command,
        cases={each.case.id: CaseFile(each.path, each.case) for each in cases},
        project=_archive(root, files),
        variables=_variables(context.settings),
        dummies={k: v for k, v in dummies(os.environ).items() if not k.startswith("RAY_")},
    )


def _project_files(root: Path) -> Iterator[Path]:
    """What git does not ignore; with no git, what is neither hidden nor a virtual environment."""
    with suppress(OSError):
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        if listed := subprocess.run(command, cwd=root, capture_output=True, check=False).stdout:
            for name in filter(None, listed.split(b"\0")):
                path = root / os.fsdecode(name)
                is_submodule = path.is_dir() and not path.is_symlink()
                yield from _walk(path) if is_submodule else [path]
            return
    yield from _walk(root)


def _walk(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith(".") or os.path.exists(path / "pyvenv.cfg"):
            continue
        yield from _walk(path) if path.is_dir() and not path.is_symlink() else [path]


def _named_files(prepared: PreparedCase) -> Iterator[Path]:
    """These go along even if git ignores them."""
    case, context = prepared.case, prepared.context
    paths = [context.root / name for name in context.settings.openapi]
    paths += handlers.code.files if (handlers := prepared.cassette_set.handlers) else ()
    paths += (cassette.path for cassette in prepared.cassette_set.index.cassettes)
    paths += (context.root / name for name in (case.files if isinstance(case.files, list) else ()))
    if isinstance(case.faults, str):
        paths.append(find_profile(case.faults, context.root))
    for path in map(Path, map(os.path.abspath, paths)):
        yield from path.rglob("*") if path.is_dir() else [path]


def _variables(settings: EvalContextSettings) -> dict[str, str]:
    wanted = [*passed_variables(settings), *settings.own_key_variables()]
    passed = {k: v for k, v in os.environ.items() if any(fnmatchcase(k, w) for w in wanted)}
    return passed | {"TOOLTAPE_KEY": key_text()}


def _archive(root: Path, paths: Iterable[Path]) -> bytes:
    """A link that leads out of `root` would dangle elsewhere, so its file takes its place."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path in sorted(paths):
            is_outside = path.is_file() and not path.resolve().is_relative_to(root.resolve())
            source = path.resolve() if is_outside else path
            archive.add(source, str(path.relative_to(root)), recursive=False)
    return buffer.getvalue()


def _extract(content: bytes, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        archive.extraction_filter = getattr(tarfile, "tar_filter", None)  # since Python 3.11.4
        archive.extractall(folder)


class Worker:
    """A bundle, unpacked. It takes over the environment and the folders of this process."""

    def __init__(self, bundle: WorkerBundle) -> None:
        os.environ.update({**bundle.dummies, **os.environ, **bundle.variables})
        self._bundle = bundle
        tempfile.tempdir = tempfile.mkdtemp(prefix="tooltape-worker-")
        # Workers are killed and run no exit handlers, but their end closes this pipe.
        self._sweeper = subprocess.Popen(
            ["sh", "-c", 'read _; rm -rf "$0"', tempfile.tempdir],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        root = Path(tempfile.tempdir, "project").resolve()
        _extract(bundle.project, root)
        os.chdir(root)
        self._context = EvalContext(root, bundle.settings, bundle.command)
        self._context.command  # noqa: B018 - a missing program stops the eval, as it does locally
        self._cases: dict[str, PreparedCase] = {}

    def run(self, case_id: str, number: int) -> bytes:
        """The trial's folder, for `receive`."""
        manifest, prepared = self._bundle.manifest, self._prepared(case_id)
        seed, isolated = trial_seed(manifest.seed, case_id, number), manifest.isolated
        with tempfile.TemporaryDirectory(prefix="tooltape-trial-") as name:
            folder = Path(name, "trial")
            uvloop.run(run_trial(prepared, number, seed, folder, isolated=isolated))
            buffer = io.BytesIO()
            with tarfile.open(fileobj=buffer, mode="w") as archive:
                archive.add(folder, ".")
        return buffer.getvalue()

    def _prepared(self, case_id: str) -> PreparedCase:
        if case_id not in self._cases:
            prepared = self._context.prepare(self._bundle.cases[case_id])
            planned = next(case for case in self._bundle.manifest.cases if case.id == case_id)
            if prepared.planned().digest != planned.digest:
                raise TooltapeError(
                    f"{planned.path}: its cassettes or faults differ from those of the eval;"
                    " keep them inside the project, and use one version of tooltape"
                )
            self._cases[case_id] = prepared
        return self._cases[case_id]


def receive(content: bytes, folder: Path) -> store.Trial:
    """The folder appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as name:
        _extract(content, Path(name, "trial"))
        shutil.rmtree(folder, ignore_errors=True)
        Path(name, "trial").rename(folder)
    return store.load_trial(folder)
