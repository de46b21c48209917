import os
import subprocess
import sys

OVERLAPPING_SOLVES = """
from threading import Event, Thread

from threadpoolctl import threadpool_info

from svmforms.solving.threads import one_thread

has_begun, may_end = Event(), Event()


def later_solve():
    with one_thread():
        has_begun.set()
        may_end.wait()


before, thread = threadpool_info(), Thread(target=later_solve)
with one_thread():
    within = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
    thread.start()
    has_begun.wait()
may_end.set()
thread.join()
assert within <= {1}
assert threadpool_info() == before
"""


def test_the_limit_is_lifted_when_a_solve_in_another_thread_ends_last():
    """The tests' own process has one thread from the start, which would hide a lasting limit."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", OVERLAPPING_SOLVES], env=environment, check=True)
