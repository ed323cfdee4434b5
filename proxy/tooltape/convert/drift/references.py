"""What cassettes are compared against."""

from pathlib import Path
from typing import Protocol

from tooltape.cassette.reader import Cassette, is_meant_as_cassette
from tooltape.convert.drift.newer import NewerCassette
from tooltape.convert.drift.published import PublishedSpec, PublishedTools
from tooltape.convert.drift.samples import Sample
from tooltape.convert.drift.shapes import ApiChange
from tooltape.convert.recorded_calls import RecordedCalls, is_last_page, tool_list_in
from tooltape.errors import bad_file
from tooltape.tools.catalog import Catalog
from tooltape.tools.schema.document import is_spec, read_published
from tooltape.tools.schema.spec import Spec


class Reference(Protocol):
    """A newer cassette, a spec or a tool list."""

    def compare(self, samples: list[Sample], recorded: RecordedCalls) -> list[ApiChange] | None:
        """The changes to one group's successful calls; None if it says nothing of their tool."""


def read_reference(path: Path, catalog: Catalog) -> Reference:
    if is_meant_as_cassette(path):
        return NewerCassette(RecordedCalls(Cassette(path), catalog))
    data = read_published(path)
    if is_spec(data):
        return PublishedSpec(Spec(path, data), catalog.settings)
    if (tools := tool_list_in(data)) is not None:
        return PublishedTools(tools, is_whole=is_last_page(data))
    problem = "not a cassette, an OpenAPI spec or an MCP tool list; give --against one of these"
    raise bad_file(path, problem)
