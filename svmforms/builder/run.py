"""The one run of a builder: the problem that it returned, and the names that its author used.

A builder is ordinary Python. It may read a global, draw random numbers or branch on n, so a second
run need not give the same problem. All that is solved, edited, dualised, pickled or shown therefore
comes from the first.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import cvxpy as cp
import numpy as np

from svmforms.errors import InputError
from svmforms.inputs.arrays import Matrix, Vector
from svmforms.inputs.blocks import BlockKernel
from svmforms.inputs.dataset import Dataset
from svmforms.inputs.gram import LazyKernel, TrainedKernel
from svmforms.inputs.sparse import SparseRows
from svmforms.inputs.targets import DETECTOR, MULTICLASSIFIER
from svmforms.reading import atoms
from svmforms.reading.atoms import has_stand_in
from svmforms.reading.form import Reading
from svmforms.reading.read import read
from svmforms.solving.reduction import reduce
from svmforms.solving.routes import LECTURE_KERNEL_ROWS

#: For variables that have no name at all. A letter reads better than z₁, which looks like an entry.
SPARE_LETTERS = "zuvstq"

#: A second copy of an X with so many entries is worth the search for it.
LARGE = 1_000_000


@dataclass(frozen=True, eq=False)
class Run:
    """A problem as it was built. A large matrix in it may be only a stand-in."""

    problem: cp.Problem
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)  # the author's own, by name
    primal: Run | None = None  # the one that a dual was derived from


def run(function: Callable[..., Any], X: Matrix, y: Vector, arguments: Mapping[str, Any]) -> Run:
    """Call a builder's function, and give each variable of its problem the author's name."""
    problem, seen = call_and_look(function, X, y, **arguments)
    if isinstance(problem, cp.Problem):
        name_variables(problem.variables(), seen, taken=arguments)
    given = [X, y, *arguments.values()]
    arrays = {
        name: value
        for name, value in seen.items()
        if isinstance(value, np.ndarray) and value.ndim and value.dtype.kind in "biuf"
        if not any(value is each for each in given)
    }
    return Run(problem, arrays)


def call_and_look(
    function: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> tuple[Any, dict[str, Any]]:
    """Call a function. Return its result, and what each name in its code stood for at the end.

    Python forgets a function's names when it returns, unless its frame is held. A profiler is told
    of each new frame, so one runs until the first cvxpy variable is made. The functions that are
    under way then are the author's: the builder, and any helper that it has called.
    """
    # A profiler that is written in C cannot be put back. A tracer is told of new frames too.
    in_use = sys.getprofile()
    is_free = in_use is None or callable(in_use)
    before: Any = in_use if is_free else sys.gettrace()
    install: Any = sys.setprofile if is_free else sys.settrace
    frames: list[FrameType] = []

    def on_event(frame: FrameType, event: Any, detail: Any) -> Any:
        if event == "call" and frame.f_code is cp.Variable.__init__.__code__:
            install(before)
            frames[:] = _callers(frame)
        elif event == "call" and not frames and not _is_ours(frame):
            frames.append(frame)  # It may make no variable, and use the notebook's.
        return before and before(frame, event, detail)

    install(on_event)
    try:
        result = function(*args, **kwargs)
    finally:
        install(before)
    seen: dict[str, Any] = {}
    for frame in frames:
        used = {
            name: frame.f_globals[name] for name in frame.f_code.co_names if name in frame.f_globals
        }
        for name, value in (*frame.f_locals.items(), *used.items()):
            if name.isidentifier():
                seen.setdefault(name, value)
    frames.clear()  # They refer back to this list, which would keep their data from being freed.
    return result, seen


def _callers(frame: FrameType) -> list[FrameType]:
    """Return the author's frames that led to this one, with the outermost first."""
    frames = []
    while frame.f_back is not None and frame.f_back.f_code is not call_and_look.__code__:
        frame = frame.f_back
        frames += [] if _is_ours(frame) else [frame]
    return frames[::-1]


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("svmforms.builder.")


def name_variables(
    variables: Iterable[cp.Variable], seen: Mapping[str, Any], taken: Iterable[str] = ()
) -> None:
    """Name each variable that has no ``name=`` by what the author's code calls it."""
    variables = sorted(variables, key=lambda variable: variable.id)
    nameless = {id(each): each for each in variables if not atoms.has_name(each)}
    used = {each.name() for each in variables}

    def give(name: str, variable: Any) -> None:
        if id(variable) in nameless and name not in used:
            atoms.rename(nameless.pop(id(variable)), name)
            used.add(name)

    if not nameless:
        return
    # In `for w in planes`, the list names w. In `unknowns = [w, b]` it names nothing.
    alone = {id(value) for value in seen.values()}
    lists = [dict(_members(name, value)) for name, value in seen.items() if _is_list(value)]
    for members in sorted(lists, key=len):
        if any(id(each) in nameless and id(each) not in alone for each in members.values()):
            for name, member in members.items():
                give(name, member)
    for name, value in seen.items():
        give(name, value)

    numbered = (f"z{count}" for count in itertools.count(1))
    occupied = {*used, *seen, *taken}
    spare = (name for name in itertools.chain(SPARE_LETTERS, numbered) if name not in occupied)
    numbers = [each for each in nameless.values() if each.size == 1]
    if len(numbers) > len(SPARE_LETTERS):  # as a loop over the points makes them
        for name, member in _members(next(spare), numbers):
            give(name, member)
    for variable in list(nameless.values()):
        give(next(spare), variable)


def _is_list(value: Any) -> bool:
    is_array = isinstance(value, np.ndarray) and value.dtype == object and value.ndim > 0
    return is_array or isinstance(value, list | tuple | dict)


def _members(name: str, values: Any, depth: int = 2) -> Iterator[tuple[str, cp.Variable]]:
    """Yield the variables in a list or in a list of lists, named as in xi[0]."""
    for key, value in values.items() if isinstance(values, dict) else enumerate(values):
        if isinstance(value, cp.Variable):
            yield f"{name}[{key}]", value
        elif depth > 1 and _is_list(value):
            yield from _members(f"{name}[{key}]", value, depth - 1)


#: The Gram matrix of so few rows takes no time to build.
FEW_ROWS = 100


@dataclass(frozen=True)
class Task:
    """A builder's function, with its data and its arguments."""

    name: str
    function: Callable[..., cp.Problem]
    data: Dataset
    parameters: dict[str, Any]  # as the user gave them
    arguments: dict[str, Any]  # as the function gets them

    @property
    def classify(self) -> bool:
        """Whether y is a class."""
        return self.data.classes is not None

    @property
    def kernel(self) -> TrainedKernel | None:
        """The kernel, if there is one."""
        kernel = self.arguments.get("kernel")
        return kernel if isinstance(kernel, TrainedKernel) else None

    def run(self) -> Run:
        """Call the function. Its problem may have stand-ins for the Gram matrix and a sparse X."""
        X, y, arguments = self.data.X, self.data.y, self.lazy_arguments
        try:
            result = run(self.function, X, y.copy(), arguments)
        except Exception as error:
            # X is locked, and may be sparse. Only a builder that cannot work on that gets a copy.
            is_locked = isinstance(error, ValueError) and "read-only" in str(error)
            if not (is_locked or isinstance(X, SparseRows)):
                raise
            result = run(self.function, np.array(X), y.copy(), arguments)
        if not isinstance(result.problem, cp.Problem):
            raise InputError(
                f"{self.name} returned {type(result.problem).__name__}. A builder must end with "
                "return cp.Problem(objective, constraints), and need not solve it."
            )
        self._refuse_broadcasting(result.problem)
        if isinstance(X, np.ndarray) and X.size > LARGE:
            atoms.share(result.problem, X)
        return result

    @property
    def lazy_arguments(self) -> dict[str, Any]:
        """The arguments, with a kernel that leaves a large Gram matrix unevaluated."""
        if self.kernel is None:
            return self.arguments
        few = FEW_ROWS if self.kernel.needs_no_check else LECTURE_KERNEL_ROWS
        is_sparse = isinstance(self.data.X, SparseRows)
        return self.arguments | {"kernel": LazyKernel(self.kernel, 0 if is_sparse else few)}

    def read_with_stand_ins(self, problem: cp.Problem) -> Reading | None:
        """Read a problem with stand-ins. Return None if solving it needs its matrices."""
        kernel = self.kernel
        if kernel is not None and kernel.needs_no_check and not kernel.has_few_features:
            BlockKernel(kernel)  # It refuses too many rows, before the reading takes any memory.
        reading = self.read(problem)
        return reading if reduce(reading) else None

    def read(self, problem: cp.Problem, added: int = 0) -> Reading:
        """Read a problem that was built on these data. `added` counts the edits."""
        X = self.data.X if has_stand_in(problem) else np.asarray(self.data.X)
        return read(
            problem, X, self.data.y, self.classify, self.kernel, self.arguments.values(), added
        )

    def _refuse_broadcasting(self, problem: cp.Problem) -> None:
        """Refuse a problem in which every y meets every point."""
        if self.data.kind not in (DETECTOR, MULTICLASSIFIER) and broadcasts(problem, self.data.y):
            raise InputError(
                f"In {self.name}, y and f broadcast to an n by n table, so every y meets every "
                "point. Keep both flat: declare beta as cp.Variable(p), not (p, 1)."
            )


def broadcasts(problem: cp.Problem, y: Vector) -> bool:
    """Say whether y is spread over an n by n table of unknowns."""
    n = len(y)
    for node in atoms.nodes_of(problem):
        if n == 1 or getattr(node, "shape", None) != (n, n) or not node.variables():
            continue
        numbers = [arg for arg in node.args if not arg.variables() and not has_stand_in(arg)]
        for value in (np.asarray(arg.value) for arg in numbers):
            if value.dtype == float and value.size in (n, n * n):
                spread = np.broadcast_to(value, (n, n))
                if any(np.all(spread == k * each) for k in (1, -1) for each in (y, y[:, None])):
                    return True
    return False
