"""Turns YAML as people type it into the plain form of `schema.Settings`.

Every scalar is read as text, so that `no` and `2024` stay as they were typed; the schema alone
says what is a number or a switch.
"""

import re
from typing import Any

import yaml
from msgspec import inspect

from organizer.system.errors import UsageError, unknown

MAX_NODES = 100_000
MAX_CHARACTERS = 10_000_000
"""Both count an alias each time that it is used."""
PATH_KEYS = ("library", "exclude", "data_dir", "albums.path")
NOTHING = ("", "~", "null", "Null", "NULL")
SWITCHES = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def parse(content: bytes, shape: inspect.Type) -> Any:
    try:
        root = yaml.compose(content, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"This is not valid YAML: {' '.join(str(error).split())}") from None
    _check_size(root)
    return _read(root, shape, "") or {}


def _check_size(root: yaml.Node | None) -> None:
    """Aliases let a small file stand for a vast or endless one."""
    nodes, characters, waiting = 0, 0, [root] if root else []
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.ScalarNode):
            nodes, characters = nodes + node.value.count(","), characters + len(node.value)
        else:
            nodes += len(node.value)
            waiting += (n for pair in node.value for n in pair) if isinstance(node, yaml.MappingNode) else node.value
        if nodes > MAX_NODES or characters > MAX_CHARACTERS:
            raise UsageError(f"It is past the limit of {MAX_NODES:,} entries or {MAX_CHARACTERS:,} characters.")


def _read(node: yaml.Node | None, shape: inspect.Type, key: str) -> Any:
    """The node's value in the wanted shape, or None where nothing was typed."""
    if node is None or _is_blank(node):
        return None
    match shape:
        case inspect.UnionType(types=(first, *_)) | inspect.Metadata(type=first):
            return _read(node, first, key)
        case inspect.StructType():
            return _section(node, shape, key)
        case inspect.DictType(value_type=inner):
            empty: object = [] if isinstance(inner, inspect.ListType) else {}
            return {name: _read(value, inner, f"{key}.{name}") or empty for name, value in _pairs(node, key).items()}
        case inspect.ListType(item_type=inner):
            items = node.value if isinstance(node, yaml.SequenceNode) else [node]
            if isinstance(inner, inspect.ListType) and all(isinstance(i, yaml.ScalarNode) for i in items):
                items = [node] if items else []
            return [value for item in items if (value := _read(item, inner, key)) is not None]
    return _scalar(node, shape, key)


def _section(node: yaml.Node, shape: inspect.StructType, key: str) -> dict[str, Any]:
    fields = {field.name: field.type for field in shape.fields}
    if not isinstance(node, yaml.MappingNode):
        if not key:
            raise UsageError("Expected lines of `key: value`.")
        # `pet: [cat, dog]` and `albums: ~/Albums` each stand for the section's first key.
        first = shape.fields[0]
        return {first.name: _read(node, first.type, f"{key}.{first.name}")}
    section = {}
    for typed, child in _pairs(node, key).items():
        name = typed.casefold().replace("-", "_").replace(" ", "_")
        if name not in fields:
            raise unknown(f"key in `{key}`:" if key else "key", typed, fields)
        if (value := _read(child, fields[name], f"{key}.{name}".lstrip("."))) is not None:
            section[name] = value
    return section


def _is_blank(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in NOTHING


def _pairs(node: yaml.Node, key: str) -> dict[str, yaml.Node | None]:
    """A mapping's entries. A list of names, or a line of them, counts as names with nothing after them."""
    pairs: list[tuple[yaml.Node, yaml.Node | None]] = []
    if isinstance(node, yaml.ScalarNode):
        line = _scalar(node, inspect.StrType(), key)
        return dict.fromkeys(name.strip() for name in line.split(",") if name.strip())
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        pairs += item.value if isinstance(item, yaml.MappingNode) else [(item, None)]
    named: dict[str, yaml.Node | None] = {}
    seen = set()
    for name_node, value in pairs:
        name = _scalar(name_node, inspect.StrType(), key)
        if name.casefold() in seen:
            raise UsageError(f"Line {name_node.start_mark.line + 1}: '{name}' is given twice.")
        if name:
            seen.add(name.casefold())
            named[name] = value
    return named


def _scalar(node: yaml.Node, shape: inspect.Type, key: str) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise UsageError(f"Line {node.start_mark.line + 1}: `{key}` takes plain text here, not a list or keys.")
    text: str = node.value.strip()
    if "\0" in text:
        raise UsageError(f"`{key}` contains a null character.")
    # In a path, Python spells a byte that is not valid UTF-8 as one of U+DC80 to U+DCFF.
    if re.search("[\ud800-\udc7f\udd00-\udfff]" if key in PATH_KEYS else "[\ud800-\udfff]", text):
        raise UsageError(f"`{key}` contains half of a surrogate pair, which is not a character.")
    if isinstance(shape, inspect.BoolType):
        return SWITCHES.get(text.casefold(), text)
    if isinstance(shape, inspect.LiteralType):
        if text.casefold() not in shape.values:
            raise unknown(f"value of `{key}`:", text, map(str, shape.values))
        return text.casefold()
    return text
