"""What shortens a run where the whole process is the command's. A library may do none of it."""

import atexit
import gc
import importlib
import sys
from types import ModuleType
from typing import Any


def take_over() -> None:
    # Searching the imported libraries for garbage, again and again and once more at the end, would
    # take a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # scikit-learn imports it, which takes a quarter of a short run, for what no command calls.
    sys.modules.setdefault("scipy.stats", _Deferred("scipy.stats"))


class _Deferred(ModuleType):
    """Stands for a module until it is used. importlib's LazyLoader loads at an `import` of it."""

    def __getattr__(self, attribute: str) -> Any:
        if attribute == "__file__":  # which `inspect` asks of every module
            raise AttributeError(attribute)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(importlib.import_module(self.__name__), attribute)
