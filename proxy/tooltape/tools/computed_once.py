"""`functools.cached_property` without the lock that it takes before Python 3.12."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functools import cached_property as computed_once
else:

    class computed_once:  # noqa: N801
        """Two threads may both compute it, so it must follow from the object alone."""

        def __init__(self, compute):
            self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

        def __get__(self, holder, _=None):
            if holder is None:
                return self
            value = self._compute(holder)
            setattr(holder, self._name, value)
            return value


__all__ = ["computed_once"]
