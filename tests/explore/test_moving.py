"""What a path's page holds, and which paths have one. test_moving_browser.py drives it."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import svmforms as sf
from svmforms.explore import moving

X, Y = np.array([[0.0, 0], [2, 2], [2, 0], [3, 0]]), [-1, -1, 1, 1]
C = {"C": (0.1, 10)}


@sf.classifier
def with_a_log_cost(X, y, *, k):
    w, b = cp.Variable(2), cp.Variable()
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w + b)))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) + np.exp(k) * loss))


@pytest.mark.parametrize(
    ("builder", "features", "span", "more", "reason"),
    [
        (sf.soft_margin, X[:, :1], C, {}, "two features, and this path has 1"),
        (sf.soft_margin, np.c_[X, [1, 5, 2, 0]], C, {}, "two features, and this path has 3"),
        (sf.svc_dual, X, C, {"kernel": sf.kernels.rbf(1)}, "linear f, and this path has a kernel"),
        (sf.soft_margin, X, C, {"basis": np.square}, "linear f, and this path has a basis"),
        (sf.svr, X, {"lam": (0.1, 10)}, {"epsilon": 0.1}, "svr is a regression"),
        (with_a_log_cost, X, {"k": (-2, 2)}, {}, "in proportion to k"),
    ],
)
def test_a_path_with_no_figure_says_why_and_shows_its_table(
    builder, features, span, more, reason, tmp_path
):
    path, file = sf.whole_path(builder, features, Y, span, **more), tmp_path / "path.html"
    file.write_text("mine", encoding="utf-8")
    with pytest.raises(sf.InputError, match=reason):
        path.save_html(file)
    assert file.read_text(encoding="utf-8") == "mine"
    assert "<table" in path._repr_html_()
    assert "<script" not in path._repr_html_()


def test_labels_are_never_markup_and_the_notebook_gets_the_pages_figure(tmp_path):
    table = pd.DataFrame(X, columns=["</script><b>", r"$\oops$ λ"])
    path = sf.whole_path(sf.soft_margin, table, ['"><i>', '"><i>', "<!--", "<!--"], C)
    path.save_html(tmp_path / "path.html")
    page = (tmp_path / "path.html").read_text(encoding="utf-8")
    assert page.count("</script>") == 1
    assert not any(markup in page for markup in ("<b>", "<i>", "<!--"))
    figure, _, rest = path._repr_html_().partition("<details>")
    assert figure in page
    assert "<table" in rest


def test_a_file_that_cannot_be_written_or_would_be_too_large_is_refused(tmp_path, monkeypatch):
    path = sf.whole_path(sf.soft_margin, X, Y, C)
    for file in tmp_path, tmp_path / "missing" / "path.html":
        with pytest.raises(sf.InputError, match="a folder that exists"):
            path.save_html(file)
    monkeypatch.setattr(moving, "MOST_IN_A_FILE", 3)
    with pytest.raises(sf.InputError, match="narrower range"):
        path.save_html(tmp_path / "path.html")
