"""A whole path as a figure that moves in a browser, with no Python behind it.

Between two breakpoints β, α, L and C are straight lines in the cost or the budget. So the page
holds only the two ends of each piece, and ``browser/pieces.js`` finds any value between them.
"""

from __future__ import annotations

import html
import json
import math
import os
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any, cast

import numpy as np

from svmforms.errors import InputError
from svmforms.explore.assets import DRAWING, joined
from svmforms.explore.frame import Frame
from svmforms.explore.picture import data_picture
from svmforms.explore.sliders import SYMBOLS
from svmforms.explore.still import still_of_fit
from svmforms.inputs.arrays import Vector
from svmforms.inputs.parameters import describe
from svmforms.results.certificate import TOLERANCE
from svmforms.results.fit import ClassifierFit
from svmforms.studies.whole_path import Piece, WholePath

#: The most support vectors, summed over the pieces. A page takes about 4 bytes for each.
MOST_IN_A_FILE, MOST_IN_A_NOTEBOOK = 5_000_000, 250_000

STEPS = 200  # along the slider

CAPTION = (
    "A still picture. It moves where scripts may run: in Jupyter, run this cell or trust the "
    "notebook."
)

PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<body style="max-width: 1100px; margin: 0 auto; padding: 6px; --tallest: calc(100vh - 24px)">
{figure}
</body>
</html>
"""


def save_html(path: WholePath, file: str | os.PathLike[str]) -> None:
    """Write the figure as a page that needs no other file."""
    if reason := obstacle(path, MOST_IN_A_FILE):
        raise InputError(reason)
    target = Path(file).expanduser()
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(
            f"The figure cannot be saved as {str(file)!r}. Name a file in a folder that exists, "
            'as in save_html("path.html").'
        )
    title = html.escape(f"The whole path of {path.name}")
    target.write_bytes(PAGE.format(title=title, figure=_figure(path)).encode("utf-8"))


def in_a_notebook(path: WholePath) -> str:
    """Return the figure as HTML, or nothing if this path has none that a notebook should hold."""
    return "" if obstacle(path, MOST_IN_A_NOTEBOOK) else _figure(path)


def obstacle(path: WholePath, most: int) -> str:
    """Say why this path has no moving figure, if it has none."""
    data, instead = path.data, "sf.plot.path(path) draws any path."
    count = data.features.values.shape[1]
    if data.classes is None:
        return f"The moving figure shows a classifier, and {path.name} is a regression. {instead}"
    if count != 2:
        return (
            f"The moving figure needs two features, and this path has {count}. Follow the path "
            f"on two columns of X. {instead}"
        )
    if data.expansion is not None or path.state(path.range[0]).beta is None:
        cause = "kernel" if data.expansion is None else "basis"
        return (
            f"The moving figure needs a linear f, and this path has a {cause}. Leave out {cause}=, "
            f"or use sf.explore to move a curved boundary. {instead}"
        )
    if path.power is None:
        return (
            f"The moving figure needs a cost or a budget that is in proportion to {path.parameter} "
            f"or to a power of it. Make the cost itself the builder's parameter. {instead}"
        )
    if sum(np.count_nonzero(piece.split >= 0) for piece in path.pieces) > most:
        return (
            f"A figure of {len(path.pieces):,} pieces on {len(data.y):,} points would be too large "
            f"for a page. Follow a narrower range, or a sample of the rows. {instead}"
        )
    return ""


def _figure(path: WholePath) -> str:
    """Return an element that holds the path and a still picture, and the script that moves it."""
    stops = _stops(*path.range)
    middle = np.median(path.breakpoints) if len(path.breakpoints) else stops[STEPS // 2]
    start = min(stops, key=lambda stop: abs(stop - middle))
    fit = cast(ClassifierFit, path.at(start))
    description = _description(path, fit) | {"stops": stops, "start": start}
    # The user's words go only into this attribute, and never into the script.
    held = html.escape(json.dumps(description, separators=(",", ":"), allow_nan=False))
    code = f"const STYLE = {json.dumps(joined('explorer.css', 'moving.css'))};\n"
    code += joined(*DRAWING, "pieces.js", "moving.js")
    # A page can define a tag only once, and a notebook may hold figures from two releases.
    tag = f"svmforms-path-{zlib.crc32(code.encode()):x}"
    return (
        f'<{tag} class="svmforms-path" data-path="{held}">{still_of_fit(fit, CAPTION)}</{tag}>\n'
        f'<script>(() => {{\n{code}\ndefineFigure("{tag}");\n}})();</script>'
    )


def _stops(low: float, high: float) -> list[float]:
    """Return round values for the slider, at equal ratios unless the range starts at 0."""
    values = (np.geomspace if low > 0 else np.linspace)(low, high, STEPS + 1)
    digits = 1 - np.floor(np.log10(np.diff(values))).astype(int)
    inside = (round(float(v), int(d)) for v, d in zip(values[1:-1], digits[1:], strict=True))
    return [low, *inside, high]


def _description(path: WholePath, fit: ClassifierFit) -> dict[str, Any]:
    data = path.data
    values = data.features.values
    frame = Frame.around(values, np.ones(2) * data.x_scaling.sd)
    fixed = {name: each for name, each in fit.parameters.items() if name != path.parameter}
    counted = np.arange(len(values))[data.counted]
    return data_picture(data, frame, values, data.y > 0) | {
        "title": f"{path.name} with {describe(fixed)}" if fixed else path.name,
        "parameter": SYMBOLS.get(path.parameter, path.parameter),
        "power": path.power,
        "scale": ", on standardised data" * data.standardized
        + ", with f and α scaled to put the margins at ±1" * (not math.isclose(fit.level, 1)),
        # β applies to these, which are on the builder's scale.
        "X": data.X.tolist(),
        "centre": data.x_scaling.apply(frame.values(np.full((1, 2), 0.5)))[0].tolist(),
        "width": float((frame.size / data.x_scaling.sd)[0]),
        "counted": counted.tolist(),
        "events": path.table["event"].tolist(),
        "pieces": [_piece(path, piece) for piece in path.pieces],
    }


def _piece(path: WholePath, piece: Piece) -> dict[str, Any]:
    """Give each number at both ends of the piece."""
    ends = piece.start, piece.end
    straight = {
        "beta0": [end.beta0 for end in ends],
        "beta1": [cast(Vector, end.beta)[0] for end in ends],
        "beta2": [cast(Vector, end.beta)[1] for end in ends],
        "L": [end.L for end in ends],
        "C": [end.C for end in ends],
        "nuC": [end.nu * end.C for end in ends],
    }
    return {
        "values": [end.value for end in ends],
        "units": [end.unit for end in ends],
        "straight": {name: pair for name, pair in straight.items() if not np.isnan(pair).any()},
        "alphas": _alphas(piece),
        "onMargin": np.flatnonzero(piece.split == 0).tolist(),
        "isCentred": _is_centred(path, piece),
    }


def _alphas(piece: Piece) -> list[list[Any]]:
    """List α / unit at both ends, with the rows that have it. Most rows share the bound."""
    pairs = np.column_stack([end.alpha / end.unit for end in (piece.start, piece.end)])
    shares = pairs / np.maximum(pairs.max(axis=0), np.finfo(float).tiny)
    pairs[shares <= TOLERANCE] = 0.0  # A row that leaves the margin ends at 0, but for rounding.
    rows = defaultdict(list)
    for row in np.flatnonzero(pairs.any(axis=1)).tolist():
        rows[tuple(pairs[row].tolist())].append(row)
    return [[pair, alike] for pair, alike in rows.items()]


def _is_centred(path: WholePath, piece: Piece) -> bool:
    """Say whether β₀ is the middle of an interval of optima, which can bend inside a piece."""
    rows = path.data.counted
    split, y = piece.split[rows], path.data.y[rows]
    if not split.all():  # A point on the margin fixes β₀.
        return False
    # So may a constraint of the author's.
    state = path.state((piece.start.value + piece.end.value) / 2)
    on_margin_at = y - path.data.X[rows] @ cast(Vector, state.beta)
    is_below = y * split < 0
    low, high = (
        on_margin_at[is_below].max(initial=-np.inf),
        on_margin_at[~is_below].min(initial=np.inf),
    )
    return math.isclose(state.beta0, (low + high) / 2, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
