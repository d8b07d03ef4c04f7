"""The Python form of `__simd_vf__`."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec

from aicore_emu.isa.registers.functions import enter, leave
from aicore_emu.machine.instruction import routine

P = ParamSpec("P")


def vector_function(function: Callable[P, None]) -> Callable[P, None]:
    """Marks a function that computes in registers, as one job on the vector pipe.

    Called from another, it is part of that job. Its registers are freed when it returns.
    """

    @routine
    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> None:
        from aicore_emu.lang.as_python import instrumented

        enter()
        returned = instrumented(function)(*args, **kwargs)
        if returned is not None:
            raise TypeError(f"{function.__name__} is a vector function, and can return nothing")
        leave()

    def callee() -> Any:
        from aicore_emu.machine.compiled_call import EnclosedCall

        return EnclosedCall(function, enter, leave)

    vars(call)["__callee__"] = callee
    return call
