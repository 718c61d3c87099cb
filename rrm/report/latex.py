"""Tables that pdflatex compiles, with the packages booktabs and amssymb."""

import pandas as pd
from pylatexenc.latexencode import (
    RULE_DICT,
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
)

# A row may not start with [ or *, which the line break before it would take for its own.
_OURS = {"[": "{[}", "*": "{*}", "|": r"\textbar{}", "−": "$-$", "‖": r"$\|$", "\n": " "}
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[
        UnicodeToLatexConversionRule(RULE_DICT, {ord(char): x for char, x in _OURS.items()}),
        "defaults",
    ],
    unknown_char_policy="unihex",
    unknown_char_warning=False,
)


def latex_table(texts: pd.DataFrame) -> str:
    escape = _ENCODER.unicode_to_latex
    return texts.map(escape).rename(columns=escape).style.hide().to_latex(hrules=True)
