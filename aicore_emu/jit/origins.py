"""Whose code a function is: the emulator's, a library's, or a kernel writer's."""

import os
import sys
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

EMULATOR = str(Path(__file__).parents[1]) + os.sep
_LIBRARIES = {"_pytest", "llvmlite", "ml_dtypes", "numba", "numpy"}
_STDLIB_FOLDER = os.path.dirname(os.__file__) + os.sep
_TPFLAGS_IMMUTABLETYPE = 1 << 8
_KERNEL_HELPERS = os.path.join(EMULATOR, "tiling", "arithmetic.py")
FILE_ALIASES: dict[str, str] = {}
"""The path for each name that a C++ build has in its place. In this package, no digest sees it."""


def real_path(file: str) -> str:
    return FILE_ALIASES.get(file, file)


def is_library(value: Any) -> bool:
    """Whether a function, class or module comes from Python itself or a library that we use."""
    if isinstance(value, FunctionType):  # `functools.wraps` may have changed its `__module__`
        namespace = value.__globals__
    elif isinstance(value, ModuleType):
        namespace = vars(value)
    elif value.__module__ == "builtins":  # a class that `exec` made has this module too
        return bool(value.__flags__ & _TPFLAGS_IMMUTABLETYPE)
    else:
        namespace = getattr(sys.modules.get(value.__module__), "__dict__", {})
    package = str(namespace.get("__name__")).partition(".")[0]
    if package in sys.stdlib_module_names:  # a user's file may have such a name
        return (namespace.get("__file__") or _STDLIB_FOLDER).startswith(_STDLIB_FOLDER)
    return package in _LIBRARIES


def is_kernel_code(function: FunctionType) -> bool:
    """Whether its arithmetic follows `jit.scalars` when a kernel calls it."""
    file = function.__code__.co_filename
    return file == _KERNEL_HELPERS or not (file.startswith(EMULATOR) or is_library(function))


def is_generated(method: Any) -> bool:
    """Whether `@dataclass` generated this method."""
    return isinstance(method, FunctionType) and method.__code__.co_qualname.startswith(
        "__create_fn__."
    )
