"""LaTeX that fits the page, and in which the user's words stay words."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator

GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "zeta": "ζ",
    "eta": "η", "theta": "θ", "iota": "ι", "kappa": "κ", "lambda": "λ", "mu": "μ", "nu": "ν",
    "xi": "ξ", "pi": "π", "rho": "ρ", "sigma": "σ", "tau": "τ", "upsilon": "υ", "phi": "φ",
    "chi": "χ", "psi": "ψ", "omega": "ω", "Gamma": "Γ", "Delta": "Δ", "Theta": "Θ",
    "Lambda": "Λ", "Xi": "Ξ", "Pi": "Π", "Phi": "Φ", "Psi": "Ψ", "Omega": "Ω",
}  # fmt: skip
SYMBOLS = GREEK | {
    "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "in": "∈", "sum": "Σ", "top": "T",
    "|": "‖", "lVert": "‖", "rVert": "‖", "cdot": "·", "circ": "∘", "times": "×", "infty": "∞",
    "dots": "…", "ldots": "…", "langle": "⟨", "rangle": "⟩", "{": "{", "}": "}",
    "quad": " ", "qquad": " ", ",": " ", ";": " ", " ": " ", "!": "", "left": "", "right": "",
    "big": "", "Big": "", "bigl": "", "bigr": "", "varepsilon": "ε", "prime": "'", "_": "_",
    "partial": "∂", "nolimits": "", "backslash": "\\", "sim": "~", "hat": "^", "grave": "`",
}  # fmt: skip
SCRIPTS = {
    "_": dict(zip("0123456789+-=ijklmnp,", "₀₁₂₃₄₅₆₇₈₉₊₋₌ᵢⱼₖₗₘₙₚ,", strict=True)),
    "^": dict(zip("0123456789+-nT*'", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿᵀ*'", strict=True)),
}

NEW_ROW = " \\\\\n"


# Break long rows of LaTeX, so that they fit the page. TeX never breaks a displayed formula.
#
# Widths are in points, and are estimated from those of the 10-point Computer Modern fonts.

#: The text of the article class is 345 points wide, of which an array's own margins take 10.
WIDTH = 330.0

#: A first column that is wider than this gets a row to itself.
WIDEST_CAPTION = 75.0

INDENT, TEXT_STYLE = r"\quad ", r"\textstyle "
TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
OPENING, CLOSING = ("(", "[", r"\Bigl"), (")", "]", r"\Bigr")
RELATIONS = ("=", r"\le", r"\ge", r"\ne", r"\in")

#: Any other letter or command counts as a wide small letter.
WIDTHS = {
    **dict.fromkeys(["+", "-", r"\times"], 12.3),
    **dict.fromkeys([*RELATIONS, "<", ">", r"\dots"], 13.5),
    **dict.fromkeys([*"()[]|,.'ijl", r"\prime"], 4.0),
    **dict.fromkeys([*"0123456789", r"\|", r"\{", r"\}"], 5.0),
    **dict.fromkeys([r"\min", r"\max", r"\log", r"\exp"], 20.0),
    **dict.fromkeys([*"mwMW", r"\quad", r"\infty", r"\cdot", r"\circ"], 10.5),
    **dict.fromkeys([r"\left", r"\right", r"\Bigl", r"\Bigr"], 4.5),
    **dict.fromkeys(
        [r"\mathrm", r"\mathbf", r"\mathcal", r"\bar", r"\nolimits", r"\textstyle"], 0.0
    ),
    r"\sum": 16.0,
    r"\qquad": 20.0,
}
SMALL_LETTER, CAPITAL, IN_A_SCRIPT = 6.0, 8.5, 0.8

#: These have their scripts below and above them, and not beside them.
WITH_LIMITS = (r"\sum", r"\min", r"\max")


def fitted(block: str, small_sums: bool = False, room: float = WIDTH) -> str:
    """Return an ``aligned`` block, in which each row that is too long runs on to the next.

    With `small_sums`, a sum has its limits beside it, which makes its row half as high.
    """
    found = re.fullmatch(r"(\\begin\{aligned\}\n)(.*)(\n\\end\{aligned\})", block, re.DOTALL)
    if found is None or r"\begin" in found[2]:  # The author has laid it out.
        return block
    rows = []
    for row in found[2].split(" \\\\\n"):
        caption, *rest = re.split(r"(?<!\\)& ?", row, maxsplit=1)
        if not rest:
            rows.append(("", caption))
        elif width(caption) > WIDEST_CAPTION:
            rows += [("", caption.strip()), ("", INDENT + rest[0])]
        else:
            rows.append((caption, rest[0]))
    room -= max(width(caption) for caption, _ in rows)
    lines = []
    for caption, formula in rows:
        style = TEXT_STYLE if small_sums and re.search(r"\\sum|\\frac", formula) else ""
        lines.append(f"{caption}& " + " \\\\\n& ".join(_broken(style + formula, room)))
    return found[1] + " \\\\\n".join(lines) + found[3]


def rows_of(rows: Iterable[tuple[str, str]]) -> str:
    """Set out formulas, each after its caption, as a block that fits the page."""
    body = NEW_ROW.join(f"{caption} & {formula}".lstrip() for caption, formula in rows)
    block = f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"
    return for_pdflatex(fitted(block, room=0.95 * WIDTH))  # The error grows with the terms.


def spaced(blocks: Iterable[str]) -> str:
    """Make one formula of several blocks, with a blank row between them.

    That row is nearly as wide as a slide, so formulas that are centred still start in one line.
    """
    body = f"{NEW_ROW}\\hspace{{29em}} \\\\[-1.5ex]\n".join(blocks)
    return for_pdflatex(f"\\begin{{array}}{{l}}\n{body}\n\\end{{array}}")


def decimal(value: float, digits: int = 6) -> str:
    """Write a float, with a power of ten where Python has an e."""
    text = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", f"{value + 0.0:.{digits}g}")
    return text.replace("inf", r"\infty")


def listed(entries: Iterable[str]) -> str:
    """Write a vector's entries in brackets, unless it has only one."""
    entries = list(entries)
    return entries[0] if len(entries) == 1 else rf"\left({', '.join(entries)}\right)"


def paragraph(words: str, room: float = WIDTH) -> list[str]:
    """Write words as lines of text."""
    lines = [""]
    for word in words.split():
        for start in range(0, len(word), 24):  # Even in capitals, so many letters fit a line.
            part = word[start : start + 24]
            longer = lines[-1] + ("" if start else " ") + part
            lines[-1:] = [longer] if width(as_text(longer)) <= room else [lines[-1], part]
    return list(map(as_text, lines))


def width(latex: str) -> float:
    """Estimate how wide a formula is, erring on the side of too wide."""
    words = "".join(re.findall(r"\\text\{([^{}]*)\}", latex))
    tokens = TOKEN.findall(re.sub(r"\\text\{[^{}]*\}", "{}", latex))
    return _width_of_group(iter(tokens)) + sum(map(_width_in_text, words))


def _broken(formula: str, room: float) -> list[str]:
    """Break a formula as late as possible, and within as few brackets as possible."""
    if width(formula) <= room:
        return [formula]
    # \left and \right must be on one line.
    formula = re.sub(r"\\left(?![a-z])", r"\\Bigl", re.sub(r"\\right(?![a-z])", r"\\Bigr", formula))
    widths = ((depth, place, width(formula[:place])) for depth, place in _places_to_break(formula))
    fitting = itertools.takewhile(lambda each: each[2] <= room, widths)
    places = [(depth, place) for depth, place, used in fitting if used > room / 4]
    if not places:
        return [formula]
    _, place = min(places, key=lambda pair: (pair[0], -pair[1]))
    rest = re.sub(r"^\\q?quad ", "", formula[place:])
    joint = "{} " if rest[0] in "+-" else ""  # or the sign would be set as that of a number
    style = TEXT_STYLE if formula.startswith(TEXT_STYLE) else ""
    return [formula[:place].rstrip(), *_broken(style + INDENT + joint + rest, room)]


def _places_to_break(formula: str) -> Iterator[tuple[float, int]]:
    """Yield each space that is outside all braces, with how bad a break there would be."""
    braces = brackets = 0
    for found in TOKEN.finditer(formula):
        token, place = found[0], found.start()
        if not braces and formula[place - 1 : place] == " ":
            if token in (r"\quad", r"\qquad"):
                yield brackets - 0.5, place
            elif token in ("+", "-", *RELATIONS):
                is_a_range = re.search(r"\\quad \S+ $", formula[:place])  # as in i = 1, …, n
                yield brackets + (3 if is_a_range else 0), place
            else:
                yield brackets + 3, place
        braces += (token == "{") - (token == "}")
        brackets += (token in OPENING) - (token in CLOSING)


def _width_of_group(tokens: Iterator[str]) -> float:
    """Add up the tokens, as far as a closing brace."""
    total, base, scripts, has_limits, is_small = 0.0, 0.0, 0.0, False, False
    for token in tokens:
        if token == "}":
            break
        is_small = is_small or token == TEXT_STYLE.strip()
        if token in "_^":
            scripts = max(scripts, IN_A_SCRIPT * _width_of(next(tokens, ""), tokens))
            continue
        total += max(base, scripts) if has_limits else base + scripts
        base, scripts = _width_of(token, tokens), 0.0
        has_limits = token in WITH_LIMITS and not is_small
    return total + (max(base, scripts) if has_limits else base + scripts)


def _width_of(token: str, following: Iterator[str]) -> float:
    if token == "{":
        return _width_of_group(following)
    if token in (r"\frac", r"\tfrac"):
        return 3 + max(_width_of(next(following, ""), following) for _ in range(2))
    return WIDTHS.get(token, CAPITAL if token.isupper() else SMALL_LETTER)


def _width_in_text(character: str) -> float:
    if not character.isascii():
        return 8.0 if character <= "ž" else 45.0  # pdflatex may get its number instead.
    if character in "mwMW":
        return 8.4 if character.islower() else 10.3
    if character.isupper() or character in "+=@":
        return 7.8
    return 3.9 if character in " fijlrt.,:;()[]" else 5.4


# Put the user's words into LaTeX, where they must stay words.
#
# MathJax reads no commands inside ``\text``, and pdflatex knows few characters beyond ASCII. So
# each special character is set between two pieces of text, as mathematics, which both of them read.

#: The characters that LaTeX would act on, or would print as others.
SPECIAL = {character: "\\" + character for character in "{}$%#&_"} | {
    "\\": r"\backslash ", "^": r"\hat{}", "~": r"{\sim}", "`": r"\grave{}",
    "<": "{<}", ">": "{>}", "|": "{|}",
}  # fmt: skip

#: The other characters that LaTeX has as mathematics.
MATHEMATICAL = (
    {sign: rf"{{\{name}}}" for name, sign in reversed(SYMBOLS.items()) if not sign.isascii()}
    | {
        small: f"{{}}{mark}{{{usual}}}"
        for mark, table in SCRIPTS.items()
        for usual, small in table.items()
        if not small.isascii()
    }
    | {"Σ": r"\Sigma ", "−": "{-}", "½": r"\tfrac{1}{2}", "√": r"\surd "}
)

#: pdflatex's own fonts have these, and the Latin letters with any accent but the ogonek.
PLAIN_ENOUGH = "ßøØæÆœŒłŁ–—‘’“”"
LAST_ACCENTED, OGONEK = "ž", "\N{COMBINING OGONEK}"


def as_text(words: str) -> str:
    """Write words as they are, for the inside of a formula."""
    signs, words = SPECIAL | MATHEMATICAL, unicodedata.normalize("NFC", " ".join(words.split()))
    return "".join(
        "".join(map(signs.__getitem__, run)) if are_signs else rf"\text{{{''.join(run)}}}"
        for are_signs, run in itertools.groupby(words, key=signs.__contains__)
    )


def for_pdflatex(latex: str) -> str:
    """Write each character of a formula's text that pdflatex lacks by its number, as [U+4E2D]."""

    def known(found: re.Match[str]) -> str:
        return "".join(c if _is_known(c) else f"[U+{ord(c):04X}]" for c in found[0])

    return re.sub(r"\\text\{[^{}]*\}", known, latex)


def _is_known(character: str) -> bool:
    if character.isascii():
        return character.isprintable()
    parts = unicodedata.normalize("NFD", character)
    is_accented = character <= LAST_ACCENTED and len(parts) == 2 and OGONEK not in parts
    return is_accented or character in PLAIN_ENOUGH
