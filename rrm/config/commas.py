"""Finds numbers that are written with a comma, which YAML would take apart."""

import itertools
import re
from collections.abc import Iterator

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?")
_DECIMAL = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_PADDED = re.compile(r",0\d")  # no entry of a list is written so


def comma_in(text: str) -> str | None:
    """If the text is one number with a comma, name the comma and the number to write."""
    whole, decimal = text.replace(",", ""), text.replace(".", "").replace(",", ".")
    if _THOUSANDS.fullmatch(text):
        otherwise = f", or {decimal} if it is a decimal comma" if _DECIMAL.fullmatch(text) else ""
        return f"{text} has a thousands comma. Write {whole}{otherwise}"
    return f"{text} has a decimal comma. Write {decimal}" if _DECIMAL.fullmatch(text) else None


def _is_plain(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and bool(node.value)


def _joined(nodes: list[Node]) -> list[tuple[Node, str]]:
    """Return the texts that only a bare comma splits, each with its first node."""
    texts: list[tuple[Node, str]] = []
    for before, node in zip([None, *nodes], nodes, strict=False):
        adjoins = (
            before and _is_plain(before) and node.start_mark.index == before.end_mark.index + 1
        )
        if adjoins and _is_plain(node):
            texts[-1] = texts[-1][0], f"{texts[-1][1]},{node.value}"
        else:
            texts.append((node, node.value if _is_plain(node) else ""))
    return texts


def _in_list(node: SequenceNode) -> Iterator[tuple[Node, str]]:
    """A list with no space at all, such as [64,128], means what YAML says."""
    texts = _joined(node.value)
    for first, text in texts:
        if (problem := comma_in(text)) and (len(texts) > 1 or _PADDED.search(text)):
            yield first, f"{problem}. Between two numbers, put a space after the comma"
        elif _PADDED.search(text):
            yield first, f"{text} has a thousands or decimal comma. Write numbers without one"


def _in_mapping(node: MappingNode) -> Iterator[tuple[Node, str]]:
    """What follows a comma there has become a key without a value."""
    for at, (_, value) in enumerate(node.value):
        strays = itertools.takewhile(
            lambda pair: _is_plain(pair[0]) and pair[1].value == "", node.value[at + 1 :]
        )
        rest = [key.value for key, _ in strays]
        if rest and _is_plain(value) and value.value[-1].isdigit() and rest[0][0].isdigit():
            text = ",".join([value.value, *rest])
            yield (
                value,
                comma_in(text) or f"a comma splits {text}. Put text in quotes, a list in [ ]",
            )


def split_numbers(node: Node) -> Iterator[tuple[Node, str]]:
    """Yield each number that a comma splits directly within the node, and what to write."""
    if isinstance(node, SequenceNode) and node.flow_style:
        yield from _in_list(node)
    elif isinstance(node, MappingNode) and node.flow_style:
        yield from _in_mapping(node)
    elif _is_plain(node) and _PADDED.search(node.value) and (problem := comma_in(node.value)):
        yield node, problem  # `seeds: 1,000` would otherwise be a list
