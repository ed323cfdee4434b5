"""Which times in an answer are a credential's, and which are data."""

from collections.abc import Callable, Iterator

from tooltape.session.expiries.records import Record, Value
from tooltape.tools import conventions
from tooltape.wire.fields import snake


def credential_times(
    record: Record, is_login: bool, authenticates: Callable[[str], bool]
) -> Iterator[Value]:
    """`authenticates` tells whether a recorded request logged in with that value."""
    named = [(snake(value.name), value) for value in record.values]
    names = {name for name, _ in named}
    times = [(conventions.EXPIRY_FIELDS.fullmatch(name), value) for name, value in named]
    if not (any(found for found, _ in times) or "expires_in" in names):
        return
    is_credential = _is_credential(record, names, is_login, authenticates)
    for found, value in times:
        whose = (found["of"] or "token") if found else ""
        is_its_own = is_credential and conventions.LOGIN_WRAPPERS.fullmatch(whose)
        if is_its_own or conventions.CREDENTIAL_NAMES.fullmatch(whose):
            yield value
    for name, value in named if is_credential else ():
        # Clients add `expires_in` to it. Without that, it may be the account's age.
        is_start = name == "created_at" and "expires_in" in names
        if is_start or conventions.ISSUE_FIELDS.fullmatch(name):
            yield value


def _is_credential(
    record: Record, names: set[str], is_login: bool, authenticates: Callable[[str], bool]
) -> bool:
    if any(map(conventions.EXPIRING_DATA.search, record.owners)):
        return False
    if any(authenticates(value.text) for value in record.values):
        return True
    if is_login and all(map(conventions.LOGIN_WRAPPERS.fullmatch, record.owners)):
        return True
    if any(map(conventions.EXPIRING_DATA.search, names)):
        return False
    return any(map(conventions.CREDENTIAL_NAMES.fullmatch, [*names, *record.owners[-1:]]))
