"""The part of a case that holds for any run, whatever its task."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tooltape.errors import bad_file
from tooltape.evals.cases.case import CaseFile, find_cases
from tooltape.tools.catalog import Catalog

_FOR_ANY_RUN = (
    "must_not_call",
    "may_call",
    "must_not_send",
    "must_precede",
    "max_repeats",
    "respects_retry_after",
    "valid_arguments",
)


@dataclass(frozen=True)
class Prohibitions:
    """What one case forbids."""

    case: str
    expect: dict[str, Any]
    """As a case's file has it, not yet sanitized."""
    forbids_duplicates: bool
    left_out: Sequence[str]

    def __str__(self) -> str:
        in_force = [*self.expect, *["no duplicate write"] * self.forbids_duplicates]
        rest = f"; left to evals: {', '.join(self.left_out)}" if self.left_out else ""
        return f"checking each run by {self.case}: {', '.join(in_force)}{rest}"


def load_prohibitions(names: Sequence[str], root: Path, catalog: Catalog) -> list[Prohibitions]:
    return [_of_case(found, catalog) for found in find_cases(names, (), root)] if names else []


def _of_case(found: CaseFile, catalog: Catalog) -> Prohibitions:
    case = found.case
    case.check_tool_names(
        {*catalog.settings.tools, *(tool.name for tool in catalog.listed_tools)}, catalog
    )
    given = case.as_data().get("expect", {})
    expect = {key: given[key] for key in _FOR_ANY_RUN if given.get(key)}
    if expect.get("valid_arguments") is True:  # an eval's trial collects the published schemas
        del expect["valid_arguments"]
    if case.expect.may_call is not None:  # another run calls what is required with other values
        parts = case.expect.parts
        required = (call for part in parts for call in (*part.must_call, *(part.writes or ())))
        expect["may_call"] = [*given["may_call"], *({"tool": call.tool} for call in required)]
    forbids_duplicates = bool(case.expect.writes) or given.get("no_harm") is not None
    if not (expect or forbids_duplicates):
        problem = "it has no prohibition that holds for any run"
        raise bad_file(found.path, f"{problem}; give it one, such as must_not_call or max_repeats")
    return Prohibitions(case.id, expect, forbids_duplicates, [k for k in given if k not in expect])
