"""A problem on given data, ready to be read, edited and solved."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms import latex, source
from svmforms.arrays import Matrix, Vector
from svmforms.errors import AccuracyWarning, InputError, NotSeparableError, SVMFormsError
from svmforms.fit import Fit
from svmforms.fitting import Literal, Task, fit_as_it_stands, fit_common_form
from svmforms.parameters import title
from svmforms.plaintext import plain
from svmforms.reductions import REDUCTIONS, Reduction
from svmforms.solving.backend import Backend
from svmforms.solving.general import NoSolution
from svmforms.solving.hinge import margin_program, solve_hinge


@dataclass(frozen=True)
class Definition:
    """A builder's function, with what its decorator was told."""

    function: Callable[..., cp.Problem]
    kind: str  # "classifier" or "regressor"
    statement: str | None
    why: str | None

    @cached_property
    def fingerprint(self) -> str | None:
        """A checksum of the function's code."""
        return source.fingerprint(self.function)

    @property
    def reduction(self) -> Reduction | None:
        """The way to the common form, if this is the code of a built-in problem."""
        return REDUCTIONS.get(self.fingerprint)


class Formulation:
    """An optimisation problem on given data. Calling a builder makes one.

    It shows its mathematics in Jupyter and in a terminal.

    Examples
    --------
    >>> sf.hard_margin([0, 2], ["no", "yes"])
    hard_margin on 2 points, 1 feature
    <BLANKLINE>
        minimize    ‖β‖²
        subject to  yᵢ (β₀ + xᵢᵀβ) ≥ 1, i = 1, …, n
    """

    def __init__(
        self, definition: Definition, task: Task, edited: cp.Problem | None = None, added: int = 0
    ) -> None:
        self._definition = definition
        self._task = task
        self._problem = edited
        self._edited = edited is not None
        self._added = added  # how many of the constraints came from subject_to
        self._answer: Literal | None = None
        if definition.reduction is None and edited is None:
            self._problem = self._build()  # so that a mistake shows on the line that made it

    @property
    def name(self) -> str:
        """The builder's name."""
        return self._task.name

    @property
    def parameters(self) -> dict[str, Any]:
        """The builder's parameters, by name."""
        return dict(self._task.parameters)

    @property
    def X(self) -> Matrix:
        """The features, as the builder saw them."""
        return self._task.data.X

    @property
    def y(self) -> Vector:
        """The target, as the builder saw it: ±1 for a classifier."""
        return self._task.data.y

    @property
    def problem(self) -> cp.Problem:
        """The literal cvxpy problem. After `solve`, it holds the answer."""
        if self._problem is None:
            self._problem = self._build()
            if self._answer is not None:
                self._answer.load_into(self._problem)
        return self._problem

    def solve(self, method: str = "auto", solver: str | None = None, **options: Any) -> Fit:
        """Solve the problem, polish the answer and certify it.

        Parameters
        ----------
        method : {"auto", "cvxpy"}
            Both solve through cvxpy.
        solver : str, optional
            Any solver that cvxpy has. The default is Clarabel.
        **options
            Passed to the solver.

        Returns
        -------
        ClassifierFit or RegressorFit

        Raises
        ------
        NotSeparableError, BudgetError, NotConvexError, SVMFormsError
            If the problem has no solution.

        Warns
        -----
        AccuracyWarning
            If the answer cannot be certified.

        Examples
        --------
        >>> fit = sf.hard_margin([0, 4], [-1, 1]).solve()
        >>> fit.beta0, fit.beta, fit.margin, fit.certificate.ok
        (-1.0, array([0.5]), 2.0, True)
        """
        if method not in ("auto", "cvxpy"):
            raise InputError(f"method={method!r} is not available. Choose 'auto' or 'cvxpy'.")
        backend = Backend.named(solver, options)
        reduction = self._definition.reduction
        if reduction is None or self._edited:
            fit = self._solve_as_it_stands(backend)
        else:
            fit, self._answer = fit_common_form(self._task, reduction, backend)
            if self._problem is not None:
                self._answer.load_into(self._problem)
        if not fit.certificate.ok:
            warnings.warn(
                f"The answer to {self.name} is not certified: {fit.certificate.reason}. Do not "
                "rely on its digits. Standardised data and less extreme parameters often help.",
                AccuracyWarning,
                stacklevel=2,
            )
        return fit

    def subject_to(
        self, constraints: Callable[[Any], cp.Constraint | Iterable[cp.Constraint]]
    ) -> Formulation:
        """Return a new formulation with more constraints. This one does not change.

        Parameters
        ----------
        constraints : callable
            Takes the problem's variables, as attributes such as ``v.beta``, and returns a list
            of cvxpy constraints.

        Returns
        -------
        Formulation

        Examples
        --------
        >>> form = sf.hard_margin([[0, 0], [2, 2]], [-1, 1])
        >>> form.subject_to(lambda v: [v.beta[0] == 0]).solve().beta
        array([0., 1.])
        """
        example = "as in form.subject_to(lambda v: [v.beta[0] == 0])"
        if not callable(constraints):
            raise InputError(f"subject_to needs a function of the variables, {example}.")
        objective, kept = copy.deepcopy((self.problem.objective, self.problem.constraints))
        variables = cp.Problem(objective, kept).variables()
        for variable in [*variables, *(dual for each in kept for dual in each.dual_variables)]:
            variable.save_value(None)

        result = constraints(_Variables(**{variable.name(): variable for variable in variables}))
        added = list(result) if isinstance(result, Iterable) else [result]
        if not all(isinstance(each, cp.Constraint) for each in added):
            raise InputError(f"The function must return cvxpy constraints, {example}.")
        problem = cp.Problem(objective, kept + added)
        _check_variables(problem, self.name, self.X.shape[1])
        name = self.name if self._edited else f"{self.name} (edited)"
        task = replace(self._task, name=name)
        return Formulation(self._definition, task, problem, self._added + len(added))

    def latex(self) -> str:
        r"""Return the LaTeX of all that the formulation shows, with no dollar signs.

        Examples
        --------
        >>> print(sf.hard_margin([0, 2], [-1, 1]).latex())
        \begin{aligned}
        \min_{\beta_0, \beta} \quad & \|\beta\|^2 \\
        ...
        """
        sections = self._sections()
        if len(sections) == 1:
            return sections[0][1]
        rows = [part for caption, block in sections for part in (rf"\text{{{caption}:}}", block)]
        if self._definition.why:
            rows.append(rf"\text{{{self._definition.why}}}")
        return "\\begin{array}{l}\n" + " \\\\[1ex]\n".join(rows) + "\n\\end{array}"

    def source(self) -> str:
        """Return the builder's code, ready to paste and edit.

        Examples
        --------
        >>> print(sf.hard_margin([0, 2], [-1, 1]).source())
        @sf.classifier
        def hard_margin(X, y):
        ...
        """
        code = source.ready_to_edit(self._definition.function, self._definition.kind)
        if code is None:
            raise SVMFormsError(
                f"Python kept no source for {self.name}. Define it in a file or a notebook."
            )
        added = self.problem.constraints[-self._added :] if self._added else []
        return code + "".join(f"# and subject to {' '.join(str(c).split())}\n" for c in added)

    def __repr__(self) -> str:
        sections = self._sections()
        parts = [self._heading()]
        for caption, block in sections:
            body = "\n".join(f"    {line}".rstrip() for line in plain(block).splitlines())
            parts.append(f"{caption}:\n{body}" if len(sections) > 1 else body)
        if len(sections) > 1 and self._definition.why:
            parts.append(self._definition.why)
        return "\n\n".join(parts)

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex()}\n$$"

    def _repr_markdown_(self) -> str:
        sections = self._sections()
        # In a code span, the user's names and values stay text.
        parts = [f"`{' '.join(self._heading().replace('`', ' ').split())}`"]
        for caption, block in sections:
            parts += [f"{caption}:"] * (len(sections) > 1) + [f"$$\n{block}\n$$"]
        if len(sections) > 1 and self._definition.why:
            parts.append(self._definition.why)
        return "\n\n".join(parts)

    def _heading(self) -> str:
        n, p = self.X.shape
        scale = "standardised " if self._task.data.standardized else ""
        return (
            f"{title(self.name, self.parameters)} on {n} points, {p} {scale}feature{'s' * (p != 1)}"
        )

    def _sections(self) -> list[tuple[str, str]]:
        """Return the titles and the LaTeX of the problem as stated, as solved, or both."""
        definition = self._definition
        sections = []
        if definition.statement:
            caption = "As stated, before the edit" if self._edited else "As stated"
            sections.append((caption, latex.aligned(definition.statement)))
        if definition.why or self._edited or not (definition.statement and definition.reduction):
            known = {"X": self.X, "y": self.y}
            sections.append(("As solved", latex.problem_latex(self.problem, known)))
        return sections

    def _build(self) -> cp.Problem:
        # Copies, so that a builder which works in place harms nothing.
        problem = self._definition.function(self.X.copy(), self.y.copy(), **self.parameters)
        if not isinstance(problem, cp.Problem):
            raise InputError(
                f"{self.name} returned {type(problem).__name__}. A builder must end with "
                "return cp.Problem(objective, constraints), and need not solve it."
            )
        _check_variables(problem, self.name, self.X.shape[1])
        return problem

    def _solve_as_it_stands(self, backend: Backend) -> Fit:
        try:
            fit = fit_as_it_stands(self._task, self.problem, backend)
        except (NoSolution, NotSeparableError) as error:
            self._raise_a_plainer_cause(error)
            raise
        if not (fit.certificate.ok and fit.beta.any()):
            self._raise_a_plainer_cause(None)
        return fit

    def _raise_a_plainer_cause(self, error: SVMFormsError | None) -> None:
        """Raise the unedited problem's error, or say that the classes overlap, if that is so."""
        if self._definition.reduction is not None:
            fit_common_form(self._task, self._definition.reduction, Backend())
        elif (
            isinstance(error, NoSolution)
            and error.infeasible
            and self._task.data.classes is not None
        ):
            try:
                solve_hinge(margin_program(self.X, self.y, cost=np.inf), Backend())
            except NotSeparableError as overlap:
                raise NotSeparableError(f"{error} {overlap}") from None


class _Variables(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise InputError(
            f"This problem has no variable named {name!r}. Use one of: {', '.join(vars(self))}."
        )


def _check_variables(problem: cp.Problem, builder: str, p: int) -> None:
    for name, size, declaration in ("beta0", 1, ""), ("beta", p, "X.shape[1], "):
        found = [variable for variable in problem.variables() if variable.name() == name]
        if len(found) != 1 or found[0].size != size:
            raise InputError(
                f"The problem of {builder} must use exactly one variable named {name!r}, of "
                f'size {size}. Declare it as cp.Variable({declaration}name="{name}"); in '
                "subject_to, take it from v."
            )
