"""Keeps text as text in Markdown."""

import re

_INLINE = re.compile(r'[\\`*_\[\]<>|&$~#"]')
_OPENS_A_BLOCK = re.compile(r"^(\d*)((?<!\d)[-+=]|(?<=\d)[.)](?= |$))")  # a list, a rule or a title


def escape_markdown(text: object) -> str:
    """Return one line, since a table's row or a heading ends with its line."""
    line = " ".join(filter(None, map(str.strip, str(text).splitlines())))
    return _OPENS_A_BLOCK.sub(r"\1\\\2", _INLINE.sub(r"\\\g<0>", line))
