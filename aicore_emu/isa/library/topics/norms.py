"""Reductions, normalisations and changes of layout."""

from aicore_emu.isa.library.norms.channels import batchnorm, groupnorm
from aicore_emu.isa.library.norms.gradient import layernorm_grad
from aicore_emu.isa.library.norms.layers import (
    NormalizePara,
    deepnorm,
    layernorm,
    layernorm_rstd,
    normalize,
    rmsnorm,
)
from aicore_emu.isa.library.norms.padding import PadParams, UnPadParams, pad, unpad
from aicore_emu.isa.library.norms.patterns import (
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from aicore_emu.isa.library.norms.stretching import broadcast_to
from aicore_emu.isa.library.norms.sums import CumSumInfo, SumParams, cumsum, mean, reduce_xor_sum
from aicore_emu.isa.library.norms.sums import sum_ as sum
from aicore_emu.isa.library.norms.transposes import trans_data, transpose
from aicore_emu.isa.library.norms.weight_gradients import layernorm_grad_beta
from aicore_emu.isa.library.norms.welford import (
    WelfordFinalizePara,
    WelfordUpdateParam,
    welford_finalize,
    welford_update,
)
from aicore_emu.library.layouts import TransposeType, VolumeFormat
from aicore_emu.library.reductions import ReducePattern
