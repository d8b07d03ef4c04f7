"""Defining a call whose one body serves every dtype."""

from collections.abc import Callable, Sequence

from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.library.calls import REALS, Body, LibraryForm, library_call
from aicore_emu.machine.forms import Call
from aicore_emu.machine.instruction import Instruction


def defines(
    ascend_c: str,
    form: type[LibraryForm],
    alike: Sequence[str],
    dtypes: rules.DTypes = REALS,
    *,
    floats: Sequence[str] = (),
    check: Callable[[Call], None] = lambda _: None,
) -> Callable[[Body], Instruction[None]]:
    """A decorator of the body, whose name and docstring become the call's.

    The operands `alike` share one of the `dtypes`, and the `floats` are float32.
    """

    def define(body: Body) -> Instruction[None]:
        def specialise(call: Call) -> Body:
            rules.shared_dtype(call, dtypes, *alike)
            for name in floats:
                rules.require_operand(call, name, DType.float32)
            check(call)
            return body

        name, summary = body.__name__.removesuffix("_"), " ".join((body.__doc__ or "").split())
        return library_call(name, ascend_c, summary, form, specialise=specialise, dtypes=dtypes)

    return define
