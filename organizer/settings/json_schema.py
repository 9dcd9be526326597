"""A JSON Schema for editors: `schema.Settings`, widened by the short forms that `typed` accepts."""

from typing import Any

from msgspec import NODEFAULT, inspect, json

from organizer.settings.schema import Settings

SCALAR = {"type": ["string", "number", "boolean"]}


def build() -> dict[str, Any]:
    root = _describe(inspect.type_info(Settings))["anyOf"][0]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "organizer.yaml", **root}


def _describe(shape: inspect.Type) -> dict[str, Any]:
    match shape:
        case inspect.UnionType(types=(first, *_)):
            return _describe(first)
        case inspect.StructType(fields=fields):
            properties = {
                field.name: _describe(field.type) | ({} if field.default is NODEFAULT else {"default": field.default})
                for field in fields
            }
            section = {"type": "object", "description": shape.cls.__doc__, "properties": properties}
            short = {"allOf": [_describe(fields[0].type), {"not": {"type": "object"}}]}
            return _any_of(section | {"additionalProperties": False}, short)
        case inspect.DictType(value_type=inner):
            mapping = {"type": "object", "additionalProperties": _describe(inner)}
            return _any_of(mapping, {"type": "array", "items": _any_of(SCALAR, mapping)}, SCALAR)
        case inspect.ListType(item_type=inner):
            return _any_of({"type": "array", "items": _describe(inner)}, _describe(inner))
        case inspect.LiteralType(values=values):
            return _any_of({"enum": list(values)})
        case inspect.StrType(pattern=pattern):
            return _any_of({"type": "string", "pattern": pattern} if pattern else SCALAR)
    plain: dict[type, type] = {inspect.IntType: int, inspect.FloatType: float, inspect.BoolType: bool}
    return _any_of(json.schema(plain[type(shape)]))


def _any_of(*options: object) -> dict[str, Any]:
    return {"anyOf": [*options, {"type": "null"}]}
