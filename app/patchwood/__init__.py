"""Patchwood learns to classify pictures from a few examples, on a CPU."""

import logging
from importlib import import_module
from importlib.metadata import version

__version__ = version("patchwood")

logging.getLogger(__name__).addHandler(logging.NullHandler())

# Imported at first use, so that a client never loads the kernels. Type checkers read `__init__.pyi`.
_HOMES = {
    "Answer": "client",
    "Client": "client",
    "LocalModel": "local",
    "PatchwoodError": "errors",
    "Refusal": "client",
    "load": "local",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
