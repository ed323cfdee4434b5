import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tooltape.cli.options import (
    Append,
    Budget,
    Config,
    Port,
    ReverseUrl,
    UpstreamCa,
    flag,
    if_exists,
    one_url,
    option,
)
from tooltape.errors import INTERRUPTED, TooltapeError
from tooltape.text import say

if TYPE_CHECKING:
    from socket import socket

    from tooltape.production.run_folder import RunFolder
    from tooltape.session.record import RecordSession

_for_folders = partial(option, rich_help_panel="With DIR/")


def record(
    context: typer.Context,
    cassette: Annotated[
        str,
        typer.Argument(
            metavar="CASSETTE|DIR/",
            help="The file to write, or a folder or store's URL for a cassette a run.",
        ),
    ],
    append: Append = False,
    overwrite: Annotated[
        bool,
        flag("--overwrite", "Replace an existing cassette, if this run succeeds."),
    ] = False,
    block_writes: Annotated[
        bool, flag("--block-writes", "Record reads, and hold every write back.")
    ] = False,
    widen: Annotated[
        bool, flag("--widen", "Then add the reads that the agent might have made.")
    ] = False,
    isolate: Annotated[
        bool, flag("--isolate", "Also record clients that ignore the proxy. Needs Linux.")
    ] = False,
    budget: Budget = None,
    upstream_ca: UpstreamCa = None,
    upstream_proxy: Annotated[
        str | None, option("URL", "Reach the APIs through this proxy.")
    ] = None,
    only_host: Annotated[
        list[str] | None, option("HOST", "Record no other host. Repeatable.")
    ] = None,
    exclude_host: Annotated[
        list[str] | None, option("HOST", "Let it pass unrecorded. Repeatable.")
    ] = None,
    host: Annotated[
        str,
        option("ADDRESS", "Listen here. Beyond loopback, set TOOLTAPE_TOKEN."),
    ] = "127.0.0.1",
    port: Port = 0,
    reverse: ReverseUrl = None,
    config: Config = None,
    sample: Annotated[
        float | None, _for_folders("SHARE", "Keep this share, and runs with an error or a flag.")
    ] = None,
    idle_seconds: Annotated[
        float | None, _for_folders("N", "Finish a run that is silent so long. Default: 300.")
    ] = None,
    max_age_days: Annotated[float | None, _for_folders("N", "Delete older cassettes.")] = None,
    max_size_mb: Annotated[
        float | None, _for_folders("N", "Delete the oldest cassettes beyond this total.")
    ] = None,
    check: Annotated[
        list[str] | None, _for_folders("CASE", "Flag runs that break its prohibitions. Repeatable.")
    ] = None,
    upload_to: Annotated[
        str | None, _for_folders("URL", "Copy kept cassettes there, as to s3://bucket/rec/.")
    ] = None,
) -> None:
    """Keep an agent's real calls, sanitized, in a cassette.

    Put the agent's command last, after '--'. Without one, it serves until Ctrl-C.
    """
    from tooltape.production.object_store import is_url
    from tooltape.production.store_process import in_a_process
    from tooltape.project import load_project
    from tooltape.transports.recorder.settings import UPSTREAM_VARIABLE

    is_folder = cassette.endswith("/") or Path(cassette).is_dir()
    if cassette.partition("/")[0].endswith(":") and not is_url(cassette):
        raise TooltapeError("a URL needs two slashes, as in s3://bucket/rec/")
    if is_url(cassette) and not is_folder:
        raise TooltapeError("a URL takes a folder of runs, not one cassette; end it with '/'")
    if is_url(cassette) and upload_to:
        raise TooltapeError("--upload-to needs a local folder; name one, such as recordings/")
    names = ("sample", "idle_seconds", "max_age_days", "max_size_mb", "upload_to")
    flags = {name: context.params[name] for name in names if context.params[name] is not None}
    how = if_exists(append, overwrite)
    if is_folder and overwrite:
        raise TooltapeError("--overwrite needs a file; in a folder, a run that returns is added to")
    if widen and is_folder:
        raise TooltapeError("--widen needs a file; use 'tooltape widen' on a folder's cassettes")
    if budget is not None and not widen:
        raise TooltapeError("--budget is for widening; add --widen")
    if (flags or check) and not is_folder:
        first = next(iter(flags), "check").replace("_", "-")
        raise TooltapeError(f"--{first} needs a folder of runs; name one, such as recordings/")
    flags |= {k: v for k, v in (("only_hosts", only_host), ("exclude_hosts", exclude_host)) if v}

    project = load_project(config)
    settings, catalog = project.settings.record.with_flags(flags), project.catalog()
    via = upstream_proxy or os.environ.get(UPSTREAM_VARIABLE) or settings.upstream_proxy

    def work(line: "socket") -> None:
        """In the store worker, which imports these while the proxy imports mitmproxy."""
        from tooltape.production import stores
        from tooltape.production.store_worker import StoreWorker

        def open_cassette(secrets: list[str]) -> "RecordSession":
            session = stores.open_cassette(Path(cassette), project.settings.sanitize, secrets, how)
            session.originals = [] if widen else None
            return session

        def open_folder(secrets: list[str]) -> "RunFolder":
            from tooltape.production.object_store import ObjectStore
            from tooltape.production.prohibitions import load_prohibitions

            cases = load_prohibitions(check or settings.checks, project.root, catalog)
            url = cassette if is_url(cassette) else settings.upload_to
            remote = None if url is None else ObjectStore(url, via, port)
            local, sanitize = (
                None if is_url(cassette) else Path(cassette),
                project.settings.sanitize,
            )
            return stores.open_folder(local, sanitize, secrets, settings, catalog, cases, remote)

        StoreWorker(open_folder if is_folder else open_cassette, catalog, line).serve()

    with in_a_process(work) as writer:
        from tooltape.launch import isolation
        from tooltape.launch.process import check_command
        from tooltape.production.recording import open_recorder, record_in_foreground
        from tooltape.report.recorder_summary import describe_recording
        from tooltape.transports.listening import Reverse
        from tooltape.transports.recorder.auth_addon import given_token
        from tooltape.transports.recorder.server import RecorderOptions
        from tooltape.transports.recorder.upstream_proxy import UpstreamProxy

        certificates = {h: project.root / f for h, f in settings.client_certificates.items()}
        options = RecorderOptions(
            hosts=settings,
            reverse=Reverse.parse(one_url(reverse)),
            block_writes=block_writes,
            upstream_ca=upstream_ca,
            client_certificates=certificates,
            upstream=UpstreamProxy(via) if via else None,
            host=host,
            token=given_token(),
        )
        check_command(context.obj)
        if isolate:
            isolation.require_for_recording(context.obj)
        recorder = open_recorder(writer, catalog, options)
        wanted = project.settings if isolate else None
        code = record_in_foreground(recorder, settings, context.obj, port, isolation=wanted)
    say(describe_recording(recorder, code))
    run = writer.report
    if run.originals and run.saved and not run.is_unfinished and code != INTERRUPTED:
        from tooltape.report.widening import describe_widening
        from tooltape.widen.fetching import widen_through_gateway
        from tooltape.widen.runner import BUDGET, Widener

        widener = Widener(
            project.root,
            project.settings,
            run.saved,
            originals=run.originals,
            is_chosen=settings.records_origin,
        )
        proxy, budget = via or project.settings.gateway_proxy, BUDGET if budget is None else budget
        outcome = widen_through_gateway(widener, budget, upstream_ca, proxy)
        say(describe_widening(outcome, run.saved))
    raise typer.Exit(code or int(writer.has_died))
