"""Fill in a copy of a gradebook that was exported from Canvas or Moodle."""

from __future__ import annotations

import contextlib
import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from svmforms.datasets.files.numerals import decimal_mark, to_number
from svmforms.errors import InputError
from svmforms.grading.classroom.homework import Homework
from svmforms.inputs.wording import listing, printable, tidy

#: A gradebook writes its points to two decimal places.
ROUNDING = 0.01

CANVAS_IDS = ("student", "id", "sis user id", "sis login id")
#: Canvas names a download as lastfirst_[LATE_]userid_fileid_original.
CANVAS_DOWNLOAD = re.compile(r"[^_]+_(?:late_)?(\d+)_\d+_.*")
#: How Moodle marks a column that it exported as something other than points.
NOT_POINTS = re.compile(r"(\((percentage|letter)\)|\d ?%)$")


@dataclass(frozen=True)
class Gradebook:
    """A gradebook's cells, and which columns matter."""

    rows: list[list[str]]
    delimiter: str
    header: int  # the row's position
    id_columns: list[int]
    grade_column: int
    start: str  # any byte-order mark, without which Excel garbles the copy's accents

    def filled(self, totals: dict[str, float]) -> tuple[str, list[str]]:
        """Return the CSV with these students' totals in it, and a line on each left unmatched."""
        people = {k: row for k, row in enumerate(self.rows) if k > self.header and self._ids(row)}
        found = self._matches(list(totals), people)
        claims = Counter(k for rows in found.values() for k in rows)
        rows, notes, mark = [list(row) for row in self.rows], [], self._decimal_mark()
        for student, matches in found.items():
            if len(matches) == 1 and claims[k := next(iter(matches))] == 1:
                rows[k] += [""] * (self.grade_column + 1 - len(rows[k]))
                rows[k][self.grade_column] = f"{totals[student]:.10g}".replace(".", mark)
                del people[k]
            else:
                why = {0: "no row", 1: "the same row as another file"}.get(
                    len(matches), "several rows"
                )
                notes.append(f"Gradebook: {student} matches {why}, so that grade was not entered.")
        for row in people.values():
            name = next(row[j].strip() for j in self.id_columns if j < len(row) and row[j].strip())
            notes.append(f"Gradebook: {name} has no graded submission, and was left as it was.")
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerows(rows)
        return self.start + text.getvalue(), notes

    def doubts(self, homework: Homework) -> list[str]:
        """Warn if the gradebook's column is on another scale than the homework."""
        rows = [row for row in self.rows[self.header :] if len(row) > self.grade_column]
        ours = f"but the grades are out of {homework.points:g}."
        if any(NOT_POINTS.search(_key(row[self.grade_column])) for row in rows):
            return [f"Gradebook: its column holds percentages or letters, {ours}"]
        for row in filter(_is_points_possible, rows):
            possible = row[self.grade_column].strip()
            if abs(to_number(possible, self._decimal_mark()) - homework.points) > ROUNDING:
                return [f"Gradebook: its column is out of {possible}, {ours}"]
        return []

    def _decimal_mark(self) -> str:
        return decimal_mark(cell.strip() for row in self.rows[self.header :] for cell in row) or "."

    def _ids(self, row: list[str]) -> list[str]:
        names = [_key(row[j]) for j in self.id_columns if j < len(row)]
        return [] if _is_points_possible(row) else [name for name in names if name]

    def _matches(self, students: list[str], people: dict[int, list[str]]) -> dict[str, set[int]]:
        """Return the rows that each file's name could stand for."""
        by_id: dict[str, set[int]] = defaultdict(set)
        by_number: dict[str, set[int]] = defaultdict(set)
        for k, row in people.items():
            for name in self._ids(row):
                by_id[name].add(k)
                by_id[name.partition("@")[0]].add(k)  # an e-mail address's own part
                by_id[" ".join(name.split(", ")[::-1])].add(k)  # "Last, First" as "First Last"
                by_number[_as_number(name)].add(k)
        found = {}
        for student in students:
            name = _key(student)
            download = CANVAS_DOWNLOAD.fullmatch(name)
            name = download[1] if download and name not in by_id else name
            found[student] = by_id.get(name) or by_number[_as_number(name)]
        return found


def read_gradebook(
    path: Path, homework: Homework, id_column: str | None, grade_column: str | None, encoding: str
) -> Gradebook:
    """Read a gradebook, and find its columns."""
    try:
        text = path.read_bytes().decode(encoding)
    except (UnicodeError, LookupError):
        raise InputError(
            f"{path} is not CSV in {encoding}. Export it as CSV, or name its --encoding."
        ) from None
    start = "\ufeff" if text.startswith("\ufeff") else ""
    text = text.removeprefix(start)
    delimiter, header = _find_header(path, text, id_column)
    rows = _rows(path, text, delimiter, header)
    wanted = [_key(id_column)] if id_column else CANVAS_IDS
    ids = [j for j, cell in enumerate(rows[header]) if _key(cell) in wanted]
    column = _grade_column(path, rows[header], homework.title, grade_column)
    if column in ids:
        raise InputError(
            "The grade column is also the one that names the students. Choose another."
        )
    return Gradebook(rows, delimiter, header, ids, column, start)


def _find_header(path: Path, text: str, id_column: str | None) -> tuple[str, int]:
    """Return the delimiter under which the known names appear, and the position of their row."""
    if not text.strip():
        raise InputError(f"{path} is empty. Export the gradebook again.")
    wanted = {_key(id_column)} if id_column else {"student", "id"}
    for delimiter in ",;\t":
        with contextlib.suppress(csv.Error):
            for k, row in enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)):
                if len(row) > 1 and wanted <= set(map(_key, row)):
                    return delimiter, k
    fault = f"has no column {id_column!r}" if id_column else "is not a Canvas export"
    raise InputError(
        f"{path} {fault}. Name the column that matches the submissions' file names with "
        f"--id-column. Its first line is: {printable(text.strip().splitlines()[0][:200])}"
    )


def _rows(path: Path, text: str, delimiter: str, header: int) -> list[list[str]]:
    """Split the text, and refuse a row in which a grade would land in the wrong column."""
    rows: list[list[str]] = []
    try:
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True):
            rows.append(row)
    except csv.Error:
        raise InputError(
            f'{path}, row {len(rows) + 1}: a quotation mark (") does not enclose one cell. '
            "Remove it, or export the gradebook again."
        ) from None
    width = len(rows[header])
    for number, row in enumerate(rows[header:], start=header + 1):
        if len(row) > width and any(map(str.strip, row)):
            raise InputError(
                f"{path}, row {number}: there are {len(row)} cells under {width} names. Put "
                f"quotes around any cell with {delimiter!r} in it, or export the gradebook again."
            )
    return rows


def _grade_column(path: Path, header: list[str], title: str, named: str | None) -> int:
    # Canvas writes "Title (123)". Moodle writes "Assignment: Title (Real)", in any language.
    pattern = (
        re.escape(_key(named)) + r"( \(\d+\))?"
        if named
        else rf"([^:]+: )?{re.escape(_key(title))}( \([^()]+\))?"
    )
    found = [j for j, name in enumerate(header) if re.fullmatch(pattern, _key(name))]
    if len(found) != 1:
        raise InputError(
            f"{path} has {len(found) or 'no'} columns for {named or title!r}. Name one with "
            f"--grade-column, from: {listing(header, most=30)}."
        )
    return found[0]


def _is_points_possible(row: list[str]) -> bool:
    return "points possible" in map(_key, row)


def _as_number(name: str) -> str:
    """Undo what a spreadsheet or pandas does to an ID: 007 saved as 7, or as 7.0."""
    digits = re.fullmatch(r"0*(\d+)([.,]0)?", name)
    return digits[1] if digits else name


def _key(cell: str) -> str:
    return tidy(unicodedata.normalize("NFKC", cell)).casefold()
