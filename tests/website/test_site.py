"""The built site, read in Chromium. ``make site-test`` runs these."""

import multiprocessing
import re
import runpy
from importlib import import_module

import lectures
import pytest

import svmforms as sf
from website import front
from website.examples import EXAMPLES
from website.reference import public_classes

pytestmark = pytest.mark.site

LAPTOP, PHONE = {"width": 1366, "height": 800}, {"width": 390, "height": 800}

TYPESET = """async () => {
    await window.fitted;
    const good = (formula) => formula.querySelector("mjx-math")
        && !formula.querySelector("mjx-merror, mjx-mtext[style*=red]");
    const formulas = [...document.querySelectorAll(".math")];
    return formulas.filter((formula) => !good(formula)).map((formula) => formula.textContent);
}"""

#: The theme clips the page, so what sticks out would be lost, with no scroll bar to show it.
STICKING_OUT = """() => {
    const scrolls = (box) => box.localName !== "article"
        && (getComputedStyle(box).overflowX !== "visible" || scrolls(box.parentElement));
    return [...document.querySelectorAll("article *")]
        .filter((each) => each.getBoundingClientRect().right > innerWidth + 1)
        .filter((each) => !each.closest("mjx-assistive-mml") && !scrolls(each.parentElement))
        .map((each) => each.outerHTML.slice(0, 120))
        .concat(document.documentElement.scrollWidth > innerWidth ? ["the page"] : []);
}"""

#: Whatever has a scrollbar, among the elements that a selector names.
SCROLLING = """(selector) => [...document.querySelectorAll(selector)]
    .filter((box) => /auto|scroll/.test(getComputedStyle(box).overflow))
    .filter((box) => box.scrollWidth > box.clientWidth || box.offsetHeight > box.clientHeight + 4)
    .map((box) => box.textContent.slice(0, 120))"""
INLINE_FORMULAS = "span.math, span.math > mjx-container"
TABLES = ".table-wrapper:has(table), .output:has(table)"

#: Pictures with no words, or with a file's name for them.
UNDESCRIBED = r"""() => [...document.querySelectorAll("article img")]
    .filter((image) => !/\w \w/.test(image.alt) || /\.png|\\/.test(image.alt))
    .map((image) => image.alt)"""

COPY_ALL = """async () => {
    const copied = [];
    document.addEventListener("copy", (event) => copied.push(event.target.value));
    for (const button of document.querySelectorAll("article button.copybtn")) button.click();
    return copied;
}"""


def visit(page, address, size=LAPTOP):
    page.set_viewport_size(size)
    page.goto(address)
    page.evaluate("window.fitted")


def resize(page, size):
    page.set_viewport_size(size)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def search(page, address, words):
    page.goto(address + "docs/install.html")
    page.get_by_placeholder("Search").fill(words)
    page.keyboard.press("Enter")
    return page.locator("ul.search > li")


def test_every_page_is_typeset_offline_and_fits_a_laptop_and_a_phone(page, address, site):
    paths = [path.relative_to(site).as_posix() for path in sorted(site.rglob("*.html"))]
    listings = [path for path in paths if path.startswith("_modules/")]
    faults, formulas = {}, 0
    for path in [path for path in paths if path not in listings[2:]]:  # Those are all alike.
        visit(page, address + path)
        faults[path] = page.evaluate(TYPESET) + page.evaluate(UNDESCRIBED)
        formulas += page.locator("mjx-math").count()
        for size, unscrolled in (LAPTOP, "div.math"), (PHONE, ".install pre"):
            resize(page, size)
            faults[path] += page.evaluate(STICKING_OUT)[:3]
            faults[path] += page.evaluate(SCROLLING, f"{INLINE_FORMULAS}, {TABLES}, {unscrolled}")
    assert not {path: found for path, found in faults.items() if found}
    assert formulas > 500


def test_a_scrollbar_shows_in_this_browser_and_would_be_found(page, address):
    visit(page, address + "notebooks/04-duality.html")
    assert page.evaluate("innerWidth - document.documentElement.clientWidth") > 5
    assert not page.evaluate(SCROLLING, INLINE_FORMULAS)
    page.add_style_tag(content="mjx-container { display: inline-block; overflow: auto hidden }")
    assert page.evaluate(SCROLLING, INLINE_FORMULAS)


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("lasso SVM", "docs/problems/hinge_lasso.html"),
        ("L1", "docs/problems/hinge_lasso.html"),
        ("one class SVM", "docs/problems/one_class.html"),
        ("soft margin", "docs/problems/soft_margin.html"),
        ("lecture 1", "notebooks/01-separating-hyperplanes.html"),
        ("lecture 2", "notebooks/02-soft-margins.html"),
        ("Notebook 12", "notebooks/12-other-machines.html"),
        ("Slater", "notebooks/04-duality.html"),
        ("read_table", "reference/datasets.html"),
    ],
)
def test_a_search_puts_the_page_first(page, address, words, first):
    search(page, address, words).first.locator("a").click()
    page.wait_for_url(f"{address}{first}*", wait_until="commit")


def test_a_snippet_has_its_formulas_as_text(page, address):
    results = search(page, address, "multiplier")
    page.get_by_text("Search finished").wait_for()
    page.wait_for_function("!document.querySelector('ul.search > li > a:only-child')")
    snippets = " ".join(results.all_inner_texts())
    assert "αᵢ" in snippets
    assert not re.findall(r"\\[a-z(\[]+", snippets)


def test_the_menu_has_a_group_for_each_reader_and_fits_the_screen(page, address):
    visit(page, address)
    menu = page.locator(".sidebar-tree")
    groups = ["For students", "For instructors", "For contributors"]
    assert menu.locator(".caption").all_text_contents() == groups
    assert menu.locator(".caption").last.bounding_box()["y"] < LAPTOP["height"] - 40
    firsts = menu.locator("> ul > li:first-child > a").all_inner_texts()
    assert firsts[:2] == ["Start as a student", "Start as an instructor"]


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_the_first_screen_has_the_purpose_and_a_margin_that_a_tap_changes(page, address, size):
    visit(page, address, size)
    figure = page.locator(".svmforms-path")
    slider, summary = figure.locator("[type=range]"), figure.locator(".summary")
    for part in page.get_by_text("Support vector machines as"), slider, summary:
        box = part.bounding_box()
        assert 0 < box["y"] < box["y"] + box["height"] <= size["height"]
    before = summary.inner_text()
    slider.tap(position={"x": 30, "y": 8})
    assert summary.inner_text() != before
    fit = front.path().at(figure.evaluate("(figure) => figure.value"))
    shown = float(re.search(r"M = ([\d.]+)", summary.inner_text())[1])
    assert shown == pytest.approx(fit.margin, rel=1e-3)


@pytest.mark.parametrize("lecture", ["02-soft-margins", "03-many-forms"])
def test_a_lectures_margin_moves(page, address, lecture):
    visit(page, f"{address}notebooks/{lecture}.html")
    figure = page.locator(".svmforms-path").first
    before = figure.locator(".summary").inner_text()
    figure.locator("[type=range]").press("End")
    assert figure.locator(".summary").inner_text() != before


def test_the_front_page_shows_a_derived_dual_and_a_worked_answer(page, address):
    def formulas(section):
        shown = page.locator(f"#{section} details[open] mjx-assistive-mml")
        return " ".join(shown.all_text_contents())

    visit(page, address)
    assert "0≤αi≤C" in formulas("it-derives-the-dual")
    # By hand: (3, 1) and (4, 3) are the nearest points of the two hulls, and √5 apart.
    assert "β0=3" in formulas("it-works-an-exam-question")
    assert "points 1 and 5" in page.locator("#it-works-an-exam-question").inner_text()


def test_an_explorers_picture_says_that_it_needs_jupyter(page, address):
    cells = {path: lectures.cells_of(path) for path in lectures.NOTEBOOKS}
    paths = [path for path in cells if any("sf.explore(" in each["source"] for each in cells[path])]
    assert paths
    for path in paths:
        page.goto(f"{address}notebooks/{path.stem}.html")
        cell = page.locator(".admonition:has-text('needs Jupyter') + .cell")
        assert "sf.explore(" in cell.inner_text()
        assert cell.locator(".cell_output img").evaluate("(image) => image.naturalWidth") > 300


def test_on_a_phone_three_panels_stay_legible_and_a_tap_enlarges_them(page, address):
    visit(page, address + "notebooks/02-soft-margins.html", PHONE)
    picture = page.locator(".cell", has_text="budgets.fits").locator(".cell_output img")
    whole = picture.evaluate("(image) => image.naturalWidth")
    assert picture.bounding_box()["height"] > 200
    picture.tap()
    enlarged = page.locator("dialog img")
    assert enlarged.bounding_box()["width"] >= min(whole, 900)
    page.get_by_role("button", name="Close").tap()
    enlarged.wait_for(state="detached")


def test_on_a_phone_no_number_of_the_kkt_table_is_cut(page, address):
    visit(page, address + "notebooks/04-duality.html", PHONE)
    cells = page.locator(".cell", has_text=".kkt()").first.locator("tbody td")
    boxes = [cell.bounding_box() for cell in cells.all() if cell.inner_text()]
    assert len(boxes) > 8
    assert all(0 < box["x"] < box["x"] + box["width"] < PHONE["width"] - 15 for box in boxes)


@pytest.mark.parametrize(
    ("path", "error"),
    [
        ("notebooks/02-soft-margins.html", ".cell_output pre:has-text('is too large') > span"),
        ("docs/data.html", "pre :is(.gr, .gr + .n, .x)"),
    ],
)
def test_on_a_phone_an_error_wraps(page, address, path, error):
    visit(page, address + path, PHONE)
    lines = page.locator(error)
    assert max(map(len, lines.all_text_contents())) > 80
    assert all(box["x"] + box["width"] < 375 for box in (e.bounding_box() for e in lines.all()))


def test_a_pictures_alt_text_is_its_caption(page, address):
    page.goto(address + "notebooks/02-soft-margins.html")
    assert page.locator(".cell_output img").first.get_attribute("alt") == (
        "One point swings the hard margin: One point in forty turns the line, and shrinks the "
        "margin from 1.166 to 0.079."
    )


def test_each_return_type_of_ours_is_a_link(page, address, site):
    types, links = [], []
    for path in sorted(site.glob("reference/*.html")):
        page.goto(f"{address}reference/{path.name}")
        returned = page.locator(".field-list > dt:has-text('Returns') + dd dt")
        types += re.findall(r"\w+", " ".join(returned.all_inner_texts()))
        links += returned.locator("a").all_inner_texts()
    assert len(links) > 30
    assert [name for name in types if name in public_classes()] == links


def test_each_example_copied_from_the_reference_runs(page, address, site, tmp_path, monkeypatch):
    copied = []
    for path in sorted(site.glob("reference/*.html")):
        page.goto(f"{address}reference/{path.name}")
        copied += page.evaluate(COPY_ALL)
    assert len(copied) > 100

    # Each has a process of its own. To save seconds, the libraries are loaded but not named.
    fresh = multiprocessing.get_context("forkserver")
    fresh.set_forkserver_preload(["svmforms", "matplotlib.pyplot", "pandas", "sklearn", "sympy"])
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.chdir(tmp_path)
    failed = []
    for code in dict.fromkeys(copied):
        (tmp_path / "copied.py").write_text(code, encoding="utf-8")
        process = fresh.Process(target=runpy.run_path, args=["copied.py", None, "__main__"])
        process.start()
        process.join()
        if process.exitcode or not code.startswith(("import ", "from ")):
            failed.append(code)
    assert not failed


def test_each_formulation_has_its_statement_source_picture_and_dual(site):
    from bs4 import BeautifulSoup

    for name in EXAMPLES:
        html = (site / f"docs/problems/{name}.html").read_text(encoding="utf-8")
        page = BeautifulSoup(html, "html.parser")
        assert f"def {name}(" in page.select_one("#source pre").text
        assert all(map(page.select, ["#statement .math", "#picture img", "#derived-dual .math"]))


def test_the_reference_has_every_public_name(site):
    html = "".join(path.read_text(encoding="utf-8") for path in site.glob("reference/*.html"))
    public = ["bases", "cli", "datasets", "estimators", "explore", "grading", "kernels", "plot"]
    modules = [import_module(f"svmforms.{name}") for name in public]
    names = {f"{module.__name__}.{name}" for module in [sf, *modules] for name in module.__all__}
    names -= {"svmforms.explore.explore"}  # It is there as svmforms.explore.
    names |= {"svmforms.Formulation.solve", "svmforms.estimators.SVMClassifier.fit"}
    assert not [n for n in names if f'id="{n}"' not in html and f'id="module-{n}"' not in html]
