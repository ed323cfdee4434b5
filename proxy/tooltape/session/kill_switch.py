from collections.abc import Callable, Iterator
from contextlib import contextmanager


class KillSwitch:
    """How a `crash` fault reaches the agent's process. Whoever can restart the agent arms it."""

    def __init__(self) -> None:
        self.was_pulled = False
        """Since it was last armed. If so, the agent's end is tooltape's doing: start it again."""
        self._kill: Callable[[], None] | None = None

    @property
    def is_armed(self) -> bool:
        return self._kill is not None

    @contextmanager
    def armed(self, kill: Callable[[], None]) -> Iterator[None]:
        """`kill` may be called from any thread."""
        self._kill, self.was_pulled = kill, False
        try:
            yield
        finally:
            self._kill = None

    def pull(self) -> None:
        if kill := self._kill:
            self.was_pulled = True
            kill()
