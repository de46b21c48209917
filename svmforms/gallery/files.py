"""Save the figures, and the page that shows them."""

from __future__ import annotations

import io
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from svmforms.gallery.catalogue import ENTRIES, Entry
from svmforms.gallery.slide import PIXELS_ACROSS, SETTINGS

#: What each format would otherwise stamp on a file, so that it changed on every run.
NO_STAMP: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
SIGNATURE = "<!-- Written by `svmforms figures`, which replaces this page on each run. -->"
INTRODUCTION = """\
# Figures

`svmforms figures [NUMBER ...] [--out DIR] [--format png|svg|pdf]` draws these, each from its own
solves.

Figures 1 to 17 are counterparts of those with the same numbers in Arnab Maity's notes *Support
Vector Machine* (ST 563, NC State), and 18 is of their last example. Figures 2, 3 and 19 to 22 go
with Ryan Miller's slides *Support Vector Machines*. The simulated data and the folds are our own,
so the points differ from theirs, and a tuned value may.
"""


@contextmanager
def drawn(entry: Entry) -> Iterator[Figure]:
    """Draw a figure in the gallery's own style, whatever the user's is, and close it after."""
    with plt.style.context(["default", SETTINGS]):
        figure = entry.draw()
        try:
            figure.draw_without_rendering()  # Fixed aspects take two passes to lay out.
            yield figure
        finally:
            plt.close(figure)


def file_of(figure: Figure, ending: str) -> bytes:
    """Return a figure as the content of a "png", "svg" or "pdf" file, as wide as a slide."""
    file, dpi = io.BytesIO(), PIXELS_ACROSS / figure.get_figwidth()
    figure.savefig(file, format=ending, dpi=dpi, metadata=NO_STAMP[ending])
    return file.getvalue()


def save(entry: Entry, folder: Path, ending: str) -> Path:
    """Draw one figure into the folder, and return its path."""
    path = folder / f"{entry.stem}.{ending}"
    with drawn(entry) as figure:
        path.write_bytes(file_of(figure, ending))
    return path


def index(ending: str) -> str:
    """Return the Markdown page that shows every figure."""
    parts = [SIGNATURE, INTRODUCTION.strip()]
    for section, entries in itertools.groupby(ENTRIES, lambda entry: entry.section):
        parts.append(f"## {section}")
        for entry in entries:
            link = f"[{entry.title}]({entry.stem}.{ending})"
            shown = link if ending == "pdf" else f"!{link}"  # Markdown cannot show a PDF.
            parts += [f"### {entry.number}. {entry.title}", entry.caption, shown]
    return "\n\n".join(parts) + "\n"


def save_index(folder: Path, ending: str) -> Path | None:
    """Write the page as the folder's README.md. Return None if that name is the user's own."""
    path = folder / "README.md"
    if path.exists() and not path.read_bytes().startswith(SIGNATURE.encode()):
        return None
    path.write_text(index(ending), encoding="utf-8")
    return path
