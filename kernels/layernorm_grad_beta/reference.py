"""LayerNormGradBeta in plain NumPy, in the routine's order of summation."""

from collections.abc import Mapping

import numpy as np

from aicore_kernels.common.saturation import saturate
from aicore_tilings.layernorm_grad_beta import Params

CHUNK_ELEMENTS = 1 << 16


def reference(inputs: Mapping[str, np.ndarray], params: Params) -> dict[str, np.ndarray]:
    """`d_gamma` and `d_beta`: float32 sums from +0.0, row after row, narrowed once at the end."""
    shape = (params.rows, params.row_length)
    dy, normalised = inputs["dy"].reshape(shape), inputs["res_for_gamma"].reshape(shape)
    gamma, beta = np.zeros((2, params.row_length), np.float32)
    step = max(1, CHUNK_ELEMENTS // max(1, params.row_length))
    with np.errstate(all="ignore"):
        for start in range(0, params.rows, step):
            rows = dy[start : start + step].astype(np.float32)
            gamma = _add_in_order(gamma, rows * normalised[start : start + step].astype(np.float32))
            beta = _add_in_order(beta, rows)
        gamma, beta = gamma.astype(params.dtype.storage), beta.astype(params.dtype.storage)
    if params.saturate:
        saturate(gamma)
        saturate(beta)
    return {"d_gamma": gamma, "d_beta": beta}


def _add_in_order(total: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Overwrites the first row. `accumulate` promises the order, which `sum` does not."""
    rows[0] += total
    return np.add.accumulate(rows, axis=0)[-1]
