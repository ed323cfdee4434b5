"""The line of a failed agent's stderr that names the cause."""

import re

_FRAME = re.compile(r' +File ".*", line \d+')
_ERROR = re.compile(r"(Uncaught )?[\w.]*(Error|Exception)( \[\w+\])?: |panic: ")
_GROUP_MARGIN = re.compile(r"^ +\| ")
_LAST_LINES = 60


def crash_line(stderr: str) -> str:
    """The last exception's own line, else the last line.

    More may follow an exception: the rest of its message, LangGraph's notes, Node's stack.
    """
    lines = [_GROUP_MARGIN.sub("", line) for line in stderr.strip().split("\n")[-_LAST_LINES:]]
    cause, is_in_traceback = lines[-1], False
    for line in lines:
        if _FRAME.match(line):
            is_in_traceback = True
        elif _ERROR.match(line) or (is_in_traceback and line[:1].isalpha()):
            cause, is_in_traceback = line, False
    return cause.strip()
