from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Budget, Config, UpstreamCa, flag, option
from tooltape.errors import INTERRUPTED
from tooltape.text import printable, say


def widen(
    cassettes: Annotated[list[Path], typer.Argument(metavar="CASSETTE...")],
    budget: Budget = None,
    header: Annotated[
        list[str] | None,
        option('"NAME: VALUE"', "A credential, since a cassette has none. Repeatable."),
    ] = None,
    dry_run: Annotated[bool, flag("--dry-run", "List the first reads, and send nothing.")] = False,
    only_host: Annotated[
        list[str] | None, option("HOST", "Read from no other host. Repeatable.")
    ] = None,
    upstream_ca: UpstreamCa = None,
    config: Config = None,
) -> None:
    """Add the reads that the agent might have made, from the real API.

    It sends only declared reads. Exits 1 if it had to give up on an API.
    """
    from tooltape.project import load_project
    from tooltape.report.brief import brief_arguments
    from tooltape.report.widening import describe_widening
    from tooltape.transports.certificates import check_certificates
    from tooltape.widen.credentials import parse_headers
    from tooltape.widen.fetching import widen_through_gateway
    from tooltape.widen.runner import BUDGET, Widener

    project, headers = load_project(config), parse_headers(header or ())
    settings, budget, code = project.settings, BUDGET if budget is None else budget, 0
    hosts = settings.record.with_flags({"only_hosts": only_host} if only_host else {})
    check_certificates(upstream_ca)
    wideners = {
        path: Widener(project.root, settings, path, headers=headers, is_chosen=hosts.records_origin)
        for path in cassettes
    }
    for path, widener in wideners.items():
        if dry_run:
            for call in widener.plan(budget):
                print(printable(f"{call.name} {brief_arguments(call.counted, 200)}".rstrip()))
        else:
            widen_through_gateway(widener, budget, upstream_ca, settings.gateway_proxy)
        say(describe_widening(outcome := widener.outcome, path, is_plan=dry_run))
        if outcome.is_interrupted:
            raise typer.Exit(INTERRUPTED)
        code |= bool(outcome.problems or (outcome.failed and not outcome.added.total()))
    raise typer.Exit(code)
