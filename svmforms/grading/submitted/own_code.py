"""Tell a student's own code from a library's."""

from __future__ import annotations

import functools
import sysconfig
import traceback
from pathlib import Path

from svmforms.grading.submitted.answers import MOST_CHARACTERS

LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[2]), "<frozen")


@functools.lru_cache(maxsize=4096)
def is_students(file: str) -> bool:
    """Say whether the code in this file is the student's, and no library's."""
    return not (
        file.startswith(LIBRARY_FOLDERS) or "site-packages" in file or "dist-packages" in file
    )


def explain(error: BaseException) -> str:
    """Return an error's type and message, with the student's own line that led to it."""
    own = [each for each in traceback.extract_tb(error.__traceback__) if is_students(each.filename)]
    place = ""
    if own and own[-1].filename.startswith("<submission"):
        place = f" ({own[-1].filename[13:-1]}, line {own[-1].lineno})"
    elif own:  # In Jupyter, the line counts from the top of the function's cell.
        place = f" (line {own[-1].lineno}, in {own[-1].name}{own[-1].line and ': '}{own[-1].line})"
    return f"{traceback.format_exception_only(error)[-1].strip()[: MOST_CHARACTERS // 2]}{place}"
