"""The `tools` and `match_headers` parts of tooltape.yaml."""

import re
from typing import Any, Literal

from pydantic import field_validator

from tooltape.config_files import Many, Settings
from tooltape.tools.prices import Price
from tooltape.tools.routes import Route
from tooltape.user_code import FUNCTION_NAME

Effect = Literal["read", "write"]


class Tool(Settings):
    """What the user declares of one tool."""

    route: str | None = None
    """`METHOD URL`, with `{parameters}` and `*` wildcards."""
    local: bool = False
    """It is a function tool of the agent's framework, which tooltape wraps by this name."""
    effect: Effect | None = None
    """Overrides the effect that the protocol implies."""
    ignore: Many[str] = []
    """Arguments that do not count in a match. Any path as a miss prints it: `items[*].note`."""
    match: Many[str] = []
    """Arguments that count although their name suggests a request id or a signature."""
    loose: Many[str] = []
    """Text arguments in which a rewording still matches, approximately. Never ids or amounts."""
    takes: Many[str] | None = None
    """The arguments of a read, so that `widen` can make it although the run never did."""
    idempotency_key: str | None = None
    """The argument or header that carries the idempotency key, if it has an unusual name."""
    deduplicates: bool | None = None
    """Whether the API does a write only once when it is sent again with the same key."""
    idempotent: bool | None = None
    """Whether the same write twice does no more than once, as for PUT and DELETE."""
    failed_when: str | None = None
    """When a 2xx answer means that nothing was done: an expression such as `result.code != 0`."""
    handler: str | None = None
    """`handlers.py:function`, which answers a call that no recording answers in this state."""

    @field_validator("handler")
    @classmethod
    def _names_a_function(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(FUNCTION_NAME, name):
            raise ValueError("name a file and its function, as in 'handlers.py:refund'")
        return name

    @field_validator("route")
    @classmethod
    def _parses(cls, route: str) -> str:
        Route.parse(route)
        return route

    @field_validator("failed_when")
    @classmethod
    def _compiles(cls, condition: str) -> str:
        from tooltape.tools.expressions import compile_condition  # Jinja is slow to load

        compile_condition(condition)
        return condition

    def accepts(self, result: Any, status: int) -> bool | None:
        """Whether `failed_when` lets an answer pass; None if it cannot be evaluated on it."""
        from tooltape.tools.expressions import holds

        has_failed = holds(self.failed_when or "false", result, status)
        return None if has_failed is None else not has_failed


class ToolSettings(Settings):
    tools: dict[str, Tool] = {}
    """Tools by name."""
    match_headers: Many[str] = []
    """Request headers that count in a match, as arguments."""
    prices: dict[str, Price] = {}
    """Prices by model name, which may hold `*`. They override the list prices."""
    openapi: Many[str] = []
    """OpenAPI 3 or Swagger 2 files, which give REST calls their names and schemas."""

    @property
    def local_tools(self) -> list[str]:
        return [name for name, tool in self.tools.items() if tool.local]
