"""The command line."""

import pytest
from bank import CLASSIFIERS

from svmforms.cli import main


def test_compare_prints_every_formulation_and_saves_the_figure(tmp_path, capsys):
    assert main(["compare", "--figure", str(tmp_path / "new" / "wine.png")]) == 0
    printed = capsys.readouterr().out
    assert all(name in printed for name in CLASSIFIERS)
    assert printed.count("1.8765") == 4
    assert printed.isascii()  # A redirected Windows console has no Greek.
    assert (tmp_path / "new" / "wine.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["wine.txt", "file/wine.png"])
def test_a_figure_that_cannot_be_saved_gives_one_line(name, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["compare", "--figure", str(tmp_path / name)]) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
