"""Running the library's calls on arrays, under the full checks with auto-sync off."""

import numpy as np

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.dtypes import as_dtype
from support.faults import drain, faults, scratch


def findings(call, *arrays, tmp_bytes=0, **options):
    """`call` gets each array as a tensor in UB, then any scratch. The arrays are written back."""
    padded = [np.zeros(asc.align_up(x.nbytes, 32) // x.itemsize, x.dtype) for x in arrays]
    for whole, x in zip(padded, arrays, strict=True):
        whole[: x.size] = x.ravel()
    sizes = [x.size for x in padded]

    def kernel(x0, x1, x2, x3, x4, x5):
        pipe, given = asc.TPipe(), list(zip((x0, x1, x2, x3, x4, x5), sizes, strict=False))
        tmp = [scratch(pipe, tmp_bytes, "tmp", asc.uint8)] if tmp_bytes else []
        local = [scratch(pipe, size, f"x{i}", x.dtype) for i, (x, size) in enumerate(given)]
        for tensor, (x, size) in zip(local, given, strict=True):
            asc.data_copy(tensor, x, size)
        drain()
        call(*(tensor[: x.size] for tensor, x in zip(local, arrays, strict=True)), *tmp)
        drain()
        for tensor, (x, size) in zip(local, given, strict=True):
            asc.data_copy(x, tensor, size)

    tensors = [
        ae.GlobalMemory(
            dtype=as_dtype(x.dtype), nbytes=x.nbytes, data=x, role="inout", shape=x.shape
        )
        for x in (*padded, *(np.zeros(8, np.float32) for _ in range(6 - len(padded))))
    ]
    found = faults(kernel, *tensors, **options)
    for whole, x in zip(padded, arrays, strict=True):
        x[...] = whole[: x.size].reshape(x.shape)
    return found


def computed(call, *sources, dtype=None, **options):
    """The result of `call(dst, *sources, [scratch])`, which must draw no finding."""
    dst = np.zeros(sources[0].shape, dtype or sources[0].dtype)
    assert findings(call, dst, *sources, **options) == []
    return dst


def ulps(result, exact):
    """The error in units of the last place. A special value must be the same, or counts as inf."""
    with np.errstate(all="ignore"):
        nearest = exact.astype(result.dtype)
        error = abs(result - exact) / np.spacing(abs(nearest)).astype(np.float64)
    same = (result == nearest) | (np.isnan(result) & np.isnan(nearest))
    return np.where(np.isfinite(error), error, np.where(same, 0, np.inf))
