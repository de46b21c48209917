"""The ways to solve a problem, in the order in which they are tried.

Each route returns a solution, or declines with a reason. The last one takes any convex problem.
Whichever route finds the answer, `kkt.Conditions` holds it to the problem as it is shown.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np

from svmforms import kernels
from svmforms.errors import (
    BudgetError,
    InputError,
    NotConvexError,
    NotSeparableError,
    SVMFormsError,
    TooLargeError,
)
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.blocks import BlockKernel
from svmforms.inputs.gram import TrainedKernel
from svmforms.inputs.sparse import SparseRows
from svmforms.inputs.targets import CLASSIFIER
from svmforms.reading.affine import Unreadable
from svmforms.reading.atoms import has_stand_in
from svmforms.reading.dual import Dual
from svmforms.reading.form import JOINT, Optimum, Reading
from svmforms.reading.joint import Joint
from svmforms.reading.outline import Outline
from svmforms.reading.primal import Primal
from svmforms.results.certificate import TOLERANCE, Certificate, judge
from svmforms.results.solution import Model, Solution
from svmforms.solving.backend import CVXPY, STRUCTURED, Attempt, Backend, dual_value, value_of
from svmforms.solving.conic.primal import solve_primal
from svmforms.solving.conic.program import Translation
from svmforms.solving.conic.solver import ConicSolution, NoSolution
from svmforms.solving.hinge.program import hard_margin_program
from svmforms.solving.hinge.solver import HingeSolution, Start, solve_hinge
from svmforms.solving.joint import JointProgram, joint_program_of, solve_joint
from svmforms.solving.kernel.indefinite import stationary_point
from svmforms.solving.kernel.solver import solve_from_the_gram_matrix
from svmforms.solving.kkt import Conditions
from svmforms.solving.nu import within_range
from svmforms.solving.reduction import Reduction, reduction_of
from svmforms.solving.smooth import SmoothProgram, smooth_program_of, solve_smooth
from svmforms.solving.threads import one_thread

#: Up to these sizes a fit is lecture-sized, and cvxpy takes about a fifth of a second at most.
LECTURE_ROWS, LECTURE_ENTRIES, LECTURE_KERNEL_ROWS = 1_000, 50_000, 400

#: cvxpy needs about 250 bytes for each entry of X.
MOST_ENTRIES_IN_CVXPY = 10_000_000

#: The eigenvectors of a Gram matrix of so many rows take a fraction of a second.
MOST_ROWS_DECOMPOSED = 600

RESCALED = "the solver's answer was of no use, so the rescaled problem was solved instead"
LEAVES_SOME_OUT = "it has a constraint that the common form cannot hold"


class Declined(NamedTuple):
    """Why a route gave no solution."""

    reason: str
    has_failed: bool = False  # whether it ran, and its answer did not pass the check


#: From a route that is for quite another kind of problem, and so needs no mention.
NO_CONCERN = Declined("")

Program = TypeVar("Program")


@dataclass(eq=False)
class Job:
    """A problem to solve, with the work that its routes share."""

    reading: Reading
    backend: Backend
    read_in_full: Callable[[], Reading]  # with its Gram matrix, where `reading` has a stand-in
    #: Why the problem has no solution even without some of its constraints.
    refusal: SVMFormsError | None = None

    @cached_property
    def recognised(self) -> Reduction | Declined:
        """The problem in the common form, which may leave some constraints out."""
        return _tried(reduction_of, self.reading)

    @cached_property
    def smooth(self) -> SmoothProgram | Declined:
        """The problem as a smooth loss and a penalty."""
        is_open = isinstance(self.recognised, Declined) and isinstance(self.reading.form, Primal)
        return _tried(smooth_program_of, self.reading) if is_open else NO_CONCERN

    @cached_property
    def joint(self) -> JointProgram | Declined:
        """The problem as a ridge and hinges for many classes."""
        is_joint = isinstance(self.reading.form, Joint)
        return _tried(joint_program_of, self.reading) if is_joint else NO_CONCERN

    @property
    def reduction(self) -> Reduction | Declined:
        """The problem in the common form, unless its margin has no limit."""
        found = self.recognised
        if isinstance(found, Declined) or not found.total:
            return found
        most = np.bincount(found.sign < 0, found.c).min()  # that the α of each sign can add up to
        is_within = found.total < most * (1 - TOLERANCE)
        return found if is_within else Declined("its α must all be at their bounds, or past them")

    @property
    def structure(self) -> Reduction | Declined:
        """The same, if it leaves nothing out."""
        is_partial = isinstance(self.reduction, Reduction) and self.reduction.is_relaxation
        return Declined(LEAVES_SOME_OUT) if is_partial else self.reduction

    @cached_property
    def literal(self) -> Job:
        """The job with all of the problem's matrices, as cvxpy needs it."""
        if not has_stand_in(self.reading.problem):
            return self
        return Job(self.read_in_full(), self.backend, self.read_in_full)

    @cached_property
    def attempt(self) -> Attempt:
        """The answer of cvxpy's solver to the problem as it is shown."""
        size = self.reading.X.size
        if size > MOST_ENTRIES_IN_CVXPY:
            raise TooLargeError(
                f"The features have {size:,} entries, and the limit for a problem in cvxpy "
                f"is {MOST_ENTRIES_IN_CVXPY:,}. Use a sample of the rows, or a problem of hinges "
                "with method='structured'."
            )
        return self.backend.attempt(self.reading.problem)

    def structured(self, program: Program | Declined) -> Program | Declined:
        """Return what has been recognised, unless cvxpy is to find the first answer."""
        method, reading = self.backend.method, self.reading
        if method == CVXPY and program is not NO_CONCERN:
            return Declined("cvxpy was asked for")
        rivals = int(reading.y.max()) if isinstance(reading.form, Joint) else 1
        is_small = is_lecture_sized(reading.X, reading.kernel is not None, rivals)
        if method == "auto" and is_small and not isinstance(program, Declined):
            return Declined("the problem is small enough to hand to cvxpy as it is")
        return program


def by_convex_concave_steps(job: Job) -> Solution | Declined:
    """Find a stationary point under an indefinite kernel, which cvxpy would refuse."""
    reading, kernel = job.reading, job.reading.kernel
    is_local = kernel is not None and kernel.local
    if not is_local or isinstance(job.structure, Declined) or job.structure.total:
        return NO_CONCERN
    assert kernel is not None
    if not isinstance(reading.form, Dual):
        raise NotConvexError(
            "With an indefinite kernel the penalty has no floor, so there is no point to find. "
            'Pass indefinite="clip", or use svc_dual or svr_dual.'
        )
    with one_thread():
        solved = stationary_point(job.structure.program(reading.features), kernel)
        return _checked(reading, job.structure, solved)


def by_a_whole_path(job: Job) -> Solution | Declined:
    """Polish and check the answer that a whole path has for this problem."""
    near = job.backend.near
    return NO_CONCERN if near is None or near.alpha is None else by_interior_point(job)


def by_smo(job: Job) -> Solution | Declined:
    """Solve the common form's dual from the Gram matrix."""
    reading, reduction = job.reading, job.structured(job.structure)
    if isinstance(reduction, Declined):
        return reduction
    kernel = gram_matrix_for(reading, reduction)
    if kernel is None:
        return Declined("the problem is better solved in its features than from a Gram matrix")
    X: object = reading.X
    is_whole = not isinstance(X, SparseRows) or X.can_be_filled
    has_features = is_whole if kernel.is_linear else len(reading.y) <= MOST_ROWS_DECOMPOSED
    with one_thread():
        solved = solve_from_the_gram_matrix(
            reduction, kernel, not (has_features or reduction.total)
        )
        if solved is None:  # The features keep more digits, and so can settle it.
            return Declined("the Gram matrix left a doubt, which the features can settle")
        return _checked(replace(reading, kernel=reading.kernel and kernel), reduction, solved)


def by_interior_point(job: Job) -> Solution | Declined:
    """Solve the common form in its features."""
    reduction = job.structured(job.structure)
    if isinstance(reduction, Declined):
        return reduction
    with one_thread():
        solved = _polished(job.reading, reduction, job.backend.near)
        return _checked(job.reading, reduction, solved)


def by_newton(job: Job) -> Solution | Declined:
    """Solve a smooth loss."""
    return _by_a_solver(job.reading, job.structured(job.smooth), solve_smooth)


def by_joint_interior_point(job: Job) -> Solution | Declined:
    """Solve a joint problem of hinges."""
    return _by_a_solver(job.reading, job.structured(job.joint), solve_joint)


def by_cvxpy_in_the_common_form(job: Job) -> Solution | Declined:
    """Polish the answer of cvxpy's solver in the common form."""
    if not isinstance(job.structured(job.structure), Declined):
        return NO_CONCERN  # The structured method has ended in this polish already.
    reading, reduction = job.literal.reading, job.literal.reduction
    if isinstance(reduction, Declined):
        return reduction
    attempt, outline = job.literal.attempt, reduction.form.outline
    with one_thread() if reading.kernel else nullcontext():
        with np.errstate(all="ignore"):  # A start that overflows is passed over.
            x = outline.point([each.value for each in outline.variables])
            start = reduction.start(x, reading.features) if attempt.standard else None
        try:
            solved = _polished(reading, reduction, start or job.backend.near)
        except (NotSeparableError, BudgetError) as error:
            if not reduction.is_relaxation:
                raise
            job.refusal = error
            return Declined(LEAVES_SOME_OUT)
        solution = _checked(reading, reduction, solved)
    if isinstance(solution, Declined):
        return Declined(LEAVES_SOME_OUT) if reduction.is_relaxation else solution
    detour = "" if solved.used_start else RESCALED
    return replace(solution, method=CVXPY, raw=attempt.raw, detour=detour)


def by_cvxpy_as_a_smooth_loss(job: Job) -> Solution | Declined:
    """Polish the answer of cvxpy's solver by Newton's method on f alone."""
    program, reading = job.smooth, job.reading
    if isinstance(program, Declined) or job.structured(program) is program:
        return NO_CONCERN  # Newton's method has had its turn.
    attempt, outline = job.literal.attempt, job.literal.reading.outline
    assert outline is not None
    x = outline.point([each.value for each in outline.variables]) if attempt.standard else None
    solution = _by_a_solver(reading, program, partial(solve_smooth, start=x))
    if isinstance(solution, Declined):
        return Declined(solution.reason)
    return replace(solution, method=CVXPY, raw=attempt.raw, detour=RESCALED if x is None else "")


def by_cvxpy_as_it_stands(job: Job) -> Solution:
    """Polish the answer of cvxpy's solver in cvxpy's own standard form."""
    reading, refusal = job.literal.reading, job.refusal
    try:
        solution = _in_the_standard_form(reading, job.literal.attempt, job.backend)
    except (NoSolution, NotSeparableError) as error:
        if refusal is None:
            if isinstance(error, NoSolution) and isinstance(job.recognised, Declined):
                _explain_an_overlap(reading, error)
            raise
    else:
        has_beta = solution.model is None or solution.model.length != 0
        is_credible = solution.certificate.ok or isinstance(reading.form, Dual)
        if refusal is None or (has_beta and is_credible):
            return solution
    refusal.args = (f"{refusal} That is before the other constraints, which may need more slack.",)
    raise refusal from None


class Route(NamedTuple):
    """A way to solve a problem, and the words for it in ``fit.route``."""

    run: Callable[[Job], Solution | Declined]
    solver: str  # in which {} stands for the name of cvxpy's
    polish: str = ""


ACTIVE_SET, NEWTON = ", with an active-set polish", ", with a polish by Newton's method"
ROUTES = [
    Route(by_convex_concave_steps, "the convex-concave procedure", ACTIVE_SET),
    Route(by_a_whole_path, "following the whole path", ACTIVE_SET),
    Route(by_smo, "SMO", ACTIVE_SET),
    Route(by_interior_point, "the interior-point method", ACTIVE_SET),
    Route(by_newton, "Newton's method"),
    Route(by_joint_interior_point, "the interior-point method for many classes", ACTIVE_SET),
    Route(by_cvxpy_in_the_common_form, "{} in the common form", ACTIVE_SET),
    Route(by_cvxpy_as_a_smooth_loss, "{} as a smooth loss", NEWTON),
    Route(by_cvxpy_as_it_stands, "{} on the problem as it stands", NEWTON),
]


def solve(reading: Reading, backend: Backend, read_in_full: Callable[[], Reading]) -> Solution:
    """Solve a problem by the first route that accepts it.

    Parameters
    ----------
    reading : Reading
        The problem.
    backend : Backend
        The user's choice of method and solver.
    read_in_full : callable
        Reads the problem with its Gram matrix built, in case `reading` has only a stand-in for it.
    """
    job = Job(reading, backend, read_in_full)
    nu = job.recognised.nu if isinstance(job.recognised, Reduction) else None
    if nu is None:
        return _by_the_routes(job)
    return within_range(reading, nu, partial(_by_the_routes, job))


def is_lecture_sized(X: Matrix, has_kernel: bool, rivals: int = 1) -> bool:
    """Say whether a single fit on the rows X goes to cvxpy. Each counts once for each rival."""
    most_rows = LECTURE_KERNEL_ROWS if has_kernel else LECTURE_ROWS
    return rivals * len(X) <= most_rows and rivals * X.size <= LECTURE_ENTRIES


def gram_matrix_for(reading: Reading, reduction: Reduction) -> BlockKernel | None:
    """Return the kernel in blocks, if the structured method is to work from its Gram matrix."""
    kernel = reading.kernel or TrainedKernel(kernels.linear(), reading.X)
    is_possible = kernel.needs_no_check and reduction.needs_only_inner_products
    return BlockKernel(kernel) if is_possible and not kernel.has_few_features else None


def _by_the_routes(job: Job) -> Solution:
    programs = (job.structure, job.smooth, job.joint) if job.backend.method == STRUCTURED else ()
    reasons = [each.reason for each in programs if isinstance(each, Declined)]
    if programs and len(reasons) == len(programs):
        raise InputError(
            "method='structured' is for a penalty plus hinges or a smooth loss, and for the duals "
            "of hinges. This problem is none of them as it stands, since "
            f"{', and '.join(filter(None, dict.fromkeys(reasons)))}. Leave method= out."
        )
    declined: dict[Declined, list[str]] = {}
    for route in ROUTES:
        result, solver = route.run(job), route.solver.format(job.backend.name)
        if isinstance(result, Solution):
            break
        declined.setdefault(result, []).append(solver)
    assert isinstance(result, Solution)
    reasons = [
        f"{', nor by '.join(names)}, as {why.reason}"
        for why, names in declined.items()
        if why.reason
    ]
    words = f"Solved by {solver}{route.polish}."
    words += f" It was not solved by {'. Nor was it solved by '.join(reasons)}." if reasons else ""
    failures = [f"{why.reason}, so it was solved by {solver}" for why in declined if why.has_failed]
    return replace(result, route=words, detour=failures[0] if failures else result.detour)


def _tried(recognise: Callable[[Reading], Program], reading: Reading) -> Program | Declined:
    try:
        return recognise(reading)
    except Unreadable as error:
        return Declined(str(error))


def _failed(reason: str) -> Declined:
    return Declined(f"the short cut failed its check, as {reason}", has_failed=True)


def _by_a_solver(
    reading: Reading, program: Program | Declined, solver: Callable[[Reading, Program], Optimum]
) -> Solution | Declined:
    """Run a solver that answers in the problem's own variables, and check what it gives."""
    if isinstance(program, Declined):
        return program
    outline, form = reading.outline, reading.form
    assert outline is not None
    assert form is not None
    with one_thread():
        try:
            optimum = solver(reading, program)
        except np.linalg.LinAlgError:
            return _failed("its equations are singular")
        if not optimum.certificate.ok:
            return _failed(optimum.certificate.reason)
        values = outline.values(outline.completed(optimum.x))
        conditions = Conditions(outline, values, optimum.multipliers)
        certificate, x = _as_shown(optimum.certificate, conditions), conditions.x
        optimum = Optimum(x, conditions.multipliers, certificate, *optimum[3:])
        model, certificate = form.model(reading, optimum)
    if not certificate.ok:
        return _failed(certificate.reason)
    return _structured_solution(x, conditions, certificate, model)


def _structured_solution(
    x: Vector, conditions: Conditions, certificate: Certificate, model: Model
) -> Solution:
    outline = conditions.outline
    return Solution(
        values=outline.values(x),
        duals=outline.duals(conditions.multipliers),
        objective=outline.sense * float(outline.objective.at(x)[0]) + 0.0,
        certificate=certificate,
        method=STRUCTURED,
        model=model,
        multipliers=conditions.multipliers,
    )


def _as_shown(certificate: Certificate, conditions: Conditions) -> Certificate:
    """Add to a solver's own certificate the KKT conditions of the problem as it is shown."""
    # An atom for which cvxpy has no gradient gives NaN, and leaves the certificate alone.
    worst = {f"{k} in the shown problem": v for k, v in conditions.worst().items() if v > 0}
    verdict = judge(0.0, {"a KKT condition": certificate.residual} | worst)
    return replace(certificate.doubted(verdict.reason), residual=verdict.residual)


def _polished(reading: Reading, reduction: Reduction, start: Start | None) -> HingeSolution:
    """Solve in the features: from the start if that leads to a certificate, or else afresh."""
    program = reduction.program(reading.features)
    try:
        if start is not None:
            solved = solve_hinge(program, start, with_costs=reading.classify)
            if solved.certificate.ok:
                return solved
        return solve_hinge(replace(program, is_disposable=True), with_costs=reading.classify)
    except NotSeparableError as error:
        if isinstance(reading.form, Dual) and reading.form.gain == 0:
            raise NotSeparableError(f"The hulls overlap, as sf.plot.hulls shows. {error}") from None
        raise


def _checked(reading: Reading, reduction: Reduction, solved: HingeSolution) -> Solution | Declined:
    """Hold the common form's answer to the problem as it is shown."""
    assert reading.outline is not None
    outline, own = reading.outline, solved.certificate
    if reduction.has_rho and reading.classify and not (solved.rho > 0 and solved.beta.any()):
        return Declined("its margin has no width")
    is_edited = reduction.is_relaxation or reduction.has_constraints
    has_a_total = bool(reduction.total)
    reduction, solved = reduction.settled(solved)
    x, conditions, stretch = _restored(outline, reduction, solved)
    shown = {f"{name} in the shown problem": breach for name, breach in conditions.worst().items()}
    verdict = judge(own.gap, {"a KKT condition": own.residual} | shown)
    if not verdict.ok and (own.ok or is_edited or has_a_total):
        return _failed(verdict.reason)
    if reduction.is_relaxation and not _whole_range_is_allowed(outline, reduction, solved):
        return Declined(LEAVES_SOME_OUT)
    if reading.kernel and reading.kernel.local:  # Then αᵀKα is not the ‖β‖² that x has for it.
        x = conditions.x
    certificate = replace(own, residual=verdict.residual)
    model, certificate = reduction.model(reading, solved, x, stretch, certificate)
    if has_a_total and not certificate.ok:
        return _failed(certificate.reason)
    model = replace(model, equivalents=None) if is_edited else model
    return _structured_solution(x, conditions, certificate, model)


def _restored(
    outline: Outline, reduction: Reduction, solved: HingeSolution
) -> tuple[Vector, Conditions, float]:
    """Return x, its conditions, and the multiple that the problem's f is of the common form's."""
    x, multipliers, stretch = reduction.restore(solved)
    for rows in outline.rows:
        if rows.is_bound or rows.defines:  # Stationarity gives these, as it gives C − α.
            own = multipliers[rows.numbers]
            own[own == 0] = np.nan
    x = outline.completed(x)
    return x, Conditions(outline, outline.values(x), multipliers), stretch


def _whole_range_is_allowed(outline: Outline, reduction: Reduction, solved: HingeSolution) -> bool:
    """Say whether the constraints that were left out also hold at both ends of β₀'s range."""
    for move in (-solved.beta0_radius, solved.beta0_radius) if solved.beta0_radius else ():
        residual = solved.residual - move * solved.sign
        residual[np.abs(residual) <= TOLERANCE * abs(move)] = 0.0
        moved = replace(solved, f_at_centre=solved.f_at_centre + move, residual=residual)
        if not judge(0.0, _restored(outline, reduction, moved)[1].worst()).ok:
            return False
    return True


def _in_the_standard_form(reading: Reading, attempt: Attempt, backend: Backend) -> Solution:
    """Polish the solver's attempt, hold it to the problem as it is shown, and read f from it."""
    problem, outline, form = reading.problem, reading.outline, reading.form
    translation = Translation(problem)
    start, program = attempt.point(), translation.program
    if start is not None and tuple(map(len, start)) != (len(program.q), len(program.b)):
        start = None  # This solver needed another standard form.
    if isinstance(form, Primal):
        answer, optimum = solve_primal(reading, form, translation, start, backend)
    else:
        answer, optimum = ConicSolution(program, start, backend), None
        translation.load(answer.x, answer.z, answer.certificate.ok)

    values = [np.array(variable.value, dtype=float) for variable in problem.variables()]
    duals = [dual_value(constraint) for constraint in problem.constraints]
    certificate = answer.certificate if optimum is None else optimum.certificate
    model, multipliers, obstacle = None, None, reading.obstacle
    if outline is not None:
        conditions = Conditions(outline, values, np.full(outline.height, np.nan), duals)
        certificate = _as_shown(certificate, conditions)
        multipliers = conditions.multipliers
    if form is not None:
        optimum = optimum or Optimum(
            form.outline.at(values), form.outline.multipliers(), certificate
        )
        try:
            model, certificate = form.model(reading, optimum._replace(certificate=certificate))
        except Unreadable as error:
            obstacle = str(error)
        if form.name == JOINT:
            certificate = certificate.doubted(answer.doubt_about_the_penalty(slice(None)))
    return Solution(
        values=values,
        duals=duals,
        objective=value_of(problem),
        certificate=certificate,
        method=CVXPY,
        model=model,
        obstacle=obstacle,
        raw=attempt.raw,
        detour="" if answer.used_start else RESCALED,
        multipliers=multipliers,
    )


def _explain_an_overlap(reading: Reading, error: NoSolution) -> None:
    """Raise a clearer error if a classifier is infeasible and its classes overlap, as is usual."""
    if error.infeasible and reading.kind == CLASSIFIER:
        try:
            solve_hinge(hard_margin_program(reading.features, reading.y))
        except NotSeparableError as overlap:
            raise NotSeparableError(f"{error} {overlap}") from None
