"""The vendor's defects that a tiling does not bring with it: those that only the data can
show, and those of a tiling that is the user's own."""

from collections.abc import Mapping

import numpy as np

from aicore_emu import Case, Fault
from aicore_tilings.dynamic_quant import Params, kernel_warnings, nan_warnings


def warnings(case: Case[Params], tensors: Mapping[str, np.ndarray]) -> tuple[Fault, ...]:
    tiling = case.tiling
    met = kernel_warnings(case.soc, case.params, tiling)
    new = tuple(warning for warning in met if warning not in tiling.warnings)
    nans = nan_warnings(tiling) if tensors else ()
    return new + nans if nans and _loses_a_nan(case, tensors) else new


def _loses_a_nan(case: Case[Params], tensors: Mapping[str, np.ndarray]) -> bool:
    """Whether some row holds a NaN, but none in its last chunk."""
    params, fields = case.params, case.tiling.data
    # A NaN in a row shows in its scale or offset, so clean data costs no look at x.
    suspects = np.flatnonzero(np.isnan(tensors["scale" if params.symmetric else "offset"]))
    x = tensors["x"].reshape(params.rows, params.row_length)
    last_chunk = fields["innerLoopTail"] or fields["innerLoopEle"]
    for row in suspects:
        values = x[row].astype(np.float32)
        if params.smooth:
            smooth = tensors["smooth_scales"]
            if params.groups:
                smooth = smooth[np.searchsorted(tensors["group_index"], row, side="right")]
            with np.errstate(all="ignore"):
                values *= smooth.astype(np.float32)
        nans = np.isnan(values)
        if nans.any() and not nans[-last_chunk:].any():
            return True
    return False
