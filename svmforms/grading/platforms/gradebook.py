"""Fill in a copy of a gradebook that was exported from Canvas or Moodle."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from svmforms.errors import InputError
from svmforms.grading.classroom.homework import Homework
from svmforms.inputs import listing

CANVAS_IDS = ("student", "id", "sis user id", "sis login id")
#: Canvas names a download as lastfirst_[LATE_]userid_fileid_original.
CANVAS_DOWNLOAD = re.compile(r"[^_]+_(?:late_)?(\d+)_\d+_.*")


@dataclass(frozen=True)
class Gradebook:
    """A gradebook's cells, and which columns matter."""

    rows: list[list[str]]
    delimiter: str
    header: int  # the row's position
    id_columns: list[int]
    grade_column: int

    def filled(self, totals: dict[str, float]) -> tuple[str, list[str]]:
        """Return the CSV with these students' totals in it, and a line on each left unmatched."""
        people = {k: row for k, row in enumerate(self.rows) if k > self.header and self._ids(row)}
        by_id: dict[str, set[int]] = defaultdict(set)
        for k, row in people.items():
            for name in self._ids(row):
                by_id[name].add(k)
                by_id[name.partition("@")[0]].add(k)  # an e-mail address's own part
                by_id[" ".join(name.split(", ")[::-1])].add(k)  # "Last, First" as "First Last"

        found = {}
        for student in totals:
            download = CANVAS_DOWNLOAD.fullmatch(_key(student))
            found[student] = by_id.get(_key(student)) or by_id.get(
                download[1] if download else "", set()
            )
        claims = Counter(k for rows in found.values() for k in rows)
        rows, notes = [list(row) for row in self.rows], []
        for student, matches in found.items():
            if len(matches) == 1 and claims[k := next(iter(matches))] == 1:
                rows[k] += [""] * (self.grade_column + 1 - len(rows[k]))
                rows[k][self.grade_column] = f"{totals[student]:.10g}"
                del people[k]
            else:
                why = (
                    "no row"
                    if not matches
                    else "several rows"
                    if len(matches) > 1
                    else "the same row as another file"
                )
                notes.append(f"Gradebook: {student} matches {why}, so that grade was not entered.")
        for row in people.values():
            name = next(row[j].strip() for j in self.id_columns if j < len(row) and row[j].strip())
            notes.append(f"Gradebook: {name} has no graded submission, and was left as it was.")
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerows(rows)
        return text.getvalue(), notes

    def doubts(self, homework: Homework) -> list[str]:
        """Warn if the gradebook's column is out of another total than the homework."""
        for row in self.rows:
            if len(row) > self.grade_column and _is_points_possible(row):
                possible = row[self.grade_column].strip().replace(",", ".")
                if (
                    re.fullmatch(r"\d+(\.\d+)?", possible)
                    and abs(float(possible) - homework.points) > 0.01
                ):
                    return [
                        f"Gradebook: its column is out of {possible}, but the grades are out "
                        f"of {homework.points:g}."
                    ]
        return []

    def _ids(self, row: list[str]) -> list[str]:
        names = [_key(row[j]) for j in self.id_columns if j < len(row)]
        return [] if _is_points_possible(row) else [name for name in names if name]


def read_gradebook(
    path: Path, homework: Homework, id_column: str | None, grade_column: str | None, encoding: str
) -> Gradebook:
    """Read a gradebook, and find its columns."""
    try:
        text = path.read_bytes().decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise InputError(
            f"{path} is not CSV in {encoding}. Export it as CSV, or name its --encoding."
        ) from None
    wanted = {_key(id_column)} if id_column else {"student", "id"}
    # The right delimiter is the one under which the known headers appear.
    for delimiter in ",;\t":
        try:
            rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        except csv.Error:
            continue
        header = next(
            (k for k, row in enumerate(rows) if len(row) > 1 and wanted <= set(map(_key, row))),
            None,
        )
        if header is not None:
            break
    else:
        fault = f"has no column {id_column!r}" if id_column else "is not a Canvas export"
        first = next(iter(text.strip().splitlines()), "")[:200]
        raise InputError(
            f"{path} {fault}. Name the column that matches the submissions' file names with "
            f"--id-column. Its first line is: {first}"
        )
    names = [_key(cell) for cell in rows[header]]
    ids = [j for j, name in enumerate(names) if name in (wanted if id_column else CANVAS_IDS)]
    column = _grade_column(path, rows[header], homework.title, grade_column)
    if column in ids:
        raise InputError(
            "The grade column is also the one that names the students. Choose another."
        )
    return Gradebook(rows, delimiter, header, ids, column)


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


def _key(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split()).casefold()
