"""Fixpipe's arithmetic on int32, in NumPy."""

import numpy as np

from aicore_emu import DType, Family


def dequantise(
    acc: np.ndarray, words: np.ndarray, out_dtype: DType, family: Family, relu: bool = False
) -> np.ndarray:
    """`words` has one for each column, or one for all. The 950 ignores their shifts."""
    words = words.view(np.int64)
    scale = (words & 0xFFFFE000).astype(np.uint32).view(np.float32)
    values = acc
    if family is not Family.A950 and (shifted := words >> 36 & 1).any():
        narrowed = np.clip(acc >> ((words >> 32 & 15) + 1), -(2**15), 2**15 - 1)
        values = np.where(shifted, narrowed, acc)
    with np.errstate(over="ignore"):
        product = values.astype(np.float32) * scale
        if relu:
            product[acc < 0] = 0
        if out_dtype is DType.float16:
            return product.astype(np.float16)
    offset, least = (words << 18 >> 55).astype(np.int16), (words >> 46 & 1).astype(np.int16) * -128
    whole = np.clip(np.rint(product), -256, 255).astype(np.int16) + offset
    return np.clip(whole, least, least + 255).astype(out_dtype.storage)
