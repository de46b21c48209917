"""The process in which a submission runs. It is given no optimum and reaches no verdict.

It reads a job as JSON on stdin. Then it writes a line of JSON when it is ready, and one after
each step: first the submission's statements, then the questions.
"""

from __future__ import annotations
import __future__

import json
import os
import random
import sys
import types
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from svmforms import grading
from svmforms.grading.classroom.calls import Interface
from svmforms.grading.classroom.written import plain
from svmforms.grading.report import ITEMS
from svmforms.grading.submitted.answers import Answer, Call, Rules
from svmforms.grading.submitted.calling import answer_all, fault_of_the_machine, mode_of
from svmforms.grading.submitted.own_code import explain

LARGEST_FILE = 20_000_000


class _Shell:
    """Stands in for IPython. Magics and shell commands do nothing, but for %time and %run."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace

    def run_line_magic(self, name: str, line: str) -> object:
        if name == "run" and os.path.isfile(file := line.strip()) and file.endswith(".py"):
            exec(compile(Path(file).read_bytes(), file, "exec"), self._namespace)
        if name != "time":
            return None
        try:
            code = compile(line, "<submission, %time>", "eval")
        except SyntaxError:
            code = compile(line, "<submission, %time>", "exec")
        return eval(code, self._namespace, sys._getframe(1).f_locals)

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *args, **kwargs: None


def main() -> None:
    """Do the job."""
    job = json.load(sys.stdin)
    channel = os.fdopen(os.dup(1), "w", buffering=1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in 0, 1, 2:
        os.dup2(nowhere, descriptor)
    _limit(job["memory"], job["seconds"])
    warnings.simplefilter("ignore")
    # A notebook's own checks would only cost time.
    skipped = grading.Report("not checked while grading", ITEMS, [], [])
    vars(grading).update(dict.fromkeys(("check", "check_public"), lambda *_, **__: skipped))
    sys.path.append(os.getcwd())  # for a student's helper files

    module = sys.modules["submission"] = types.ModuleType("submission")
    namespace = vars(module)
    shell = _Shell(namespace)
    namespace.update(get_ipython=lambda: shell, display=lambda *args, **kwargs: None)
    script = _Script(namespace)
    print("{}", file=channel)
    for step in job["steps"]:
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002  (the generator that students use)
        reply = script.run(step) if "code" in step else script.ask(step)
        print(json.dumps(reply), file=channel)
    os._exit(0)  # without waiting for any thread that the submission started


class _Script:
    """Runs statements one at a time, as if they were one file."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._flags = 0
        self._modules: dict[str, types.ModuleType] = {}

    def run(self, step: dict[str, Any]) -> dict[str, Any]:
        try:
            padded = "\n" * (step["line"] - 1) + step["code"]
            code = compile(padded, f"<submission, {step['place']}>", "exec", self._flags, True)
            self._flags |= code.co_flags & __future__.annotations.compiler_flag
            exec(code, self._namespace)
        except SyntaxError as error:
            return {"error": f"SyntaxError: {error.msg} ({step['place']}, line {error.lineno})"}
        except MemoryError:
            self._namespace.clear()  # or there may be no room even for the reply
            return {"error": "It ran out of memory.", "is_fatal": True}
        except BaseException as error:
            fault = fault_of_the_machine(error) or Answer("raised", explain(error))
            return {"error": fault.message, "status": fault.status}
        names = self._namespace.items()
        self._modules |= {name: value for name, value in names if type(value) is types.ModuleType}
        return {"error": ""}

    def ask(self, step: dict[str, Any]) -> dict[str, Any]:
        reply = _ask(step, self._namespace)
        lost = any(self._namespace.get(name) is not each for name, each in self._modules.items())
        if lost and reply["answers"][0]["status"] == "raised":
            # A later scratch cell has reused a name such as cp. The function worked before that.
            self._namespace.update(self._modules)
            return _ask(step, self._namespace)
        return reply


def _ask(step: dict[str, Any], namespace: dict[str, Any]) -> dict[str, Any]:
    name = step["name"]
    if "calls" not in step:
        value, answer = _written(name, namespace)
        reply = {"mode": "", "answers": [answer.to_json()], "value": value}
        return reply | {"is_defined": name in namespace}
    interface = step["interface"]
    function = Interface(**interface).among(namespace) if interface else namespace.get(name)
    mode = mode_of(function, step["signatures"])
    calls = [Call.from_json(each) for each in step["calls"][mode]]
    try:
        answers = answer_all(function, calls, Rules(*step["rules"]))
    except KeyboardInterrupt as error:
        answers = [Answer("raised", f"It raised {explain(error)}")]
    sent = [answer.to_json() for answer in answers]
    return {"mode": mode, "answers": sent, "is_defined": name in namespace}


def _written(name: str, namespace: dict[str, Any]) -> tuple[Any, Answer]:
    """Return a variable's value as plain data, and whether it has one."""
    if name not in namespace:
        return None, Answer("not-attempted", f"There is no variable named {name}.")
    try:
        value = plain(namespace[name])
    except Exception as error:  # An object may fail to be read in any way.
        return None, Answer("raised", f"Reading it raised {explain(error)}")
    return value, Answer("not-attempted", "It has no value yet.") if value is None else Answer()


def _limit(megabytes: int, seconds: float) -> None:
    """Set the limits that hold even if the grader itself is killed."""
    if sys.platform == "win32":
        return
    import resource

    limits = {
        resource.RLIMIT_CPU: int(seconds) + 1,
        resource.RLIMIT_FSIZE: LARGEST_FILE,
        resource.RLIMIT_CORE: 0,
    }
    if sys.platform == "linux":
        limits[resource.RLIMIT_DATA] = megabytes * 2**20
    for kind, value in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (value if ceiling < 0 else min(value, ceiling),) * 2)
