"""DynamicQuant in plain NumPy. It shares no code with the kernels that it judges.

Every operator in a recipe is one float32 operation, so their order is part of the result.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from aicore_emu.chips import Chip, Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.tensors import unpack_int4
from aicore_emu.tiling import Tiling
from aicore_tilings.dynamic_quant import Params

CHUNK_ELEMENTS = 1 << 17

_ONE = np.float32(1)
_EPSILON = np.float32(1e-12)
_LARGEST = {
    DType.int8: 127,
    DType.int4: 7,
    DType.float8_e4m3fn: 448,
    DType.float8_e5m2: 57344,
    DType.hifloat8: 32768,
}


def reference(
    inputs: Mapping[str, np.ndarray], params: Params, soc: Chip, tiling: Tiling
) -> dict[str, np.ndarray]:
    """`y`, `scale` and, when asymmetric, `offset`. Of the tiling, only the key matters."""
    return quantize(inputs, params, recipe_for(soc.family, tiling.tiling_key, params.symmetric))


def recipe_for(family: Family, tiling_key: int, symmetric: bool) -> str:
    """The name of the arithmetic that a template does."""
    if family is Family.A2 and symmetric:
        return "910b_sym_mul" if tiling_key in (2, 3, 10, 100) else "910b_sym_recip"
    chip = {Family.A2: "910b", Family.P310: "310p", Family.A950: "950"}[family]
    return f"{chip}_sym" if symmetric else f"{chip}_asym"


def quantize(
    inputs: Mapping[str, np.ndarray], params: Params, recipe: str
) -> dict[str, np.ndarray]:
    """The outputs of one of `RECIPES`, computed a chunk at a time."""
    on_310p = recipe.startswith("310p")
    matrices = Matrices(inputs, params, smooth=params.smooth and not on_310p)
    packing = 2 if params.dst_dtype is DType.int4 else 1
    y = np.empty((*matrices.shape[:2], params.y_shape[-1]), params.dst_dtype.storage)
    scale, offset = np.zeros((2, *matrices.slices), np.float32)
    may_clamp = params.saturate and params.dtype is DType.float16 and not recipe.startswith("950")
    with np.errstate(all="ignore"):
        high, low = matrices.extremes()
        for (batch, rows, columns), where, values in matrices.chunks():
            result = RECIPES[recipe](values, high[where], low[where], _target(params))
            # Some 910B kernels find the peak in float16, and the 310P also computes y in it.
            if may_clamp and not np.isfinite(result.y if on_310p else values).all():
                raise EmulatorError(
                    "the reference cannot judge this data with saturate: the kernel may clamp an "
                    "infinity or a NaN in a float16 step. Leave out saturate, or the reference"
                )
            scale[where], offset[where] = result.scale, result.offset
            packed = slice(columns.start // packing, columns.stop // packing)
            y[batch, rows, packed] = _cast(result.y, params.dst_dtype, ties_away=on_310p)
    outputs = {"y": y.reshape(params.y_shape), "scale": scale.reshape(params.scale_shape)}
    if not params.symmetric:
        outputs["offset"] = offset.reshape(params.scale_shape)
    return outputs


Index = tuple[slice, ...]


class Matrices:
    """x as [batch, M, N], widened and smoothed a chunk at a time."""

    def __init__(self, inputs: Mapping[str, np.ndarray], params: Params, smooth: bool) -> None:
        self.per_channel = params.mode == "perchannel"
        if self.per_channel:
            self.shape = (math.prod(params.shape[:-2]), *params.shape[-2:])
        else:
            self.shape = (1, params.rows, params.row_length)
        self.axes = {"pertoken": (2,), "perchannel": (1,), "pertensor": (1, 2)}[params.mode]
        self.slices = tuple(1 if axis in self.axes else n for axis, n in enumerate(self.shape))
        self.x = inputs["x"].reshape(self.shape)
        self.smooth = inputs["smooth_scales"] if smooth else None
        self.group_ends = inputs["group_index"] if smooth and params.groups else None

    def chunks(self) -> Iterator[tuple[Index, Index, np.ndarray]]:
        """Each chunk's place in x, the place of its slices among the scales, and its values."""
        if 0 in self.shape:
            return
        batches, m, n = self.shape
        width = min(n, CHUNK_ELEMENTS)
        height = min(m, CHUNK_ELEMENTS // width)
        depth = CHUNK_ELEMENTS // (width * height)
        for batch in _spans(batches, depth):
            for rows in _spans(m, height):
                for columns in _spans(n, width):
                    index = (batch, rows, columns)
                    where = (slice(None) if i in self.axes else s for i, s in enumerate(index))
                    values = self.x[index].astype(np.float32)
                    if self.smooth is not None:
                        values *= self._factors(self.smooth, rows, columns).astype(np.float32)
                    yield index, tuple(where), values

    def _factors(self, smooth: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        if self.per_channel:
            return smooth[rows, np.newaxis]
        if self.group_ends is None:
            return smooth[columns]
        groups = np.searchsorted(self.group_ends, np.arange(rows.start, rows.stop), side="right")
        return smooth[groups, columns]

    def extremes(self) -> tuple[np.ndarray, np.ndarray]:
        high = np.full(self.slices, -np.inf, np.float32)
        low = -high
        all_negative = np.ones(self.slices, bool)
        for _, where, values in self.chunks():
            high[where] = np.maximum(high[where], values.max(self.axes, keepdims=True))
            low[where] = np.minimum(low[where], values.min(self.axes, keepdims=True))
            all_negative[where] &= np.signbit(values).all(self.axes, keepdims=True)
        # NumPy picks either of two zeros, and in a slice of zeros the sign reaches the outputs.
        zeros = (high == 0) & (low == 0)
        high[zeros] = low[zeros] = np.where(all_negative[zeros], -0.0, 0.0)
        return high, low


def _spans(length: int, step: int) -> Iterator[slice]:
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


class _Target(NamedTuple):
    """The largest value of y, and the width of its range."""

    top: np.float32
    width: np.float32


class _Result(NamedTuple):
    y: np.ndarray
    """Before the final cast."""
    scale: np.ndarray
    offset: np.ndarray | float = 0.0


def _target(params: Params) -> _Target:
    top = np.float32(_LARGEST[params.dst_dtype])
    if params.dst_dtype is DType.hifloat8 and np.float32(params.dst_type_max) >= np.float32(1e-6):
        top = np.float32(params.dst_type_max)
    return _Target(top, np.float32(2 * top + (0 if params.dst_dtype.is_float else 1)))


def _peak(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    return np.maximum(np.abs(high), np.abs(low))


def _half(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float16).astype(np.float32)


def _flush(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) < np.finfo(np.float32).smallest_normal, values * 0, values)


def _divide_950(dividend: np.ndarray, divisor: np.ndarray) -> np.ndarray:
    """The 950 takes a subnormal operand or quotient for a signed zero."""
    return _flush(_flush(dividend) / _flush(divisor))


def _910b_sym_recip(v: np.ndarray, high: np.ndarray, low: np.ndarray, to: _Target) -> _Result:
    multiplier = to.top / _peak(high, low)
    return _Result(v * multiplier, _ONE / multiplier)


def _910b_sym_mul(v: np.ndarray, high: np.ndarray, low: np.ndarray, to: _Target) -> _Result:
    peak = _peak(high, low)
    return _Result(v * (to.top / peak), peak * (_ONE / to.top))


def _910b_asym(v: np.ndarray, high: np.ndarray, low: np.ndarray, to: _Target) -> _Result:
    step = (high - low) / to.width
    scale = np.where(step > _EPSILON, step, _EPSILON)
    offset = to.top - high / scale
    return _Result(v * (_ONE / scale) + offset, scale, offset)


def _310p_sym(v: np.ndarray, high: np.ndarray, low: np.ndarray, to: _Target) -> _Result:
    peak = _peak(high, low)
    multiplier = np.where(peak <= _EPSILON, 0, to.top / peak)
    return _Result(_half(v * _half(multiplier)), peak * (_ONE / to.top))


def _310p_asym(v: np.ndarray, high: np.ndarray, low: np.ndarray, to: _Target) -> _Result:
    spread = high - low
    multiplier = np.where(spread <= _EPSILON, 0, to.width / spread)
    offset = -(high + low) * multiplier * np.float32(0.5)
    y = _half(_half(v * _half(multiplier)) + _half(offset))
    return _Result(y, spread / to.width, offset)


def _950_sym(v: np.ndarray, high: np.ndarray, low: np.ndarray, to: _Target) -> _Result:
    scale = _peak(high, low) * (_ONE / to.top)
    return _Result(_divide_950(v, scale), scale)


def _950_asym(v: np.ndarray, high: np.ndarray, low: np.ndarray, to: _Target) -> _Result:
    scale = (high - low) * (_ONE / to.width)
    offset = to.top - _divide_950(high, scale)
    return _Result(_divide_950(v, scale) + offset, scale, offset)


RECIPES: Mapping[str, Callable[[np.ndarray, np.ndarray, np.ndarray, _Target], _Result]] = {
    "910b_sym_recip": _910b_sym_recip,
    "910b_sym_mul": _910b_sym_mul,
    "910b_asym": _910b_asym,
    "310p_sym": _310p_sym,
    "310p_asym": _310p_asym,
    "950_sym": _950_sym,
    "950_asym": _950_asym,
}


def _cast(values: np.ndarray, dtype: DType, ties_away: bool) -> np.ndarray:
    """Saturate, round and store. NaN becomes 0."""
    top = _LARGEST[dtype]
    values = np.clip(values, -top if dtype.is_float else -top - 1, top)
    values[np.isnan(values)] = 0
    if dtype is DType.hifloat8:
        return _encode_hifloat8(values)
    if dtype.is_float:
        return values.astype(dtype.storage)
    # Only float16 values round ties away, and adding a half to those cannot cross an integer.
    rounded = np.trunc(values + np.copysign(_ONE / 2, values)) if ties_away else np.rint(values)
    integers = rounded.astype(np.int8)
    if dtype is DType.int8:
        return integers
    nibbles = integers.view(np.uint8) & 0xF
    return nibbles[..., 0::2] | nibbles[..., 1::2] << 4


def _hifloat8_magnitude(code: int) -> float:
    """A prefix gives the width of the exponent: a sign, then its size without the leading 1."""
    bits = f"{code:07b}"
    for prefix, width in (("11", 4), ("10", 3), ("01", 2), ("001", 1), ("0001", 0)):
        if bits.startswith(prefix):
            field, mantissa = bits[len(prefix) :][:width], bits[len(prefix) + width :]
            exponent = int("1" + field[1:], 2) * (-1) ** int(field[0]) if field else 0
            return math.ldexp(int("1" + mantissa, 2), exponent - len(mantissa))
    return math.ldexp(1, code - 23) if code else 0.0


_HIFLOAT8_INFINITY = 0x6F
_HIFLOAT8_CODES = np.array(
    sorted(set(range(0x80)) - {_HIFLOAT8_INFINITY}, key=_hifloat8_magnitude), np.uint8
)
_HIFLOAT8_VALUES = np.array([_hifloat8_magnitude(int(code)) for code in _HIFLOAT8_CODES], "f4")
_HIFLOAT8_MIDPOINTS = (_HIFLOAT8_VALUES[1:] + _HIFLOAT8_VALUES[:-1]) / 2


def _encode_hifloat8(values: np.ndarray) -> np.ndarray:
    """The nearest finite value, the larger on a tie. Zero has no sign: 0x80 is NaN."""
    codes = _HIFLOAT8_CODES[np.searchsorted(_HIFLOAT8_MIDPOINTS, np.abs(values), side="right")]
    return np.where((values < 0) & (codes != 0), codes | 0x80, codes)


def decode(y: np.ndarray, dtype: DType) -> np.ndarray:
    """The numbers that a stored y holds, as float32 in the shape of x."""
    if dtype is DType.int4:
        return unpack_int4(y).astype(np.float32)
    if dtype is DType.hifloat8:
        magnitudes = np.full(0x80, np.inf, np.float32)
        magnitudes[_HIFLOAT8_CODES] = _HIFLOAT8_VALUES
        return np.concatenate([magnitudes, np.array([np.nan], "f4"), -magnitudes[1:]])[y]
    return y.astype(np.float32)
