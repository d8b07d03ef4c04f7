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
from aicore_emu.tensors import as_array, dtype_of, unpack_int4, view_of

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

_MAX_LAST_DIM = 65535
# The vendor's schemas take a dtype as an integer: torch's own number for it, or torch_npu's.
_DTYPE_CODES = {
    0: DType.uint8,
    1: DType.int8,
    2: DType.int16,
    3: DType.int32,
    4: DType.int64,
    5: DType.float16,
    6: DType.float32,
    15: DType.bfloat16,
    16: DType.int4,
    23: DType.float8_e5m2,
    24: DType.float8_e4m3fn,
    285: DType.int4,
    290: DType.hifloat8,
    291: DType.float8_e5m2,
    292: DType.float8_e4m3fn,
}

_soc: chips.Chip | None = None


def set_soc(soc: chips.SocLike | None) -> None:
    """Choose the chip for later calls. With None: Ascend910B1, or a 950 where a call needs one."""
    global _soc
    _soc = None if soc is None else chips.soc(soc)


def _dtype(name: str, given: Any) -> DType:
    """int8 for None."""
    if type(given) is not int:
        packed = str(given) == "torch.quint4x2"
        return DType.int4 if packed else as_dtype(DType.int8 if given is None else given)
    if given not in _DTYPE_CODES:
        raise EmulatorError(f"{name}={given} is not the code of a dtype that is emulated")
    return _DTYPE_CODES[given]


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
    dst_dtype = _dtype("dst_type", dst_type)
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
    scale: Tensor, offset: Tensor | None = None, round_mode: int | None = 0
) -> Tensor:
    """Pack float32 scales and offsets into the int64 words that `npu_quant_matmul` takes."""
    given = {"scale": scale} | ({} if offset is None else {"offset": offset})
    arrays = {name: view_of(name, tensor) for name, tensor in given.items()}
    for name, array in arrays.items():
        if array.dtype != np.float32:
            raise EmulatorError(f"{name} must be float32, not {array.dtype}")
    scales, offsets = arrays["scale"], arrays.get("offset")
    if offsets is not None and _as_vector(offsets).shape == _as_vector(scales).shape:
        offsets = offsets.reshape(scales.shape)
    words = trans_quant_param(scales, offsets, 0 if round_mode is None else round_mode)
    return _to_torch(words.view(np.int64))


def _as_vector(array: np.ndarray) -> np.ndarray:
    """`[1, n]` as `[n]`."""
    return array[0] if array.ndim == 2 and len(array) == 1 else array


def npu_quant_matmul(
    x1: Tensor,
    x2: Tensor,
    scale: Tensor,
    *,
    offset: Tensor | None = None,
    pertoken_scale: Tensor | None = None,
    bias: Tensor | None = None,
    output_dtype: Any = None,
    x1_dtype: Any = None,
    x2_dtype: Any = None,
    pertoken_scale_dtype: Any = None,
    scale_dtype: Any = None,
    group_sizes: Sequence[int] | None = None,
    y_scale: Tensor | None = None,
) -> Tensor:
    """`x1 @ x2`, scaled. The result is int8 by default. int32 operands hold eight int4 each."""
    if group_sizes is not None and any(group_sizes):
        raise EmulatorError("quantisation by groups (group_sizes) is not emulated")
    if y_scale is not None:
        raise EmulatorError("y_scale is not emulated")
    given = {"x1": x1, "x2": x2, "scale": scale, "offset": offset, "bias": bias}
    given["pertoken_scale"] = pertoken_scale
    inputs = {name: view_of(name, each) for name, each in given.items() if each is not None}
    _check_own_dtypes(
        inputs, x1=x1_dtype, x2=x2_dtype, pertoken_scale=pertoken_scale_dtype, scale=scale_dtype
    )
    inputs |= {name: _as_vector(inputs[name]) for name in inputs.keys() & {"scale", "offset"}}
    inputs["x1"], inputs["x2"], is_wide = _operands(inputs)
    result = run(
        "quant_matmul",
        inputs,
        soc=_soc,
        checks="basic",
        out_dtype=_dtype("output_dtype", output_dtype),
        weight_format="NZ" if is_wide else "ND",  # as ND, it would be copied a row at a time
    )
    for fault in result.faults:
        warnings.warn(str(fault), RuntimeWarning, stacklevel=2)
    return _to_torch(result.outputs["y"])


def _check_own_dtypes(inputs: Mapping[str, np.ndarray], **dtypes: Any) -> None:
    """These arguments have a tensor's bytes read as a type that torch lacks."""
    for name, given in dtypes.items():
        if given is not None and name in inputs:
            dtype = _dtype(f"{name}_dtype", given)
            if dtype is not dtype_of(name, inputs[name]):
                raise EmulatorError(f"reading {name} as {dtype} ({name}_dtype) is not emulated")


def _operands(inputs: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray, bool]:
    """x1 and x2 as `quant_matmul` takes them, and whether x2's rows are too long for a copy."""
    x1, x2 = inputs.get("x1"), inputs.get("x2")
    if x1 is None or x2 is None or min(x1.ndim, x2.ndim) < 2:
        raise EmulatorError("x1 and x2 must be tensors of at least two dims")
    if x1.dtype != x2.dtype or x1.dtype not in (np.int8, np.int32):
        raise EmulatorError(
            f"a product of {x1.dtype} and {x2.dtype} is not emulated; only int8 by int8 is, and "
            "int4 by int4, eight to an int32"
        )
    is_transposed = x2.strides[-2:] == (x2.itemsize, x2.itemsize * x2.shape[-2])
    is_transposed &= x2.shape[-2:] != (1, 1)
    is_wide = x2.shape[-1] > _MAX_LAST_DIM
    on_a2 = _soc is None or _soc.family is chips.Family.A2
    if is_wide and not (
        is_transposed or (on_a2 and x2.itemsize == 1 and "pertoken_scale" in inputs)
    ):
        raise EmulatorError(
            f"the rows of x2 may be {_MAX_LAST_DIM} long, not {x2.shape[-1]}; "
            "pass the transpose of an [n, k] weight"
        )
    if x1.dtype == np.int32:
        x1, x2 = as_array("x1", x1).view(np.uint8), _int4_weights(x1, x2, is_transposed)
    return x1, x2, is_wide


def _int4_weights(x1: np.ndarray, words: np.ndarray, is_transposed: bool) -> np.ndarray:
    """Packed along n. The transpose of a packed `[n, k]`, which is `[k / 8, n]`, is repacked."""
    depth, (rows, columns) = 8 * x1.shape[-1], words.shape[-2:]
    if rows == depth and (columns == 1 or not is_transposed):
        return as_array("x2", words).view(np.uint8)
    if 8 * rows != depth or not is_transposed:
        raise EmulatorError(
            f"x1 holds {depth} int4 a row, so x2 must be [{depth}, n / 8] or the transposed view "
            f"of [n, {depth // 8}]; it is {list(words.shape)}, {'' if is_transposed else 'not '}"
            "transposed"
        )
    if columns % 2:
        raise EmulatorError(f"int4 weights with an odd n ({columns}) are not emulated")
    values = unpack_int4(as_array("x2", words.swapaxes(-1, -2)).view(np.uint8))
    nibbles = values.swapaxes(-1, -2).view(np.uint8) & 0x0F
    return nibbles[..., 0::2] | nibbles[..., 1::2] << 4


def _to_torch(array: np.ndarray) -> Tensor:
    import torch

    # torch takes none of ml_dtypes' types, so the bits cross as integers.
    bits = torch.from_numpy(array.view(f"i{array.itemsize}"))
    return bits.view(getattr(torch, as_dtype(array.dtype).name))
