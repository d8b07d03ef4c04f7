"""The numbers by which the vendor's builds and tiling keys know dtypes and formats."""

from typing import NamedTuple

from aicore_emu.dtypes import DType


class ElementType(NamedTuple):
    number: int
    c_name: str
    """As a kernel spells it."""
    dtype: DType | None = None
    """None where the machine has no such dtype."""


ELEMENT_TYPES = {
    "DT_FLOAT": ElementType(0, "float", DType.float32),
    "DT_FLOAT16": ElementType(1, "half", DType.float16),
    "DT_INT8": ElementType(2, "int8_t", DType.int8),
    "DT_INT32": ElementType(3, "int32_t", DType.int32),
    "DT_UINT8": ElementType(4, "uint8_t", DType.uint8),
    "DT_INT16": ElementType(6, "int16_t", DType.int16),
    "DT_UINT16": ElementType(7, "uint16_t", DType.uint16),
    "DT_UINT32": ElementType(8, "uint32_t", DType.uint32),
    "DT_INT64": ElementType(9, "int64_t", DType.int64),
    "DT_UINT64": ElementType(10, "uint64_t", DType.uint64),
    "DT_DOUBLE": ElementType(11, "double"),
    "DT_BOOL": ElementType(12, "bool"),
    "DT_COMPLEX64": ElementType(16, "complex64"),
    "DT_COMPLEX128": ElementType(17, "complex128"),
    "DT_BF16": ElementType(27, "bfloat16_t", DType.bfloat16),
    "DT_UNDEFINED": ElementType(28, "void"),
    "DT_INT4": ElementType(29, "int4b_t", DType.int4),
    "DT_UINT1": ElementType(30, "uint1b_t"),
    "DT_INT2": ElementType(31, "int2b_t"),
    "DT_UINT2": ElementType(32, "uint2b_t"),
    "DT_COMPLEX32": ElementType(33, "complex32"),
    "DT_HIFLOAT8": ElementType(34, "hifloat8_t", DType.hifloat8),
    "DT_FLOAT8_E5M2": ElementType(35, "fp8_e5m2_t", DType.float8_e5m2),
    "DT_FLOAT8_E4M3FN": ElementType(36, "fp8_e4m3fn_t", DType.float8_e4m3fn),
    "DT_FLOAT8_E8M0": ElementType(37, "fp8_e8m0_t"),
    "DT_FLOAT4_E2M1": ElementType(40, "fp4x2_e2m1_t"),
    "DT_FLOAT4_E1M2": ElementType(41, "fp4x2_e1m2_t"),
}

_FORMATS_IN_ORDER = """
    NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0
    FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN
    FRACTAL_DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 BN_WEIGHT FILTER_HWCK HASHTABLE_LOOKUP_LOOKUPS
    HASHTABLE_LOOKUP_KEYS HASHTABLE_LOOKUP_VALUE HASHTABLE_LOOKUP_OUTPUT HASHTABLE_LOOKUP_HITS
    C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ NCDHW DHWCN NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC
    FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_Z_G RESERVED ALL NULL ND_RNN_BIAS FRACTAL_ZN_RNN
    NYUV NYUV_A NCL FRACTAL_Z_WINO C1HWC0 FRACTAL_NZ_C0_16 FRACTAL_NZ_C0_32 FRACTAL_NZ_C0_2
    FRACTAL_NZ_C0_4 FRACTAL_NZ_C0_8
"""
FORMATS = {f"FORMAT_{name}": number for number, name in enumerate(_FORMATS_IN_ORDER.split())}

TYPE_IDS = {name: element.number for name, element in ELEMENT_TYPES.items()} | FORMATS
