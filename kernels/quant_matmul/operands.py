"""What the host does to the inputs before a launch: it packs scales, and makes weights NZ."""

from collections.abc import Mapping

import numpy as np

from aicore_emu import Case, DType, TensorSpec
from aicore_emu.host_memory import require_memory
from aicore_emu.isa.cube.quantisation import require_legal_scales, trans_quant_param
from aicore_emu.tiling import align_up, ceil_div
from aicore_tilings.quant_matmul import Params

Arrays = Mapping[str, np.ndarray]


def packed_scale(params: Params, inputs: Arrays) -> np.ndarray:
    """Fixpipe's words. A float32 scale loses its last 13 bits, as it does in the vendor's call."""
    if params.scale_dtype.is_float:
        return trans_quant_param(inputs["scale"], inputs.get("offset"))
    return inputs["scale"].view(np.uint64)


def _nz_spec(x2: TensorSpec) -> TensorSpec:
    *batch, k, length = x2.storage_shape
    return TensorSpec((*batch, ceil_div(length, 32), align_up(k, 16), 32), DType.int8)


def _to_nz(x2: np.ndarray, spec: TensorSpec) -> np.ndarray:
    require_memory(spec.nbytes, "x2 as NZ")
    *batch, k, length = x2.shape
    strips, rest = divmod(length, 32)
    nz, data = np.zeros(spec.shape, np.int8), x2.view(np.int8)
    nz[..., :strips, :k, :] = (
        data[..., : 32 * strips].reshape(*batch, k, strips, 32).swapaxes(-2, -3)
    )
    if rest:
        nz[..., strips, :k, :rest] = data[..., 32 * strips :]
    return nz


def prepare(case: Case[Params], inputs: Arrays) -> dict[str, np.ndarray | TensorSpec]:
    params, has_data = case.params, "x2" in inputs
    made: dict[str, np.ndarray | TensorSpec] = {}
    if params.weight_format == "NZ":
        spec = _nz_spec(case.inputs["x2"])
        made["x2"] = _to_nz(inputs["x2"], spec) if has_data else spec
    if params.on_vector_cores or params.out_dtype is DType.int32:
        return made
    if has_data:
        made["scale"] = words = packed_scale(params, inputs)
        require_legal_scales("scale", words)
    elif params.per_channel:
        made["scale"] = TensorSpec(params.shape[2], DType.uint64)
    else:  # even in a dry run, the kernel reads a lone word for itself
        made["scale"] = np.zeros(1, np.uint64)
    return made
