"""``svmforms notebooks``, and the links that lead a reader through the course."""

import errno
import io
import itertools
import json
import re
from pathlib import Path

import lectures
import pytest
from browsers import PATIENCE, chromium
from jupyter_page import jupyter_lab

from svmforms.cli import course, main

ROOT = lectures.FOLDER.parent
FIRST, SECOND = (path.name for path in lectures.NOTEBOOKS[:2])


def links_of(path):
    if path.suffix == ".ipynb":
        cells = lectures.cells_of(path)
        text = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "markdown")
    else:
        text = re.sub(r"(?s)```.*?```", "", path.read_text(encoding="utf-8"))
    return re.findall(r"\]\((?!http)([^)#]+)", text)


def pages_of(folder):
    return [path for path in folder.rglob("*") if path.suffix in (".md", ".ipynb")]


def run(capsys, folder):
    status = main(["notebooks", str(folder)])
    return status, "".join(capsys.readouterr())


def test_each_notebook_ends_with_a_link_to_the_next():
    for path, following in itertools.pairwise(lectures.NOTEBOOKS):
        title = lectures.cells_of(following)[0]["source"].splitlines()[0].removeprefix("# ")
        assert f"[{title}]({following.name})" in lectures.cells_of(path)[-1]["source"]


def test_the_notebooks_are_written_whole_and_no_link_leaves_the_folder(tmp_path, capsys):
    folder = tmp_path / "new" / "my course"
    status, said = run(capsys, folder)
    assert status == 0
    assert "Wrote 13 notebook(s)" in said
    assert f"jupyter lab '{folder}'" in said
    for path in lectures.NOTEBOOKS:
        assert lectures.cells_of(folder / path.name)[:-1] == lectures.cells_of(path)[:-1]
    targets = {(page.parent / to).resolve() for page in pages_of(folder) for to in links_of(page)}
    assert {folder / "figures/README.md", folder / "docs/README.md", folder / FIRST} <= targets
    assert not [to for to in targets if not (to.is_file() and to.is_relative_to(folder))]


def test_the_solutions_are_not_written(tmp_path, capsys):
    run(capsys, tmp_path)
    secret = lectures.solutions_of(lectures.NOTEBOOKS[0])["1.3"].splitlines()[0]
    assert not [page for page in pages_of(tmp_path) if secret in page.read_text(encoding="utf-8")]


def test_an_edited_notebook_is_kept_and_a_deleted_one_comes_back(tmp_path, capsys):
    run(capsys, tmp_path)
    assert "differ" not in run(capsys, tmp_path)[1]
    (tmp_path / FIRST).write_text("my work")
    (tmp_path / SECOND).unlink()
    status, said = run(capsys, tmp_path)
    assert status == 0
    assert (tmp_path / FIRST).read_text() == "my work"
    assert json.loads((tmp_path / SECOND).read_bytes())["cells"]
    assert "Wrote 1 notebook(s) and 0 other" in said
    assert FIRST in said
    assert SECOND not in said


def test_a_full_disk_leaves_no_half_of_a_file(tmp_path, capsys, monkeypatch):
    class Full(io.FileIO):
        def write(self, content):
            super().write(content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")

    usual = Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, mode: Full(path, mode) if mode == "xb" else usual(path, mode)
    )
    status, said = run(capsys, tmp_path)
    assert status == 1
    assert "No space left on device" in said
    assert not pages_of(tmp_path)


def test_a_file_in_place_of_the_folder_is_refused(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    status, said = run(capsys, tmp_path / "notes")
    assert status == 1
    assert "Choose another folder" in said
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_copy_without_the_course_says_where_to_get_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(course, "HOME", tmp_path)
    status, said = run(capsys, tmp_path / "out")
    assert status == 1
    assert "from a clone or its git URL" in said
    assert not (tmp_path / "out").exists()


@pytest.mark.browser
def test_make_lab_opens_the_index_and_its_links_work(tmp_path, monkeypatch):
    from playwright.sync_api import expect

    for name, content in course.course_files().items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(ROOT / ".jupyter"))  # as the Makefile does
    with jupyter_lab(tmp_path) as (address, token), chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(1000 * PATIENCE)
        page.goto(f"{address}?token={token}")
        shown = page.locator("#jp-main-dock-panel > .jp-Document:visible")

        def follow(link, heading):
            shown.get_by_role("link", name=link).first.click()
            title = shown.get_by_role("heading", name=heading).first
            expect(title).to_be_visible(timeout=1000 * PATIENCE)

        follow("The manual", "Manual")
        follow("Notebooks", "The course")
        follow("1. Separating hyperplanes", "1. Separating hyperplanes")
        follow("2. Soft margins", "2. Soft margins")
        follow("the list of notebooks", "The course")
        follow("Figures", "1. A separating hyperplane")
        page.wait_for_function(
            "(image) => image.naturalWidth", arg=shown.locator("img").first.element_handle()
        )
