"""The user's own data, from a file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from svmforms.datasets.files.request import Request
from svmforms.errors import InputError
from svmforms.inputs.parameters import whole_number

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    path: str | os.PathLike[str],
    target: str,
    features: Iterable[str] | None = None,
    *,
    exclude: Iterable[str] = (),
    classes: Iterable[object] | None = None,
    drop_missing: bool = False,
    skip_rows: Iterable[int] = (),
    header: bool = True,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> tuple[pd.DataFrame, pd.Series]:
    r"""Read X and y from a CSV or TSV file, a table with spaces between cells, or a workbook.

    The separator, the header and the decimal mark are found from the file. Where it could be
    read in two ways, the error names the row, the column and the option that settles it.

    Parameters
    ----------
    path : str or path-like
        A text file or an .xlsx workbook, of at most 100 MB.
    target : str
        The column that holds y. Letter case and spaces in names do not matter.
    features : iterable of str, optional
        The columns of X, in this order. By default all the others, less a saved index.
    exclude : iterable of str
        Columns to leave out, as an alternative to naming the features.
    classes : iterable, optional
        The labels whose rows to keep. By default all.
    drop_missing : bool
        Whether to drop the rows that lack a value in a column in use. By default that is an error.
    skip_rows : iterable of int
        Rows to leave out, such as totals or a footnote, numbered from 1 as in a spreadsheet.
    header : bool
        Whether a row names the columns. If not, they are V1, V2 and so on.
    decimal : {".", ","}, optional
        The decimal mark, for a file whose numbers do not show it.
    sheet : str, optional
        The sheet's name, for a workbook that has the target on several.
    encoding : str
        The encoding of a text file.

    Returns
    -------
    X : DataFrame
        Floats, with the rows numbered from 0.
    y : Series
        Numbers, booleans or text, as the column has them.

    Raises
    ------
    InputError
        If the file cannot be read, or can be read in more than one way.
    TooLargeError
        If it is too large.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "fruit.csv")
    ...     _ = path.write_text("Market day\n\nKind;Mass\nplum;41,5\nmelon;1.250\n")
    ...     X, y = sf.datasets.read_table(path, target="kind")
    >>> X["Mass"].tolist(), y.tolist()
    ([41.5, 1250.0], ['plum', 'melon'])
    """
    from svmforms.datasets.files.reading import read  # This loads pandas.

    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path is a {type(path).__name__}. Pass the name of a file.")
    for name, value in {"drop_missing": drop_missing, "header": header}.items():
        if not isinstance(value, bool):
            raise InputError(f"{name}={value!r} cannot be used. Choose True or False.")
    if not isinstance(skip_rows, Iterable):
        raise InputError(f"skip_rows lists row numbers, as in skip_rows=[{skip_rows!r}].")
    request = Request(
        Path(path).expanduser(),
        str(target),
        features=None if features is None else _texts(features),
        exclude=_texts(exclude),
        classes=None if classes is None else _texts(classes),
        drop_missing=drop_missing,
        skip_rows=tuple(whole_number("skip_rows", row, 1) for row in skip_rows),
        header=header,
        decimal=decimal,
        sheet=None if sheet is None else str(sheet),
        encoding=str(encoding),
    )
    X, y, *_ = read(request)
    return X, y


def _texts(given: object) -> tuple[str, ...]:
    """Take one name as a list of one."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(str, given))
    return (str(given),)
