"""The list of the register API, with one module of imports for each topic.

What a topic imports is in `asc.reg`, in the manual and in C++'s `aicore::isa::reg`. A name that
it imports with a leading underscore is for C++ alone.
"""

import importlib
import pkgutil
from functools import cache
from typing import Any


@cache
def listed() -> dict[str, Any]:
    names = sorted(found.name for found in pkgutil.iter_modules(__path__))
    topics = (vars(importlib.import_module(f"{__name__}.{name}")) for name in names)
    return {name: one for topic in topics for name, one in topic.items() if name[:2] != "__"}
