"""From the author's names to symbols. Nothing in a name is ever taken for LaTeX."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping

import cvxpy as cp
import numpy as np

from svmforms.reading.notation.builds import Build
from svmforms.reading.notation.pieces import Binds, Piece, script
from svmforms.results.typesetting import GREEK

GREEK_NAMES = {letter: name for name, letter in GREEK.items()}

#: The letters that the lectures use for these, unless the problem has another use for them.
CUSTOMARY = {
    "lam": "lambda", "lambd": "lambda", "lmbda": "lambda", "eps": "epsilon",
    "weights": "w", "l1_ratio": "r",
}  # fmt: skip

#: The letters that every display keeps for the data.
DATA = {
    "x": "a point", "X": "the matrix of points", "y": "the target",
    "n": "the number of points", "p": "the number of features",
}  # fmt: skip

SUPERSCRIPTS = {"star": "*", "*": "*", "'": r"\prime", "+": "+", "-": "-"}


def symbol(name: str, index: str = "") -> Piece:
    """Write a name as mathematics: beta0 is β₀, and alpha_star with the index i is αᵢ*."""
    words = re.findall(r"[^\W_]+|[*'+-]", unicodedata.normalize("NFKC", name))
    if not words or not words[0].isalnum():
        words.insert(0, "v")
    stem = words[0].rstrip("0123456789") or words[0]
    suffixes = [words[0].removeprefix(stem), *words[1:]]

    below = [_word(word) for word in suffixes if word and word not in SUPERSCRIPTS]
    below += [index] if index else []
    above = " ".join(SUPERSCRIPTS[word] for word in suffixes if word in SUPERSCRIPTS)
    text = _word(stem) + (f"_{script(','.join(below))}" if below else "")
    return Piece(f"{text}^{script(above)}", Binds.POWER) if above else Piece(text)


def customary(name: str, index: str = "") -> str:
    """Return a name's LaTeX, in its customary letter if it has one: lam is λ."""
    return symbol(CUSTOMARY.get(name, name), index).text


def _word(word: str) -> str:
    word = GREEK_NAMES.get(word, word)
    if word in GREEK:
        return "\\" + word
    if not word.isascii():
        return rf"\text{{{word}}}"
    return word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{word}}}"


class Glossary:
    """The symbols of one display. No two things get the same one."""

    def __init__(self, variables: Iterable[str], build: Build) -> None:
        self._data = DATA | ({"K": "the kernel"} if build.kernel else {})
        self._taken = set(self._data)
        self._names: dict[tuple[str, str], str] = {}
        #: The arrays that the author did not name, with the letter that each was given.
        self.constants: list[tuple[np.ndarray, str]] = []
        #: What each letter that needs it stands for, in LaTeX.
        self.definitions: dict[str, str] = {}
        #: The rows of LaTeX that describe each array that has no formula.
        self.descriptions: dict[str, list[str]] = {}
        #: The set that the entries of each vector variable run over, once that has been seen.
        self.extents: dict[str, str] = {}

        wanted = [("variable", name) for name in variables]
        wanted += [("parameter", name) for name in (*build.numbers, *build.arrays)]
        # A name that is typed as w has the first claim on that letter.
        for role, name in sorted(wanted, key=lambda pair: pair[1] in CUSTOMARY):
            self.name(role, name)

    def variable(self, name: str, index: str = "") -> Piece:
        """Write a variable, or one of its entries."""
        return symbol(self.name("variable", name), index)

    def parameter(self, name: str, index: str = "") -> Piece:
        """Write a parameter, or one of its entries."""
        return symbol(self.name("parameter", name), index)

    def name(self, role: str, typed: str) -> str:
        """Return the name under which the author's variable, parameter or array is shown."""
        if (role, typed) not in self._names:
            name = CUSTOMARY.get(typed, typed)
            if not self.is_free(name):
                name = typed
            while not self.is_free(name):
                name += "'"
            self._taken.add(symbol(name).text)
            self._names[role, typed] = name
            if typed in self._data and role != "array":
                self.definitions[name] = (
                    rf"{symbol(name).text} \text{{ is the {role} named {typed}, as }} "
                    rf"{typed} \text{{ is {self._data[typed]}}}"
                )
        return self._names[role, typed]

    def new_letter(self, is_matrix: bool) -> str:
        """Return a letter for an array that has no name."""
        letters = "ABDGH" if is_matrix else "cdhq"
        numbered = (f"{letters[0]}{count}" for count in itertools.count(1))
        return self.name("letter", next(filter(self.is_free, itertools.chain(letters, numbered))))

    def is_free(self, name: str) -> bool:
        """Say whether nothing has this name's symbol yet."""
        return symbol(name).text not in self._taken


def letters_in(problem: cp.Problem) -> Mapping[str, str]:
    """Return the names that `Formulation.rename` has given, by the ones that they replace."""
    return next((vars(v)["letters"] for v in problem.variables() if "letters" in vars(v)), {})


def with_letters(problem: cp.Problem, letters: Mapping[str, str]) -> cp.Problem:
    """Leave such a table on a problem's variables, where every copy and every edit keeps it."""
    for variable in problem.variables() if letters else ():
        vars(variable)["letters"] = dict(letters)
    return problem
