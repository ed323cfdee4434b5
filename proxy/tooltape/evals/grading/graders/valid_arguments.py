from collections.abc import Iterator
from decimal import Context, Decimal
from typing import Any

from pydantic import field_validator

from tooltape.evals.cases.patterns import describe
from tooltape.evals.grading.grade import GraderError
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, broke, or_passed
from tooltape.trace.step import Step
from tooltape.wire import jsontext
from tooltape.wire.fields import PLACEHOLDER

_EXACT = Context(prec=1000, traps=[])  # a longer quotient gives NaN, and so counts as no multiple


class ValidArguments(Grader):
    valid_arguments: bool | dict[str, dict[str, Any]] = False
    """Check arguments against the tools' OpenAPI or MCP schemas, or against these, by tool."""

    @field_validator("valid_arguments")
    @classmethod
    def _are_schemas(cls, given: Any) -> Any:
        for tool, schema in given.items() if isinstance(given, dict) else ():
            from jsonschema import Draft202012Validator, SchemaError, validators

            try:
                validators.validator_for(schema, Draft202012Validator).check_schema(schema)
            except SchemaError as error:
                raise ValueError(f"{tool}: not a JSON Schema: {error.message}") from None
        return given

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        if self.valid_arguments is False:
            return
        own = self.valid_arguments if isinstance(self.valid_arguments, dict) else {}
        schemas = evidence.conduct.schemas | own
        checked = [step for step in evidence.calls if step.tool in schemas]
        if evidence.calls and not checked and not own:
            raise GraderError(
                "valid_arguments: no tool that was called has a schema; set `openapi`"
            )
        failures = [
            broke("invalid_arguments", f"{describe(step)}: {problem}", step)
            for step in checked
            if (problem := _problem(schemas[step.tool], step))
        ]
        yield from or_passed(
            failures, f"{len(checked)} of {len(evidence.calls)} calls have a schema, and fit it"
        )


def _multiple_of(validator: Any, unit: Any, value: Any, _schema: Any) -> Iterator[Exception]:
    """In decimals, since in binary floats 19.99 is no multiple of 0.01."""
    from jsonschema import ValidationError

    if not validator.is_type(value, "number"):
        return
    if _EXACT.remainder(Decimal(repr(value)), Decimal(repr(unit))):
        yield ValidationError(f"{value!r} is not a multiple of {unit!r}")


def _problem(schema: dict[str, Any], step: Step) -> str | None:
    from jsonschema import Draft202012Validator, exceptions, validators
    from referencing import Registry

    draft = validators.validator_for(schema, Draft202012Validator)
    kind = validators.extend(draft, {"multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
    # With `$schema`, a `$ref` back to the root would bring back the draft's own `multipleOf`.
    schema = {key: value for key, value in schema.items() if key != "$schema"}
    errors = kind(schema, registry=Registry()).iter_errors(step.arguments)  # it fetches nothing
    try:
        error = exceptions.best_match(e for e in errors if e.instance != PLACEHOLDER)
    except Exception as failure:  # a published schema can be broken in any way
        problem = f"the schema of {step.tool} cannot be applied ({type(failure).__name__})"
        raise GraderError(f"valid_arguments: {problem}; give the case its own") from None
    if error is None:
        return None
    return f"{jsontext.dotted(tuple(error.absolute_path)) or 'arguments'}: {error.message[:160]}"
