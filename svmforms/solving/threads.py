"""Hold BLAS to one thread for the structured method.

Its matrices are small, and numpy's and scipy's two pools of threads fight over the cores.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_pools = cache(ThreadpoolController)
_lock = threading.Lock()


@contextmanager
def one_thread() -> Iterator[None]:
    """Set the limit, unless another solve has.

    It is the whole process's, and only the thread that set it can lift it.
    """
    if not _lock.acquire(blocking=False):
        yield
        return
    try:
        with _pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        _lock.release()
