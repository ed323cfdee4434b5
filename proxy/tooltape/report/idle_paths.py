"""The closing lines on paths in the settings that fit nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tooltape.errors import TooltapeError
from tooltape.session.cassette_set import CassetteSet
from tooltape.tools.path_use import PathUse


def describe_idle_paths(use: PathUse, cassette_sets: Sequence[CassetteSet]) -> Iterator[str]:
    """`use` has seen the calls that were sent. The recordings are read only for what is left."""
    _see_recordings(use, cassette_sets)
    lines = [
        f"tools.{tool}.{key}: {path} fits no field of a recorded or sent call; "
        "write the path as a miss prints it"
        for tool, key, path in use.idle()
    ]
    if lines:
        yield from cassette_sets[0].sanitizer().data(lines).value


def describe_idle_paths_of_eval(folder: Path, sets: Sequence[CassetteSet]) -> Iterator[str]:
    from tooltape.evals.results.store import load_eval  # `replay` has no use for it

    if not sets:
        return
    sets = list(dict.fromkeys(sets))
    _see_recordings(use := PathUse(sets[0].settings), sets)
    trials = load_eval(folder).value.trials.values() if use.is_open() else ()
    for trial in (trial for some in trials for trial in some if use.is_open()):
        with suppress(TooltapeError):  # a damaged trace
            for step in trace.steps if (trace := trial.trace()) else ():
                use.see(step.tool, step.arguments, is_model=step.type == "model_call")
    yield from describe_idle_paths(use, sets)


def _see_recordings(use: PathUse, cassette_sets: Sequence[CassetteSet]) -> None:
    for index in (cassette_set.index for cassette_set in cassette_sets):
        for tool, keys in index.keys_by_tool.items():
            for recorded in (recorded for key in keys for recorded in index.by_key[key]):
                if not use.is_open(tool):
                    break
                use.see_call(index.catalog.read(recorded.exchange.request))
