"""The formulas that we are measured against, and the data."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

if TYPE_CHECKING:
    from torch import Tensor

    from aicore_emu import Result

PRESETS = "--shapes presets --tokens 1,8,32,128,512,2048,4096"


def shape_list(count: int) -> str:
    return "".join(f"{1 + n * 7919 % 8192},{8 * (1 + n % 3001)}\n" for n in range(count))


def normal(shape: int | tuple[int, ...], dtype: DTypeLike = np.float16) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, np.float32).astype(dtype)


def numpy_quant(x: np.ndarray, axis: int | None = -1) -> tuple[np.ndarray, np.ndarray]:
    """Symmetric int8 quantisation. `axis` is -1 per token, -2 per channel and None per tensor."""
    values = x.astype(np.float32)
    peak = np.abs(values).max(axis, keepdims=True)
    return np.rint(values * (127 / peak)).astype(np.int8), peak / 127


def torch_quant(x: "Tensor", axis: int = -1) -> tuple["Tensor", "Tensor"]:
    values = x.float()
    peak = values.abs().amax(axis, keepdim=True)
    return (values * (127 / peak)).round().char(), peak / 127


def assert_same_quantisation(
    outputs: Mapping[str, np.ndarray], theirs: Sequence[ArrayLike]
) -> None:
    """The chip's recipes differ from the formula in the last bit, so a tie may go the other way."""
    y, scale = map(np.asarray, theirs)
    assert outputs["y"].shape == y.shape
    assert np.abs(outputs["y"].astype(np.int16) - y).max() <= 1
    np.testing.assert_allclose(outputs["scale"].ravel(), scale.ravel(), rtol=1e-6)


def same_quantisation(result: "Result", theirs: Sequence[ArrayLike]) -> None:
    """The check for an `ae.run` beside a formula."""
    assert_same_quantisation(result.outputs, theirs)


def match_the_formula(*results: "Result") -> None:
    """The check for runs of per-token DynamicQuant beside each other."""
    for result in results:
        assert_same_quantisation(result.outputs, numpy_quant(result.inputs["x"]))
