"""The command that drafts a case from a cassette, for a person to copy."""

from contextlib import suppress
from pathlib import Path

from tooltape.cassette.reader import Cassette
from tooltape.errors import TooltapeError
from tooltape.evals.drafting.turns import recorded_turns
from tooltape.report.commands import path_word
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings


def new_case_command(cassette: Path) -> str:
    """It asks for the instruction unless a recorded model call or turn shows it."""
    command = f"tooltape case new --from {path_word(str(cassette))}"
    catalog = Catalog(ToolSettings())
    with suppress(TooltapeError):  # `case new` will say what is wrong
        if recorded_turns([(catalog.read(e.request), e) for e in Cassette(cassette).exchanges()]):
            return command
    return f'{command} --instruction "WHAT THE USER ASKED"'
