"""How a library call is defined: its forms, and a body that issues instructions."""

from collections.abc import Callable
from typing import Any

from aicore_emu.chips import Family
from aicore_emu.isa.common import rules
from aicore_emu.jit import words
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.forms import Call, Cost, Variant, When
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.instruction import Instruction, routine
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import FAMILIES

WHOLE = -(2**62)
"""The default of a `count`, which stands for all of the source."""
Body = Callable[[Core, Any], Any]
"""Takes the core and the form. A function that it calls to issue instructions is a `routine`."""
REALS = rules.everywhere(rules.FLOATS)
MOST_REPEATS = MOST_STRIDE = 255
EVERY_LANE = 7
"""GatherMask's pattern."""
_A950 = FAMILIES.index(Family.A950)


def on_950(core: Core) -> bool:
    return core.family == _A950


class LibraryForm:
    """The base of a library call's forms."""

    def plan(self, core: Core) -> None:
        """The call touches nothing itself, so it never joins the backlog of a stalled pipe."""


def library_call(
    name: str,
    ascend_c: str,
    summary: str,
    *forms: type[LibraryForm],
    specialise: Callable[[Call], Body],
    dtypes: rules.DTypes,
    returns: Any = None,
    in_gm: tuple[str, ...] = (),
) -> Instruction[Any]:
    """A call on the vector unit. `specialise` runs at decode, and refuses it or gives its body.

    The instructions of the body are checked and timed one by one, in a dry run too. Reports name
    the library call and the line that makes it. Its operands lie in UB, but for those `in_gm`.
    """

    def decode(call: Call) -> Variant:
        if rules.lacks_vector_unit(call):
            return Variant(ignored=True)
        for field, operand in rules.operands(call).items():
            if field in in_gm:
                rules.require_memory(call, field, Memory.GM)
            else:
                rules.require_ub(call, field, operand)
        return body_variant(type(call.op), specialise(call), returns)

    return Instruction(
        name, ascend_c, summary, *forms, decode=decode, dtypes=dtypes, returns=returns
    )


def body_variant(form: type, body: Body, returns: Any) -> Variant:
    loop = _loop(form, routine(body), returns is not None)
    return Variant(loop=loop, cost=Cost.NONE, when=When.ALWAYS)


def _loop(form: type, body: Body, has_result: bool) -> Callable[[Core], None]:
    @routine
    def loop(core: Core) -> None:
        op = words.read(form, address_of(core.operands))  # a copy: the body overwrites the record
        outer, core.library_call = core.library_call, core.form
        if has_result:
            words.write(core.result_address, body(core, op))
        else:
            body(core, op)
        core.library_call = outer

    return loop
