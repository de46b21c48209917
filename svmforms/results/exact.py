"""A fit's answer in fractions and surds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from svmforms.results.typesetting import as_text, listed, rows_of

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True, repr=False, kw_only=True)
class Exact:
    """The optimum in sympy's numbers, proved in rational arithmetic. `Fit.exact` makes one.

    Each attribute is on the scale of the fit's attribute of that name. It shows its mathematics
    in Jupyter.

    Attributes
    ----------
    f : Expr
        f, written out in the symbols x1, x2, …. Under a basis that is not the polynomial one,
        they are h1, h2, …, for its columns.
    beta0 : Expr
        The intercept.
    beta0_interval : tuple
        The least and the greatest intercept that is optimal with this β.
    beta : tuple or None
        The coefficients. None under a polynomial kernel.
    alpha : tuple
        The multiplier of each row.
    support : tuple of int
        The positions, from 0, of the rows whose α is not zero.
    slack : tuple or None
        The least slack of each row. None if the points have no margin or tube in common.
    objective : Expr
        The optimal value of the problem as it is stated.
    margin : Expr or None
        A classifier's half-width of the margin, which is ``sympy.oo`` when β = 0.
    epsilon : Expr or None
        A regressor's half-width of the tube.
    is_alpha_unique, is_beta_unique : bool
        Whether no other α is optimal, and no other β. Under a ridge, β is always unique.
    is_margin_unique : bool
        Whether no other width of the margin or tube is optimal. A ν-SVM can have a choice, and
        so has a classifier with many β.
    """

    f: sympy.Expr
    beta0: sympy.Expr
    beta0_interval: tuple[sympy.Expr, sympy.Expr]
    beta: tuple[sympy.Expr, ...] | None
    alpha: tuple[sympy.Expr, ...]
    support: tuple[int, ...]
    slack: tuple[sympy.Expr, ...] | None
    objective: sympy.Expr
    margin: sympy.Expr | None
    epsilon: sympy.Expr | None
    is_alpha_unique: bool
    is_beta_unique: bool
    is_margin_unique: bool

    _title: str
    #: Attributes' names and LaTeX, in the problem's own letters. Without an intercept, no beta0.
    _letters: Mapping[str, tuple[str, str]]

    def latex(self) -> str:
        r"""Return the LaTeX of the answer, with no dollar signs.

        Examples
        --------
        >>> print(sf.hard_margin([0, 3], [-1, 1]).solve().exact().latex())
        \begin{aligned}
        f(x) & = -1 + \frac{2}{3} x_{1} \\
        ...
        """
        import sympy

        def written(value: Any) -> str:
            if isinstance(value, tuple):
                return listed(map(written, value))
            return written_out(value, sympy.latex)

        rows = []
        for name, value, note in self._lines():
            letter = self._letters[name][1] if name in self._letters else as_text(name)
            rows.append((r"f(x)" if name == "f" else letter, f"= {written(value)}"))
            if name == "beta0" and note:
                ends = r" \text{ to } ".join(map(written, self.beta0_interval))
                rows.append(("", rf"\quad \text{{any from }} {ends} \text{{ is optimal}}"))
            elif note:
                rows.append(("", rf"\quad {as_text(note)}"))
        return rows_of(rows)

    def __repr__(self) -> str:
        lines = [f"Exact answer to {self._title}"]
        for name, value, note in self._lines():
            text = ", ".join(map(str, value)) if isinstance(value, tuple) else written_out(value)
            label = self._letters[name][0] if name in self._letters else name
            lines.append(f"  {label:<10} {text}" + (f"  ({note})" if note else ""))
        return "\n".join(lines)

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex()}\n$$"

    def _lines(self) -> list[tuple[str, Any, str]]:
        low, high = self.beta0_interval
        is_unique = {"beta": self.is_beta_unique, "alpha": self.is_alpha_unique}
        is_unique |= dict.fromkeys(["margin", "epsilon"], self.is_margin_unique)
        notes = {name: "one of many that are optimal" for name in is_unique if not is_unique[name]}
        notes["beta0"] = "" if low == high else f"any from {low} to {high} is optimal"
        names = ["f", "beta0", "beta", "alpha", "slack", "margin", "epsilon", "objective"]
        if not any(self.slack or ()):
            names.remove("slack")
        if "beta0" not in self._letters:
            names.remove("beta0")
        found = ((name, getattr(self, name), notes.get(name, "")) for name in names)
        return [line for line in found if line[1] is not None]


def written_out(expression: sympy.Expr, write: Any = str) -> str:
    """Write a number, or a polynomial by rising degree, with its constant first as β₀ is."""
    import sympy

    symbols = sorted(expression.free_symbols, key=lambda each: (len(each.name), each.name))

    def rank(term: sympy.Expr) -> tuple[int, list[int]]:
        powers = [int(sympy.degree(term, symbol)) for symbol in symbols]
        return sum(powers), [-power for power in powers]

    text = ""
    for term in sorted(sympy.Add.make_args(expression), key=rank):
        is_negative = term.could_extract_minus_sign()
        size = -term if is_negative else term
        number, monomial = size.as_independent(*symbols, as_Add=False)
        is_product = write is not str and 1 not in (number, monomial) and number != 0
        text += " - " if is_negative else " + "
        text += f"{write(number)} {write(monomial)}" if is_product else write(size)
    return text[1].strip("+") + text[3:]
