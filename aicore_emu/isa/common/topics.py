"""Lists of calls that are packages, with one module of imports for each topic."""

import importlib
import pkgutil
from functools import cache
from typing import Any


@cache
def names_in(package: str) -> dict[str, Any]:
    """What the package's modules import. It loads them all."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    modules = sorted(each.name for each in found)
    topics = (vars(importlib.import_module(f"{package}.{name}")) for name in modules)
    return {name: one for topic in topics for name, one in topic.items() if name[:2] != "__"}
