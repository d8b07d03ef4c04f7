"""What Fixpipe does to each value, and how the word that steers it is made."""

from typing import Any

import numpy as np

from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import EmulatorError
from aicore_emu.numerics.quantisation_words import OFFSET_AT, SCALE_MASK, SIGNED_AT

_EXPONENT, _SIGN, _SMALLEST_NORMAL = 0x7F800000, 0x80000000, 0x00800000


class QuantModes(Named):
    """A mode that starts with V takes a word for each column; the others take `deq_scalar`."""

    NoQuant = 0
    F322F16 = 1
    F322BF16 = 2
    DEQF16 = 3
    VDEQF16 = 4
    QF322B8_PRE = 5
    VQF322B8_PRE = 6
    REQ8 = 7
    VREQ8 = 8

    @property
    def per_column(self) -> bool:
        return self >= QuantModes.DEQF16 and self & 1 == 0


_BYTES = (DType.int8, DType.uint8)
CONVERSIONS = {
    QuantModes.NoQuant: [(DType.float32, DType.float32), (DType.int32, DType.int32)],
    QuantModes.F322F16: [(DType.float32, DType.float16)],
    QuantModes.F322BF16: [(DType.float32, DType.bfloat16)],
    QuantModes.DEQF16: [(DType.int32, DType.float16)],
    QuantModes.VDEQF16: [(DType.int32, DType.float16)],
    QuantModes.QF322B8_PRE: [(DType.float32, byte) for byte in _BYTES],
    QuantModes.VQF322B8_PRE: [(DType.float32, byte) for byte in _BYTES],
    QuantModes.REQ8: [(DType.int32, byte) for byte in _BYTES],
    QuantModes.VREQ8: [(DType.int32, byte) for byte in _BYTES],
}


def trans_quant_param(
    scale: Any, offset: Any = None, round_mode: int = 0, *, signed: bool = True
) -> np.ndarray:
    """Pack scales and offsets into Fixpipe's uint64 words. A length of 1 serves the other's length.

    The scale keeps 10 bits of mantissa: cut off with `round_mode` 0, rounded to even with 1.
    `signed=False` asks for uint8 results.
    """
    if round_mode not in (0, 1):
        raise EmulatorError(f"round_mode must be 0 (truncate) or 1 (round), not {round_mode!r}")
    scales, offsets = _reals("scale", scale), _reals("offset", 0 if offset is None else offset)
    if 1 not in (scales.size, offsets.size) and scales.shape != offsets.shape:
        raise EmulatorError(
            f"scale is {list(scales.shape)} and offset {list(offsets.shape)}; they must have one "
            "shape, unless either has a single element"
        )
    if np.isnan(offsets).any():
        raise EmulatorError("offset holds NaN")
    bits = scales.view(np.uint32).astype(np.int64)
    if round_mode:
        exponent = bits & _EXPONENT
        rounded = np.where(exponent == _EXPONENT, bits, bits + 0xFFF + (bits >> 13 & 1))
        bits = np.where(exponent == 0, bits & _SIGN, rounded)
    whole = np.clip(np.rint(offsets), -256, 255).astype(np.int64)
    packed = bits & SCALE_MASK | (whole & 0x1FF) << OFFSET_AT | bool(signed) << SIGNED_AT
    return packed.view(np.uint64)


def _reals(name: str, values: Any) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            return np.array(values, np.float32, ndmin=1)
    except (TypeError, ValueError):
        raise EmulatorError(f"{name} must be a number or an array of numbers") from None


def has_legal_scale(word: Any) -> Any:
    """Of a word or an array. Fixpipe leaves an infinite, NaN or subnormal scale undefined."""
    magnitude = word & (SCALE_MASK ^ _SIGN)
    return (magnitude == 0) | (magnitude >= _SMALLEST_NORMAL) & (magnitude < _EXPONENT)


def require_legal_scales(name: str, words: np.ndarray) -> None:
    legal = has_legal_scale(words.ravel())
    if not legal.all():
        at = int(legal.argmin())
        scale = np.uint32(int(words.flat[at]) & SCALE_MASK).view(np.float32)
        raise EmulatorError(
            f"{name}[{at}] gives the scale {scale:g}, and Fixpipe takes none that is "
            "infinite, NaN or subnormal"
        )
