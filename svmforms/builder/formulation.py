"""A problem on given data, ready to be read, edited and solved."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms.builder import showing, source
from svmforms.builder.definition import Definition
from svmforms.builder.editing import Variables, unsolved_copy
from svmforms.errors import (
    AccuracyWarning,
    InputError,
    NotSeparableError,
    SVMFormsError,
    TooLargeError,
)
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.reading.notation import Display
from svmforms.results.certificate import TOLERANCE
from svmforms.results.fit import ClassifierFit, Fit
from svmforms.routes import as_it_stands
from svmforms.routes.method import choose, has_structure, require_room_in_cvxpy
from svmforms.routes.shape import shape_of
from svmforms.routes.task import Literal, Task, make_fit
from svmforms.solving.backend import Backend
from svmforms.solving.general import NoSolution
from svmforms.solving.hinge import margin_program, solve_hinge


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
        self.definition = definition
        self.task = task
        self._problem = edited
        self._edited = edited is not None
        self.added = added  # how many of the constraints came from subject_to
        self._answer: tuple[Literal, bool] | None = None
        if definition.route is None and edited is None:
            self._problem = self._build()  # so that a mistake shows on the line that made it

    @property
    def name(self) -> str:
        """The builder's name."""
        return self.task.name

    @property
    def parameters(self) -> dict[str, Any]:
        """The builder's parameters, by name."""
        return dict(self.task.parameters)

    @property
    def X(self) -> Matrix:
        """The features, as the builder saw them."""
        return self.task.data.X

    @property
    def y(self) -> Vector:
        """The target, as the builder saw it: ±1 for a classifier."""
        return self.task.data.y

    @property
    def problem(self) -> cp.Problem:
        """The literal cvxpy problem. After `solve`, it holds the answer."""
        if self._problem is None:
            self._problem = self._build()
            if self._answer is not None:
                literal, certified = self._answer
                literal.load_into(self._problem, certified)
        return self._problem

    def solve(self, method: str = "auto", solver: str | None = None, **options: Any) -> Fit:
        """Solve the problem, polish the answer and certify it.

        Parameters
        ----------
        method : {"auto", "cvxpy", "structured"}
            "structured" is svmforms' own solver for the built-in problems, and is much faster on
            many rows. "auto" takes it for those beyond lecture size, and cvxpy for the rest.
            Both end in the same polish and certificate.
        solver : str, optional
            Any solver that cvxpy has. The default is Clarabel. Naming one implies cvxpy.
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
        fit = self._solve(Backend.named(method, solver, options))
        if not fit.certificate.ok:
            advice = " Standardised data and milder parameters often help." * (
                max(fit.certificate.residual, fit.certificate.gap) > TOLERANCE
                or fit.certificate.reason.endswith("rounding")
            )
            warnings.warn(
                f"The answer to {self.name} is not certified as optimal: "
                f"{fit.certificate.reason}.{advice}",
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
        objective, kept = unsolved_copy(self.problem)
        variables = cp.Problem(objective, kept).variables()

        try:
            result = constraints(Variables(**{each.name(): each for each in variables}))
        except InputError:
            raise
        except (ValueError, IndexError, TypeError) as error:
            raise InputError(
                f"The function failed: {error}. Index a variable by position from 0, {example}."
            ) from error
        added = list(result) if isinstance(result, Iterable) else [result]
        if not all(isinstance(each, cp.Constraint) for each in added):
            raise InputError(f"The function must return cvxpy constraints, {example}.")
        problem = cp.Problem(objective, kept + added)
        shape_of(self.task, problem)
        name = self.name if self._edited else f"{self.name} (edited)"
        task = replace(self.task, name=name)
        return Formulation(self.definition, task, problem, self.added + len(added))

    def latex(self) -> str:
        r"""Return the LaTeX of all that the formulation shows, with no dollar signs.

        Examples
        --------
        >>> print(sf.hard_margin([0, 2], [-1, 1]).latex())
        \begin{aligned}
        \min_{\beta_0, \beta} \quad & \|\beta\|^2 \\
        ...
        """
        return self._display().latex()

    def source(self) -> str:
        """Return the builder's code, ready to paste and edit.

        Examples
        --------
        >>> print(sf.hard_margin([0, 2], [-1, 1]).source())
        @sf.classifier
        def hard_margin(X, y):
        ...
        """
        decorator = "classifier" if self.task.classify else "regressor"
        code = source.ready_to_edit(self.definition.function, decorator)
        if code is None:
            raise SVMFormsError(
                f"Python kept no source for {self.name}. Define it in a file or a notebook."
            )
        added = self.problem.constraints[-self.added :] if self.added else []
        return code + "".join(f"# and subject to {' '.join(str(c).split())}\n" for c in added)

    def __getattr__(self, name: str) -> Any:
        on_fit = name in ClassifierFit.__dataclass_fields__ or hasattr(ClassifierFit, name)
        hint = f" The fit has it: use form.solve().{name}." * (on_fit and name[0] != "_")
        raise AttributeError(f"A Formulation has no attribute {name!r}.{hint}")

    def __repr__(self) -> str:
        return self._display().text(getattr(sys.stdout, "encoding", None))

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex()}\n$$"

    def _repr_markdown_(self) -> str:
        return self._display().markdown()

    def _display(self) -> Display:
        return showing.display_of(self.definition, self.task, self._problem, self.added)

    def _build(self) -> cp.Problem:
        require_room_in_cvxpy(self.task)
        # Copies, so that a builder which works in place harms nothing.
        problem = self.definition.function(self.X.copy(), self.y.copy(), **self.task.arguments)
        if not isinstance(problem, cp.Problem):
            raise InputError(
                f"{self.name} returned {type(problem).__name__}. A builder must end with "
                "return cp.Problem(objective, constraints), and need not solve it."
            )
        shape_of(self.task, problem)
        return problem

    @property
    def has_structure(self) -> bool:
        """Whether ``method="structured"`` can solve it."""
        return has_structure(self.task, self.definition.route is not None and not self._edited)

    def _solve(self, backend: Backend) -> Fit:
        """Solve, and leave any warning to the caller."""
        route = None if self._edited else self.definition.route
        task, backend = choose(self.task, backend, built_in=route is not None)
        if route is None:
            return self._solve_as_it_stands(backend)
        try:
            with backend.threads():
                outcome, literal = route(task, backend)
                fit = make_fit(task, outcome, backend.method)
        except MemoryError:
            raise TooLargeError(
                f"There is not enough memory to solve {self.name} on {len(self.y):,} points. "
                "Use a sample of the rows, or fewer features."
            ) from None
        self._answer = literal, fit.certificate.ok
        if self._problem is not None:
            literal.load_into(self._problem, fit.certificate.ok)
        return fit

    def _solve_as_it_stands(self, backend: Backend) -> Fit:
        try:
            task, outcome = as_it_stands.solve(self.task, self.problem, backend)
        except (NoSolution, NotSeparableError) as error:
            self._raise_a_plainer_cause(error)
            raise
        if not (outcome.certificate.ok and outcome.plane.beta.any()):
            self._raise_a_plainer_cause(None)
        return make_fit(task, outcome, backend.method)

    def _raise_a_plainer_cause(self, error: SVMFormsError | None) -> None:
        """Raise the unedited problem's error, or say that the classes overlap, if that is so."""
        if self.definition.route is not None:
            try:
                self.definition.route(self.task, Backend())
            except SVMFormsError as unedited:
                unedited.args = (f"{unedited} That is before the edit, which may need more slack.",)
                raise unedited from None
        elif isinstance(error, NoSolution) and error.infeasible and self.task.classify:
            try:
                solve_hinge(margin_program(self.X, self.y, cost=np.inf), Backend())
            except NotSeparableError as overlap:
                raise NotSeparableError(f"{error} {overlap}") from None
