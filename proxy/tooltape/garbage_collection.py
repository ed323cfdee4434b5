"""Keeps Python's garbage collector out of a command's start.

A start makes some 200,000 objects that last to the end, and the collector would look at each
several times. So its first collection is put off, and what the start made is then set aside.
"""

import gc

_MOST_OBJECTS = 500_000
_USUAL = gc.get_threshold()


def start_up() -> None:
    """Until `settle`, or until the command has made many more objects than a start does."""
    gc.set_threshold(_MOST_OBJECTS)
    gc.callbacks.append(_resume)


def settle() -> None:
    """A server calls this before it takes calls, so that the first collection holds none up."""
    if _resume in gc.callbacks:
        gc.freeze()
        _resume()


def _resume(*_: object) -> None:
    gc.set_threshold(*_USUAL)
    gc.callbacks.remove(_resume)
