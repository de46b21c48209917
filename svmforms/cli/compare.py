"""``svmforms compare``: the wine example under every classification formulation."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import svmforms as sf

FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def add_to(commands: Any) -> None:
    """Register the command."""
    summary = "fit the wine example under each classification formulation, and compare the fits"
    parser = commands.add_parser("compare", help=summary, description=summary.capitalize() + ".")
    parser.add_argument(
        "--figure",
        metavar="PATH",
        type=Path,
        default=Path("svmforms-compare.png"),
        help=f"where to save the figure: {', '.join(FORMATS)} (default: %(default)s)",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Print the table and save the figure."""
    path: Path = options.figure
    if path.suffix.lower() not in FORMATS:
        raise sf.InputError(
            f"{path} is not a picture's name. End it with one of {', '.join(FORMATS)}."
        )
    forms = _wine_formulations()
    print("Wine classes 1 and 2, by Proline and Alcohol, standardised\n")
    print(sf.compare(*forms))

    import matplotlib.pyplot as plt

    figure = sf.plot.side_by_side(*forms)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=110)
    except OSError as error:
        raise sf.InputError(
            f"Cannot save {path}: {error.strerror}. Choose another place with --figure."
        ) from error
    finally:
        plt.close(figure)
    print(f"\nSaved the figure to {path}")


def _wine_formulations() -> list[sf.Formulation]:
    X, y = sf.datasets.wine(classes=[1, 2], features=["Proline", "Alcohol"])
    shared = {"standardize": True, "positive": 1}
    cost = sf.soft_margin(X, y, C=1, **shared)
    fit = cost.solve()
    L = float(fit.slack.sum())
    return [
        sf.max_margin(X, y, **shared),
        sf.hard_margin(X, y, **shared),
        sf.max_margin_budget(X, y, L=L, **shared),
        sf.slack_budget(X, y, L=L, **shared),
        cost,
        sf.hinge_ridge(X, y, lam=1, **shared),
        sf.hinge_lasso(X, y, lam=1, **shared),
        sf.hinge_elastic_net(X, y, lam=1, l1_ratio=0.5, **shared),
    ]
