"""Filling in Canvas and Moodle exports."""

import pytest
from course import RIGHT, grade, hand_in

import svmforms as sf
from svmforms.grading.classroom.homework import read_homework
from svmforms.grading.platforms.gradebook import read_gradebook

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Homework 30 (5),Homework 3 (77)
    Points Possible,,,,,9,14.00
"One, Ann",101,007,ann1,A,1,
"Two, Bo",102,008,bo2,A,2,3
"Three, Cy",103,009,cy3,A,3,6
"Three, Cy",104,010,cy4,A,4,
"""
MOODLE = "Vorname;E-Mail-Adresse;Aufgabe: Homework 3 (Punkte)\nZoë;Zoe@example.org;-\n"


def fill(tmp_path, content, totals, id_column=None, grade_column=None, encoding="utf-8"):
    hand_in(tmp_path, {})
    (tmp_path / "book.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    book = read_gradebook(
        tmp_path / "book.csv", read_homework(tmp_path), id_column, grade_column, encoding
    )
    text, notes = book.filled(totals)
    return text.replace("\r\n", "\n"), notes + book.doubts(read_homework(tmp_path))


@pytest.mark.parametrize("content", [CANVAS, "\ufeff" + CANVAS.replace("\n", "\r\n")])
def test_canvas_is_filled_by_any_id_and_the_rest_are_listed(tmp_path, content):
    totals = {"Ann One": 14, "twobo_LATE_102_555_hw": 8.5, "Three, Cy": 1, "nobody": 2}
    text, notes = fill(tmp_path, content, totals)
    assert text == CANVAS.replace("A,1,", "A,1,14").replace("A,2,3", "A,2,8.5")
    assert len(notes) == 4
    assert "Three, Cy matches several rows" in notes[0]
    assert "nobody matches no row" in notes[1]


def test_two_files_for_one_row_enter_neither(tmp_path):
    text, notes = fill(tmp_path, CANVAS.replace("14.00", "20"), {"ann1": 14, "101": 3})
    assert "ann1,A,1,\n" in text
    assert sum("same row as another" in note for note in notes) == 2
    assert "out of 20" in notes[-1]


def test_moodle_takes_its_own_names_delimiter_and_encoding(tmp_path):
    text, notes = fill(
        tmp_path, MOODLE.encode("cp1252"), {"zoe": 9}, " e-mail-adresse", encoding="cp1252"
    )
    assert (text, notes) == (MOODLE.replace(";-", ";9"), [])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (MOODLE, {}, "--id-column"),
        (MOODLE.encode("cp1252"), {}, "--encoding"),
        (CANVAS.replace("Homework 3 (", "HW ("), {}, "no columns for 'Homework 3'.*--grade-column"),
        (CANVAS, {"grade_column": "ID"}, "also the one that names"),
    ],
)
def test_an_unclear_gradebook_names_the_option_that_settles_it(tmp_path, content, options, message):
    with pytest.raises(sf.InputError, match=message):
        fill(tmp_path, content, {}, **options)


def test_the_command_fills_a_copy(tmp_path, capsys):
    hand_in(tmp_path, {"ann1.py": RIGHT})
    (tmp_path / "book.csv").write_text(CANVAS)
    assert grade(tmp_path, "--gradebook", tmp_path / "book.csv") == 0
    assert (tmp_path / "book.csv").read_text() == CANVAS
    assert "ann1,A,1,14" in (tmp_path / "out" / "gradebook.csv").read_text()
    assert "Two, Bo has no graded submission" in capsys.readouterr().err
