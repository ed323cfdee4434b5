from typing import Annotated

import typer

from tooltape.cli.options import Config, flag
from tooltape.text import printable


def doctor(
    as_json: Annotated[bool, flag("--json", "Print the findings as JSON.")] = False,
    config: Config = None,
) -> None:
    """Check the settings, isolation, authority and key, and try each installed HTTP client.

    Nothing leaves this machine. Exits 1 if a check failed.
    """
    from tooltape.embed.doctor import Diagnosis, examine
    from tooltape.report.as_json import print_json

    def show(findings: list[Diagnosis]) -> None:
        for finding in findings:
            print(printable(f"{finding.status:<9}{finding.name:<12}{finding.detail}"))

    report = examine(config)
    if as_json:
        print_json(report)
    else:
        show(report.checks)
        if report.clients:
            print(f"\nHTTPS clients, with {printable(report.python)}:")
            show(report.clients)
    raise typer.Exit(int(report.has_failed))
