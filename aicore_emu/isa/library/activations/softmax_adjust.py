"""AdjustSoftMaxRes: overwrite the rows that a mask has hidden whole."""

from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.library.activations import softmax_passes
from aicore_emu.isa.library.activations.softmax_passes import DTYPES, SoftMaxShapeInfo
from aicore_emu.isa.library.activations.tiles import FRACTAL
from aicore_emu.isa.library.calls import Body, LibraryForm, library_call
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.scalar.elements import get_int
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.sync.ordering import order_pipes
from aicore_emu.isa.vector.moves import duplicate
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.hardware import BLOCK, HardEvent, PipeID
from aicore_emu.machine.state import Core


@form_class
class Adjust(LibraryForm):
    result: Tensor
    max: Tensor
    from_bits: int
    to: Number
    shape: SoftMaxShapeInfo
    is_data_format_nz: bool = False
    step_size_mode: int = 0


def _specialise(call: Call) -> Body:
    rules.shared_dtype(call, DTYPES, "result")
    of_maxima = rules.shared_dtype(call, DTYPES, "max")
    bits, per_block = DType[f"uint{of_maxima.bits}"], BLOCK // of_maxima.sizeof()

    def body(core: Core, op: Adjust) -> bool:
        matrix = softmax_passes.checked_matrix(
            core, op.shape, op.result.dtype, op.is_data_format_nz
        )
        width, found = FRACTAL if matrix.is_nz else matrix.columns, False
        if core.dry:  # no values, so no row is hidden
            return False
        maxima, step = op.max.reinterpret_cast(bits), 1 if op.step_size_mode else per_block
        order_pipes(HardEvent.V_S)
        for row in range(op.shape.ori_src_m):
            if get_int(maxima, row * step) == op.from_bits:
                found = True
                for column in range(0, matrix.columns, width):
                    duplicate(op.result[column * matrix.rows + row * width :], op.to, width)
        order_pipes(HardEvent.S_V)
        pipe_barrier(PipeID.PIPE_V)
        return found

    return body


adjust_softmax_res = library_call(
    "adjust_softmax_res",
    "AdjustSoftMaxRes",
    "Fill with `to` each row whose maximum has the bits `from_bits`. True if there is one",
    Adjust,
    specialise=_specialise,
    dtypes=DTYPES,
    returns=bool,
)
