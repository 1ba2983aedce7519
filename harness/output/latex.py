"""LaTeX in which users' text stays text, and compiles under any engine."""

import re
import unicodedata
from collections.abc import Sequence

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_COMMANDS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    # At the start of a row these would be read as options of the line break before it.
    **{sign: f"{{{sign}}}" for sign in "[*"},
    **{
        letter: f"$\\{name}$"
        for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)
    },
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "±": r"$\pm$",
    "–": "--",
}
_EVERYWHERE = re.compile(r"[ -~À-ÏÑ-Ýß-ïñ-ýÿĀ-ăĆ-ďĞğİıŁ-ńŇňŐ-œŘ-šŤťŮ-űŹ-ž]")
"""What pdfLaTeX can set without a package."""


def latex_text(text: str) -> str:
    """`text` as LaTeX. For other letters pdfLaTeX shows the plain letter, or the code point."""
    # Two hyphens would be joined into a dash.
    pieces = re.split(r"(?<=-)(?=-)", unicodedata.normalize("NFC", text))
    return "{}".join("".join(map(_letter, piece)) for piece in pieces)


def _letter(letter: str) -> str:
    if letter in _COMMANDS or _EVERYWHERE.match(letter):
        return _COMMANDS.get(letter, letter)
    plain = unicodedata.normalize("NFKD", letter).encode("ascii", "ignore").decode()
    instead = latex_text(plain or f"(U+{ord(letter):04X})")
    return rf"\ifdefined\Umathcode {letter}\else {instead}\fi{{}}"


def tabular(sides: str, *sections: Sequence[Sequence[str]]) -> str:
    """Rows of cells that are LaTeX already, with a rule of `booktabs` between the sections."""
    blocks = ["".join(" & ".join(row) + " \\\\\n" for row in rows) for rows in sections]
    body = "\\midrule\n".join(blocks)
    return f"\\begin{{tabular}}{{{sides}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}\n"
