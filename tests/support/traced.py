"""Exchanges as `import` makes them of a trace."""

from tests.support.offline import exchange, request, response
from tooltape.tools.protocols.traced import INCOMPLETE_HEADER, TRACED, TURNS


def traced(name, arguments, result=None, *, error=None, cut=None, cut_arguments=None):
    """`error` is an exception's type and message. `cut` says why the result is not whole."""
    sent = request(f"POST {TRACED}/{name}", arguments, _gap(cut_arguments))
    if error:
        failure = {"error": {"exception": error[0], "message": error[1]}}
        return exchange(sent, response(failure, 500))
    return exchange(sent, response(result, headers=_gap(cut)))


def timed_out(name, arguments):
    return exchange(request(f"POST {TRACED}/{name}", arguments), ending="silence")


def turn(role, text):
    return exchange(request(f"POST {TURNS}/{role}", {"content": text}), response(status=204))


def _gap(reason):
    return {INCOMPLETE_HEADER: reason} if reason else {}
