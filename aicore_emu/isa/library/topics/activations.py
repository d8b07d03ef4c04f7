"""Activations, softmax and quantising."""

from aicore_emu.isa.library.activations.gates import (
    faster_gelu,
    faster_gelu_v2,
    geglu,
    gelu,
    reglu,
    sigmoid,
    silu,
    swiglu,
    swish,
)
from aicore_emu.isa.library.activations.masking import MaskShapeInfo, drop_out, select
from aicore_emu.isa.library.activations.quantization import (
    AntiQuantShapeInfo,
    DeQuantMode,
    DequantParams,
    anti_quant,
    dequant,
    quant,
)
from aicore_emu.isa.library.activations.quantization_950 import (
    QuantizeParams,
    QuantizePolicy,
    anti_quantize,
    dequantize,
    quantize,
)
from aicore_emu.isa.library.activations.softmax import (
    SoftmaxMode,
    log_softmax,
    simple_softmax,
    softmax,
    softmax_flash,
    softmax_flash_v2,
)
from aicore_emu.isa.library.activations.softmax_adjust import adjust_softmax_res
from aicore_emu.isa.library.activations.softmax_grad import softmax_grad, softmax_grad_front
from aicore_emu.isa.library.activations.softmax_passes import SoftMaxShapeInfo
from aicore_emu.isa.library.activations.softmax_shifted import SoftMaxParams, softmax_flash_v3
