"""`@kernel`: one function, run compiled or as Python."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, overload

import numpy as np

from aicore_emu.errors import EmulatorError, Fault
from aicore_emu.in_force import recordings
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.system import end
from aicore_emu.jit import words
from aicore_emu.jit.cache import Native
from aicore_emu.lang.polling_loops import polling_lines
from aicore_emu.lang.tiling_view import view_class
from aicore_emu.machine.hardware import Operand
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.kernels import CORES, Program, Target
from aicore_emu.machine.runaway import count_iteration
from aicore_emu.machine.state import Core, Poll
from aicore_emu.tiling import TilingData

Cores = Literal["vector", "cube", "mixed", "mixed_1_1"]
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Kernel:
    """A function that every core runs. Whatever it calls is compiled with it."""

    def __init__(
        self,
        function: Callable[..., None],
        cores: Cores,
        auto_sync: bool,
        leaves: tuple[str, ...] = (),
    ) -> None:
        if not inspect.isfunction(function):
            raise EmulatorError(f"@kernel goes on a function, not on {function!r}")
        if cores not in tuple(CORES):
            raise EmulatorError(f"cores must be one of {', '.join(CORES)}, not {cores!r}")
        parameters = inspect.signature(function).parameters
        if any(p.kind > p.POSITIONAL_OR_KEYWORD for p in parameters.values()):
            raise EmulatorError(
                f"the parameters of {function.__name__} must be plain positional ones"
            )
        if function.__code__.co_flags & _SUSPENDS:
            raise EmulatorError(f"{function.__name__} has `yield` or `async`, so it would not run")
        if isinstance(leaves, str):
            raise EmulatorError(f"leaves is a tuple of names, as ({leaves!r},)")
        if taken := parameters.keys() & set(leaves):
            raise EmulatorError(f"{function.__name__} takes {min(taken)}, so it cannot leave it")
        functools.update_wrapper(self, function)
        self.leaves = tuple(leaves)
        self.function, self.cores, self.auto_sync = function, str(cores), auto_sync
        self.name, self.parameters = function.__name__, tuple(parameters)
        self._compiled: dict[tuple[tuple[type, ...], bool, bool], Native] = {}

    def __repr__(self) -> str:
        return f"<kernel {self.name}({', '.join(self.parameters)})>"

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        """From another kernel. The host uses `aicore_emu.launch`."""
        self.function(*args, **kwargs)

    def __callee__(self) -> Any:
        from aicore_emu.jit.compiler.callees import Function

        return Function(self.function)

    def specialise(self, target: Target) -> "Kernel":
        return self

    def adapt(self, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
        return arguments

    def reword(self, fault: Fault) -> Fault:
        return fault

    def instruction_names(self) -> Mapping[str, str]:
        return {}

    def polling_lines(self) -> dict[str, Poll]:
        return polling_lines(self.function)

    def interpreted(self, kinds: tuple[type, ...]) -> Program:
        from aicore_emu.lang.as_python import instrumented

        return functools.partial(_interpret, _entry(instrumented(self.function), kinds))

    def compiled(self, kinds: tuple[type, ...], skip_debugging: bool) -> Program:
        key = kinds, skip_debugging, (counted := bool(recordings))
        native = self._compiled.get(key)
        if native is None or not native.fingerprint.is_current():
            entry = _entry(self.function, kinds)
            native = self._compiled[key] = Native(
                entry, Core, self.name, self.function, skip_debugging, count_iteration, counted
            )
        if counted:
            from aicore_emu.coverage.python_kernels import watch

            watch(recordings[0], native, self.function)
        return native.call


@functools.cache
def _arguments_class(kinds: tuple[type, ...]) -> type:
    def seen_as(kind: type) -> type:
        if issubclass(kind, TilingData):
            return view_class(kind.layout)
        return Tensor if kind is Operand else kind

    fields = [(f"argument{index}", seen_as(kind)) for index, kind in enumerate(kinds)]
    namespace = {"__module__": __name__}
    return dataclasses.make_dataclass("Arguments", fields, frozen=True, namespace=namespace)


def _entry(function: Callable[..., None], kinds: tuple[type, ...]) -> Callable[[Core], None]:
    arguments = _arguments_class(kinds)
    start = f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"

    @routine
    def entry(core: Core) -> None:
        core.site = words.text_address(start)
        function(*words.fields(words.read(arguments, core.arguments)))
        core.site = words.text_address(start)
        end()

    return entry


def _interpret(entry: Callable[[Core], None], core: int) -> None:
    try:
        with np.errstate(all="ignore"):
            entry(Core.at(core))
    except (SystemExit, GeneratorExit) as error:
        problem = RuntimeError(f"a kernel ends by returning, not by {error!r}")
        raise problem.with_traceback(error.__traceback__) from None


@overload
def kernel(function: Callable[..., None], /) -> Kernel: ...
@overload
def kernel(
    *, cores: Cores = "vector", auto_sync: bool = True, leaves: tuple[str, ...] = ()
) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(
    function: Any = None,
    /,
    *,
    cores: Cores = "vector",
    auto_sync: bool = True,
    leaves: tuple[str, ...] = (),
) -> Any:
    """Marks the entry of a kernel.

    `cores` says where it runs; a mixed block is one cube core and two vector cores. `auto_sync`
    is the compiler's `--cce-auto-sync`, which orders the scalar and vector pipes for the kernel.
    `leaves` names the outputs of its operator that it neither takes nor writes, on purpose.
    """
    if function is None:
        return functools.partial(Kernel, cores=cores, auto_sync=auto_sync, leaves=leaves)
    return Kernel(function, cores, auto_sync, leaves)
