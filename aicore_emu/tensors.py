"""Tensors on the host: what an operator declares, and what users hand in."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from aicore_emu.dtypes import DType, as_dtype
from aicore_emu.errors import EmulatorError
from aicore_emu.host_memory import require_memory


@dataclass(frozen=True, init=False)
class TensorSpec:
    """A tensor without its data. The shape counts elements, also for int4."""

    shape: tuple[int, ...]
    dtype: DType
    slack: int
    """Bytes after the end that the kernel may touch, on a chip that copies only whole blocks."""
    data: ClassVar[np.ndarray | None] = None
    """Where it describes a user's input, that array. It is no field, and so is never compared."""

    @classmethod
    def of(cls, name: str, tensor: Any) -> "TensorSpec":
        """A boolean is a byte, as on the chip."""
        data = view_of(name, tensor)
        spec = cls(data.shape, DType.uint8 if data.dtype == np.bool_ else dtype_of(name, data))
        vars(spec)["data"] = data
        return spec

    def __init__(self, shape: Any, dtype: Any, slack: int = 0) -> None:
        try:
            given = (shape,) if isinstance(shape, (int, np.integer)) else tuple(shape)
            dims = tuple(map(int, given))
            if dims != given or int(slack) != slack:
                raise ValueError
        except (TypeError, ValueError, OverflowError):
            raise EmulatorError(
                f"shape and slack must be whole numbers, not {shape!r:.60} and {slack!r:.60}"
            ) from None
        vars(self).update(shape=dims, dtype=as_dtype(dtype), slack=int(slack))
        if min((*dims, slack)) < 0:
            raise EmulatorError(f"a tensor cannot have a negative size: {self}")
        if self.dtype is DType.int4 and (not dims or dims[-1] % 2):
            raise EmulatorError(f"int4 needs an even last dim, but the tensor is {self}")

    def __str__(self) -> str:
        return f"{self.dtype} {list(self.shape)}"

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def nbytes(self) -> int:
        return self.size * self.dtype.bits // 8

    @cached_property
    def storage(self) -> np.dtype:
        return self.dtype.storage

    @cached_property
    def storage_shape(self) -> tuple[int, ...]:
        """The shape of the array that holds it."""
        if self.dtype is DType.int4:
            return (*self.shape[:-1], self.shape[-1] // 2)
        return self.shape


def as_array(name: str, value: Any) -> np.ndarray:
    """`value` as a C-contiguous array in the host's byte order, copied only if it is not one."""
    if type(value) is not np.ndarray:
        value = view_of(name, value)
    if value.flags.c_contiguous and value.dtype.isnative:
        return value
    require_memory(value.nbytes, f"a contiguous copy of {name}")
    return value.astype(value.dtype.newbyteorder("="), order="C")


def array_of(name: str, numbers: Sequence[float], spec: TensorSpec) -> np.ndarray:
    """The tensor that holds these numbers, in C order."""
    if len(numbers) != math.prod(spec.storage_shape):
        raise EmulatorError(f"{name} is {spec}, but {len(numbers)} values are given for it")
    for number in numbers:
        if not hasattr(number, "__float__"):
            raise EmulatorError(f"{name} is {spec.dtype}, which cannot hold {number!r:.60}")
    if spec.storage.kind in "iu":
        limits = np.iinfo(spec.storage)
        for number in numbers:
            if not (limits.min <= number <= limits.max and number == int(number)):
                raise EmulatorError(f"{name} is {spec.dtype}, which cannot hold {number}")
    return np.array(numbers, spec.storage).reshape(spec.storage_shape)


def view_of(name: str, value: Any) -> np.ndarray:
    """A NumPy array over the same memory; or else a read-only copy, so that no write is lost."""
    if type(value) is np.ndarray:
        return value
    torch = sys.modules.get("torch")  # whoever holds a torch tensor has imported torch
    if torch is not None and isinstance(value, torch.Tensor):
        if value.device.type != "cpu" or value.layout != torch.strided:
            raise EmulatorError(f"{name} must be a dense tensor on the CPU")
        if value.dtype == torch.bool:
            return value.numpy()
        dtype = dtype_of(name, value)
        # NumPy lacks bfloat16 and the 8-bit floats, so the bits cross as integers.
        bits = value.detach().resolve_neg().view(getattr(torch, f"int{8 * dtype.sizeof()}"))
        return _writable_if(not value.is_neg(), bits.numpy().view(dtype.storage))
    if isinstance(value, np.generic) or hasattr(value, "__array__"):
        array = np.asarray(value)
        return _writable_if(np.may_share_memory(array, np.asarray(value)), array)
    raise EmulatorError(
        f"{name} must be a NumPy array or a CPU torch tensor, not {type(value).__name__}"
    )


def _writable_if(condition: bool, array: np.ndarray) -> np.ndarray:
    if not condition:
        array.flags.writeable = False
    return array


def dtype_of(name: str, tensor: Any) -> DType:
    try:
        dtype = tensor.dtype
        return as_dtype(dtype if getattr(dtype, "isnative", True) else dtype.newbyteorder("="))
    except EmulatorError:
        raise EmulatorError(f"{name} is {tensor.dtype}, a dtype that the chip lacks") from None


def unpack_int4(packed: np.ndarray) -> np.ndarray:
    """Two int8 values for each byte, the low nibble first."""
    signed = packed.view(np.int8)
    pairs = np.stack([(signed << 4) >> 4, signed >> 4], axis=-1)
    return pairs.reshape(*packed.shape[:-1], 2 * packed.shape[-1])
