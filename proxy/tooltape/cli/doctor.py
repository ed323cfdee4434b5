from typing import Annotated

import typer

from tooltape.cli.options import Config
from tooltape.text import printable


def doctor(
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    config: Config = None,
) -> None:
    """Check the settings, isolation, authority and key, and try each installed HTTP client.

    Nothing leaves this machine. Exits 1 if a check failed.
    """
    import msgspec

    from tooltape.embed.doctor import Diagnosis, examine

    def show(findings: list[Diagnosis]) -> None:
        for finding in findings:
            print(printable(f"{finding.status:<9}{finding.name:<12}{finding.detail}"))

    report = examine(config)
    if as_json:
        print(msgspec.json.format(msgspec.json.encode(report)).decode())
    else:
        show(report.checks)
        if report.clients:
            print(f"\nHTTPS clients, with {printable(report.python)}:")
            show(report.clients)
    raise typer.Exit(int(report.has_failed))
