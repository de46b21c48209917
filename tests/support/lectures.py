"""Run the lecture notebooks. As a script, it runs those named, or all, and stores their outputs."""

import base64
import io
import json
import re
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"


def cells_of(path):
    """Read a notebook's cells without Jupyter, each with its source as one string."""
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    return [cell | {"source": "".join(cell["source"])} for cell in cells]


def solutions_of(path):
    """Return the code of each exercise's solution, by its number, such as "2.1"."""
    page = (FOLDER / "solutions.md").read_text(encoding="utf-8")
    pattern = rf"^### ({int(path.name[:2])}\.\d)\b.*?^```python\n(.*?)^```"
    return dict(re.findall(pattern, page, flags=re.MULTILINE | re.DOTALL))


def execute(path, before=(), after=()):
    """Run a notebook from a clean kernel in an empty folder, between two lists of code."""
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(path, as_version=4)
    first, last = ([nbformat.v4.new_code_cell(code) for code in each] for each in (before, after))
    notebook.cells = first + notebook.cells + last
    with tempfile.TemporaryDirectory() as folder:
        client = NotebookClient(notebook, timeout=120, coalesce_streams=True)
        client.store_widget_state = False
        client.execute(cwd=folder)
    return notebook


def store(notebook, path):
    """Save a notebook without what is large, or belongs to one run."""
    import nbformat

    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
        if cell.cell_type != "code":
            continue
        # A widget ends with its kernel. The explorer's still picture is an output of its own.
        cell.outputs = [output for output in cell.outputs if WIDGET not in output.get("data", {})]
        for data in (output.get("data", {}) for output in cell.outputs):
            if "image/png" in data:
                data.pop("text/html", None)  # It holds the same picture again.
                data["image/png"] = with_a_palette(data["image/png"])
    nbformat.write(notebook, path)


def with_a_palette(encoded):
    """Return a PNG in 256 colours, which is about a third of the size."""
    picture, smaller = Image.open(io.BytesIO(base64.b64decode(encoded))), io.BytesIO()
    few = picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    few.save(smaller, format="png", optimize=True)
    return base64.b64encode(smaller.getvalue()).decode()


if __name__ == "__main__":
    for chosen in map(Path, sys.argv[1:] or NOTEBOOKS):
        start = time.perf_counter()
        executed = execute(chosen)
        print(f"{chosen.name}: {time.perf_counter() - start:.1f} s")
        store(executed, chosen)
