"""Put a builder's problem in another course's letters.

The variables really take the new names. They also carry the whole table of them, from which a
derivation names its multipliers and a worked solution its parts.
"""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp

from svmforms.builder.by_hand.letters import letters_of
from svmforms.builder.definition import Definition
from svmforms.builder.duals.definition import DualDefinition
from svmforms.builder.editing import Variables, unsolved_copy
from svmforms.builder.run import Run, Task, call_and_look, name_variables
from svmforms.errors import InputError, SVMFormsError
from svmforms.inputs.parameters import is_number
from svmforms.reading import atoms
from svmforms.reading.duality.statement import statement_of
from svmforms.reading.form import Reading
from svmforms.reading.notation.plaintext import plain
from svmforms.reading.notation.symbols import DATA, customary, letters_in, symbol, with_letters
from svmforms.reading.rewriting import with_its_matrices
from svmforms.solving.reduction import reduce

RESERVED = DATA | {"f": "the fitted function", "K": "the kernel", "i": "a point's number"}

#: A subscript that an entry of a vector can have. Entries count from 1, so w_0 is free.
INDEX = r"(?<=_)[ij]+\d*|[1-9]\d*"


@dataclass(frozen=True, eq=False)
class Relettered:
    """A builder's function, whose problems come out in other letters."""

    original: Definition
    letters: Mapping[str, str]  # each new name, by the original one

    def __call__(self, *data: Any, **arguments: Any) -> cp.Problem:
        """Build the problem, and rename its variables."""
        problem, seen = call_and_look(self.original.function, *data, **arguments)
        name_variables(problem.variables(), seen, taken=arguments)
        return _renamed(problem, self.letters, self.letters)

    @property
    def __name__(self) -> str:
        return self.original.name

    @property
    def __wrapped__(self) -> Callable[..., cp.Problem]:
        return self.original.function


def renamed(
    definition: Definition, task: Task, run: Run, names: Mapping[str, Any]
) -> tuple[Definition, Task, Run]:
    """Return a formulation's parts under new names."""
    before = letters_in((run.primal or run).problem)
    names = _checked(names, task, run, before)
    letters = {old: names.get(now, now) for old, now in before.items()}
    letters |= {old: new for old, new in names.items() if old not in before.values()}

    def of(run: Run) -> Run:
        problem = _renamed(run.problem, names, letters)
        return replace(run, problem=problem, primal=run.primal and of(run.primal))

    if isinstance(definition, DualDefinition):
        origin = definition.function.origin
        definition = definition.of(replace(origin, definition=_in(letters, origin.definition)))
    else:
        definition = _in(letters, definition)
    return definition, replace(task, function=definition.on_data), of(run)


def _checked(
    names: Mapping[str, Any], task: Task, run: Run, before: Mapping[str, str]
) -> dict[str, str]:
    """Refuse a name that is not there, or a new one that would stand for two things."""
    primal = (run.primal or run).problem
    variables = {_stem(v.name()): v for v in (*primal.variables(), *run.problem.variables())}
    numbers = [name for name, value in task.parameters.items() if is_number(value)]
    numbers += ["weights"] * ("weights" in task.parameters)
    parameters = [before.get(name, name) for name in numbers]
    known = [*variables, *parameters]
    has_an_index = any(re.search(INDEX, str(name)) for name in (*known, *names.values()))
    if has_an_index or not names.keys() <= set(known):
        known += _in_the_working(task.read(with_its_matrices(primal)), task, before, parameters)
    known = list(dict.fromkeys(known))
    for old, new in names.items():
        if old not in known:
            raise InputError(
                f"{task.name} has nothing named {old!r}. Use one of: {', '.join(known)}."
            )
        if not (isinstance(new, str) and new.isidentifier()):
            raise InputError(f'{old}={new!r} is no name. Write one such as "w", "xi" or "theta_0".')
    stars = {f"{old}_star": f"{new}_star" for old, new in names.items()}
    names = stars | dict(names)

    meanings = dict(RESERVED)
    meanings |= {symbol(name).text: name for name in {*variables, *parameters} - names.keys()}
    for old in filter(names.__contains__, known):
        text = symbol(names[old]).text
        if names[old] != old and text in meanings:
            raise InputError(
                f"{old} cannot be named {names[old]!r}, as that is taken by {meanings[text]}. "
                "Choose another name."
            )
        meanings[text] = old

    scalars = {name for name, v in variables.items() if v.name() == name and not v.shape}
    scalars |= {before.get(name, name) for name in (*numbers, "beta0") if name != "weights"}
    vectors = [name for name in (*known, "x", "X", "y", "K") if name not in scalars]
    for old, vector in itertools.product(known, vectors):
        new, whole = names.get(old, old), names.get(vector, vector)
        if (new, whole) != (old, vector) and _is_an_entry(new, whole):
            raise InputError(
                f"{new!r} would stand both for {old} and for an entry of {whole}. "
                "Choose another name."
            )
    return names


def _is_an_entry(name: str, vector: str) -> bool:
    """Say whether a name is written as an entry of a vector is, such as w_1, w1 or w_i of w."""
    entries = (plain(customary(vector, index)) for index in re.findall(INDEX, name))
    return plain(symbol(name).text) in entries


def _in_the_working(
    primal: Reading, task: Task, before: Mapping[str, str], parameters: list[str]
) -> list[str]:
    """List the names that only the derivation and the worked solution have."""
    reduction = reduce(primal)
    found = []
    if reduction:
        letters = letters_of(reduction, before, parameters)
        found = [*letters.wanted.values()]
    with contextlib.suppress(SVMFormsError):  # Then it has no derivation.
        statement = statement_of(primal, task.arguments)
        found += [*statement.columns, *(group.multiplier for group in statement.groups)]
    return found


def _stem(name: str) -> str:
    """Return xi for xi[3], which is one of a list of variables."""
    return name.partition("[")[0]


def _new(name: str, names: Mapping[str, str]) -> str:
    return names.get(_stem(name), _stem(name)) + name.removeprefix(_stem(name))


def _renamed(
    problem: cp.Problem, names: Mapping[str, str], letters: Mapping[str, str]
) -> cp.Problem:
    problem = unsolved_copy(problem)
    for variable in problem.variables():
        atoms.rename(variable, _new(variable.name(), names))
    return with_letters(problem, letters)


def _in(letters: Mapping[str, str], definition: Definition) -> Definition:
    """Return the builder in these letters, with all that its decorator was told."""
    if isinstance(definition.function, Relettered):
        definition = definition.function.original
    declared, olds = definition.declared, {new: old for old, new in letters.items()}

    def with_the_old_names(function: Any) -> Any:
        def call(v: Variables, *rest: Any) -> Any:
            as_declared = {_new(name, olds): value for name, value in vars(v).items()}
            return function(Variables(**vars(v) | as_declared), *rest)

        return call if callable(function) else function

    f, edge = map(with_the_old_names, (declared.f, declared.edge))
    return replace(
        definition,
        function=Relettered(definition, letters),
        statement=definition.statement and _in_latex(definition.statement, _symbols(letters)),
        why=definition.why and in_words(definition.why, letters),
        declared=replace(declared, f=f, edge=edge),
    )


def _symbols(letters: Mapping[str, str]) -> dict[str, str]:
    return {customary(old): customary(new) for old, new in letters.items()}


def _in_latex(latex: str, symbols: Mapping[str, str]) -> str:
    """Replace each symbol, but none in a command's name or in a word."""

    def replaced(found: re.Match[str]) -> str:
        for old in found[0], found["letter"]:
            if old in symbols:  # In braces, a symbol that has an index can take another.
                return f"{{{symbols[old]}}}{found[0].removeprefix(old)}"
        return found[0]

    words = r"\\(?:text|operatorname|mathrm|begin|end)\{[^{}]*\}"
    return re.sub(words + r"|(?P<letter>\\[A-Za-z]+|[A-Za-z])(?:_0)?", replaced, latex)


def in_words(words: str, letters: Mapping[str, str]) -> str:
    """Replace each Greek letter, and each Latin one that is alone or in a product such as Me."""
    new = {plain(k).strip(): plain(v).strip() for k, v in _symbols(letters).items() if k != "a"}
    found = r"[α-ω]₀?|(?<![A-Za-z'])[A-Za-z](?![A-Za-z])|(?<== )[A-Za-z](?=[A-Za-z]\b)"
    return re.sub(found + r"|(?<== [A-Za-z])[A-Za-z]\b", lambda m: new.get(m[0], m[0]), words)
