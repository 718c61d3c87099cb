"""These tables compile under pdflatex, with the packages booktabs, amssymb and fontenc's T1."""

import re

import pandas as pd
from pylatexenc.latexencode import (
    RULE_DICT,
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
    get_builtin_uni2latex_dict,
)

# A row may not start with [ or *, which the line break before it would take for its own.
_OURS = {"[": "{[}", "*": "{*}", "|": r"\textbar{}", "−": "$-$", "‖": r"$\|$"}
_OURS |= {'"': r"\textquotedbl{}", "`": r"\textasciigrave{}"} | dict.fromkeys("\n\r\t", " ")
_LIGATURE = re.compile(r"([-,'])(?=\1)")  # two of these would make a dash or a quotation mark
# Their commands need other packages, so they are shown by number, as those without any are.
_UNSUPPORTED = re.compile("[ŉƕƞəɛɸʔʞΐϒЀ-ӿ‑ℋℐℒℛℬℰℱℳ⅓-⅞↜↝⇅⇵∟∬∭∯-∱∻∾≆≋≌≙≛≸≹⊧⊨⊫⊶⊷⊹⊾⋘⋙⋨⋰⌆⌕♩-♯⨏⨖𝑨-𝓏]")
_COMMANDS = {
    code: x for code, x in get_builtin_uni2latex_dict().items() if not _UNSUPPORTED.match(chr(code))
} | {ord(char): x for char, x in _OURS.items()}
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, _COMMANDS)],
    unknown_char_policy="unihex",
    unknown_char_warning=False,
)


def _escape(text: object) -> str:
    return _LIGATURE.sub(r"\1{}", _ENCODER.unicode_to_latex(str(text)))


def latex_table(texts: pd.DataFrame) -> str:
    return texts.map(_escape).rename(columns=_escape).style.hide().to_latex(hrules=True)
