"""What a student is told about one answer."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

from svmforms.grading.attempts import Attempt
from svmforms.grading.hints import HINTS, UNLISTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Each item's share of the marks, and what earns it. Each must hold on every case.
RUBRIC = {
    "answers": (0.2, "It returns finite numbers that depend on the data."),
    "feasible": (0.2, "They meet the constraints, and are not just a constant f."),
    "optimal": (0.6, "They are optimal."),
}


class NotPassed(AssertionError):
    """An answer did not pass."""

    def _render_traceback_(self) -> list[str]:
        # Jupyter shows this in place of a traceback through the checker's source.
        return str(self).splitlines()


@dataclass(frozen=True, repr=False)
class Report:
    """The verdict on a student's function.

    Attributes
    ----------
    formulation : str
    earned : tuple of str
        The rubric's items that it met, among "answers", "feasible" and "optimal".
    mistakes : list of str
        The names of the mistakes that explain it, with the best match first. Empty if it
        passed, or if its mistake is on no list.
    evidence : list of str
        Sentences on how it fails.
    """

    formulation: str
    earned: tuple[str, ...]
    mistakes: list[str]
    evidence: list[str]
    _shown: Attempt | None = None

    @property
    def passed(self) -> bool:
        """Whether it is right on every case."""
        return "optimal" in self.earned

    @property
    def score(self) -> float:
        """The share of the marks, from 0 to 1."""
        return round(float(sum(RUBRIC[item][0] for item in self.earned)), 9)

    @property
    def hint(self) -> str:
        """Where to look. Empty if it passed."""
        return "" if self.passed else HINTS[self.mistakes[0]] if self.mistakes else UNLISTED

    def assert_passed(self, item: str = "optimal") -> None:
        """Raise an AssertionError that holds this report, unless it passed.

        Parameters
        ----------
        item : {"optimal", "feasible", "answers"}
            The rubric's item to require. The default is a full pass.

        Examples
        --------
        >>> grading.check(lambda X, y, C: 1 / 0, sf.soft_margin).assert_passed()
        Traceback (most recent call last):
        ...
        svmforms.grading.report.NotPassed: soft_margin: not right yet, score 0...
        """
        __tracebackhide__ = True
        if item not in self.earned:
            raise NotPassed(repr(self))

    def figure(self) -> Figure | None:
        """Draw the answer beside the optimum. None if it passed, or gave nothing to draw.

        Examples
        --------
        >>> report = grading.check(lambda X, y: (X[0], 1.0), sf.hard_margin)
        >>> [ax.get_title() for ax in report.figure().axes]
        ['Your answer', 'The optimum']
        """
        from svmforms.grading.picture import draw

        return None if self._shown is None else draw(self._shown)

    def html(self) -> str:
        """Return the report as HTML, with its figure. This is what Jupyter shows.

        Examples
        --------
        >>> "not right yet" in grading.check(lambda X, y, C: 1 / 0, sf.soft_margin).html()
        True
        """
        from svmforms.grading.picture import as_image

        heading, *lines = map(escape, self._lines())
        body = "".join(f'<p style="white-space: pre-wrap">{line}</p>' for line in lines)
        figure = self.figure()
        image = "" if figure is None else as_image(figure)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{heading}</b></p>{body}{image}</div>'
        )

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return self.html()

    def _lines(self) -> list[str]:
        if self.passed:
            return [f"{self.formulation}: right, score 1"]
        lines = [f"{self.formulation}: not right yet, score {self.score:g}"]
        if self.mistakes:
            first, *others = self.mistakes
            also = f" (also matches: {', '.join(others)})" if others else ""
            lines.append(f"Mistake: {first}{also}")
        return [*lines, *self.evidence, f"Hint: {self.hint}"]
