from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.completion import fault_profiles
from tooltape.cli.options import (
    Config,
    NoIsolate,
    Port,
    RecordMisses,
    ReverseUrl,
    UpstreamCa,
    flag,
    one_url,
    option,
)
from tooltape.text import say


class Pace(StrEnum):
    INSTANT = "instant"
    RECORDED = "recorded"


def replay(
    context: typer.Context,
    cassettes: Annotated[
        list[Path] | None, typer.Argument(metavar="CASSETTE", help="One or more.")
    ] = None,
    faults: Annotated[
        str | None,
        option("PROFILE", "A fault profile's name or path.", autocompletion=fault_profiles),
    ] = None,
    seed: Annotated[int, option("N", "Decides which calls get faults.")] = 0,
    trace: Annotated[Path | None, option("FILE", "Write the trace here.")] = None,
    pace: Annotated[Pace, typer.Option(help="How long answers take.")] = Pace.INSTANT,
    simulate: Annotated[bool, flag("--simulate", "Make up answers to unrecorded writes.")] = False,
    tolerant: Annotated[bool, flag("--tolerant", "Let wording and page sizes differ.")] = False,
    record_misses: RecordMisses = False,
    upstream_ca: UpstreamCa = None,
    no_isolate: NoIsolate = False,
    port: Port = 0,
    reverse: ReverseUrl = None,
    config: Config = None,
) -> None:
    """Answer an agent's calls from cassettes. No write gets out.

    Put the agent's command last, after '--'. Without one, it serves until Ctrl-C.
    Exits 1 if a call had no answer.
    """
    from concurrent.futures import ThreadPoolExecutor

    from tooltape.launch import isolation
    from tooltape.project import load_project
    from tooltape.replay.options import RunOptions
    from tooltape.transports.certificates import import_aiohttp_without_roots
    from tooltape.transports.listening import Reverse

    project, command, base_url = load_project(config), context.obj, Reverse.parse(one_url(reverse))
    root, settings = project.root, project.settings
    rules = []
    if faults:
        from tooltape.faults.profile import load_profile

        rules = load_profile(faults, root).rules
    no_isolate = no_isolate or not command
    with ThreadPoolExecutor() as meanwhile:  # the trial of a namespace is another process's work
        isolated = meanwhile.submit(isolation.decide, settings.agent.isolate, no_isolate=no_isolate)
        import_aiohttp_without_roots()
        from tooltape.launch.replaying import replay_in_foreground
        from tooltape.report.replay_summary import describe_replay
    options = RunOptions(
        rules=rules,
        profile=faults,
        seed=seed,
        paced=pace is Pace.RECORDED,
        simulate=simulate,
        tolerant=tolerant,
        record_misses=record_misses,
        trace=trace,
        isolated=isolated.result(),
    )
    replayer = replay_in_foreground(
        root, settings, cassettes or [], options, command, port, base_url, upstream_ca
    )
    say(describe_replay(replayer))
    session = replayer.session
    has_failed = session.trace.misses or session.refused or session.internal_errors
    raise typer.Exit(session.trace.summary.exit_code or int(bool(has_failed)))
