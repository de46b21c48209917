"""Build the website into site/. ``make site`` runs this."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from importlib.resources import files as files_of
from pathlib import Path

import matplotlib

from website.downloads import downloads
from website.links import faults_of
from website.sources import sources

HERE = Path(__file__).parent

#: MathJax with every TeX extension built in, so that it fetches only its fonts.
MATHJAX = ["LICENSE", "es5/tex-chtml-full.js", "es5/output/chtml/fonts/woff-v2/*.woff"]


def build(files: Mapping[str, bytes], site: Path, as_they_are: Mapping[str, bytes] = {}) -> None:
    """Make a site of these sources. A warning or a dead link ends it, and the old site stays."""
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "html")
        _write(source, files)
        _write(built, as_they_are)
        _write(built / "_static" / "mathjax", _mathjax())
        sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning"]
        folders = ["--conf-dir", HERE, "--doctree-dir", Path(scratch, "doctrees"), source, built]
        if subprocess.run([*sphinx, *map(str, folders)]).returncode:
            raise SystemExit("The site was not built. Mend what Sphinx reports above.")
        if faults := list(faults_of(built)):
            raise SystemExit("\n".join(["The site was not built. Mend these links:", *faults]))
        if site.exists():
            shutil.rmtree(site)
        shutil.move(built, site)


def _mathjax() -> dict[str, bytes]:
    root = Path(str(files_of("mathjax")), "static", "mathjax")
    paths = [path for pattern in MATHJAX for path in root.glob(pattern)]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


if __name__ == "__main__":
    matplotlib.use("Agg")
    pages = sources()
    build(pages, HERE.parent / "site", downloads(pages))
    print("Built site/. To see it, run: python3 -m http.server --bind 127.0.0.1 --directory site")
