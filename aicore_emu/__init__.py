"""An emulator of the Ascend AI Core.

import aicore_emu as ae

result = ae.run("dynamic_quant", {"x": x}, soc="Ascend910B1")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from aicore_emu.errors import Crash, EmulatorError, Fault, FaultKind, KernelFault, Severity

if TYPE_CHECKING:
    from aicore_emu.api import estimate, explore, launch, run, tile
    from aicore_emu.chips import Chip, Family, soc
    from aicore_emu.cpp.kernel import cpp_kernel
    from aicore_emu.dtypes import DType
    from aicore_emu.headers.header import parse_tiling_header
    from aicore_emu.isa.cube.quantisation import trans_quant_param
    from aicore_emu.machine.arguments import GlobalMemory
    from aicore_emu.operators.definition import Case, Operator
    from aicore_emu.operators.registry import find_operator
    from aicore_emu.operators.sweeping import Axis, ProfiledCall, Space
    from aicore_emu.operators.tolerance import Tolerance
    from aicore_emu.runtime.execute import Result
    from aicore_emu.tensors import TensorSpec
    from aicore_emu.tiling import Tiling, TilingData
    from aicore_emu.timing.calibration import Calibration, find_calibration
    from aicore_emu.timing.profile import Profile
    from aicore_emu.torch_ops import torch_op

__all__ = [
    "Axis",
    "Calibration",
    "Case",
    "Chip",
    "Crash",
    "DType",
    "EmulatorError",
    "Family",
    "Fault",
    "FaultKind",
    "GlobalMemory",
    "KernelFault",
    "Operator",
    "Profile",
    "ProfiledCall",
    "Result",
    "Severity",
    "Space",
    "TensorSpec",
    "Tiling",
    "TilingData",
    "Tolerance",
    "cpp_kernel",
    "estimate",
    "explore",
    "find_calibration",
    "find_operator",
    "launch",
    "parse_tiling_header",
    "run",
    "soc",
    "tile",
    "torch_op",
    "trans_quant_param",
]

# Loaded on first use, so that the command line starts quickly.
_MODULES = {
    "api": ("estimate", "explore", "launch", "run", "tile"),
    "chips": ("Chip", "Family", "soc"),
    "cpp.kernel": ("cpp_kernel",),
    "dtypes": ("DType",),
    "headers.header": ("parse_tiling_header",),
    "isa.cube.quantisation": ("trans_quant_param",),
    "machine.arguments": ("GlobalMemory",),
    "operators.definition": ("Case", "Operator"),
    "operators.tolerance": ("Tolerance",),
    "runtime.execute": ("Result",),
    "operators.registry": ("find_operator",),
    "operators.sweeping": ("Axis", "ProfiledCall", "Space"),
    "tensors": ("TensorSpec",),
    "tiling": ("Tiling", "TilingData"),
    "timing.calibration": ("Calibration", "find_calibration"),
    "timing.profile": ("Profile",),
    "torch_ops": ("torch_op",),
}

if not TYPE_CHECKING:  # so that a type checker still catches a misspelt name

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("aicore-emu")
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
