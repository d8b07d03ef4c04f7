"""What to say when a kernel names something that the language lacks."""

import difflib
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from aicore_emu.isa.absent import refuse_if_absent


def refuse_missing(namespace: Mapping[str, Any]) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`, which also knows `DataCopy` for `data_copy`."""

    def letters(name: str) -> str:
        return name.lower().replace("_", "")

    def missing(name: str) -> NoReturn:
        refuse_if_absent(name)
        message = f"module {namespace['__name__']!r} has no attribute {name!r}"
        if not name.startswith("_"):
            known = {letters(each): each for each in namespace if not each.startswith("_")}
            if close := difflib.get_close_matches(letters(name), known, 1, 0.8):
                message += f"; did you mean {known[close[0]]}?"
        raise AttributeError(message)

    return missing
