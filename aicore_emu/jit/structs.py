"""Mutable state that Python and compiled code share, as C structs."""

import ctypes
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Self, TypeVar, get_args, get_origin

_SCALARS = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}


class Struct(ctypes.Structure):
    """Compiled code holds one by reference, and may call its methods and `address_of`.

    Arrays in a struct are not bounds-checked there: structs are for the machine, not for kernels.
    """

    @classmethod
    def at(cls, address: int, index: int = 0) -> Self:
        """The struct at a host address, or one of an array that starts there."""
        return cls.from_address(address + index * ctypes.sizeof(cls))


address_of: Callable[[Any], int] = ctypes.addressof
"""Of a struct, or of an array in one."""

S = TypeVar("S", bound=type[Struct])


def struct(cls: S) -> S:
    """Lay out fields annotated `int`, `float`, `bool`, a struct, or `Annotated[list[T], n]`.

    A struct may derive from another. The base's fields then come first, at the same offsets.
    """
    annotations = inspect.get_annotations(cls)
    cls._fields_ = [(name, _c_type(annotation)) for name, annotation in annotations.items()]
    return cls


def _c_type(annotation: Any) -> Any:
    if get_origin(annotation) is Annotated:
        sequence, length = get_args(annotation)
        return _c_type(get_args(sequence)[0]) * length
    return _SCALARS.get(annotation, annotation)
