"""The list of the register API, with one module of imports for each topic.

What a topic imports is in `asc.reg`, in the manual and in C++'s `aicore::isa::reg`. A name that
it imports with a leading underscore is for C++ alone.
"""

from typing import Any

from aicore_emu.isa.common.topics import names_in


def listed() -> dict[str, Any]:
    return names_in(__name__)
