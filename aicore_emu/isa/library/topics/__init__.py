"""The list of the library's calls, with one module of imports for each topic.

What a topic imports is in `asc.adv`, in the manual and in C++'s `aicore::isa::adv`. A name that
it imports with a leading underscore is for C++ alone.
"""

from typing import Any

from aicore_emu.isa.common.topics import names_in


def listed() -> dict[str, Any]:
    """Loads the whole library, which a kernel that does not use it must never wait for."""
    return names_in(__name__)
