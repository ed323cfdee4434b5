from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import option
from tooltape.errors import TooltapeError


class SchemaKind(StrEnum):
    SETTINGS = "settings"
    CASE = "case"
    FAULTS = "faults"


def schema(
    kind: Annotated[SchemaKind | None, typer.Argument(metavar="settings|case|faults")] = None,
    out: Annotated[Path | None, option("DIR", "Write KIND.schema.json here; default: all.")] = None,
) -> None:
    """Print the JSON Schema of tooltape.yaml, a case or a fault profile."""
    from tooltape.project.schemas import MODELS, schema_text, write_schemas

    if out:
        write_schemas(out, [kind] if kind else MODELS)
    elif kind:
        print(schema_text(kind), end="")
    else:
        raise TooltapeError("name a schema (settings, case or faults), or give --out DIR for all")
