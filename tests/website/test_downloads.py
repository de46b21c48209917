"""From the built site to a running course, by the steps that a visitor takes."""

import io
import json
import os
import re
import shlex
import subprocess
import sys
import zipfile

import lectures
import pytest

from svmforms.gallery.catalogue import ENTRIES
from website.downloads import COURSE, WHEEL

pytestmark = pytest.mark.site

#: How each kind of picture begins.
SIGNATURES = {"PNG": b"\x89PNG", "SVG": b"<?xml", "PDF": b"%PDF"}


def download(page, link, folder):
    with page.expect_download() as started:
        link.click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def copied_line(page):
    page.locator(".install button.copybtn").click()
    return page.evaluate("navigator.clipboard.readText()")


def unpacked(name, content):
    """Yield a file, or every file in it if it is an archive."""
    if not name.endswith((".zip", ".whl")):
        yield name, content
        return
    archive = zipfile.ZipFile(io.BytesIO(content))
    for member in archive.namelist():
        yield from unpacked(f"{name}/{member}", archive.read(member))


def first_code_of(notebook):
    return next(cell["source"] for cell in lectures.cells_of(notebook) if "outputs" in cell)


def run(*words, folder):
    """Run a program that knows nothing of this clone, or of this machine's Jupyter."""
    names = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    names |= {"JUPYTER_DATA_DIR": str(folder / "jupyter"), "MPLBACKEND": ""}
    return subprocess.run(words, cwd=folder, env=names, capture_output=True, encoding="utf-8")


def test_a_visitor_installs_from_the_site_and_runs_a_notebook(page, address, tmp_path):
    page.goto(address)
    page.get_by_role("link", name="Installing").first.click()
    line = shlex.split(copied_line(page))
    page.goto(address + "notebooks/02-soft-margins.html")
    notebook = download(page, page.get_by_role("link", name="This notebook", exact=True), tmp_path)
    assert run(sys.executable, "-m", "venv", "fresh", folder=tmp_path).returncode == 0
    python = tmp_path / "fresh" / ("Scripts" if os.name == "nt" else "bin") / "python"

    advice = run(python, "-c", first_code_of(notebook), folder=tmp_path).stderr
    assert f'%pip install anywidget "{address}downloads/{WHEEL}"' in advice
    assert "Colab" in advice

    assert line[0] == "python"
    installed = run(python, *line[1:], "--no-compile", folder=tmp_path)
    assert installed.returncode == 0, installed.stderr
    where = run(python, "-c", "import svmforms; print(svmforms.__file__)", folder=tmp_path).stdout
    assert where.startswith(str(tmp_path / "fresh"))
    ran = run(python.with_name("jupyter"), "execute", "--inplace", notebook, folder=tmp_path)
    assert ran.returncode == 0, ran.stderr
    cells = [cell for cell in lectures.cells_of(notebook) if "outputs" in cell]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    assert "M falls from 1.166 to 0.079" in json.dumps(cells)

    assert run(python.with_name("svmforms"), "notebooks", "mine", folder=tmp_path).returncode == 0
    assert len(list(tmp_path.glob("mine/*.ipynb"))) == len(lectures.NOTEBOOKS)


@pytest.mark.parametrize(
    ("path", "extras"),
    [
        ("index.html", "notebooks"),
        ("docs/students.html", "notebooks"),
        ("docs/instructors.html", "notebooks,grading"),
    ],
)
def test_the_line_to_copy_has_the_sites_own_address(page, address, path, extras):
    page.goto(address + path)
    line = f'python -m pip install "svmforms[{extras}] @ {address}downloads/{WHEEL}"'
    assert copied_line(page) == line


def test_a_site_on_disk_gives_its_folder(browser, site):
    with browser.new_page() as page:
        page.goto((site / "docs/install.html").as_uri())
        assert (site / "downloads" / WHEEL).as_uri() in page.locator(".install pre").inner_text()


def test_each_lecture_hands_out_its_notebook_with_links_that_work(page, address, tmp_path):
    import nbformat

    for path in lectures.NOTEBOOKS:
        page.goto(f"{address}notebooks/{path.stem}.html")
        saved = download(page, page.get_by_role("link", name="This notebook", exact=True), tmp_path)
        assert saved.name == path.name
        nbformat.validate(json.loads(saved.read_bytes()))
        ours, theirs = lectures.cells_of(path), lectures.cells_of(saved)
        code = [[cell for cell in cells if "outputs" in cell] for cells in (ours, theirs)]
        assert code[1][1:] == code[0]
        assert f"{address}downloads/{WHEEL}" in code[1][0]["source"]
        words = " ".join(cell["source"] for cell in theirs if "outputs" not in cell)
        links = re.findall(r"\]\((?!https:|#)([^)\s]+)\)", words)
        assert links
        assert all(link.startswith(address) and page.request.head(link).ok for link in links)


def test_each_figure_comes_in_three_formats(page, address):
    page.goto(address + "figures/index.html")
    for label, signature in SIGNATURES.items():
        links = page.get_by_role("link", name=label, exact=True)
        targets = links.evaluate_all("(links) => links.map((link) => link.href)")
        assert targets == [f"{address}downloads/figures/{e.stem}.{label.lower()}" for e in ENTRIES]
        assert all(page.request.get(each).body().startswith(signature) for each in targets)


def test_the_zip_is_the_whole_course_with_the_wheel_that_its_notebooks_name(
    page, address, tmp_path
):
    page.goto(address + "notebooks/index.html")
    archive = download(page, page.get_by_role("link", name="The whole course"), tmp_path)
    zipfile.ZipFile(archive).extractall(tmp_path)
    course = tmp_path / COURSE
    notebooks = sorted(course.glob("*.ipynb"))
    assert [path.name for path in notebooks] == [path.name for path in lectures.NOTEBOOKS]
    assert all(f'"./{WHEEL}"' in first_code_of(path) for path in notebooks)
    assert zipfile.is_zipfile(course / WHEEL)
    assert len(list(course.glob("figures/[0-9]*"))) == len(SIGNATURES) * len(ENTRIES)
    assert (course / "docs/install.md").is_file()


def test_no_file_holds_the_solutions_or_asks_an_index_for_svmforms(site):
    files = [path for path in site.rglob("*") if path.is_file()]
    files = dict(pair for path in files for pair in unpacked(str(path), path.read_bytes()))
    assert sum(name.endswith("svmforms/__init__.py") for name in files) == 2  # in both wheels
    assert not [name for name in files if "solutions" in name.removeprefix(str(site))]

    # A long run of the solutions' words gives them away, unless a lecture has it too.
    public = " ".join(c["source"] for path in lectures.NOTEBOOKS for c in lectures.cells_of(path))
    solutions = (lectures.FOLDER / "solutions.md").read_text(encoding="utf-8")
    prose = re.sub(r"(?s)```.*?```", "", solutions)
    secrets = [words for words in re.findall(r"[A-Za-z ,]{45,}", prose) if words not in public]
    assert len(secrets) > 20
    bare_name = re.compile(r"""pip install (--?\w+ )*["']?svmforms(\[[\w,]*\])?(["'\s<]|$)(?!@)""")
    texts = {name: content.decode(errors="ignore") for name, content in files.items()}
    texts = {name: text.replace("&quot;", '"') for name, text in texts.items()}
    assert not [name for name in texts if any(secret in texts[name] for secret in secrets)]
    assert not [name for name in texts if bare_name.search(texts[name])]


def test_a_private_file_in_the_clone_stays_out_of_the_wheel(tmp_path, monkeypatch):
    from svmforms.cli import course
    from website import downloads

    ours = {"pyproject.toml": (course.HOME / "pyproject.toml").read_bytes()}
    private = {
        "notebooks/my answers.ipynb": b"{}",
        "notebooks/solutions.md~": b"",
        "docs/a/b.md": b"",
    }
    for name, content in (course.course_files() | ours | private).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    monkeypatch.setattr(course, "HOME", tmp_path)
    monkeypatch.setattr(downloads, "HOME", tmp_path)
    names = zipfile.ZipFile(io.BytesIO(downloads.wheel())).namelist()
    assert f"svmforms_course/notebooks/{lectures.NOTEBOOKS[0].name}" in names
    assert not [name for name in names if name.endswith(tuple(private))]
