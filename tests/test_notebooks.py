"""The lecture notebooks run cleanly, say what their outputs say, and can be completed."""

import re
import time

import lectures
import pytest

#: Runs before a notebook. Jupyter's own sockets are ZeroMQ's, which Python's audit does not see.
OFFLINE = """
def _refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        raise RuntimeError("A notebook must not use the network.")
__import__("sys").addaudithook(_refuse)
"""
NUMBER = r"\d+(?:\.\d+)?"

each_notebook = pytest.mark.parametrize("path", lectures.NOTEBOOKS, ids=lambda path: path.stem)


def outputs_of(cells):
    return [output for cell in cells for output in cell.get("outputs", [])]


def text_of(output):
    return "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))


def exercises_of(cells):
    return [cell for cell in cells if "exercise" in cell["metadata"].get("tags", [])]


def complaints(cells):
    return [
        text_of(output) or output
        for output in outputs_of(cells)
        if output["output_type"] == "error" or output.get("name") == "stderr"
    ]


def unfounded_numbers(cells):
    """Return each number under "What to notice" that no code or output before it bears out."""
    shown, unfounded = [], []
    for cell in cells:
        if cell["cell_type"] == "code":
            text = "\n".join([cell["source"], *map(text_of, cell["outputs"])])
            shown += map(float, re.findall(NUMBER, text))
            continue
        remarks = cell["source"].partition("**What to notice.**")[2].partition("\n## ")[0]
        for number in re.findall(NUMBER, re.sub(r"notebook \d+", "", remarks)):
            rounding = 0.5 * 10.0 ** -len(number.partition(".")[2]) if "." in number else 0
            if not any(abs(float(number) - value) <= rounding for value in shown):
                unfounded.append(number)
    return unfounded


def test_there_are_thirteen_notebooks_and_the_index_links_each():
    index = (lectures.FOLDER / "README.md").read_text(encoding="utf-8")
    assert [int(path.name[:2]) for path in lectures.NOTEBOOKS] == list(range(1, 14))
    assert all(f"({path.name})" in index for path in lectures.NOTEBOOKS)


def test_a_number_that_no_output_shows_is_found():
    code = {"cell_type": "code", "source": "", "outputs": [{"text": "M = 0.4402 on 18 points"}]}
    words = {"cell_type": "markdown", "source": "**What to notice.** 0.44, 0.45, 18 and 19."}
    assert unfounded_numbers([code, words]) == ["0.45", "19"]


@each_notebook
def test_it_is_stored_as_one_clean_run(path):
    cells = lectures.cells_of(path)
    counts = [cell["execution_count"] for cell in cells if cell["cell_type"] == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert not complaints(cells)
    assert not unfounded_numbers(cells)
    assert any("image/png" in output.get("data", {}) for output in outputs_of(cells))


@each_notebook
def test_it_is_small_and_holds_nothing_of_one_machine(path):
    stored = path.read_text(encoding="utf-8")
    assert len(stored) < 500_000
    assert "vnd.jupyter.widget" not in stored
    text = "\n".join(map(text_of, outputs_of(lectures.cells_of(path))))
    assert not re.findall(r"(?<![\w.])/\w+/\w+|\b[A-Z]:\\| at 0x", text)


@each_notebook
def test_each_exercise_has_a_solution_and_some_are_graded(path):
    cells = lectures.cells_of(path)
    set_out = re.findall(r"^\*\*(\d+\.\d)\*\*", "\n".join(c["source"] for c in cells), re.MULTILINE)
    assert set_out == list(lectures.solutions_of(path))
    assert len(exercises_of(cells)) == len(set_out) in (2, 3)
    graded = [cell for cell in exercises_of(cells) if "grading.check" in cell["source"]]
    assert graded
    assert all("not right yet" in text_of(cell["outputs"][-1]) for cell in graded)


@pytest.mark.notebooks
@each_notebook
def test_it_runs_offline_without_a_warning_and_its_solutions_pass(path):
    exercises = exercises_of(lectures.cells_of(path))
    answers = []
    for exercise, solution in zip(exercises, lectures.solutions_of(path).values(), strict=True):
        checks = re.findall(r"^grading\.check(?:_answer)?\(.*\)$", exercise["source"], re.MULTILINE)
        assert len(checks) == exercise["source"].count("grading.check")
        answers += [solution, *(f"{check}.assert_passed()" for check in checks)]

    start = time.perf_counter()
    cells = lectures.execute(path, before=[OFFLINE], after=answers).cells
    assert time.perf_counter() - start < 60
    assert not complaints(cells)
    assert not unfounded_numbers(cells)
