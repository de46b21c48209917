"""The modules of release 0.1 that have moved. Its pickles and its programs name them."""

import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace

#: Each package, and the modules that have moved into it from the top.
MOVED = {
    "builder": "decorators definition editing formulation source",
    "inputs": "arrays blocks dataset gram losses parameters sizes weights",
    "results": "certificate confusion fit functions tables",
    "studies": "common_scale comparison default_grids folds grids multiclass paths sameness "
    "trials tuning",
}


def keep_old_names() -> None:
    """Make each module importable by its old name too."""
    for package, names in MOVED.items():
        for name in names.split():
            _register(f"svmforms.{name}", import_module(f"svmforms.{package}.{name}"))

    # A pickled formulation has its task from here, and its answer as two dicts.
    _register("svmforms.routes", ModuleType("svmforms.routes"))
    _register("svmforms.routes.task", task := ModuleType("svmforms.routes.task"))
    vars(task).update(Task=import_module("svmforms.builder.task").Task, Literal=SimpleNamespace)


def _register(name: str, module: ModuleType) -> None:
    parent, _, child = name.rpartition(".")
    sys.modules[name] = module
    setattr(sys.modules[parent], child, module)
