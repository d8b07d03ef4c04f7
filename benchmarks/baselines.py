"""The formulas that we are measured against, and the data."""

import numpy as np


def normal(shape, dtype=np.float16):
    return np.random.default_rng(0).standard_normal(shape, np.float32).astype(dtype)


def numpy_quant(x, axis=-1):
    """Symmetric int8 quantisation. `axis` is -1 per token, -2 per channel and None per tensor."""
    values = x.astype(np.float32)
    peak = np.abs(values).max(axis, keepdims=True)
    return np.rint(values * (127 / peak)).astype(np.int8), peak / 127


def torch_quant(x, axis=-1):
    values = x.float()
    peak = values.abs().amax(axis, keepdim=True)
    return (values * (127 / peak)).round().char(), peak / 127


def assert_same_quantisation(outputs, theirs):
    """The chip's recipes differ from the formula in the last bit, so a tie may go the other way."""
    y, scale = map(np.asarray, theirs)
    assert np.abs(outputs["y"].astype(np.int16) - y).max() <= 1
    np.testing.assert_allclose(outputs["scale"].ravel(), scale.ravel(), rtol=1e-6)
