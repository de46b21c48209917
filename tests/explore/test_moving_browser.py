"""A path's moving figure in a real browser, held to the fits that Python certifies."""

import contextlib
import re

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from browsers import chromium

import svmforms as sf

pytestmark = pytest.mark.browser

WINE = sf.datasets.wine([1, 2], ["Proline", "Alcohol"])
OVERLAP = sf.datasets.overlapping(30)
SEVEN = [[3, 4], [2, 2], [4, 4], [1, 4], [2, 1], [4, 3], [4, 1]], [1, 1, 1, 1, -1, -1, -1]
GRID = np.random.default_rng(0).integers(0, 4, (30, 2))  # with ties and repeated rows
TIED = GRID, GRID.sum(axis=1) + np.random.default_rng(1).integers(-1, 2, 30) > 3
C, LAM, SCALED = {"C": (0.001, 100)}, {"lam": (0.05, 200)}, {"standardize": True}
NUMBER = r"-?[\d.]+(?:e[-+]?\d+)?"


@sf.classifier
def mean_loss(X, y, *, C):
    w, b = cp.Variable(2), cp.Variable()
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w - b))) / len(y)
    return cp.Problem(cp.Minimize(cp.sum_squares(w) + C * loss))


@sf.classifier
def through_the_origin(X, y, *, C):
    w = cp.Variable(2)
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w)))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * loss))


PATHS = {
    "wine": (sf.soft_margin, WINE, C, SCALED),
    "raw wine": (sf.soft_margin, WINE, {"C": (0.01, 10)}, {"positive": 1}),
    "wine in L": (sf.slack_budget, WINE, {"L": (11, 110)}, SCALED),
    "L from 0": (sf.slack_budget, sf.datasets.separable(20), {"L": (0, 15)}, {}),
    "lambda": (sf.hinge_ridge, OVERLAP, LAM, {}),
    "lasso": (sf.hinge_lasso, OVERLAP, LAM, {}),
    "dual": (sf.svc_dual, OVERLAP, C, {"kernel": sf.kernels.linear()}),
    "weights": (sf.weighted_soft_margin, OVERLAP, C, {"weights": np.arange(30) % 3}),
    "seven points": (sf.soft_margin, SEVEN, C, {}),
    "ties": (sf.soft_margin, TIED, C, {}),
    "own cost": (mean_loss, OVERLAP, {"C": (0.1, 1000)}, {}),
    "no intercept": (through_the_origin, OVERLAP, C, {}),
    "no breakpoint": (sf.soft_margin, SEVEN, {"C": (100, 100.1)}, {}),
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def wine():
    return sf.whole_path(sf.soft_margin, *WINE, {"C": (0.1, 100)}, standardize=True)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a path's page with no network, or a page of this HTML that is saved beside it."""
    failures, requests = [], []
    with contextlib.ExitStack() as contexts:

        def opened(path, around=None, size=(960, 540), **options):
            path.save_html(file := tmp_path / "path.html")
            if around:
                (file := tmp_path / "around.html").write_text(around, encoding="utf-8")
            viewport = {"width": size[0], "height": size[1]}
            context = browser.new_context(offline=True, viewport=viewport, **options)
            page = contexts.enter_context(context).new_page()
            page.on("pageerror", lambda error: failures.append(error))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(file.as_uri())
            return page

        yield opened
    assert not failures
    assert {url.rsplit("/")[-1] for url in requests} <= {"path.html", "around.html"}


def numbers_in(text):
    return {name: float(number) for name, number in re.findall(rf"(\w+)\s=\s({NUMBER})", text)}


def value_on(page):
    return page.locator(".svmforms-path").evaluate("figure => figure.value")


def enter(page, value):
    page.locator("[type=text]").fill(str(value))
    page.locator("[type=text]").press("Enter")


def assert_it_shows(page, path):
    """Hold the words and the drawing to the fit at the slider's value."""
    value = value_on(page)
    assert float(page.locator("[type=text]").input_value()) == pytest.approx(value, rel=1e-5)
    fit = path.at(value)
    same, beta = fit.equivalents, page.locator(".notes").text_content().split("(")[1]
    wanted = {"M": fit.margin, "L": same.L, "C": same.C, "λ": same.lam, "β₀": fit.beta0}
    wanted["ν"] = fit.alpha.sum() / len(fit.alpha) / same.C
    assert numbers_in(page.locator(".summary").text_content()) | numbers_in(
        page.locator(".notes").text_content()
    ) == pytest.approx(wanted, rel=6e-4)
    assert list(map(float, re.findall(NUMBER, beta))) == pytest.approx(fit.beta, rel=6e-4)
    assert f" {len(fit.support)} support vectors" in page.locator(".summary").text_content()
    rings = page.locator(".plot .rings").evaluate_all("all => all.map(e => e.getAttribute('d'))")
    assert "".join(rings).count("M") == len(fit.support)
    labels = page.locator(".multipliers text").all()
    assert len(labels) >= np.sum(fit.roles == "on margin")
    for label in labels:
        alpha = fit.alpha[int(label.get_attribute("data-row"))]
        assert float(label.text_content()) == pytest.approx(
            alpha, rel=0.05 if alpha < 1e-3 else 6e-3
        )


@pytest.mark.parametrize("name", PATHS)
def test_the_page_has_pythons_fit_at_every_breakpoint_and_between_them(visit, name):
    builder, data, span, more = PATHS[name]
    path = sf.whole_path(builder, *data, span, **more)
    page = visit(path)
    assert page.locator(".ticks line").count() == len(path.breakpoints)
    ends = np.array([path.range[0], *path.breakpoints, path.range[1]])
    inside = (ends[:-1, None] + np.outer(np.diff(ends), [0.13, 0.7])).ravel()
    typing = """(figure, values) => values.map((value) => {
        const box = figure.shadowRoot.querySelector("[type=text]");
        box.value = value;
        for (const name of ["input", "blur"]) box.dispatchEvent(new Event(name));
        const outline = (look) => figure.shadowRoot.querySelector(look).getAttribute("d");
        return { ...figure.fit, lines: outline(".margins") + outline(".boundary") };
    })"""
    figure = page.locator(".svmforms-path")
    axes = figure.evaluate("figure => figure.path.axes")
    low, size = (np.array([axis[part] for axis in axes]) for part in ("low", "size"))
    values = [*ends.tolist(), *inside.tolist()]
    for value, shown in zip(values, figure.evaluate(typing, values), strict=True):
        state = path.state(value)
        assert shown["alpha"] == pytest.approx(state.alpha, abs=1e-8 * state.alpha.max()), value
        assert [shown["beta0"], *shown["beta"]] == pytest.approx(
            [state.beta0, *state.beta], abs=1e-8
        )
        same = [shown["same"][symbol] for symbol in "LCλν"]
        same = [np.nan if each is None else each for each in same]
        assert same == pytest.approx([state.L, state.C, state.lam, state.nu], nan_ok=True, abs=1e-9)
        if value not in inside[:: 1 + 2 * (len(inside) // 40)]:
            continue
        fit = path.at(value)
        assert shown["f"] == pytest.approx(fit.f(fit.data.X), abs=1e-7), value
        assert shown["margin"] == pytest.approx(fit.margin)
        is_clear = np.abs(shown["f"]) > 1e-9  # On the hyperplane, rounding picks the side.
        assert np.array_equal(np.array(shown["roles"])[is_clear], fit.roles[is_clear]), value
        if name not in ("ties", "seven points"):  # which have many optimal α
            assert shown["support"] == fit.support.tolist(), value
        if not fit.is_flat:
            places = np.array(re.findall(NUMBER, shown["lines"]), float).reshape(3, 2, 2)
            for level, line in zip([-1, 1, 0], places, strict=True):
                if np.linalg.norm(line.mean(axis=0) - 0.5) < 1:  # It is in sight.
                    assert fit.decision_function(low + size * line) == pytest.approx(
                        level, abs=1e-6
                    )


def test_a_problem_with_its_margins_at_M_says_that_it_is_scaled(visit):
    path = sf.whole_path(sf.max_margin_budget, *sf.datasets.separable(20), {"L": (0.5, 10)})
    page = visit(path)
    fit, notes = path.at(value_on(page)), page.locator(".notes").text_content()
    assert notes.endswith("scaled to put the margins at ±1")
    assert numbers_in(notes)["β₀"] == pytest.approx(fit.beta0 / fit.margin, rel=6e-4)


def test_the_keys_reach_each_breakpoint_and_both_ends(visit, wine):
    page = visit(wine)
    page.locator(".alpha").focus()
    for key in "Tab", "Home":
        page.keyboard.press(key)
    assert value_on(page) == 0.1
    track = page.locator("[type=range]").bounding_box()
    for k, (value, event) in enumerate(wine.table[["C", "event"]].to_numpy()):
        page.keyboard.press("PageUp")
        assert value_on(page) == value
        said = f"At breakpoint {k + 1} of 41, C = {value:.6g}: {event}."
        assert page.locator(".event").text_content() == said
        tick = page.locator(".ticks line").nth(k).bounding_box()
        share = (tick["x"] + tick["width"] / 2 - track["x"] - 12) / (track["width"] - 24)
        assert share == pytest.approx(np.log10(value / 0.1) / 3, abs=0.003)
    seen = []
    for key in "End", "ArrowLeft", "PageDown", "PageDown", "ArrowLeft", "ArrowRight":
        page.keyboard.press(key)
        seen.append(value_on(page))
        if "Page" not in key:
            assert_it_shows(page, wine)
    assert np.sign(np.diff(seen)).tolist() == [-1, -1, -1, -1, 1]
    assert seen[0] == 100

    page.keyboard.press("p")
    point = wine.at(seen[-1]).points.iloc[-1]
    shown = numbers_in(page.locator(".readout").text_content())
    assert page.locator(".readout").text_content().startswith("Row 129")
    assert [shown["f"], shown["α"]] == pytest.approx([point["f"], point["alpha"]], rel=6e-4)
    for text in "abc", "101", "":
        enter(page, text)
        assert page.locator(".reason").text_content() == "C must be a number from 0.1 to 100."
        assert value_on(page) == seen[-1]


@pytest.mark.parametrize("width", [320, 390])
def test_a_finger_moves_it_on_a_phone_and_nothing_shifts_or_overflows(visit, wine, width):
    page = visit(wine, size=(width, 664), has_touch=True, is_mobile=True)
    screen, track = page.context.new_cdp_session(page), page.locator("[type=range]").bounding_box()
    layout = "() => [document.documentElement.scrollWidth, document.body.offsetHeight]"
    before = page.evaluate(layout)
    assert before[0] == width
    assert page.locator(".notes").bounding_box()["y"] < 620  # All that moves is on the screen.

    def touch(kind, share=None):
        x = track["x"] + 12 + (share or 0) * (track["width"] - 24)
        points = [] if share is None else [{"x": x, "y": track["y"] + track["height"] / 2}]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    touch("touchStart", np.log10(value_on(page) / 0.1) / 3)
    for share in 0.3, 0.5, 0.05:
        touch("touchMove", share)
        assert np.log10(value_on(page) / 0.1) / 3 == pytest.approx(share, abs=0.01)
        assert_it_shows(page, wine)
        assert page.evaluate(layout) == before
    touch("touchEnd")

    later = wine.breakpoints[wine.breakpoints > value_on(page)][0]
    page.locator(".next").tap()
    assert value_on(page) == later
    row = int(WINE[0]["Proline"].to_numpy().argmax())
    u, v = page.locator(".svmforms-path").evaluate(f"figure => figure.path.places[{row}]")
    area = page.locator(".area").bounding_box()
    page.touchscreen.tap(area["x"] + u * area["width"], area["y"] + (1 - v) * area["height"])
    assert page.locator(".readout").text_content().startswith(f"Row {row}: Proline = 1680")
    page.locator(".alpha").tap()
    assert not page.locator(".multipliers text").count()


@pytest.mark.parametrize("size", [(960, 540), (800, 450), (1200, 500)])
def test_it_fits_a_slides_sandboxed_frame(visit, wine, size):
    frame = '<iframe src="path.html" sandbox="allow-scripts" width={} height={}></iframe>'
    slide = visit(wine, frame.format(*size), (1280, 720)).frames[1]
    slide.locator("[type=range]").click()
    assert value_on(slide) == pytest.approx(10**0.5, rel=0.05)
    assert_it_shows(slide, wine)
    whole = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
    assert slide.evaluate(whole) == list(size)


def test_figures_in_one_page_move_apart_and_keep_labels_as_text(visit, wine):
    X = pd.DataFrame(SEVEN[0], columns=["</script><b>wide</b>", "$x$ & λ"])
    other = sf.whole_path(sf.soft_margin, X, np.where(np.array(SEVEN[1]) > 0, "<i>", "'\""), C)
    figures = wine._repr_html_() + other._repr_html_() + wine._repr_html_()
    page = visit(wine, f'<meta charset="utf-8"><style>.panel {{ display: none }}</style>{figures}')
    values = "all => all.map((figure) => figure.value)"
    before = page.locator(".svmforms-path").evaluate_all(values)
    page.locator("[type=range]").nth(2).press("End")
    assert page.locator(".svmforms-path").evaluate_all(values) == [*before[:2], 100]
    second = page.locator(".svmforms-path").nth(1)
    assert second.locator("text.name").all_text_contents() == list(X.columns)
    assert second.locator(".legend > span").all_text_contents()[:2] == ["y = '\"", "y = <i>"]
    assert not page.locator("b, i, img:visible").count()


def test_with_no_scripts_it_is_a_still_picture_that_says_so(visit, wine):
    page = visit(wine, java_script_enabled=False)
    assert page.locator("img").bounding_box()["width"] > 300
    assert page.locator("body").inner_text().startswith("A still picture")
