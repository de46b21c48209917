"""Write a constant array.

It may be made from the data, as y, a kernel's matrix or a class's mean is. Otherwise it goes by the
author's name, or else by a new letter, and the display says what that stands for.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from svmforms.inputs.gram_matrix import GramProducts, square_root
from svmforms.reading.notation import pieces
from svmforms.reading.notation.builds import ROUNDING, Build, Mismatch, rows_vary
from svmforms.reading.notation.coefficients import Coefficients
from svmforms.reading.notation.indices import RIVALS, Arrays, Index, pairs, same, varying
from svmforms.reading.notation.pieces import MOST_SHOWN, Binds, Piece, script
from svmforms.reading.notation.symbols import Glossary, symbol
from svmforms.reading.notation.trees import MOST_CELLS
from svmforms.results.typesetting import INDENT, paragraph

#: The width, in points, that is left for words beside a caption and a symbol.
ROOM_FOR_WORDS = 230.0


@dataclass(frozen=True)
class Known:
    """An array that can be made from the data, and its LaTeX.

    `forms` has a key for each way to index it: "i." is a row of a matrix, and ".." all of it.
    In the LaTeX, <0> and <1> stand for the subscripts.
    """

    axes: str  # each one's length: "n", "p", "q" for p + 1, or "*" for any
    make: Callable[[Build], np.ndarray | None]
    forms: dict[str, str]
    binds: Binds = Binds.ATOM


def _signed(build: Build, matrix: np.ndarray | None) -> np.ndarray | None:
    return None if matrix is None else np.outer(build.y, build.y) * matrix


def _mean(build: Build, label: int) -> np.ndarray:
    rows = build.rows(label)
    return build.X[rows].sum(axis=0) / max(len(rows), 1)


KNOWN = [
    Known("n", lambda b: b.y, {"i": "y_<0>", ".": "y"}),
    Known("np", lambda b: b.X, {"i.": "x_<0>", "ii": "x_{<0>,<1>}", "..": "X"}),
    Known(
        "np",
        lambda b: b.y[:, None] * b.X,
        {"i.": "y_<0> x_<0>", "ii": "y_<0> x_{<0>,<1>}", "..": r"\mathrm{diag}(y) X"},
        Binds.PRODUCT,
    ),
    Known("nq", lambda b: np.c_[np.ones(len(b.y)), b.X], {"i.": "(1, x_<0>)"}),
    Known("nq", lambda b: np.c_[b.X, np.ones(len(b.y))], {"i.": "(x_<0>, 1)"}),
    Known("np", lambda b: np.abs(b.X), {"i.": "|x_<0>|", "ii": "|x_{<0>,<1>}|", "..": "|X|"}),
    Known("nn", lambda b: b.gram, {"ii": "K(x_<0>, x_<1>)", "..": "K"}),
    Known("nn", lambda b: None if b.gram is None else square_root(b.gram), {"..": "K^{1/2}"}),
    Known("nn", lambda b: _signed(b, b.gram), {"ii": "y_<0> y_<1> K(x_<0>, x_<1>)"}, Binds.PRODUCT),
    Known("nn", lambda b: b.X @ b.X.T, {"ii": r"x_<0>^\top x_<1>"}, Binds.PRODUCT),
    Known(
        "nn",
        lambda b: _signed(b, b.X @ b.X.T),
        {"ii": r"y_<0> y_<1> x_<0>^\top x_<1>"},
        Binds.PRODUCT,
    ),
    Known("n", lambda b: np.linalg.norm(b.X, axis=1), {"i": r"\|x_<0>\|"}),
    Known(
        "n",
        lambda b: None if b.gram is None else b.gram.diagonal(),
        {"i": "K(x_<0>, x_<0>)"},
    ),
]

#: With few features, a short vector could equal one of these by chance.
MEANS = [
    Known("p", lambda b: b.X.mean(axis=0), {".": r"\bar{x}"}),
    Known("p", lambda b: _mean(b, 1), {".": r"\bar{x}_+"}),
    Known("p", lambda b: _mean(b, -1), {".": r"\bar{x}_-"}),
    Known("p", lambda b: _mean(b, 1) - _mean(b, -1), {".": r"\bar{x}_+ - \bar{x}_-"}, Binds.SUM),
]


def _uses_of(
    get: Callable[[Build], np.ndarray | None], dimensions: int, axes: Sequence[Index | None]
) -> Iterator[Known]:
    """Yield what is commonly made of an array of the author's. It stands as <A> or <A:i>."""

    def made(change: Callable[[np.ndarray, Build], np.ndarray]) -> Callable[..., np.ndarray | None]:
        def make(build: Build) -> np.ndarray | None:
            array = get(build)
            try:
                return None if array is None else change(array, build).astype(float)
            except (IndexError, ValueError):  # It has no row for each point, or for each class.
                return None

        return make

    forms = {"i": "<A:<0>>", ".": "<A:>", "i.": "<A:<0>>", "ii": "<A:<0>,<1>>", "..": "<A:>"}
    yield Known("*" * dimensions, made(lambda A, b: A), forms)
    # The complement of a mask, as in 1 − Y.
    rest = {key: f"1 - {text}" for key, text in forms.items()}
    yield Known("*" * dimensions, made(lambda A, b: 1 - A.astype(float)), rest, Binds.SUM)
    signed = {
        key: ("y_<0> " if key[0] == "i" else r"\mathrm{diag}(y) ") + text
        for key, text in forms.items()
    }
    yield Known("n*"[:dimensions], made(lambda A, b: (A.T * b.y).T), signed, Binds.PRODUCT)
    if dimensions == 2:  # a table with a row for each class
        yield Known("n*", made(_by_the_class), {"i.": "<A:y_<0>>", "..": "<A:y>"})
    if dimensions == 2 and axes[0] is not None and axes[0].extent == RIVALS:
        for row in "y_i", "i":
            cells = made(lambda A, b, row=row: A[pairs(b)[row], pairs(b)["k"]])  # type: ignore[misc]
            yield Known("*", cells, {"i": f"<A:{row},k>"})


class Constants:
    """Writes constant arrays. Each comes as its values in the builds, in their order."""

    def __init__(
        self, builds: Sequence[Build], glossary: Glossary, coefficients: Coefficients
    ) -> None:
        self.builds, self.glossary, self.coefficients = builds, glossary, coefficients

    def write(self, whole: Arrays, every_axis: Sequence[Index | None]) -> Piece:
        """Write an array, with a subscript for each axis that has an index."""
        values, axes = varying(whole, every_axis)
        firsts = [float(value.flat[0]) if value.size else 0.0 for value in values]
        if not axes:
            return self.coefficients.write(firsts)

        is_uniform = all(map(np.all, map(np.equal, values, firsts)))
        uniform = self.coefficients.formula(firsts) if is_uniform else None
        if uniform is not None:
            is_plain = uniform.text == "0" or all(value.size == 1 for value in values)
            is_a_row = all(value.ndim == 2 and len(value) == 1 for value in values)
            ones = Piece(r"\mathbf{1}^\top" if is_a_row else r"\mathbf{1}", Binds.POWER)
            return uniform if is_plain else pieces.product([uniform, ones])
        for piece, candidates in self._from_the_data(values, axes):
            scales = self._scales(values, candidates)
            if scales and (scale := self.coefficients.formula(scales)):
                return pieces.product([scale, piece])
        named = self._by_its_name(values, axes)
        return named or self._by_a_letter(whole if len(axes) == len(every_axis) else values, axes)

    def write_large(self, matrix: Any, row: Index | None, column: Index | None) -> Piece:
        """Write a matrix that is too large to fill in. One with a column index has a row's too."""
        subscripts = [index.text for index in (row, column) if index]
        if isinstance(matrix, GramProducts):
            if row and column:
                return Piece(f"K(x_{script(row.text)}, x_{script(column.text)})")
            return symbol("K", *subscripts)
        if matrix is self.builds[0].X:
            return symbol("x" if row else "X", ",".join(subscripts))
        name = next((name for known, name in self.glossary.constants if known is matrix), None)
        if name is None:
            name = self.glossary.new_letter(is_matrix=True)
            self.glossary.constants.append((matrix, name))
            self._describe(name, f"is a sparse {matrix.shape[0]} × {matrix.shape[1]} matrix")
        return symbol(name, ",".join(subscripts))

    def _from_the_data(
        self, values: Arrays, axes: Sequence[Index | None]
    ) -> Iterator[tuple[Piece, list[np.ndarray]]]:
        """Yield what the array might be: its LaTeX, and its value in each build."""
        builds, X = self.builds, self.builds[0].X
        is_dense = isinstance(X, np.ndarray)  # A large sparse X is not filled in for this.
        for known in KNOWN + (MEANS if rows_vary(builds) else []) if is_dense else KNOWN[:1]:
            yield from self._arrangements(known, values, axes)
        if is_dense and list(axes) == [None] and values[0].shape == X.shape[1:]:
            for row in np.flatnonzero(np.all(X == values[0], axis=1))[:1]:
                yield symbol("x", str(row + 1)), [b.X[row] for b in builds if row < len(b.X)]
        if list(axes) == [None, None] and all(len(v) == v.shape[1] for v in values):
            yield Piece("I"), [np.eye(len(value)) for value in values]

    def _by_its_name(self, values: Arrays, axes: Sequence[Index | None]) -> Piece | None:
        """Write a multiple of a parameter, or else of an array in the author's code."""
        found, first = [], self.builds[0]
        for name, array in {**first.named, **first.arrays}.items():
            for known in _uses_of(partial(_array_named, name), array.ndim, axes):
                for piece, candidates in self._arrangements(known, values, axes):
                    in_all = self._scales(values, candidates)
                    scales = in_all or self._scales(values[:1], candidates[:1]) * len(values)
                    if scales and (in_all or first.by_value):
                        is_sum = piece.binds == Binds.SUM
                        rank = not in_all, is_sum, name not in first.arrays, abs(scales[0]) != 1
                        found.append((rank, name, piece, scales))
        if not found:
            return None
        _, typed, piece, scales = min(found, key=lambda each: each[0])
        name = self.glossary.name("parameter" if typed in first.arrays else "array", typed)
        if typed not in first.arrays:
            own = [build.named.get(typed, first.named[typed]) * 1.0 for build in self.builds]
            self._define(name, tuple(own), first.made_by(typed))
        text = re.sub("<A:(.*?)>", lambda part: symbol(name, part[1]).text, piece.text)
        binds = min(piece.binds, symbol(name).binds)
        return pieces.product([self.coefficients.write(scales), Piece(text, binds)])

    def _arrangements(
        self, known: Known, values: Arrays, axes: Sequence[Index | None]
    ) -> Iterator[tuple[Piece, list[np.ndarray]]]:
        """Yield a known array and its transpose, if they have the right shape."""
        if len(known.axes) != len(axes):
            return
        for is_turned in (False, True)[: len(axes)]:
            order = list(axes[::-1] if is_turned else axes)
            text = known.forms.get("".join("." if index is None else "i" for index in order))
            shapes = [value.shape[::-1] if is_turned else value.shape for value in values]
            if text is None or not self._fits(known, order, shapes):
                continue
            made = [known.make(build) for build in self.builds]
            if made[0] is None:
                continue
            arrays = [_part(each, order, k) for k, each in enumerate(made) if each is not None]
            for place, index in enumerate(order):
                text = text.replace(f"<{place}>", script(index.text) if index else "")
            piece = Piece(text, known.binds)
            if is_turned and order == [None, None]:
                piece = pieces.transposed(piece)
            yield piece, [array.T for array in arrays] if is_turned else arrays

    def _fits(
        self, known: Known, axes: Sequence[Index | None], shapes: Sequence[tuple[int, ...]]
    ) -> bool:
        """Say whether the shapes allow it, before an n by n matrix is made to find out."""
        for build, shape in zip(self.builds, shapes, strict=True):
            n, p = build.X.shape
            for letter, index, size in zip(known.axes, axes, shape, strict=True):
                if index is None and size != {"n": n, "p": p, "q": p + 1}.get(letter, size):
                    return False
        n = len(self.builds[0].y)
        return known.axes != "nn" or n * n <= max(MOST_CELLS, math.prod(shapes[0]))

    def _scales(self, values: Arrays, candidates: Sequence[np.ndarray]) -> list[float]:
        """Return the number that turns a candidate into the array, if one does in every build."""
        if [each.shape for each in candidates] != [each.shape for each in values]:
            return []
        scales = []
        for value, candidate in zip(values, candidates, strict=True):
            largest = np.argmax(np.abs(candidate))
            size = candidate.flat[largest]
            scale = float(value.flat[largest] / size) if size else 1.0
            if not np.abs(value - scale * candidate).max() <= ROUNDING * abs(scale * size):
                return []
            scales.append(scale)
        is_repeated = rows_vary(self.builds) and len(values) > 1
        could_be_chance = not is_repeated and np.count_nonzero(values[0]) <= MOST_SHOWN
        return [] if could_be_chance and set(scales) not in ({1.0}, {-1.0}) else scales

    def _by_a_letter(self, values: Arrays, axes: Sequence[Index | None]) -> Piece:
        """Write out a short vector. Any other array has one letter, however it is turned."""
        index = axes[0]
        if len(axes) == 1 and index is not None and index.extent != RIVALS:
            values = tuple(map(_at_its_positions, values, index.positions))
        if len(axes) == 1 and _is_short(values):
            return Piece(self._entries(values) + (f"_{script(index.text)}" if index else ""))

        sign = np.sign(values[0].flat[np.argmax(values[0] != 0)])
        sign = 1.0 if sign == 0 or self._by_class(values) else sign
        value, is_turned = sign * values[0], False
        for known, name in self.glossary.constants:  # noqa: B007
            if isinstance(known, np.ndarray) and _are_close(known, value):
                break
            if isinstance(known, np.ndarray) and value.ndim == 2:
                turned = np.sign(values[0].T.flat[np.argmax(values[0].T != 0)])
                if _are_close(known, turned * values[0].T):
                    sign, is_turned, axes = turned, True, axes[::-1]
                    break
        else:
            name = self.glossary.new_letter(value.ndim > 1)
            self.glossary.constants.append((value, name))
            self._define(name, tuple(sign * each for each in values))

        subscripts = [index.text if index else r"\cdot" for index in axes]
        is_a_row = list(axes[1:]) == [None]  # like xᵢ
        piece = symbol(name, ",".join(subscripts[: 1 if is_a_row else None]) if any(axes) else "")
        piece = pieces.transposed(piece) if is_turned and not any(axes) else piece
        return piece if sign > 0 else pieces.negative(piece)

    def _define(self, name: str, values: Arrays, code: str = "") -> None:
        """Say what an array is: by a formula if it has one, or else by its shape and its origin."""
        if name in self.glossary.definitions or name in self.glossary.descriptions:
            return
        value, used = values[0], np.argwhere(values[0])
        if levels := self._by_class(values):
            cases = [
                self.coefficients.write(level).text + rf" \text{{ if }} y_i = {label:+d}"
                for label, level in levels.items()
            ]
            both = r", \quad ".join(cases)
            self.glossary.definitions[name] = f"{symbol(name, 'i').text} = {both}"
        elif code:
            shape = " × ".join(map(str, value.shape))
            self._describe(name, f"({shape}{' entries' if value.ndim == 1 else ''}) {code}")
        elif 0 < len(used) <= min(MOST_SHOWN, value.size - 1):
            is_alike = same([np.argwhere(each) for each in values], [used] * len(values))
            if not (is_alike or self.builds[0].by_value):
                raise Mismatch
            cells = [
                symbol(name, ",".join(map(str, cell + 1))).text
                + " = "
                + self.coefficients.write(
                    [v[*cell] if is_alike else value[*cell] for v in values]
                ).text
                for cell in used
            ]
            rest = r"\text{and the other entries are } 0"
            self.glossary.definitions[name] = r", \quad ".join([*cells, rest])
        else:
            shown = [f"{each:.4g}" for each in value.flat[:MOST_SHOWN]]
            if value.size > MOST_SHOWN:
                shown[3:] = ["…", f"{value.flat[-1]:.4g}"]
            shape = " × ".join(map(str, value.shape))
            self._describe(name, f"has {shape} entries: {', '.join(shown)}")

    def _describe(self, name: str, words: str) -> None:
        if not self.builds[0].by_value:
            raise Mismatch
        first, *rest = paragraph(words, ROOM_FOR_WORDS)
        self.glossary.descriptions[name] = [rf"{symbol(name).text} \; {first}"]
        self.glossary.descriptions[name] += [INDENT + row for row in rest]

    def _entries(self, values: Arrays) -> str:
        columns = zip(*values, strict=True)
        return f"({', '.join(self.coefficients.write(column).text for column in columns)})"

    def _by_class(self, values: Arrays) -> dict[int, list[float]]:
        """Return each class's value in each build, if a vector has one for each class."""
        pairs = list(zip(values, self.builds, strict=True))
        if any(value.shape != build.y.shape for value, build in pairs):
            return {}
        levels = {k: [np.unique(value[b.rows(k)]) for value, b in pairs] for k in (1, -1)}
        if any(len(level) != 1 for each in levels.values() for level in each):
            return {}
        return {k: [float(level[0]) for level in each] for k, each in levels.items()}


def _by_the_class(table: np.ndarray, build: Build) -> np.ndarray:
    classes: Any = build.y  # Only a joint problem's are whole numbers, which can index.
    return table[classes]


def _array_named(name: str, build: Build) -> np.ndarray | None:
    return build.arrays.get(name, build.named.get(name))


def _is_short(values: Arrays) -> bool:
    return len(values[0]) <= MOST_SHOWN and len({each.shape for each in values}) == 1


def _are_close(first: np.ndarray, second: np.ndarray) -> bool:
    return first.shape == second.shape and np.allclose(first, second, ROUNDING, atol=0)


def _at_its_positions(vector: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return a vector whose entry i is the one that goes with the index i."""
    if len(vector) != len(positions):
        return vector
    spread = np.zeros(positions.max() + 1)
    spread[positions] = vector
    return spread


def _part(array: np.ndarray, axes: Sequence[Index | None], build: int) -> np.ndarray:
    """Return the entries of an array that the indices reach in one build."""
    for axis, index in enumerate(axes):
        if index is not None and array.shape[axis] != len(index.positions[build]):
            picked = index.positions[build]
            array = array.take(picked[picked < array.shape[axis]], axis)
    return array
