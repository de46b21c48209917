"""Turn the LaTeX of an optimisation problem into text for a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterator

from svmforms.reading.notation.symbols import GREEK_NAMES
from svmforms.results.typesetting import SCRIPTS, SYMBOLS

WRAPPERS = {"text", "mathrm", "mathbf", "boldsymbol", "operatorname"}
MACRON = "\N{COMBINING MACRON}"
ASCII = {
    "≤": "<=", "≥": ">=", "≠": "!=", "∈": "in", "Σ": "sum", "‖": "||", "·": "*", "∘": ".*",
    "×": "x", "∞": "inf", "…": "...", "⟨": "<", "⟩": ">", "½": "(1/2)", "√": "sqrt", "−": "-",
    "∂": "d", "ℒ": "Lagrangian",
}  # fmt: skip


def plain(latex: str) -> str:
    """Return the problem as lines of text, aligned as the LaTeX is."""
    latex = re.sub(r"\\(begin|end)\{\w+\*?\}", "", latex)
    latex = re.sub(r"\\sum_\{(\w)=1\}\^([np]|\{[np]\})", r"\\sum_\1", latex)
    lines = filter(str.strip, latex.split("\\\\"))
    rows = [[_cell(cell) for cell in re.split(r"(?<!\\)&", line)] for line in lines]
    width = max((len(row[0]) for row in rows if len(row) > 1), default=0)
    return "\n".join("  ".join([row[0].ljust(width), *filter(None, row[1:])]) for row in rows)


def _cell(latex: str) -> str:
    tokens = iter(re.findall(r"\\[A-Za-z]+|\\.|.", latex, re.DOTALL))
    text = " ".join("".join(_convert(token, tokens) for token in tokens).split())
    return re.sub(r"(?<=[ᵀ∂(\[]) (?![-+=≤≥] )| (?=[)\]])", "", text)


def _convert(token: str, tokens: Iterator[str]) -> str:
    """Convert one token, taking its arguments from those that follow."""

    def argument() -> str:
        return _convert(next((each for each in tokens if not each.isspace()), ""), tokens)

    if token == "{":
        inside = iter(lambda: next(tokens, "}"), "}")
        return "".join(_convert(each, tokens) for each in inside)
    if token in SCRIPTS:
        script = argument().replace(" ", "")
        if all(character in SCRIPTS[token] for character in script):
            return "".join(SCRIPTS[token][character] for character in script)
        return token + _grouped(script)
    command = token.removeprefix("\\")
    if command == token:
        return token
    if command in ("frac", "tfrac"):
        fraction = f"{_grouped(argument())}/{_grouped(argument())}"
        return "½" if fraction == "1/2" else f"({fraction})"
    if command in ("min", "max"):
        following = next(tokens, "")
        if following != "_":
            return command + _convert(following, tokens)
        argument()  # the unknowns, which a terminal has no room for
        return f"{command}imize"
    if command == "mathcal":
        return argument().replace("L", "ℒ")
    if command == "bar":
        return argument() + MACRON
    if command == "sqrt":
        under = argument()
        return f"√{under}" if under.isdigit() else f"√({under})"
    return argument() if command in WRAPPERS else SYMBOLS.get(command, command)


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\w.₊₋∞√]+", text) else f"({text})"


def encodable(text: str, encoding: str) -> str:
    """Return the text, with its mathematics spelt in ASCII if the encoding cannot hold it."""
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return _spelt_out(text).encode(encoding, "backslashreplace").decode(encoding)
    return text


def _spelt_out(text: str) -> str:
    text = re.sub(f"(\\w){MACRON}", r"\1bar", text).replace("ᵀ", "ᵀ ").replace("ᵀ  ", "ᵀ ")
    for mark, table in SCRIPTS.items():
        ordinary = {small: usual for usual, small in table.items() if not small.isascii()}
        small = f"[{''.join(ordinary)}]"
        for run in sorted(re.findall(f"{small}(?:,?{small})*", text), key=len, reverse=True):
            spelt = run.translate(str.maketrans(ordinary))
            text = text.replace(run, mark + (spelt if len(spelt) == 1 else _grouped(spelt)))
    return text.translate(str.maketrans(GREEK_NAMES | ASCII))
