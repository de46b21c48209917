"""Cut a submission into top-level statements, in the order in which its author ran them.

Each is run by itself, so that a bad one spoils no other.
"""

from __future__ import annotations

import ast
import io
import json
import re
import symtable
import warnings
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from IPython.core.inputtransformer2 import TransformerManager

#: Cell magics whose body is ordinary Python.
WRAPPERS = re.compile(r"\A\s*%%(time|capture|prun)\b.*")
WRITEFILE = re.compile(r"\s*%%(?:write)?file +(?P<append>-a +)?(?P<name>\S+).*\n")
#: A line that can only start a new top-level statement.
START = re.compile(r"(def|async def|class|import|from)\s|@|\w+\s*=[^=]")
#: All that a stub's body may hold, a docstring included.
STUB = re.compile(r"pass|\.\.\.|raise NotImplementedError.*|['\"].*", re.DOTALL)


class Unreadable(Exception):
    """No code can be found in the file."""


@dataclass(frozen=True)
class Statement:
    """Some code, with where it stands."""

    place: str  # such as "cell 3"
    line: int
    code: str

    @cached_property
    def binds(self) -> frozenset[str]:
        """The global names that it defines. An import of everything defines "*"."""
        if (table := self._table) is None:
            return frozenset(re.findall(r"^(?:def|class)\s+(\w+)", self.code, re.MULTILINE))
        names = [s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()]
        return frozenset(names + ["*"] * bool(re.match(r"from \S+ import \*", self.code)))

    @cached_property
    def uses(self) -> frozenset[str]:
        """The global names that it reads, even within a function."""
        names, tables = [], [self._table] if self._table else []
        while tables:
            table = tables.pop()
            names += [
                s.get_name() for s in table.get_symbols() if s.is_referenced() and s.is_global()
            ]
            tables += table.get_children()
        return frozenset(names)

    @cached_property
    def is_stub(self) -> bool:
        """Whether it is a handout's placeholder, as it came."""
        tree = _parse(self.code)
        return tree is not None and len(tree.body) == 1 and _is_a_stub(tree.body[0])

    @cached_property
    def _table(self) -> symtable.SymbolTable | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                return symtable.symtable(self.code, self.place, "exec")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def _is_a_stub(node: ast.AST) -> bool:
    match node:
        case ast.FunctionDef(body=body) | ast.ClassDef(body=body, bases=[]):
            return all(STUB.fullmatch(ast.unparse(each)) or _is_a_stub(each) for each in body)
        case ast.Assign(value=ast.Dict(values=[_, *_] as values)):
            return all(ast.unparse(each) == "..." for each in values)
        case ast.Assign(value=ast.Constant(value=value)):
            return value is Ellipsis
    return False


@dataclass(frozen=True)
class Cell:
    """Some statements, with the execution count that Jupyter gave them."""

    count: int | None
    statements: tuple[Statement, ...]

    @property
    def binds(self) -> set[str]:
        """The names that it defines."""
        return {name for each in self.statements for name in each.binds}


def statements_of(file: str, content: bytes) -> list[Statement]:
    """Return a file's code, in the order in which to run it. Some may have syntax errors."""
    with warnings.catch_warnings(action="ignore"):
        if file.lower().endswith(".ipynb"):
            return _as_they_were_run(_cells(content))
        # A stray byte in a comment need not cost the marks.
        text = io.TextIOWrapper(
            io.BytesIO(content), json.detect_encoding(content), "replace"
        ).read()
        if "\0" in text:
            raise Unreadable("The file is not text. Save it again as a .py file in UTF-8.")
        return _as_they_were_run([Cell(None, _split("the file", text))])


def _as_they_were_run(cells: list[Cell]) -> list[Statement]:
    """Return the statements in order. A stub is left out if there is an answer anywhere."""
    order: list[int] = []
    bound: set[str] = set()

    def run(k: int) -> None:
        # Jupyter keeps only the last count of a cell. One above that is needed now was run before.
        for name in sorted({n for each in cells[k].statements for n in each.uses} - cells[k].binds):
            above = [j for j in range(k) if name in cells[j].binds]
            if above and name not in bound:
                run(above[-1])
        order.append(k)
        bound.update(cells[k].binds)

    # A cell that was never run does not overwrite what one that was run has defined.
    ran = (each for cell in cells if cell.count is not None for each in cell.statements)
    settled = {name for each in ran if not each.is_stub for name in each.binds}
    for k in _by_count(cells):
        if cells[k].count is not None or not cells[k].binds or not cells[k].binds <= settled:
            run(k)
    statements = [each for k in order for each in cells[k].statements]
    answered = {name for each in statements if not each.is_stub for name in each.binds}
    return [each for each in statements if not (each.is_stub and each.binds <= answered)]


def _by_count(cells: list[Cell]) -> list[int]:
    """Sort the cells that were run. The others keep their places."""
    counts = {k: cell.count for k, cell in enumerate(cells) if cell.count is not None}
    if max(Counter(counts.values()).values(), default=0) > 1:  # They are from different kernels.
        return list(range(len(cells)))
    in_turn = iter(sorted(counts, key=counts.__getitem__))
    return [next(in_turn) if k in counts else k for k in range(len(cells))]


def _cells(content: bytes) -> list[Cell]:
    try:
        cells = list(json.loads(content)["cells"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise Unreadable(f"The file is not a notebook that Jupyter could open: {error}.") from None
    found = []
    for number, cell in enumerate(cells, start=1):
        if isinstance(cell, dict) and cell.get("cell_type") == "code":
            source, count = cell.get("source", ""), cell.get("execution_count")
            code = "".join(map(str, source)) if isinstance(source, list) else str(source)
            statements = _split(f"cell {number}", code.replace("\r\n", "\n"))
            found.append(Cell(count if isinstance(count, int) else None, statements))
    return found


def _split(place: str, code: str) -> tuple[Statement, ...]:
    if written := WRITEFILE.match(code):
        mode, text = "a" if written["append"] else "w", code[written.end() :]
        file = f"open({written['name']!r}, {mode!r}, encoding='utf-8')"
        write = f"print({text!r}, end='', file={file}, flush=True)"  # or a full disk goes unnoticed
        return (Statement(place, 1, write),)
    if _parse(code) is None:
        code = _without_magics(WRAPPERS.sub("pass", code))
    lines, tree = code.split("\n"), _parse(code)
    if tree is not None:
        # A statement starts at its first decorator. Those joined by ";" stay together.
        ends = [0, *(node.end_lineno or 0 for node in tree.body)]
        firsts = [
            min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            for node in tree.body
        ]
        starts = [first - 1 for first, end in zip(firsts, ends, strict=False) if first > end]
    else:
        starts = _starts_despite_errors(lines)
    spans = zip(starts, [*starts[1:], len(lines)], strict=False)
    return tuple(
        Statement(place, start + 1, part)
        for start, end in spans
        for part in _one_import_each("\n".join(lines[start:end]))
    )


def _one_import_each(code: str) -> list[str]:
    """Split a line of imports, so that one missing package does not take the others with it."""
    tree = _parse(code) if code.startswith(("import ", "from ")) else None
    if tree is None:
        return [code]
    parts: list[ast.stmt] = []
    for node in tree.body:  # There are several if ";" joins them.
        if isinstance(node, ast.Import):
            parts += [ast.Import([name]) for name in node.names]
        elif isinstance(node, ast.ImportFrom):
            parts += [ast.ImportFrom(node.module, [name], node.level) for name in node.names]
        else:
            parts.append(node)
    return [ast.unparse(part) for part in parts]


def _starts_despite_errors(lines: list[str]) -> list[int]:
    """Take the shortest runs of lines that parse. A broken run ends at the next definition."""
    possible = [
        k
        for k, line in enumerate(lines)
        if line[:1].strip() and not re.match(r"#|(else|elif|except|finally)\b|[)\]}]", line)
    ]
    starts: list[int] = []
    while possible:
        start, *later = possible
        starts.append(start)
        end = next(
            (k for k in [*later[:200], len(lines)] if _parse("\n".join(lines[start:k]))), None
        )
        if end is None:
            end = next(
                (k for k in later if START.match(lines[k]) and lines[k - 1][:1] != "@"), len(lines)
            )
        possible = [k for k in later if k >= end]
    return starts


def _without_magics(code: str) -> str:
    try:
        return TransformerManager().transform_cell(code)
    except Exception:  # IPython's tokenizer raises many kinds on broken code.
        return code


def _parse(code: str) -> ast.Module | None:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
