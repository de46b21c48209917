"""Count the explorer's updates a second at 100 points, in JupyterLab in headless Chromium.

A real mouse drags a misclassified point in circles. An update is a frame that the browser draws
with a new fit in the soft margin's panel; the point itself follows the pointer more often.
"""

import math
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from test_explore_browser import open_notebook

SECONDS, REPEATS = 3, 3
CASES = {
    "the default, separable": "sf.explore(*sf.datasets.separable(100))",
    "the default, overlapping": "sf.explore(*sf.datasets.overlapping(100), L=55)",
    "soft_margin alone": "sf.explore(*sf.datasets.overlapping(100), sf.soft_margin)",
}
COUNT_UPDATES = """(path) => {
    window.updates = 0;
    new MutationObserver(() => window.updates++).observe(path, { attributeFilter: ["d"] });
}"""


def cell(call):
    return f"import svmforms as sf\nexplorer = {call}\nexplorer"


def rates(notebook):
    """Take a positive point a little way among the negative ones, and circle there."""
    page = notebook.page
    start = notebook.pixel(notebook.python("explorer.X[explorer.y > 0][0].tolist()"))
    x, y = notebook.pixel([-0.8, -0.8])
    panel = notebook.explorer.locator(".panel", has_text="soft_margin")
    panel.locator(".slack").evaluate(COUNT_UPDATES)
    page.mouse.move(*start)
    page.mouse.down()
    for _ in range(REPEATS + 1):
        first, began = page.evaluate("updates"), time.perf_counter()
        while (elapsed := time.perf_counter() - began) < SECONDS:
            page.mouse.move(x + 12 * math.cos(6 * elapsed), y + 12 * math.sin(6 * elapsed))
        yield (page.evaluate("updates") - first) / (time.perf_counter() - began)
    page.mouse.up()


if __name__ == "__main__":
    print(f"{'updates a second':<26} {'median':>6} {'least':>6} {'most':>6}  panels")
    for name, call in CASES.items():
        with open_notebook(cell(call)) as notebook:
            _warming_up, *measured = rates(notebook)
            figures = statistics.median(measured), min(measured), max(measured)
            panels = ", ".join(title.split()[0] for title in notebook.texts(".title"))
            print(f"{name:<26}", *(f"{figure:6.1f}" for figure in figures), "", panels)
