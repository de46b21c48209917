"""A problem on given data, ready to be read, edited and solved."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms.builder import proposals, showing, source
from svmforms.builder.by_hand.answer import Prover
from svmforms.builder.by_hand.worked import Worked, require_a_small_problem, worked_solution
from svmforms.builder.definition import Definition
from svmforms.builder.duals.definition import DualDefinition, derive
from svmforms.builder.duals.derivation import Derivation, derivation_of
from svmforms.builder.duals.origin import Origin
from svmforms.builder.editing import Edit, Variables, copy_of, refuse_namesakes, unsolved_copy
from svmforms.builder.evaluation import Evaluator
from svmforms.builder.fitting import Namer, make_fit
from svmforms.builder.migration import migrated
from svmforms.builder.renaming import renamed
from svmforms.builder.run import Run, Task, call_and_look, name_variables
from svmforms.errors import (
    AccuracyWarning,
    InputError,
    SVMFormsError,
    TooLargeError,
)
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.targets import DETECTOR
from svmforms.reading.atoms import has_stand_in
from svmforms.reading.form import Reading
from svmforms.reading.notation import Display
from svmforms.reading.rewriting import with_its_matrices
from svmforms.results.candidate import Candidate
from svmforms.results.fit import ClassifierFit, Fit
from svmforms.solving.backend import CVXPY, FASTEST, Backend, load, names_of
from svmforms.solving.routes import is_lecture_sized, solve

EDITED = " (edited)"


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
        self, definition: Definition, task: Task, run: Run | None = None, added: int = 0
    ) -> None:
        self.definition = definition.for_task(task)
        self.task = task
        self.run = run or self.definition.run(task)
        self.added = added  # how many of the constraints came from subject_to
        #: The problem with all its matrices, once there is one.
        self._problem = None if has_stand_in(self.run.problem) else self.run.problem
        #: The latest answer, which `problem` takes in if its matrices are evaluated later.
        self._answer: tuple[list[Vector], list[Vector], bool] | None = None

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
        return np.asarray(self.task.data.X)

    @property
    def y(self) -> Vector:
        """The target, as the builder saw it: ±1 for two classes, and 0, 1, 2, … for many."""
        return self.task.data.y

    @property
    def problem(self) -> cp.Problem:
        """The literal cvxpy problem. After `solve`, it holds the answer."""
        if self._problem is None:
            self._problem = with_its_matrices(self.run.problem)
            if self._answer is not None:
                load(self._problem, *self._answer)
        return self._problem

    def solve(self, method: str = "auto", solver: str | None = None, **options: Any) -> Fit:
        """Solve the problem, polish the answer and certify it.

        Parameters
        ----------
        method : {"auto", "cvxpy", "structured"}
            "cvxpy" hands `problem` to a solver. "structured" is svmforms' own method for a penalty
            plus hinges, and for its dual, and is much faster on many rows. "auto" takes it for
            those beyond lecture size. Both end in the same polish and certificate.
        solver : str, optional
            Any solver that cvxpy has. The default is Clarabel. Naming one implies cvxpy.
        **options
            Passed to the solver.

        Returns
        -------
        ClassifierFit, RegressorFit, DetectorFit or JointFit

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
        return self.solve_with(Backend.named(method, solver, options))

    def evaluate(
        self, estimator: Any = None, /, *, beta0: Any = None, beta: Any = None, alpha: Any = None
    ) -> Candidate:
        """Measure your own answer against the optimum.

        The other variables, such as the slack, are set at their best. The result predicts, and
        `compare` and the plots take it as they take a fit.

        Parameters
        ----------
        estimator : optional
            A fitted scikit-learn estimator, such as ``SVC``, in place of the numbers. Or the fit
            of another formulation on the same data.
        beta0 : float or array-like, optional
            The intercept, or one for each class of a joint problem. By default the best.
        beta : array-like, optional
            The coefficients, on the scale of `X`. A joint problem has a column of them for each
            class, and a ball has its centre.
        alpha : array-like, optional
            In place of `beta`, a multiplier for each point. In regression it is signed.

        Returns
        -------
        Candidate
            With its ``objective``, whether it is ``feasible``, and its relative ``gap``.

        Examples
        --------
        >>> form = sf.soft_margin([0, 2], [-1, 1], C=1)
        >>> guess = form.evaluate(beta0=-0.5, beta=[0.5])
        >>> guess.objective, form.solve().objective, guess.gap, guess.feasible
        (1.125, 0.5, 1.25, True)
        """
        if estimator is not None and any(each is not None for each in (beta0, beta, alpha)):
            raise InputError(f"evaluate takes an estimator or numbers, not both. {proposals.USAGE}")
        return self.evaluator().measure(estimator, beta0=beta0, beta=beta, alpha=alpha)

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
        before = unsolved_copy(self.problem)
        variables = dict(zip(names_of(before), before.variables(), strict=True))

        try:
            result, seen = call_and_look(constraints, Variables(**variables))
        except InputError:
            raise
        except (ValueError, IndexError, TypeError) as error:
            raise InputError(
                f"The function failed: {error}. Index a variable by position from 0, {example}."
            ) from error
        added = list(result) if isinstance(result, Iterable) else [result]
        if not all(isinstance(each, cp.Constraint) for each in added):
            raise InputError(f"The function must return cvxpy constraints, {example}.")
        problem = cp.Problem(before.objective, before.constraints + added)
        refuse_namesakes(problem, before.variables())
        name_variables(problem.variables(), seen, taken=self.task.arguments)
        task = replace(self.task, name=self.name.removesuffix(EDITED) + EDITED)
        run = replace(self.run, problem=problem)
        return Formulation(self.definition, task, run, self.added + len(added))

    def rename(self, **names: str) -> Formulation:
        """Return the same problem in other letters. This one does not change.

        Its dual, its derivation, its worked solution, ``kkt()`` and ``exact()`` all use them, and
        so do ``fit.variables`` and `subject_to`. A fit's attributes, such as ``beta``, stay.

        Parameters
        ----------
        **names : str
            The new name of a variable, a parameter or a multiplier. Spell out a Greek letter.

        Returns
        -------
        Formulation

        Examples
        --------
        >>> sf.soft_margin([0, 2], [-1, 1], C=1).rename(beta="w", beta0="b", e="xi")
        soft_margin with C=1 on 2 points, 1 feature
        <BLANKLINE>
            minimize    ½ ‖w‖² + C Σᵢ ξᵢ
            subject to  yᵢ (b + xᵢᵀw) ≥ 1 - ξᵢ, i = 1, …, n
                        ξᵢ ≥ 0, i = 1, …, n
        """
        return Formulation(*renamed(self.definition, self.task, self.run, names), self.added)

    def dual(self, kernel: Any = None, *, indefinite: str = "raise") -> Formulation:
        """Derive the Lagrange dual, and simplify it as a person would.

        Its fit has this formulation's f, recovered from the dual's answer.

        Parameters
        ----------
        kernel : callable, optional
            One of `svmforms.kernels`, or a function of two matrices, to take the place of the
            inner products of the rows. That is the kernel trick.
        indefinite : {"raise", "clip", "local"}
            As in `svc_dual`.

        Returns
        -------
        Formulation

        Raises
        ------
        InputError
            If the problem has an atom that the derivation does not cover. With a kernel, also if
            the data appear other than through inner products.

        Examples
        --------
        >>> form = sf.soft_margin([0, 1, 3], [-1, 1, 1], C=5)
        >>> form.dual()
        soft_margin (dual) with C=5 on 3 points, 1 feature
        ...
        >>> form.dual().solve().variables["alpha"]
        array([2., 2., 0.])
        """
        origin, primal = self._as_a_primal()
        return Formulation(*derive(origin, primal, self.task, kernel, indefinite))

    def lagrangian(self) -> Derivation:
        """Show how the dual is derived, step by step.

        Returns
        -------
        Derivation
            The Lagrangian, stationarity in each variable, the dual function and the dual problem.
            It displays as a formulation does, and has ``steps`` and ``latex()``.

        Examples
        --------
        >>> print(sf.hard_margin([[0, 0], [2, 2], [3, 1]], [-1, 1, 1]).lagrangian())
        The dual of hard_margin on 3 points, 2 features
        ...
        """
        return derivation_of(*self._as_a_primal(), self.task)

    def worked(self) -> Worked:
        """Solve a small problem by hand, as a model answer would.

        Returns
        -------
        Worked
            The problem and its dual in numbers, the KKT conditions, the support vectors, the
            equations that follow, a check and the answer. It has ``steps`` and ``latex()``.

        Raises
        ------
        InputError
            If the problem has no exact answer. See `Fit.exact`.
        TooLargeError
            Beyond 30 points, or 10 features.

        Examples
        --------
        >>> sf.hard_margin([[0, 0], [1, 2], [3, 3]], [-1, 1, 1]).worked().steps[5]
        6. The equations
        <BLANKLINE>
        The constraints that are just met give:
        <BLANKLINE>
            point 1  β₀ = -1
            point 2  β₀ + β₁ + 2 β₂ = 1
        ...
        """
        require_a_small_problem(self.task)
        twin = Formulation(self.definition, self.task, copy_of(self.run), self.added)
        is_derived = isinstance(self.definition, DualDefinition) and not self.added
        fit = twin.solve_quietly(Backend(method="auto"))
        return worked_solution(fit, self._display(), is_derived)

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
        if isinstance(self.definition, DualDefinition):
            raise SVMFormsError(
                f"{self.name} was derived, so it has no source. Its cvxpy problem is `problem`, "
                "and subject_to edits it."
            )
        code = source.ready_to_edit(self.definition.function, self.task.data.kind)
        if code is None:
            raise SVMFormsError(
                f"Python kept no source for {self.name}. Define it in a file or a notebook."
            )
        added = self.problem.constraints[-self.added :] if self.added else []
        return code + "".join(f"# and subject to {' '.join(str(c).split())}\n" for c in added)

    def __getattr__(self, name: str) -> Any:
        on_fit = name in ClassifierFit.__dataclass_fields__ or hasattr(ClassifierFit, name)
        hint = f" The fit has it: use form.solve().{name}." if on_fit and name[0] != "_" else ""
        raise AttributeError(f"A Formulation has no attribute {name!r}.{hint}")

    def __getstate__(self) -> dict[str, Any]:
        task = {name: value for name, value in vars(self.task).items() if name != "function"}
        # cvxpy's objects open only in a like release of cvxpy, so they are left out if they can be.
        is_needed = self.name.endswith(EDITED) or not self.definition.is_repeatable(self.task)
        return {
            "definition": self.definition,
            "task": task,
            "run": copy_of(self.run) if is_needed else None,
            "added": self.added,
            "answer": self._answer,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = state if "run" in state else migrated(state)
        definition = state["definition"]
        task = Task(**state["task"] | {"function": definition.on_data})
        # A copy has new ids. The stored ones may be those of other variables in this process.
        run = state["run"] and copy_of(state["run"])
        Formulation.__init__(self, definition, task, run, state["added"])
        self._answer = state["answer"]
        if self._answer is not None and self._problem is not None:
            load(self._problem, *self._answer)

    def __repr__(self) -> str:
        return self._display().text(getattr(sys.stdout, "encoding", None))

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex()}\n$$"

    def _repr_markdown_(self) -> str:
        return self._display().markdown()

    def _display(self) -> Display:
        return showing.display_of(self.definition, self.task, self.run, self.added)

    def reading(self, method: str = "auto") -> Reading:
        """Read the problem as it is now. This is for svmforms' own packages.

        Where this method would not hand it to cvxpy, stand-ins for its matrices may do.
        """
        is_small = is_lecture_sized(self.task.data.X, has_kernel=True)
        is_literal = method == CVXPY or (method == "auto" and is_small)
        if self._problem is None and not is_literal:
            return self.task.read_with_stand_ins(self.run.problem) or self.task.read(
                self.problem, self.added
            )
        return self.task.read(self.problem, self.added)

    def evaluator(self) -> Evaluator:
        """Solve once, to measure any number of candidates. This is for svmforms' own packages."""
        # A copy is solved, so that `problem` keeps what it holds.
        twin = Formulation(self.definition, self.task, copy_of(self.run), self.added)
        optimum = twin.solve_quietly(Backend(method=FASTEST))
        return Evaluator(self.task, twin.reading(), optimum, self._namer())

    def solve_with(self, backend: Backend) -> Fit:
        """Solve, and warn if the answer is not certified. This is for svmforms' own packages."""
        fit = self.solve_quietly(backend)
        proof = fit.certificate
        if not proof.ok:
            advice = (
                " Standardised data and milder parameters often help." if proof.is_numerical else ""
            )
            warnings.warn(
                f"The answer to {self.name} is not certified as optimal: "
                f"{fit.certificate.reason}.{advice}",
                AccuracyWarning,
                stacklevel=3,
            )
        elif fit.is_flat and self.task.data.kind == DETECTOR:
            warnings.warn(f"In {self.name}, {fit.FLAT}.", stacklevel=3)
        return fit

    def solve_quietly(self, backend: Backend) -> Fit:
        """Solve, and leave any warning to the caller. This is for svmforms' own packages."""
        reading = self.reading(backend.method)
        solving = partial(solve, reading, backend, lambda: self.task.read(self.problem, self.added))
        try:
            solution = self.definition.solve(self.task, self.run, reading, solving, self.added)
        except MemoryError:
            raise TooLargeError(
                f"There is not enough memory to solve {self.name} on {len(self.y):,} points. "
                "Use a sample of the rows, or fewer features."
            ) from None
        self._answer = solution.values, solution.duals, solution.certificate.ok
        if self._problem is not None:
            load(self._problem, *self._answer, solution.objective)
        problem = self._problem or reading.problem
        fit = make_fit(self.task, problem, solution, reading, self._namer())
        vars(fit)["prover"] = Prover.of(self.definition, self.task, self.run, self.added, reading)
        return fit

    def _namer(self) -> Namer | None:
        return Namer.of(self.definition, self.task, self.run, self.added)

    def _as_a_primal(self) -> tuple[Origin, Run]:
        edit = Edit.of(self.problem, self.added) if self.added else None
        primal = Run(unsolved_copy(self.problem), self.run.arrays)
        return Origin(self.definition, edit, self.task.classify), primal
