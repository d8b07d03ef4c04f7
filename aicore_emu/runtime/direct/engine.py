"""Running a case on the direct engine."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError
from aicore_emu.host_memory import new_bytes, require_memory
from aicore_emu.machine.threads import usable_cpus
from aicore_emu.operators.definition import Case
from aicore_emu.operators.hooks import call_hook, call_user_code
from aicore_emu.runtime.execute import Arrays, Result, execute, raise_on_error, result_of
from aicore_emu.runtime.results import Launch, LaunchOptions
from aicore_emu.tiling import Tiling

Engine = Callable[[Case[Any], Arrays, LaunchOptions], Result]
_NO_LAUNCH = Launch(faults=(), allocations=(), tiling_reads=frozenset(), writes={})


def find_engine(name: str) -> Engine:
    if not isinstance(name, str) or name not in ("emulated", "direct"):
        raise EmulatorError(f"there is no engine {name!r}; known: emulated, direct")
    return execute if name == "emulated" else execute_direct


def execute_direct(case: Case[Any], inputs: Arrays, options: LaunchOptions) -> Result:
    """As `execute`, for the values alone."""
    op = case.operator
    program = check_direct(case, options)
    if op.validate:
        call_hook(op, "validate", case, inputs)
    require_memory(sum(spec.nbytes for spec in case.outputs.values()), "the outputs")
    outputs = {
        name: np.ndarray(spec.storage_shape, spec.storage, new_bytes(spec.nbytes))
        for name, spec in case.outputs.items()
    }
    prepared = call_hook(op, "prepare", case, inputs, gives=Mapping) if op.prepare else {}
    tensors, threads = {**inputs, **prepared, **outputs}, int(options.threads or usable_cpus())
    call_user_code(f"direct of {op.name}", program, tensors, threads)
    return result_of(case, inputs, outputs, _NO_LAUNCH, options, engine="direct")


def check_direct(case: Case[Any], options: LaunchOptions) -> Callable[[Arrays, int], None]:
    """The case's program, unless the request needs the machine."""
    lacking = {
        "kernel to run as Python": options.python,
        "clock": options.clock,
        "instructions in which to trace a NaN": options.trace_nan,
        f"saturating mode for {case.operator.name}": (
            options.saturate and not hasattr(case.params, "saturate")
        ),
    }
    for what, asked in lacking.items():
        if asked:
            raise EmulatorError(f"the direct engine has no {what}; use the emulated engine")
    program = case.direct_program
    raise_on_error(case.tiling_faults)
    return program


def require_own_tiling(
    case: Case[Any], strategies: Mapping[str, Callable[[Chip, Any], Tiling]]
) -> None:
    """Refuse a tiling that none of these strategies gives, since its faults would go unseen."""
    for strategy in strategies.values():
        try:
            if _comparison_key(strategy(case.soc, case.params)) == _comparison_key(case.tiling):
                return
        except EmulatorError:
            continue
    raise EmulatorError(
        f"the direct engine runs no kernel, so for {case.operator.name} it takes only the "
        f"unchanged tiling of strategy {' or '.join(strategies)}; use the emulated engine"
    )


def _comparison_key(tiling: Tiling) -> tuple[Any, ...]:
    return tiling.to_bytes(), tiling.tiling_key, tiling.block_dim, tiling.workspace
