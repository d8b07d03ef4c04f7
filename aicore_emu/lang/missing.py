"""What happens when a kernel names something that the language lacks."""

import difflib
import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from aicore_emu.errors import EmulatorError
from aicore_emu.isa.table import UNEMULATED  # the table is made before the classes get stand-ins
from aicore_emu.jit.words import value_class
from aicore_emu.machine.forms import Call, Form, Source, Variant, not_emulated
from aicore_emu.machine.instruction import Instruction, current_core
from aicore_emu.machine.state import Core


@value_class
class _AnyArguments:
    def plan(self, core: Core) -> None:
        """Never reached."""


class Unemulated(Instruction[int]):
    """Takes any arguments, and is a `not-emulated` fault where a kernel comes to it."""

    def __init__(self, name: str, instead: str) -> None:
        self.repair = f"use {instead}" if instead else None
        super().__init__(name, "", "", _AnyArguments, decode=self._refuse, returns=int)

    def _refuse(self, call: Call) -> Variant:
        raise not_emulated(self.name, self.repair)

    def choose(self, args: Sequence[type], kwargs: Mapping[str, type]) -> tuple[Form, list[Source]]:
        return self.forms[0], []


class NotEmulatedError(EmulatorError, AttributeError):
    """An AttributeError too, so that `hasattr` keeps working on the language's module."""

    def __init__(self, call: Unemulated, is_call: bool = True) -> None:
        message = not_emulated(call.name).message
        super().__init__(f"{message}; {call.repair}" if call.repair else message)
        self.stand_in = call if is_call else None
        """What the compiler puts in the name's place."""


def _letters(name: str) -> str:
    """The same for `DataCopy` and `data_copy`."""
    return name.lower().replace("_", "")


def refuse_missing(namespace: Mapping[str, Any]) -> Callable[[str], Any]:
    """A module's `__getattr__`. The module's classes get the methods that they lack, too."""
    lacking = {}
    for names, instead, owner, is_call in UNEMULATED:
        for name in names:
            if owner:
                setattr(namespace[owner], name, Unemulated(f"{owner}.{name}", instead))
            else:
                lacking[_letters(name)] = Unemulated(name, instead), is_call

    def missing(name: str) -> Any:
        library = f"{namespace['__name__']}.adv"
        if name in ("adv", "reg"):
            return importlib.import_module(f"{namespace['__name__']}.{name}")
        message = f"module {namespace['__name__']!r} has no attribute {name!r}"
        if name.startswith("_"):
            raise AttributeError(message)
        if _letters(name) in lacking:
            call, is_call = lacking[_letters(name)]
            if is_call and current_core.get(None) is not None:
                return call
            raise NotEmulatedError(call, is_call)
        known = {_letters(each): f"adv.{each}" for each in vars(importlib.import_module(library))}
        known |= {_letters(each): each for each in namespace if not each.startswith("_")}
        if close := difflib.get_close_matches(_letters(name), known, 1, 0.8):
            message += f"; did you mean {known[close[0]]}?"
        raise AttributeError(message)

    return missing
