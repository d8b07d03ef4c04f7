"""What quantisation cost: how far `(y - offset) * scale` lies from the values that went in."""

import math
from collections.abc import Mapping

import numpy as np

from aicore_emu import Case, Family
from aicore_kernels.dynamic_quant.reference import Matrices, decode
from aicore_tilings.dynamic_quant import Params


def notes(case: Case[Params], tensors: Mapping[str, np.ndarray]) -> dict[str, str]:
    params = case.params
    ignored = params.smooth and case.soc.family is Family.P310
    found = {"smooth": "the 310P accepts smooth_scales and ignores them"} if ignored else {}
    if params.groups and not params.smooth:
        found["groups"] = "group_index has no effect without smooth_scales"
    if tensors["x"].size:
        found["quantisation error"] = _error(params, tensors, params.smooth and not ignored)
    return found


def _error(params: Params, tensors: Mapping[str, np.ndarray], smooth: bool) -> str:
    matrices = Matrices(tensors, params, smooth)
    y = tensors["y"].reshape(*matrices.shape[:2], -1)
    packing = params.row_length // y.shape[-1]
    scale = tensors["scale"].reshape(matrices.slices)
    offset = np.zeros_like(scale) if params.symmetric else tensors["offset"].reshape(scale.shape)

    largest = signal = noise = 0.0
    counted = 0
    with np.errstate(all="ignore"):
        for (batch, rows, columns), where, values in matrices.chunks():
            stored = y[batch, rows, columns.start // packing : columns.stop // packing]
            error = (decode(stored, params.dst_dtype) - offset[where]) * scale[where] - values
            if not (finite := np.isfinite(error)).all():
                error, values = error[finite], values[finite]
            counted += error.size
            largest = max(largest, float(np.abs(error).max(initial=0)))
            signal += np.square(values, dtype=np.float64).sum()
            noise += np.square(error, dtype=np.float64).sum()

    parts = [f"largest {largest:.3g}", f"RMS {math.sqrt(noise / counted):.3g}"] if counted else []
    if signal and noise:
        parts.append(f"signal to noise {10 * math.log10(signal / noise):.1f} dB")
    if left_out := tensors["x"].size - counted:
        parts.append(f"{left_out:,} elements left out as not finite")
    return ", ".join(parts)
