"""A call to a student's function, and what it gave. Both can be sent between processes as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from svmforms import kernels
from svmforms.inputs.arrays import Matrix, Vector

MOST_PIECES, MOST_CHARACTERS = 3000, 1000

#: The statuses that end a question at once. Each is also the name of a mistake.
FAILURES = (
    "forbidden-import", "missing-function", "not-attempted", "not-installed", "stalled",
    "machine-fault", "timed-out", "not-convex", "raised",
)  # fmt: skip
#: These come from the grader's machine, and say nothing of the answer.
FROM_THE_MACHINE = ("not-installed", "stalled", "machine-fault")
NO_SOLUTION = ("infeasible", "unbounded", "empty", "nothing")

#: What may be noticed while a function runs: it has a loop, or calls a descent method; an exact
#: solver finished; one stopped short; it raised after its problem proved to have no solution.
ITERATES, SOLVED, INEXACT, THEN_RAISED = "iterates", "solved", "inexact", "then raised"
#: A method for constraints said that it had failed, so what it returned may be just its start.
GAVE_UP = "gave up"
#: And in its cvxpy problem: every y meets every point; labels of 0 and 1; a slack with no bound;
#: no variable that could be β₀; no cost at all when every variable is 0; and no budget.
BROADCAST, ZERO_ONE, FREE_SLACK = "broadcast", "zero-one", "free slack"
NO_SCALAR, ZERO_WILL_DO, NO_TOTAL = "no scalar", "zero will do", "no total"
#: Each slack has two bounds.
CAPPED_SLACK = "capped slack"
#: A method of its model would fail on any rows. The answer's message says how.
BROKEN_MODEL = "broken model"


class Call(NamedTuple):
    """The arguments of one call."""

    X: Matrix
    y: Vector | None  # as the student gets it; a detector gets none
    arguments: dict[str, Any]
    at: Sequence[Any] = ()  # the variables' values, which come first, where a gradient is asked for

    def to_json(self) -> list[Any]:
        """Return plain lists and numbers. A kernel goes as its γ, or as None if it is linear."""
        plain = {
            name: getattr(value, "gamma", None) if name == "kernel" else np.asarray(value).tolist()
            for name, value in self.arguments.items()
        }
        return [self.X.tolist(), None if self.y is None else self.y.tolist(), plain, *self.at]

    @classmethod
    def from_json(cls, sent: list[Any]) -> Call:
        """Undo `to_json`."""
        X, y, plain, *at = sent
        arguments = {name: np.array(v) if isinstance(v, list) else v for name, v in plain.items()}
        if "kernel" in plain:
            gamma = plain["kernel"]
            arguments["kernel"] = kernels.rbf(gamma) if gamma else kernels.linear()
        return cls(np.array(X), None if y is None else np.array(y), arguments, at)


class Rules(NamedTuple):
    """How a question's function is treated."""

    forbidden: Sequence[str] = ()
    allow_builders: bool = False
    is_dual: bool = False  # whether the answer has an α for each point
    wants_problem: bool = False


class Piece(NamedTuple):
    """One number or array that the function returned."""

    name: str  # such as "w", or "value 2" if it had none
    values: Vector
    is_named: bool = True
    is_whole: bool = False  # whether its type was an integer's, as a count's is


@dataclass(frozen=True)
class Answer:
    """What one call gave."""

    status: str = "ok"  # or one of FAILURES or NO_SOLUTION
    message: str = ""
    pieces: list[Piece] = field(default_factory=list)
    from_problem: bool = False
    #: The values of f that a model's methods gave on the rows of `probes`, by the method's name.
    behaviour: list[Piece] = field(default_factory=list)
    #: The variables of its problem, solved again with some of them held at 0 in each of some ways.
    restricted: list[list[Piece]] = field(default_factory=list)
    clues: frozenset[str] = frozenset()
    seconds: float = 0.0
    #: For each method that gives classes: some rows, each followed by its class.
    labelled: list[Piece] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """Return plain lists and text."""
        return vars(self) | {
            "pieces": _plain(self.pieces),
            "behaviour": _plain(self.behaviour),
            "labelled": _plain(self.labelled),
            "restricted": [_plain(each) for each in self.restricted],
            "clues": sorted(self.clues),
        }

    @classmethod
    def from_json(cls, sent: Any) -> Answer:
        """Read what an untrusted process sent. Anything malformed raises an error."""
        if sent["status"] not in ("ok", *FAILURES, *NO_SOLUTION):
            raise ValueError("not an answer")
        return cls(
            sent["status"],
            safe_text(sent["message"]),
            _pieces(sent["pieces"]),
            bool(sent["from_problem"]),
            _pieces(sent["behaviour"]),
            [_pieces(each) for each in sent["restricted"][:20]],
            frozenset(map(str, sent["clues"])),
            float(sent["seconds"]),
            _pieces(sent["labelled"]),
        )


def probes(X: Matrix) -> Matrix:
    """Return the points, the origin and a step along each axis. The last two fix a linear f."""
    return np.vstack([X, np.zeros(X.shape[1]), np.eye(X.shape[1])])


def safe_text(text: object, most: int = MOST_CHARACTERS) -> str:
    """Return a student's text, short and fit to be written to a file."""
    return str(text)[:most].encode(errors="replace").decode()


def _plain(pieces: list[Piece]) -> list[Any]:
    return [[name, values.tolist(), *flags] for name, values, *flags in pieces]


def _pieces(sent: Any) -> list[Piece]:
    return [
        Piece(safe_text(name, 40), np.array(values, float).ravel(), bool(named), bool(whole))
        for name, values, named, whole in sent[:MOST_PIECES]
    ]
