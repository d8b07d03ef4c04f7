"""`torch_npu`'s calls on the emulator, so that NPU code can be tested on a CPU.

    from aicore_emu import torch_npu

    y, scale = torch_npu.npu_dynamic_quant(x)

Faults of warning severity are issued as Python warnings.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from aicore_emu import chips
from aicore_emu.api import run
from aicore_emu.dtypes import DType, as_dtype
from aicore_emu.errors import EmulatorError
from aicore_emu.isa.cube.quantisation import trans_quant_param
from aicore_emu.tensors import as_array, unpack_int4, view_of

if TYPE_CHECKING:
    from torch import Tensor

__all__ = [
    "hifloat8",
    "npu_dynamic_quant",
    "npu_dynamic_quant_asymmetric",
    "npu_quant_matmul",
    "npu_trans_quant_param",
    "set_soc",
]

hifloat8 = DType.hifloat8
"""For `dst_type`, since torch has no such dtype. The result holds uint8 codes."""

_soc: chips.Chip | None = None


def set_soc(soc: chips.SocLike | None) -> None:
    """Choose the chip for later calls. With None: Ascend910B1, or a 950 where a call needs one."""
    global _soc
    _soc = None if soc is None else chips.soc(soc)


def npu_dynamic_quant(
    input: Tensor,
    *,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    dst_type: Any = None,
    quant_mode: str = "pertoken",
    dst_type_max: float = 0.0,
) -> tuple[Tensor, Tensor]:
    """Symmetric quantisation: `(y, scale)`. `torch.quint4x2` gives int4, eight to an int32."""
    inputs = {"x": input, "smooth_scales": smooth_scales, "group_index": group_index}
    out = _dynamic_quant(inputs, dst_type, quant_mode, dst_type_max, symmetric=True)
    return out["y"], out["scale"]


def npu_dynamic_quant_asymmetric(
    input: Tensor,
    *,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    dst_type: Any = None,
    quant_mode: str = "pertoken",
    dst_type_max: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """Asymmetric quantisation: `(y, scale, offset)`, with `x ~ (y - offset) * scale`."""
    inputs = {"x": input, "smooth_scales": smooth_scales, "group_index": group_index}
    out = _dynamic_quant(inputs, dst_type, quant_mode, dst_type_max, symmetric=False)
    return out["y"], out["scale"], out["offset"]


def _dynamic_quant(
    inputs: Mapping[str, Any], dst_type: Any, mode: str, dst_type_max: float, symmetric: bool
) -> dict[str, Tensor]:
    x = view_of("input", inputs["x"])
    packed = str(dst_type) == "torch.quint4x2"
    dst_dtype = DType.int4 if packed else as_dtype(DType.int8 if dst_type is None else dst_type)
    if dst_dtype is DType.int4 and x.ndim and x.shape[-1] % 8:
        raise EmulatorError(f"int4 needs a last dim that is a multiple of 8, not {x.shape[-1]}")

    soc, a950 = _soc, chips.DEFAULT_PARTS[chips.Family.A950]
    if dst_type_max and soc and soc.family is not a950.family:
        raise EmulatorError(f"{soc.name} has no dst_type_max; {a950.name} has")
    # An empty input returns before any tiling, and only the 950's has a template for that.
    if not x.size or (dst_type_max and soc is None):
        soc = a950
    result = run(
        "dynamic_quant",
        {**inputs, "x": x},
        soc=soc,
        engine="direct",
        dst_dtype=dst_dtype,
        mode=mode,
        symmetric=symmetric,
        dst_type_max=dst_type_max,
    )
    for fault in result.faults:
        warnings.warn(str(fault), RuntimeWarning, stacklevel=3)
    outputs = dict(result.outputs)
    if dst_dtype is DType.int4:
        outputs["y"] = outputs["y"].view(np.int32)
    return {name: _to_torch(array) for name, array in outputs.items()}


def npu_trans_quant_param(
    scale: Tensor, offset: Tensor | None = None, round_mode: int = 0
) -> Tensor:
    """Pack float32 scales and offsets into the int64 words that `npu_quant_matmul` takes."""
    given = {"scale": scale} | ({} if offset is None else {"offset": offset})
    arrays = {name: view_of(name, tensor) for name, tensor in given.items()}
    for name, array in arrays.items():
        if array.dtype != np.float32:
            raise EmulatorError(f"{name} must be float32, not {array.dtype}")
    words = trans_quant_param(arrays["scale"], arrays.get("offset"), round_mode)
    return _to_torch(words.view(np.int64))


def npu_quant_matmul(
    x1: Tensor,
    x2: Tensor,
    scale: Tensor,
    *,
    offset: Tensor | None = None,
    pertoken_scale: Tensor | None = None,
    bias: Tensor | None = None,
    output_dtype: Any = None,
    group_sizes: Sequence[int] | None = None,
) -> Tensor:
    """`x1 @ x2`, scaled. The result is int8 by default. int32 operands hold eight int4 each."""
    if group_sizes is not None and any(group_sizes):
        raise EmulatorError("quantisation by groups (group_sizes) is not emulated")
    a, b = as_array("x1", x1), as_array("x2", x2)
    if a.dtype != b.dtype or a.dtype not in (np.int8, np.int32):
        raise EmulatorError(f"x1 and x2 must both be int8 or int32, not {a.dtype} and {b.dtype}")
    if a.dtype == np.int32 and min(a.ndim, b.ndim) >= 2:
        a, b = a.view(np.uint8), _int4_weights(b, depth=8 * a.shape[-1])
    inputs = {"scale": scale, "offset": offset, "pertoken_scale": pertoken_scale, "bias": bias}
    out_dtype = as_dtype(DType.int8 if output_dtype is None else output_dtype)
    result = run(
        "quant_matmul", {"x1": a, "x2": b, **inputs}, soc=_soc, checks="basic", out_dtype=out_dtype
    )
    for fault in result.faults:
        warnings.warn(str(fault), RuntimeWarning, stacklevel=2)
    return _to_torch(result.outputs["y"])


def _int4_weights(words: np.ndarray, depth: int) -> np.ndarray:
    """Packed along n. The transpose of a packed `[n, k]`, which is `[k / 8, n]`, is repacked."""
    if 8 * words.shape[-2] != depth or words.shape[-1] % 2:
        return words.view(np.uint8)
    values = unpack_int4(np.ascontiguousarray(words.swapaxes(-1, -2)).view(np.uint8))
    nibbles = values.swapaxes(-1, -2).view(np.uint8) & 0x0F
    return nibbles[..., 0::2] | nibbles[..., 1::2] << 4


def _to_torch(array: np.ndarray) -> Tensor:
    import torch

    # torch takes none of ml_dtypes' types, so the bits cross as integers.
    bits = torch.from_numpy(array.view(f"i{array.itemsize}"))
    return bits.view(getattr(torch, as_dtype(array.dtype).name))
