"""Reads a YAML file as people save it, and remembers the line of every key."""

import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import charset_normalizer
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from rrm.config.commas import split_numbers
from rrm.config.errors import AMBIGUOUS, Model, OptionError, UserError, parse

MOST_BYTES = 256 * 1024
MOST_NODES = 50_000  # after aliases are expanded
MOST_DEPTH = 20
_MERGE, _TEXT = "tag:yaml.org,2002:merge", "tag:yaml.org,2002:str"
# Given next to no text to weigh, it takes the first encoding that fits. Weighing misreads some.
_DECODING: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "cp1252", "mac_roman"],  # the last fits any bytes
    "steps": 1,
    "chunk_size": 1,
    "threshold": math.inf,
    "preemptive_behaviour": False,
}


@dataclass(frozen=True)
class YamlFile:
    path: Path
    data: Any
    lines: dict[str, int]  # by dotted key, as `plain` spells it
    shared: tuple[int, ...] = ()  # the lines of the mappings that an alias repeats
    moved: dict[str, str] = field(default_factory=dict)  # where the file has what an upgrade moved
    added: tuple[str, ...] = ()  # the keys of entries that Python gave, which the file lacks

    def _as_written(self, key: str) -> str:
        for new, old in reversed(self.moved.items()):
            if f"{plain(key)}.".startswith(f"{plain(new)}."):
                key = old + key[len(new) :]
        return key

    def where(self, key: str) -> str:
        """Return `params.yaml:12: envs.clock.env.horizon`, at the deepest key that the file has."""
        if f"{plain(key)}.".startswith(tuple(f"{plain(entry)}." for entry in self.added)):
            return key
        key = self._as_written(key)
        known = plain(key)
        while known and known not in self.lines:
            known = known.rpartition(".")[0]
        return f"{self.path.name}:{self.lines.get(known, 1)}" + (f": {key}" if key else "")

    def error(self, key: str, problem: str) -> UserError:
        return UserError(f"{self.where(key)}: {problem}")

    def parse(self, model: type[Model]) -> Model:
        try:
            return parse(model, self.data)
        except OptionError as error:
            raise self.error(error.key, error.problem) from None


def plain(key: str) -> str:
    """Labels lose their capitals and underscores, and must still lead to their lines."""
    return key.lower().replace("_", "-")


def parse_value(text: str) -> Any:
    """Read a command-line value as it would be in params.yaml."""
    try:
        return text if AMBIGUOUS.fullmatch(text) else YAML(typ="safe", pure=True).load(text)
    except (YAMLError, ValueError):
        return text


def split_number_in(text: str) -> str | None:
    """Say what to write, if a comma splits a number in a command-line value."""
    try:
        pending = [YAML(typ="safe", pure=True).compose(text)]
    except YAMLError:
        return None
    for node in pending:
        for _, problem in split_numbers(node):
            return problem
        if isinstance(node, SequenceNode | MappingNode):
            inner = (x[1] if isinstance(node, MappingNode) else x for x in node.value)
            pending += [x for x in inner if x not in pending]
    return None


def _decode(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UserError(f"{path.name}: is larger than the limit of {MOST_BYTES // 1024} KiB.")
        raw = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: can't be read: {error.strerror}.") from None
    text = str(charset_normalizer.from_bytes(raw, **_DECODING).best())
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").rstrip("\x1a")


def _index(
    path: Path, root: Node, prose: tuple[str, ...]
) -> tuple[dict[str, int], tuple[int, ...]]:
    """Walk the document as aliases expand it, within the limits.

    What would lose its meaning as a number stays text.
    """
    lines: dict[str, int] = {}
    pending: list[tuple[Node, tuple[str, ...], int]] = [(root, (), 0)]
    for node, location, depth in pending:
        if len(pending) > MOST_NODES or depth > MOST_DEPTH:
            raise UserError(
                f"{path.name}:{node.start_mark.line + 1}: expands past the limit of "
                f"{MOST_NODES:,} values or {MOST_DEPTH} levels. Use fewer nested aliases."
            )
        is_prose = node.value and not set(location[-1:]).isdisjoint(prose)
        for number, problem in () if is_prose else split_numbers(node):
            line = number.start_mark.line + 1
            raise UserError(f"{path.name}:{line}: {'.'.join(location) or 'the file'}: {problem}.")
        if isinstance(node, ScalarNode):
            node.tag = _TEXT if is_prose or AMBIGUOUS.fullmatch(node.value) else node.tag
        elif isinstance(node, SequenceNode):
            for position, item in enumerate(node.value):
                inner = (*location, str(position))
                lines.setdefault(plain(".".join(inner)), item.start_mark.line + 1)
                pending.append((item, inner, depth + 1))
        elif isinstance(node, MappingNode):
            seen: dict[str, int] = {}
            for key, value in node.value:
                name, line = str(key.value), key.start_mark.line + 1
                inner = location if key.tag == _MERGE else (*location, name)
                if name in seen:
                    raise UserError(
                        f"{path.name}:{line}: {'.'.join(inner)}: is already set on line "
                        f"{seen[name]}. Keep one of the two."
                    )
                seen[name] = line
                lines.setdefault(plain(".".join(inner)), line)
                pending.append((value, inner, depth + 1))
    uses = Counter(node for node, *_ in pending if isinstance(node, MappingNode))
    return lines, tuple(sorted({x.start_mark.line + 1 for x, count in uses.items() if count > 1}))


def load(path: Path, prose: tuple[str, ...] = ()) -> YamlFile:
    """The values of the keys in `prose` are text, even where they look like `4.10` or `true`."""
    text = _decode(path)
    rows = text.split("\n")
    for number, row in enumerate(rows, 1):
        content = row.strip()
        if row.startswith("```"):
            raise UserError(f"{path.name}:{number}: is a Markdown fence. Remove each ``` line.")
        if content and not content.startswith("#") and "\t" in row[: row.index(content[0])]:
            key = content.partition(":")[0]
            raise UserError(f"{path.name}:{number}: {key}: is indented with a tab. Use spaces.")
    text = "\n".join(row.replace("\t", " ").rstrip() for row in rows)
    try:
        root = YAML(typ="safe", pure=True).compose(text)
        if root is None:
            raise UserError(f"{path.name}: is empty. `rrm init` writes one to start from.")
        index = _index(path, root, prose)
        return YamlFile(
            path, YAML(typ="safe", pure=True).constructor.construct_document(root), *index
        )
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        row = rows[min(mark.line, len(rows) - 1)].strip()[:60]
        raise UserError(
            f"{path.name}:{mark.line + 1}: is not valid YAML near '{row}': {error.problem}. "
            "Check the indentation, brackets and quotes on this line and the one before."
        ) from None
    except RecursionError:
        raise UserError(
            f"{path.name}: nests deeper than the limit of {MOST_DEPTH} levels."
        ) from None
    except UserError:
        raise
    except (YAMLError, ValueError, TypeError) as error:
        raise UserError(f"{path.name}: is not valid YAML: {' '.join(str(error).split())}") from None
