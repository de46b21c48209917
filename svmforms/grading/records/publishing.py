"""Write the table and the pages, all from the same standings, and say which marks have changed."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from urllib.parse import quote

from svmforms.grading.classroom.homework import (
    Automatic,
    ByHandQuestion,
    FunctionQuestion,
    Homework,
    NumberQuestion,
)
from svmforms.grading.records.results import Mark, file_name, recall, remember, write_whole
from svmforms.grading.records.sheets import BYTE_ORDER_MARK, as_csv, as_text
from svmforms.grading.records.standings import Line, Notice, Override, Standing
from svmforms.grading.report import MEANINGS

LATE = "handed in late"


def publish(
    out: Path, homework: Homework, standings: list[Standing], notices: list[Notice]
) -> list[str]:
    """Write grades.csv, summary.html and feedback/. Return a line for each mark that changed."""
    table, last = grades_csv(homework, standings), _last_table(out)
    before = last.read_bytes().decode() if last.exists() else ""
    files = {
        out / "feedback" / f"{file_name(each.student)}.html": feedback_page(homework, each)
        for each in standings
    }
    summary = summary_page(homework, standings, notices)
    write_whole(out / "grades.csv", table)  # first, as a spreadsheet may have it locked
    write_whole(last, table)
    for path, text in (files | {out / "summary.html": summary}).items():
        write_whole(path, text)
    for path in set((out / "feedback").glob("*.html")) - files.keys():
        if not any(path.samefile(each) for each in files):  # Some systems ignore letter case.
            path.unlink()
    return list(_changes(_cells(before), _cells(table)))


def keep_an_edited_table(out: Path) -> list[Notice]:
    """If grades.csv is not as it was written, keep a copy before it is written again."""
    path, last = out / "grades.csv", _last_table(out)
    if not path.exists() or (last.exists() and path.read_bytes() == last.read_bytes()):
        return []
    names = (f"grades-before{f'-{k}' * (k > 1)}.csv" for k in itertools.count(1))
    copy = next(out / name for name in names if not (out / name).exists())
    write_whole(copy, path.read_bytes())
    cause = "had been edited" if last.exists() else "was from an earlier svmforms"
    return [
        Notice(f"grades.csv {cause}, and is kept as {copy.name}. Put corrections in overrides.csv.")
    ]


def write_gradebook(
    out: Path, text: str, standings: list[Standing], missing: dict[str, str]
) -> None:
    """Write gradebook.csv, and keep what later runs must say of it."""
    write_whole(out / "gradebook.csv", text)
    remember(out, "gradebook", {"totals": _totals(standings), "missing": missing})


def about_the_gradebook(out: Path, standings: list[Standing]) -> list[Notice]:
    """Say whose grades gradebook.csv lacks, and whether marks have changed since it was written."""
    if not (out / "gradebook.csv").exists():
        return []
    last, totals = recall(out, "gradebook"), _totals(standings)
    notices = [
        Notice(f"Gradebook: {student} {why}, so that grade was not entered.")
        for student, why in last.get("missing", {}).items()
        if student in totals
    ]
    if last.get("totals") != totals:
        state = "is out of date" if last else "may be out of date"
        notices.append(Notice(f"gradebook.csv {state}. Run this again with --gradebook."))
    return notices


def grades_csv(homework: Homework, standings: list[Standing]) -> str:
    """Return the table of grades. What has not been marked is blank, not 0."""
    is_any_late = any(each.result.late for each in standings)
    names = [as_text(question.name) for question in homework.questions]
    rows = [["student", *names, "total", *([LATE] if is_any_late else [])]]
    for standing in standings:
        marks = [*(line.points for line in standing.lines), standing.total]
        late = ["yes" if standing.result.late else ""] if is_any_late else []
        cells = ["" if points is None else f"{points:.10g}" for points in marks]
        rows.append([as_text(standing.student), *cells, *late])
    text = as_csv(rows)
    return text if text.isascii() else BYTE_ORDER_MARK + text  # or Excel would garble the accents


def _totals(standings: list[Standing]) -> dict[str, float]:
    return {each.student: each.total for each in standings if each.total is not None}


def _last_table(out: Path) -> Path:
    return out / ".last-run" / "grades.csv"


def _cells(table: str) -> dict[str, dict[str, str]]:
    rows = csv.DictReader(io.StringIO(table.removeprefix(BYTE_ORDER_MARK), newline=""))
    return {row.pop("student"): row for row in rows}


def _changes(before: dict[str, dict[str, str]], after: dict[str, dict[str, str]]) -> Iterator[str]:
    for student in (each for each in after if each in before):
        changes = [
            f"{column} {before[student].get(column) or 'blank'} -> {mark or 'blank'}"
            for column, mark in after[student].items()
            if column != LATE and mark != before[student].get(column, "")
        ]
        if changes:
            yield f"{student}: {', '.join(changes)}"


# The pages: one for each student, and one for the instructor.

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem; }
body { overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; }
section { border-top: 1px solid #ccc; margin-top: 1.5rem; }
table { border-collapse: collapse; margin-bottom: 1rem; }
th, td { text-align: left; padding: 0.25rem 1rem 0.25rem 0; border-bottom: 1px solid #ddd; }
th, td + td { overflow-wrap: normal; }
li { margin-bottom: 0.4rem; }
.warning { background: #fff3cd; padding: 0.5rem 1rem; }
.warning ul { padding-left: 1rem; }
"""
UNTOUCHED, UNNAMED = "not-attempted", "another wrong answer"
#: The rubric, where the question asks for a gradient. No such answer is near, unless it is right.
FOR_A_GRADIENT = {
    "answers": "It returns a finite objective and gradient, which depend on the point.",
    "feasible": "One of the two is right, or they belong to a similar problem.",
    "optimal": "Both are right.",
}
HOW_TO_EARN = {
    FunctionQuestion: "Your code earns each line that holds on every case.",
    NumberQuestion: "A number earns all of its points, or none.",
    ByHandQuestion: "The parts of an answer by hand have equal shares.",
}


def feedback_page(homework: Homework, standing: Standing) -> str:
    """Return one student's page."""
    return _page(f"{homework.title}: {standing.student}", feedback_body(homework, standing))


def feedback_body(homework: Homework, standing: Standing) -> list[str]:
    """Return the parts of one student's page."""
    result, total = standing.result, standing.total
    body = []
    if total is not None:
        is_partial = any(line.points is None for line in standing.lines)
        label = "Total so far" if is_partial and not standing.override else "Total"
        body.append(f"<p>{label}: <b>{total:g} of {homework.points:g}</b></p>")
    body += _from_the_instructor(standing.override, None)
    if result.marks:
        late = " It was handed in late." if result.late else ""
        again = " It replaces an earlier submission." if result.replaced else ""
        body.append(f"<p>Graded: {escape(result.file)}.{late}{again}</p>")
    if result.others:
        body.append(f"<p>Also received: {escape(', '.join(result.others))}.</p>")
    if result.trouble:
        start = "Your latest files were not graded" if result.marks else "Not graded"
        body.append(f'<p class="warning">{start}. {escape(result.trouble)}</p>')
    body += [_section(line) for line in standing.lines]
    if result.notes:
        notes = _list(map(escape, result.notes))
        body.append(f"<section><h2>Code that did not run</h2>{notes}</section>")
    kinds = set(map(type, homework.questions))
    if rules := " ".join(rule for kind, rule in HOW_TO_EARN.items() if kind in kinds):
        body.append(f"<section><h2>How marks are earned</h2><p>{rules}</p></section>")
    return body


def explanation(question: Automatic, mark: Mark) -> str:
    """Return the HTML that says why an answer has its points."""
    if _is_untouched(mark):
        name = question.function if isinstance(question, FunctionQuestion) else question.variable
        return f"<p>No answer was found in {escape(name)}.</p>"
    sentences = ["It is right."] if mark.passed else []
    if mistakes := _mistakes(mark):
        if mistakes[1:] and isinstance(question, FunctionQuestion):
            mistakes = [f"{mistakes[0]} (also matches: {', '.join(mistakes[1:])})"]
        sentences.append(f"Mistake: {', '.join(mistakes)}")
    sentences += [*mark.evidence, *[f"Hint: {mark.hint}"] * bool(_hint(mark))]
    parts = [f'<p style="white-space: pre-wrap">{escape(each)}</p>' for each in sentences]
    parts += re.findall(r"<img [^>]*>", mark.html)
    if isinstance(question, FunctionQuestion) and not (mark.passed or mark.is_from_the_machine):
        parts.append(_rubric(question, mark))
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def commonest_mistakes(standings: list[Standing]) -> list[tuple[str, str, list[str]]]:
    """Return each question and first mistake with its students, commonest first."""
    found = [(*pair, list(marks)) for pair, marks in _by_mistake(standings).items()]
    return sorted(found, key=lambda each: -len(each[2]))


def _by_mistake(standings: list[Standing]) -> dict[tuple[str, str], dict[str, Mark]]:
    marks: dict[tuple[str, str], dict[str, Mark]] = {}
    for standing in standings:
        for line in standing.lines:
            mark = line.mark
            if mark and line.graded is not None and not (mark.passed or _is_untouched(mark)):
                mistake = next(iter(_mistakes(mark)), UNNAMED)
                marks.setdefault((line.question.name, mistake), {})[standing.student] = mark
    return marks


def summary_page(homework: Homework, standings: list[Standing], notices: list[Notice]) -> str:
    """Return the instructor's page."""
    warnings = [f"{_links(who)}{': ' if who else ''}{escape(text)}" for text, who in notices]
    body = [f'<div class="warning">{_list(warnings)}</div>'] if warnings else []
    marks = _by_mistake(standings)
    mistakes = [
        f"<b>{escape(mistake)}</b> in {escape(question)} ({len(who)}): {_links(who)}<br>"
        f"{escape(_hint(marks[question, mistake][who[0]]))}"
        for question, mistake, who in commonest_mistakes(standings)
    ]
    body += ["<h2>Commonest mistakes</h2>", _list(mistakes) if mistakes else "<p>None.</p>"]
    questions = []
    for k, question in enumerate(homework.questions):
        lines = [each.lines[k] for each in standings if each.lines[k].points is not None]
        mean = sum(line.points or 0 for line in lines) / max(len(lines), 1)
        full = sum((line.points or 0) >= question.points for line in lines)
        untouched = sum(_is_untouched(line.mark) for line in lines if line.mark)
        shown = f"{mean:.3g} of {question.points:g}" if lines else "–"
        questions.append([escape(question.name), f"{full} of {len(lines)}", str(untouched), shown])
    students = [
        [_links([each.student]), _number(each.total) or "not graded", "late" * each.result.late]
        for each in standings
    ]
    body += [
        "<h2>Questions</h2>",
        _table(["Question", "Full marks", "Not attempted", "Mean"], questions),
    ]
    body += ["<h2>Students</h2>", _table(["Student", "Total", ""], students)]
    return _page(f"{homework.title}: the class", body)


def _section(line: Line) -> str:
    question, mark, override = line
    points = "not marked yet" if line.points is None else f"{line.points:g} of {question.points:g}"
    parts = [
        f"<h2>{escape(question.name)}: {points}</h2>",
        *_from_the_instructor(override, line.graded),
    ]
    if mark is not None and isinstance(question, Automatic):
        parts.append(explanation(question, mark))
    return f"<section>{''.join(parts)}</section>"


def _from_the_instructor(override: Override | None, graded: float | None) -> list[str]:
    if override is None:
        return []
    start = "From your instructor:" if override.points is None else "Your instructor set this mark."
    if override.points is not None and graded is not None:
        start += f" The grader gave {graded:g}."
    return [f'<p class="warning">{start} {escape(override.comment)}</p>']


def _rubric(question: FunctionQuestion, mark: Mark) -> str:
    """List what each line of the rubric is worth, and what the answer got for it."""
    meanings, shares = MEANINGS, question.rubric.shares()
    if question.assignment.returns == "gradient":
        meanings, shares["optimal"] = FOR_A_GRADIENT, shares["optimal"] + shares["near"]
    rows = []
    for item in filter(shares.get, meanings):
        worth = round(shares[item] * question.points, 6)
        got = "" if mark.earned is None else f"{worth if item in mark.earned else 0:g} of "
        rows.append([meanings[item], f"{got}{worth:g}".replace(" ", "&nbsp;")])
    return _table(["On every case", "Worth" if mark.earned is None else "Points"], rows)


def _is_untouched(mark: Mark) -> bool:
    return mark.mistakes == [UNTOUCHED] and mark.points == 0


def _mistakes(mark: Mark) -> list[str]:
    return [each for each in mark.mistakes if each != UNTOUCHED]


def _hint(mark: Mark) -> str:
    """Return the hint, unless it says to fill in a blank, for which it is too late."""
    return "" if mark.mistakes[:1] == [UNTOUCHED] else mark.hint


def _number(points: float | None) -> str:
    return "" if points is None else f"{points:g}"


def _links(students: Iterable[str]) -> str:
    return ", ".join(
        f'<a href="feedback/{quote(file_name(each))}.html">{escape(each)}</a>' for each in students
    )


def _page(title: str, body: list[str]) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"<title>{escape(title)}</title>"
    start = f'<!doctype html><html lang="en">{head}<style>{STYLE}</style>'
    return "\n".join([start, f"<h1>{escape(title)}</h1>", *body, "</html>\n"])


def _list(items: Iterable[str]) -> str:
    return "<ul>" + "".join(f"<li>{item}</li>" for item in items) + "</ul>"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = ["".join(f"<th>{name}</th>" for name in header)]
    lines += ["".join(f"<td>{cell}</td>" for cell in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"
