"""Names and headers of Ascend C that a kernel may use, and that our headers may lack.

A name counts as lacking only where no header declares it, so one that is added needs no edit here.
"""

import re
from functools import cache

from aicore_emu.isa import unemulated

_LIBRARY = """
    CumSum CumSumConfig CumSumInfo

    BatchNorm DeepNorm GroupNorm LayerNorm LayerNormGrad LayerNormGradBeta Normalize RmsNorm
    WelfordFinalize WelfordUpdate
    Mean ReduceAll ReduceAny ReduceMean ReduceProd ReduceXorSum Sum SumParams MeanParams Pattern
    Concat Extract GetSortLen GetSortOffset Sort TopK
    AscendQuantParam AscendQuantPolicy AscendDeQuantConfig AscendDeQuantParam AscendDeQuantPolicy
    AscendAntiQuantConfig AscendAntiQuantParam AscendAntiQuantPolicy
    ConfusionTranspose Pad PhiloxRandom
    TransData UnPad

    matmul Matmul MatmulImpl MatmulType MatmulConfig MatmulCallBackFunc MatmulPolicy CubeFormat
    GetBasicConfig GetIBShareNormConfig GetMDLConfig GetMMConfig GetNormalConfig GetSpecialMDLConfig
    GetMatmulApiTiling REGIST_MATMUL_OBJ SparseMatmulType MatmulTypeWithScale MatmulWithScalePolicy
    SplitMMatmulPolicy SplitNMatmulPolicy
    Conv3D Conv3DBackpropFilter Conv3DBackpropInput Hccl GetHcclContext
"""
_REGISTERS = """
    Reg MicroAPI RegTensor MaskReg UnalignReg AddrReg __VEC_SCOPE__ asc_vf_call VF_CALL ClearSpr
    GetSpr
"""
ONLY_ON_THE_950 = frozenset(_REGISTERS.split())
_SIMT = "Simt __simt_vf__ __simt_callee__ __launch_bounds__ LAUNCH_BOUND threadIdx blockIdx"
_RAW = """
    get_ctrl set_ctrl get_max_min_cnt get_para_base get_vms4_sr set_va_reg_sb vmrgsort4 vreduce mad
"""
_PREFIXED = re.compile(
    r"(__)?asc_\w+|__cvta_\w+"
    r"|v(add|sub|mul)?(relu)?conv_\w+|(copy|load)_(gm|cbuf|matrix_cc)_to_\w+|scatter_vnchwconv_\w+"
)
"""The C API, the calls of SIMT, and families of the compiler's own instructions."""
_NO_ADVICE_IN_CPP = re.compile("vector_map|Python|raise|slice|f16|argument|parameter")

BASIC_HEADER = re.compile(
    r"(basic_api|utils/(base|debug|std))(/\w+)+\.h"
    r"|(lib|adv_api)(?!/hccl|/conv)(/\w+)+\.h"
    r"|(micro_api|reg_compute)(/\w+)+\.h"
    r"|graph/c_types\.h"
    r"|register/(op_def_registry|op_impl_registry|tilingdata_base)\.h"
    r"|kernel_(operator_\w+|\w+_intf|common|log|tensor|tpipe|type|utils)\.h"
)
"""Parts of `kernel_operator.h`, and what a header that is shared with the host side includes."""
LACKING_HEADER = re.compile(r"((lib|adv_api)/(hccl|conv)\w*|(c|simt|tensor)_api|impl)(/\w+)*\.h")


@cache
def known_names() -> dict[str, str]:
    """Each with what can stand in for it, in Python's spelling, where something can."""
    names = dict.fromkeys(f"{_LIBRARY} {_REGISTERS} {_SIMT} {_RAW}".split(), "")
    for missing in unemulated.listed():
        advice = "" if _NO_ADVICE_IN_CPP.search(missing.instead) else missing.instead
        if not missing.owner:
            names |= dict.fromkeys(missing.ascend_c_names, advice)
    return names


def is_known(name: str) -> bool:
    return name in known_names() or bool(_PREFIXED.fullmatch(name))
