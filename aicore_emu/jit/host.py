"""The host CPU that code is compiled for. Numba's environment variables can override it."""

import os
import platform
from functools import cache

import llvmlite.binding as llvm

_V3 = "+avx,+avx2,+bmi,+bmi2,+cx16,+f16c,+fma,+lzcnt,+movbe,+popcnt,+sahf,+sse4.2,+xsave"
_V4 = f"{_V3},+avx512bw,+avx512cd,+avx512dq,+avx512f,+avx512vl"
LEVELS = {
    "x86_64": {
        "avx512": ("x86-64-v4", f"{_V4},+avx512vnni"),
        "avxvnni": ("x86-64-v3", f"{_V3},+avxvnni"),
        "avx2": ("x86-64-v3", _V3),
    },
    "aarch64": {"armv8": ("generic", "")},
}.get(platform.machine(), {})
"""The CPUs that a release wheel has objects for, as `cpu` gives them, and the best first."""


@cache
def cpu() -> tuple[str, str]:
    """LLVM's name for the CPU, and its list of features."""
    name = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES")
    if features is None:
        features = "" if name else _host_features()
    return name or llvm.get_host_cpu_name(), features


def _host_features() -> str:
    try:
        return str(llvm.get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM cannot tell on every system
        return ""


def has_feature(name: str) -> bool:
    return f"+{name}" in cpu()[1].split(",")


@cache
def level() -> str | None:
    """The best of `LEVELS` that this CPU can run."""
    present = {"", *cpu()[1].split(",")}
    fitting = (name for name, (_, needed) in LEVELS.items() if present >= {*needed.split(",")})
    return next(fitting, None)


def converts_half() -> bool:
    """Whether float16 conversions are instructions. Otherwise LLVM calls a library we lack."""
    return has_feature("f16c") or llvm.get_process_triple().startswith(("aarch64", "arm64"))


def target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = cpu()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(name, features, opt=2, codemodel="jitdefault", jit=True)
