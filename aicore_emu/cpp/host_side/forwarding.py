"""The paths by which host code includes the vendor's headers, and ours that stand for them."""

from itertools import product
from pathlib import Path

from aicore_emu.cpp.builds import header_folder

_LOG = "log op_common/log"
_HOST = ". op_host op_common/op_host"
_UTIL = "util op_host/util op_common/op_host/util"
_RUNTIME = "runtime exe_graph/runtime"
_MATMUL = "tiling/matmul lib/matmul adv_api/matmul"
_MATH = "tiling/math lib/math adv_api/math"
_MATH_CALLS = """
    acos acosh asin asinh atan atanh axpy ceil clamp cos cosh cumsum digamma erf erfc exp floor fmod
    frac hypot lgamma log power round sign sin sinh tan tanh trunc xor
"""
_ACTIVATION = "tiling/activation lib/activation adv_api/activation"
_ACTIVATIONS = "geglu gelu logsoftmax reglu sigmoid silu softmax swiglu swish"
_QUANTIZATION = "tiling/quantization lib/quantization adv_api/quantization"
_QUANTIZERS = "ascend_antiquant ascend_dequant ascend_quant antiquantize dequantize quantize"
_OURS = "aicore_host/utilities"


def _tilings(calls: str) -> str:
    return " ".join(f"{name}_tiling" for name in calls.split())


_PATHS = (
    # Our header, and then the folders in each of which it goes by each of the names.
    (f"{_OURS}/checks", _LOG, "log"),
    (f"{_OURS}/error_codes", _LOG, "error_code"),
    (f"{_OURS}/logs", "base", "err_msg"),
    (f"{_OURS}/securec", ".", "securec"),
    (f"{_OURS}/exports", _UTIL, "opbase_export"),
    (f"{_OURS}/exports", "register", "register_types"),
    (f"{_OURS}/arithmetic", _UTIL, "math_util"),
    (f"{_OURS}/shape_utils", _UTIL, "shape_util"),
    (f"{_OURS}/platform_utils", _UTIL, "platform_util"),
    (f"{_OURS}/input_values", _UTIL, "const_util"),
    (f"{_OURS}/half_floats", _UTIL, "fp16 bfloat16"),
    (f"{_OURS}/infer_shapes", _HOST, "infershape_broadcast_util infershape_elewise_util"),
    (f"{_OURS}/infer_shapes", _HOST, "infershape_reduce_util"),
    (f"{_OURS}/tiling_base", _HOST, "tiling_base_class"),
    (f"{_OURS}/tiling_utils", _HOST, "tiling_base_util"),
    (f"{_OURS}/type_utils", "graph/utils", "type_utils"),
    (f"{_OURS}/overflow", "utils", "extern_math_util"),
    (f"{_OURS}/graph_node", "graph", "operator tensor"),
    (f"{_OURS}/graph_prototypes", "graph", "operator_reg"),
    (f"{_OURS}/library_sizes", ". tiling adv_api", "tiling_api"),
    (f"{_OURS}/library_sizes", _MATMUL, "bmm_tiling matmul_tiling matmul_tiling_base"),
    (f"{_OURS}/library_sizes", _MATH, _tilings(_MATH_CALLS)),
    (f"{_OURS}/library_sizes", _ACTIVATION, _tilings(_ACTIVATIONS)),
    (f"{_OURS}/library_sizes", _QUANTIZATION, _tilings(_QUANTIZERS)),
    (f"{_OURS}/library_sizes", "tiling/filter adv_api/filter", "dropout_tiling"),
    (f"{_OURS}/library_sizes", "tiling/select adv_api/select", "selectwithbytesmask_tiling"),
    (f"{_OURS}/library_sizes", "tiling/sort adv_api/sort", "sort_tiling_intf topk_tiling"),
    (f"{_OURS}/library_sizes", "tiling/broadcast tiling/pad adv_api/pad", "broadcast_tiling"),
    ("graph/types", "graph", "ascend_string c_types error_codes ge_error_codes"),
    ("exe_graph/runtime/shape", "runtime", "shape"),
    ("exe_graph/runtime/tensor", _RUNTIME, "storage_format storage_shape tensor"),
    ("exe_graph/runtime/runtime_attrs", _RUNTIME, "continuous_vector runtime_attrs"),
    ("exe_graph/runtime/tiling_context", _RUNTIME, "compute_node_info kernel_context"),
    ("exe_graph/runtime/tiling_context", _RUNTIME, "kernel_run_context tiling_parse_context"),
    ("exe_graph/runtime/tiling_context", "runtime", "extended_kernel_context tiling_context"),
    ("exe_graph/runtime/infer_shape_context", _RUNTIME, "infer_shape_context range"),
    ("exe_graph/runtime/infer_shape_context", _RUNTIME, "infer_datatype_context"),
    ("exe_graph/runtime/infer_shape_context", _RUNTIME, "infer_shape_range_context"),
    ("platform/platform_infos_def", "platform", "platform_info_def"),
    ("tiling/platform/platform_ascendc", ". platform utils/tiling/platform", "platform_ascendc"),
)


def forwarding_headers() -> dict[str, str]:
    """By their paths."""
    return {
        Path(folder, f"{name}.h").as_posix(): f"#include <{ours}.h>\n"
        for ours, folders, names in _PATHS
        for folder, name in product(folders.split(), names.split())
        if f"{folder}/{name}" != ours
    }


def forwarding_folder() -> Path:
    return header_folder(forwarding_headers())
