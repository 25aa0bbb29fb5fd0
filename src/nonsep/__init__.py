"""Ideal points from roll calls, with preferences that need not be separable.

Each name is imported when it is first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import Any

import lazy_loader

_find, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    return (
        import_module("importlib.metadata").version("nonsep")
        if name == "__version__"
        else _find(name)
    )
