"""The findings of `tooltape drift`, for a terminal."""

from collections.abc import Iterator

from tooltape.convert.drift.survey import Survey
from tooltape.text import counted


def drift_lines(survey: Survey) -> Iterator[str]:
    for tool, changes in sorted(survey.changes.items()):
        yield tool
        for cassettes in sorted({tuple(sorted(names)) for names in changes.values()}):
            for change in sorted(c for c, names in changes.items() if names == set(cassettes)):
                what = ": ".join(filter(None, [change.field, change.detail]))
                yield f"  {change.kind:9}{what}".rstrip()
            yield f"    outdates {', '.join(cassettes)}"
    if survey.not_compared:
        yield f"not compared: {', '.join(survey.not_compared)}"
    compared = counted(len(survey.compared), "tool")
    if survey.changes:
        outdated = counted(len(survey.outdated), "cassette")
        yield f"{len(survey.changes)} of {compared} changed; {outdated} to record again"
    else:
        yield f"no drift in {compared}"
