"""Grids of parameter values."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from tqdm import tqdm

from svmforms.errors import InputError
from svmforms.inputs.parameters import is_number, short


def settings(grid: Any, fixed: dict[str, Any]) -> list[dict[str, Any]]:
    """Return every combination of the grid's values. The last parameter changes fastest."""
    example = 'as in grid={"C": [0.1, 1, 10]}'
    if not isinstance(grid, Mapping) or not grid:
        raise InputError(f"grid must map parameters to the values to try, {example}.")
    axes = []
    for name, values in grid.items():
        if name in fixed:
            raise InputError(f"{name} is both in the grid and fixed. Give it in one place.")
        listed = (
            list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
        )
        if not listed:
            raise InputError(f"The grid needs a list of values for {name}, {example}.")
        axes.append([value.item() if isinstance(value, np.generic) else value for value in listed])
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def as_cells(setting: dict[str, Any]) -> dict[str, Any]:
    """Return a setting as a table's row: numbers as they are, anything else by its name."""
    return {name: value if is_number(value) else short(value) for name, value in setting.items()}


def with_progress(jobs: Iterable[Any], total: int, wanted: bool) -> Iterable[Any]:
    """Show a progress bar, once the run has proved to be a long one."""
    return tqdm(jobs, total=total, unit="fit", delay=2, leave=False, disable=not wanted)
