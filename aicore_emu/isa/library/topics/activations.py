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
