"""Text as LaTeX and Markdown that shows just that text."""

import re
import unicodedata

_GREEK = {c: unicodedata.name(c).split()[-1].lower() for c in "αβγδεθμπρστ"}
_LATEX = {
    **{c: f"\\{c}" for c in "#$%&_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # at the start of a row, these would be arguments of the \\ before
    **{c: f"$\\{name}$" for c, name in _GREEK.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "“": r"\textquotedblleft{}",
    "”": r"\textquotedblright{}",
    "−": "$-$",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "∞": r"$\infty$",
    "²": r"\textsuperscript{2}",
    "×": r"$\times$",
    "÷": r"$\div$",
    "·": r"$\cdot$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "±": r"$\pm$",
    "†": r"\textsuperscript{\dag}",
    "‡": r"\textsuperscript{\ddag}",
    "…": r"\ldots{}",
    "ß": r"\ss{}",
    "ø": r"\o{}",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030c\u0327", "`'^~=.\"rvc", strict=True)
)


def _one_line(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def latex(text: str) -> str:
    """Compiles under every engine. Where pdfLaTeX has no glyph for a character, it prints the code point."""
    written = re.sub(r"[^A-Za-z0-9 .]", _latex_character, unicodedata.normalize("NFC", _one_line(text)))
    return re.sub(r"([-',])(?=\1)", r"\1{}", written)  # no ligatures


def _latex_character(match: re.Match[str]) -> str:
    if (character := match[0]) in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    base, mark = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and mark in _ACCENTS:
        return f"\\{_ACCENTS[mark]}{{{base}}}"
    return f"\\ifdefined\\Umathchar {character}\\else{{[U+{ord(character):04X}]}}\\fi{{}}"


def markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&|$~#@]|:(?=\S)|(?<=www)\.)", r"\\\1", _one_line(text))
