"""What goes into a launch, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Literal, get_args

import numpy as np

from aicore_emu.dtypes import DType, as_dtype
from aicore_emu.errors import EmulatorError
from aicore_emu.tensors import view_of

Role = Literal["input", "output", "inout", "workspace"]
_ROLES = get_args(Role)


@dataclass(frozen=True, kw_only=True)
class GlobalMemory:
    """A tensor in GM, for when a bare array does not say enough."""

    dtype: DType
    nbytes: int
    data: np.ndarray | None = None
    """At least `nbytes + slack` bytes. A dry run needs it only where it steers the kernel."""
    role: Role = "inout"
    """An input may not be written; an output starts undefined and must be written whole."""
    slack: int = 0
    """Bytes after the end that a whole-block copy may touch."""
    shape: tuple[int, ...] = ()
    """Lets reports speak of rows."""

    def __post_init__(self) -> None:
        if not (isinstance(self.role, str) and self.role in _ROLES):
            raise EmulatorError(f"role must be one of {', '.join(_ROLES)}, not {self.role!r}")
        vars(self)["dtype"] = dtype = as_dtype(self.dtype)
        is_sequence = isinstance(self.shape, (tuple, Sequence))  # the first is quick to tell
        if not (is_sequence and all(map(hasattr, self.shape, repeat("__index__")))):
            raise EmulatorError(f"shape must be a tuple of whole numbers, not {self.shape!r}")
        if self.data is not None:
            vars(self)["data"] = data = view_of("data", self.data)
            if data.dtype != dtype.storage and not _holds_bits_of(data.dtype, dtype):
                raise EmulatorError(
                    f"data is {data.dtype}, and the tensor {dtype}; convert it with astype, or "
                    "pass its bytes with view(np.uint8)"
                )


@dataclass(frozen=True)
class TensorList:
    """An argument that is any number of tensors, by their names."""

    members: Mapping[str, GlobalMemory]


@dataclass(frozen=True, kw_only=True)
class ListTable(GlobalMemory):
    """A list as a kernel gets it. Members are numbered before all other tensors of the launch."""

    members: Mapping[str, GlobalMemory]


@dataclass(frozen=True, kw_only=True)
class KernelGlobal(GlobalMemory):
    """A tensor that the kernel brings along, and so no parameter. It is numbered after those."""

    addresses: tuple[int, int]
    """By which the code of cube and of vector cores points to it."""


def _holds_bits_of(given: np.dtype, dtype: DType) -> bool:
    """Bytes and unsigned words stand for any type, and any plain array for bytes."""
    if given.hasobject:
        return False
    if given.kind == "u" and given.itemsize in (1, dtype.sizeof()):
        return True
    return dtype in (DType.uint8, DType.int4) or given.newbyteorder("=") == dtype.storage
