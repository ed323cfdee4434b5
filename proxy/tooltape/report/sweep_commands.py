"""The command that repeats one run of a sweep."""

from tooltape.evals.sweep.result import Sweep
from tooltape.report.commands import WITHHELD, path_word, quoted


def command_for(sweep: Sweep, name: str, *more: str) -> str:
    """To be run where the sweep was. Of an older sweep, only the case and the seed are known."""
    case, *options = sweep.arguments or [sweep.case, "--seed", str(sweep.seed)]
    agent = ["--", *sweep.agent_command] if sweep.agent_command else []
    words = [path_word(case), *map(quoted, [*options, "--only", name, *more, *agent])]
    return " ".join(["tooltape sweep", *words, *[WITHHELD] * (sweep.agent_command is None)])
