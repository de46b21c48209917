"""The pictures that stand in for the explorer with no kernel, and for a path with no scripts."""

from __future__ import annotations

import base64
import contextlib
import html
import io
import math
import textwrap
from collections.abc import Callable

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from svmforms.explore.panels import Result
from svmforms.explore.scene import Scene
from svmforms.explore.words import summary_of, title_of
from svmforms.inputs.parameters import title
from svmforms.plot import style
from svmforms.plot.classification import draw_boundary
from svmforms.plot.palette import class_looks, class_order
from svmforms.plot.style import Entries
from svmforms.results.fit import ClassifierFit

CAPTION = "A still picture. Run this cell in Jupyter to move the points."

#: Once the kernel has gone, JupyterLab writes "model not found" in the output above the picture.
#: That is bare text, whereas a widget, or the report of one that is broken, has elements in it.
HIDE_LOST_WIDGET = """
.jp-OutputArea-child:has(+ .jp-OutputArea-child .STILL)
  > .jupyter-widgets:not(:has(> *)) { display: none; }
"""


def still_of(scene: Scene, css_class: str) -> dict[str, str]:
    """Return a Jupyter output. A live explorer finds it by its CSS class, and hides it."""
    with class_order(scene.order):
        picture = _image(lambda: _figure(scene))
    titles = "; ".join(title_of(scene, position) for position in range(len(scene.panels)))
    image = f'<img src="data:image/png;base64,{_png(picture)}" alt="{html.escape(titles)}">'
    rule = f"<style>{HIDE_LOST_WIDGET.replace('STILL', css_class)}</style>"
    return {
        "text/html": f'<div class="{css_class}">{rule}{image}<p><em>{CAPTION}</em></p></div>',
        "image/png": _png(_captioned(picture)),  # for viewers and exports that take no HTML
        "text/plain": CAPTION,
    }


def still_of_fit(fit: ClassifierFit, caption: str) -> str:
    """Return a picture of one fit, as HTML that an untrusted notebook still shows."""

    def draw() -> Figure:
        figure = Figure((6, 4.4), dpi=72, layout="constrained")
        entries = draw_boundary(figure.add_subplot(), fit)
        style.add_legend(figure, entries, loc="outside right center", frameon=False)
        return figure

    words = html.escape(f"{title(fit.name, fit.parameters)}: {summary_of(fit)}")
    source = f"data:image/png;base64,{_png(_image(draw))}"
    return f'<img src="{source}" alt="{words}" style="max-width: 100%"><p><em>{caption}</em></p>'


def _image(draw: Callable[[], Figure]) -> Image.Image:
    # The default style has few enough colours for the palette below.
    with matplotlib.style.context("default"):
        canvas = FigureCanvasAgg(draw())
        canvas.figure.draw_without_rendering()  # With fixed aspects, the layout takes two passes.
        canvas.draw()
    return Image.frombytes("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")


def _captioned(image: Image.Image) -> Image.Image:
    """Write the caption under the picture, where no viewer can drop it."""
    font = ImageFont.truetype(findfont("DejaVu Sans"), 13)
    caption = textwrap.fill(CAPTION, image.width // 8)
    taller = Image.new(
        "RGB", (image.width, image.height + 18 * len(caption.splitlines()) + 8), "white"
    )
    taller.paste(image)
    ImageDraw.Draw(taller).text((image.width / 2, image.height + 4), caption, "black", font, "ma")
    return taller


def _png(image: Image.Image) -> str:
    # A palette makes the file a third of the size, and it is saved with the notebook.
    file = io.BytesIO()
    image.quantize(128, Image.Quantize.MAXCOVERAGE).save(file, "png", optimize=True)
    return base64.b64encode(file.getvalue()).decode()


def _figure(scene: Scene) -> Figure:
    """Draw without pyplot, which would show the figure a second time."""
    rows = math.ceil(len(scene.panels) / 3)
    columns = math.ceil(len(scene.panels) / rows)
    figure = Figure((4.6 * columns, 4.8 * rows + 0.8), dpi=64, layout="constrained")
    entries: Entries = {}
    for position, result in enumerate(scene.results()):
        ax = figure.add_subplot(rows, columns, position + 1)
        entries |= _draw_panel(ax, scene, result, title_of(scene, position))
        lines = [textwrap.fill(line, 46) for line in ax.get_title().splitlines()]
        ax.set_title("\n".join(lines), fontsize="medium", parse_math=False)
    if entries:
        style.add_legend(
            figure, entries, loc="outside lower center", ncols=3 * columns, frameon=False
        )
    return figure


def _draw_panel(ax: Axes, scene: Scene, result: Result, title: str) -> Entries:
    """Draw a fit, or else the points and why there is none. Return the legend's entries."""
    if result.fit is not None:
        with contextlib.suppress(Exception):  # The user's kernel may fail away from the points.
            return draw_boundary(ax, result.fit)
    for side, (colour, marker) in enumerate(class_looks(scene.classes)):
        u, v = scene.points.values[scene.points.positive == side].T
        ax.scatter(u, v, c=colour, marker=marker)
    (left, bottom), (width, height) = scene.frame.corner, scene.frame.size
    ax.set(xlim=(left, left + width), ylim=(bottom, bottom + height), box_aspect=1)
    x_name, y_name = scene.data.features.names
    style.label(ax, x_name, y_name, f"{title}\n{result.headline or 'Cannot be drawn'}")
    words = textwrap.fill(result.detail, 46, max_lines=6)
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85}
    ax.text(0.03, 0.97, words, transform=ax.transAxes, va="top", bbox=box, parse_math=False)
    return {}
