"""The progress bar of an eval or a sweep. In a log it shows nothing."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

from tooltape.evals.results.store import Trial
from tooltape.text import breakdown


@contextmanager
def trial_progress(total: int, done: int = 0) -> Iterator[Callable[[Trial], None]]:
    if not (console := Console(stderr=True)).is_terminal:
        yield lambda _: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}"
    outcomes: Counter[str] = Counter()
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=total, completed=done)

        def advance(trial: Trial) -> None:
            outcomes[trial.grade.outcome] += 1
            bar.update(task, advance=1, description=breakdown(outcomes))

        yield advance
