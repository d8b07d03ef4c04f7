"""Running a few instructions on arrays in UB, and comparing bits."""

import numpy as np

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.dtypes import as_dtype


def run(body, *arrays, soc="910B", checks="basic", **options):
    """Calls `body` with a UB tensor for each array, and returns what each holds afterwards."""
    results, sizes = [], [-(-array.nbytes // 256) * 256 for array in arrays]
    data = b"".join(a.tobytes().ljust(size, b"\0") for a, size in zip(arrays, sizes, strict=True))

    @asc.kernel
    def kernel(gm):
        pipe, tensors = asc.TPipe(), []
        for index, size in enumerate(sizes):
            buffer = asc.TBuf(name=f"array{index}")
            pipe.init_buffer(buffer, size)
            asc.data_copy(buffer.get(asc.uint8), gm[sum(sizes[:index]) :], size)
            tensors.append(buffer.get(as_dtype(arrays[index].dtype)))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        body(*tensors)
        results.extend(t.numpy()[: a.size] for t, a in zip(tensors, arrays, strict=True))

    gm = np.frombuffer(data, np.uint8)
    ae.launch(kernel, [gm], block_dim=1, python=True, soc=soc, checks=checks, **options)
    return results


def mapped(instruction, dtype, *sources, extra=(), **options):
    """The count form of an element-wise instruction, over sources of any length."""

    def part(*chunks):
        count = chunks[0].size
        return run(
            lambda *t: instruction(*t, *extra, count), np.zeros(count, dtype), *chunks, **options
        )[0]

    starts = range(0, sources[0].size, 8192)
    return np.concatenate([part(*(s[at : at + 8192] for s in sources)) for at in starts])


def assert_same(actual, expected):
    """The sign of zero counts, and any NaN matches any other."""
    with np.errstate(all="ignore"):
        expected, bits = np.asarray(expected).astype(actual.dtype).ravel(), f"u{actual.itemsize}"
        same = (actual.view(bits) == expected.view(bits)) | (actual != actual) & (
            expected != expected
        )
    wrong = np.flatnonzero(~same)[:5]
    assert not wrong.size, f"at {wrong}: {actual[wrong]} is not {expected[wrong]}"


def random(dtype, count, seed=0):
    return (40 * np.random.default_rng(seed).standard_normal(count)).astype(dtype)
