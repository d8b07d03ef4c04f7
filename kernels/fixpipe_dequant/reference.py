"""Fixpipe's arithmetic on int32, in NumPy."""

import numpy as np

from aicore_emu import DType, Family

_SCALE_MASK = 0xFFFFE000
"""The low half of a word is a float32, of which Fixpipe reads the top 19 bits."""


def _bits(words: np.ndarray, first: int, width: int = 1) -> np.ndarray:
    return words >> first & (1 << width) - 1


def _signed_bits(words: np.ndarray, first: int, width: int) -> np.ndarray:
    return words << 64 - first - width >> 64 - width


def dequantise(
    acc: np.ndarray, words: np.ndarray, out_dtype: DType, family: Family, relu: bool = False
) -> np.ndarray:
    """`words` has one for each column, or one for all. The 950 ignores their shifts."""
    words = words.view(np.int64)
    scale = (words & _SCALE_MASK).astype(np.uint32).view(np.float32)
    values = acc
    if family is not Family.A950 and (shifted := _bits(words, first=36)).any():
        shift = _bits(words, first=32, width=4) + 1
        narrowed = np.clip(acc >> shift, -(2**15), 2**15 - 1)
        values = np.where(shifted, narrowed, acc)
    with np.errstate(over="ignore"):
        product = values.astype(np.float32) * scale
        if relu:
            product[acc < 0] = 0
        if out_dtype is DType.float16:
            return product.astype(np.float16)
    offset = _signed_bits(words, first=37, width=9).astype(np.int16)
    is_signed = _bits(words, first=46).astype(np.int16)
    least = is_signed * -128
    whole = np.clip(np.rint(product), -256, 255).astype(np.int16) + offset
    return np.clip(whole, least, least + 255).astype(out_dtype.storage)
