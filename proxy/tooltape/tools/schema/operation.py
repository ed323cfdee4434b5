"""One operation of a spec. Its schemas are built when a call first needs them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tooltape.tools.routes import Route
from tooltape.tools.schema.document import Document
from tooltape.tools.schema.outline import as_dict, as_list, outline
from tooltape.tools.schema.schemas import Converter, as_text
from tooltape.wire.urls import FORM_MEDIA_TYPE

_MULTIPART = "multipart/form-data"
_MOST_LAYOUTS = 32


class Layout(NamedTuple):
    """What decides, beside the spec, how a request's values become arguments."""

    media_type: str | None
    """None without a body."""
    path: tuple[str, ...]
    headers: tuple[str, ...]
    clashes: frozenset[str]
    """The names that the request uses in more than one place."""


@dataclass(eq=False)
class Operation:
    """One method on one path of a spec."""

    name: str
    method: str
    path: str
    routes: dict[str, Route]
    """By their text; one for each server."""
    definition: dict[str, Any]
    shared_parameters: list[Any]
    document: Document
    requests: Converter
    answers: Converter
    _inputs: dict[Layout, dict[str, Any]] = field(default_factory=dict)
    _outputs: dict[int | None, dict[str, Any] | None] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        return str(self.definition.get("summary") or self.definition.get("description") or "")

    @cached_property
    def parameters(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By place, then by name."""
        places: dict[str, dict[str, dict[str, Any]]] = {}
        for given in (*self.shared_parameters, *as_list(self.definition.get("parameters"))):
            if "name" in (parameter := self.document.follow(given)):
                places.setdefault(str(parameter.get("in")), {})[str(parameter["name"])] = parameter
        return places

    def output_schema(self, status: int | None = None) -> dict[str, Any] | None:
        """Of the JSON answer with this status; by default, of the first success that has one."""
        if status not in self._outputs:
            responses = {k.upper(): v for k, v in as_dict(self.definition.get("responses")).items()}
            successes = sorted(code for code in responses if code.startswith("2")) or ["DEFAULT"]
            exact = [code for code in (str(status), "2XX") if status and code in responses]
            schemas = (self._answer(responses.get(code)) for code in exact[:1] or successes)
            schema = next(filter(None, schemas), None)
            self._outputs[status] = self.answers.standalone(schema) if schema else None
        return self._outputs[status]

    def _answer(self, given: Any) -> Any:
        response = self.document.follow(given)
        content = as_dict(response.get("content"))
        media = next((name for name in content if "json" in name or name == "*/*"), "")
        return as_dict(content.get(media, response)).get("schema")

    def input_schema(self, layout: Layout) -> dict[str, Any]:
        if layout not in self._inputs:
            if len(self._inputs) >= _MOST_LAYOUTS:
                self._inputs.clear()
            self._inputs[layout] = self._build_input(layout)
        return self._inputs[layout]

    def _build_input(self, layout: Layout) -> dict[str, Any]:
        path = self.parameters.get("path", {})
        headers = {name.lower(): p for name, p in self.parameters.get("header", {}).items()}
        body, media_type, needs_body = self._body(layout.media_type)
        places = {
            "path": _object({name: path.get(name, {}) for name in layout.path}),
            "query": _object(self.parameters.get("query", {})),
            "header": _object(
                {n: headers[n.lower()] for n in layout.headers if n.lower() in headers}
            ),
            "body": body,
        }
        root = self.requests.standalone({"properties": places})
        choices: dict[str, list[Any]] = {}
        required = set()
        for place, schema in root["properties"].items():
            level = outline(schema, root)
            members, needed = level.properties, level.required
            spelling = media_type if place == "body" else FORM_MEDIA_TYPE
            if not level.allows("object"):
                members, needed = (
                    {"body": schema if "json" in spelling else {}},
                    frozenset({"body"}),
                )
            for name, member in members.items():
                label = f"{place}.{name}" if name in layout.clashes and place != "body" else name
                choices.setdefault(label, []).append(_spelled(member, root, spelling))
                # A form spreads these over other names, such as `items[0][sku]`.
                spread = "json" not in spelling and _is_container(member, root)
                if place == "path" or (
                    name in needed and not spread and (place != "body" or needs_body)
                ):
                    required.add(label)
        properties = {k: v[0] if len(v) == 1 else {"anyOf": v} for k, v in choices.items()}
        result = {"type": "object", "properties": properties, "required": sorted(required)}
        return result | {key: root[key] for key in root.keys() & {"$defs"}}

    def _body(self, sent: str | None) -> tuple[Any, str, bool]:
        """The body's schema, how its values are spelled, and whether its fields must be there."""
        if form := self.parameters.get("formData"):
            # These describe a form. Where the API takes JSON too, they do not give its types.
            return _object(form), FORM_MEDIA_TYPE if sent in (None, FORM_MEDIA_TYPE) else "", True
        for parameter in self.parameters.get("body", {}).values():
            spelling = sent if sent in (FORM_MEDIA_TYPE, _MULTIPART) else "json"
            return parameter.get("schema"), spelling, bool(sent or parameter.get("required"))
        body = self.document.follow(self.definition.get("requestBody"))
        content = {k.partition(";")[0]: v for k, v in as_dict(body.get("content")).items()}
        media = min(content, key=lambda name: (name != sent, "json" not in name), default="")
        spelling = sent or media
        if media == "*/*" and spelling not in (FORM_MEDIA_TYPE, _MULTIPART):
            spelling = "json"
        schema = as_dict(content.get(media)).get("schema")
        return schema, spelling, bool(sent is not None or body.get("required"))


def _object(parameters: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Swagger 2 puts a schema's keywords on the parameter itself."""
    return {
        "properties": {
            name: {"description": p.get("description")} | as_dict(p.get("schema", p))
            for name, p in parameters.items()
        },
        "required": [name for name, p in parameters.items() if p.get("required") is True],
    }


def _is_container(schema: Any, root: Any) -> bool:
    level = outline(schema, root)
    return bool(level.properties or (level.types or set()) & {"array", "object"})


def _spelled(schema: Any, root: Any, media_type: str) -> Any:
    if "json" in media_type:
        return schema
    if media_type == FORM_MEDIA_TYPE:
        return as_text(schema, root)
    # A part may be text, JSON or a file, and the schema does not say which.
    return {k: v for k, v in outline(schema, root).keywords.items() if k == "description"}
