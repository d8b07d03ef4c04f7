"""Python's names as Ascend C spells them."""

from aicore_emu.errors import Fault


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def in_cpp(fault: Fault) -> Fault:
    return fault
