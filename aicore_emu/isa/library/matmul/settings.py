"""The calls that make a Matmul object and change its settings."""

import ctypes
from dataclasses import dataclass
from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.cube.fractals import SIDE
from aicore_emu.isa.cube.mmad import WIDE_FLOATS
from aicore_emu.isa.library.calls import LibraryForm
from aicore_emu.isa.library.matmul import service
from aicore_emu.isa.library.matmul.params import (
    CubeBlocks,
    CubeFormat,
    CubeShapes,
    MatmulConfig,
    MatmulType,
)
from aicore_emu.isa.library.matmul.state import MOST_OBJECTS, Matrix, Object, workshop
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit import words
from aicore_emu.jit.primitives import cold, fill_bytes
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import BLOCK, CoreKind, Memory, Range, TPosition
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core

Size = Annotated[int, Range(-1, 2**31 - 1)]
INPUTS = {
    Family.A2: (*WIDE_FLOATS, DType.int8, DType.int4),
    Family.A950: (*WIDE_FLOATS, DType.int8),
}
_FORMATS = {
    "a": (CubeFormat.ND, CubeFormat.NZ, CubeFormat.VECTOR),
    "b": (CubeFormat.ND, CubeFormat.NZ),
    "c": (CubeFormat.ND, CubeFormat.NZ, CubeFormat.ND_ALIGN),
}
_NO_BIAS, _DEFAULTS = MatmulType(TPosition.GM, CubeFormat.ND, DType.float32), MatmulConfig()
_OBJECT_SIZE = ctypes.sizeof(Object)


@dataclass(frozen=True)
class MatmulHandle:
    index: int


@cold
def object_of(core: Core, handle: MatmulHandle) -> Object:
    own = workshop(core)
    if handle.index < 0 or handle.index >= own.object_count:
        core.fail(FOREIGN)
    return own.objects[handle.index]


def passes_over(core: Core, own: Object) -> bool:
    """Whether the object's work is for the other kind of core."""
    return core.mixed and own.job.config.cube_only == (core.kind == CoreKind.VECTOR)


def rewind(own: Object) -> None:
    own.next_tile, own.runs_ahead = 0, False


@form_class
class NewMatmul:
    a: MatmulType
    b: MatmulType
    c: MatmulType
    bias: MatmulType = _NO_BIAS
    matmul_config: MatmulConfig = _DEFAULTS
    key: int = 0
    """An object takes the place of an earlier one with its key. The default is its line."""

    def plan(self, core: Core) -> None:
        shop, key, index = workshop(core), self.key or core.site, 0
        while index < shop.object_count and shop.objects[index].key != key:
            index += 1
        if index == MOST_OBJECTS:
            core.fail(TOO_MANY, MOST_OBJECTS)
        shop.object_count = max(shop.object_count, index + 1)
        own, job, c = shop.objects[index], shop.objects[index].job, self.c
        fill_bytes(address_of(own), 0, _OBJECT_SIZE)
        own.key, job.owner = key, 1 + index + MOST_OBJECTS * core.sub_block
        words.write(address_of(job.stored_config), self.matmul_config)
        words.write(address_of(own.stored_c), c)
        job.a.is_nz, job.b.is_nz = self.a.format == CubeFormat.NZ, self.b.format == CubeFormat.NZ
        own.a_may_transpose, own.b_may_transpose = self.a.is_trans, self.b.is_trans
        own.a_batches.layout, own.b_batches.layout = self.a.layout, self.b.layout
        own.c_batches.layout, own.is_shared = c.layout, self.a.ib_share and self.b.ib_share
        job.column_unit = BLOCK // c.dtype.sizeof() if c.format == CubeFormat.ND_ALIGN else 1
        if c.format == CubeFormat.NZ:
            job.column_unit = SIDE // 2 if self.matmul_config.is_enable_channel_split else SIDE
            job.strip = BLOCK if c.dtype.bits == 8 else job.column_unit
        words.write(core.result_address, index)


def decode_new(call: Call) -> Variant:
    op = call.op
    if call.family not in INPUTS:
        raise not_emulated(f"Matmul on the {call.family}", "use load_data and mmad")
    if op.a.dtype != op.b.dtype:
        raise not_on_chip(call, f"multiply {op.a.dtype} by {op.b.dtype}")
    if op.a.dtype in rules.FLOAT8 and call.family == Family.A950:
        raise not_emulated(f"Matmul of {op.a.dtype}", "use load_data and mmad")
    rules.require_dtype(call, op.a.dtype, INPUTS)
    for name, formats in _FORMATS.items():
        if (given := getattr(op, name).format) not in formats:
            raise not_emulated(f"Matmul with {name.upper()} as {given}")
    return Variant()


@form_class
class TakeTiling:
    matmul: MatmulHandle
    shapes: CubeShapes
    blocks: CubeBlocks

    def plan(self, core: Core) -> None:
        own, shapes = object_of(core, self.matmul), self.shapes
        words.write(address_of(own.job.stored_blocks), self.blocks)
        words.write(address_of(own.a_batches.stored_axes), shapes.a_axes)
        words.write(address_of(own.b_batches.stored_axes), shapes.b_axes)
        words.write(address_of(own.c_batches.stored_axes), shapes.c_axes)
        own.whole_m, own.whole_n, own.whole_nc = shapes.m, shapes.n, 0
        own.whole_ka, own.whole_kb = shapes.ka, shapes.kb
        own.job.m, own.job.n, own.job.k = shapes.single_m, shapes.single_n, shapes.single_k
        own.may_add_bias, own.has_tiling = shapes.is_bias != 0, True
        own.job.bias.given &= own.may_add_bias
        rewind(own)


@form_class
class WholeShape:
    matmul: MatmulHandle
    org_m: Size
    org_n: Size
    org_ka: Size
    org_kb: Size = -1
    org_kc: Size = 0

    def plan(self, core: Core) -> None:
        own = object_of(core, self.matmul)
        own.whole_m, own.whole_n, own.whole_nc = self.org_m, self.org_n, self.org_kc
        own.whole_ka, own.whole_kb = self.org_ka, self.org_ka if self.org_kb < 0 else self.org_kb


@form_class
class OwnShape:
    matmul: MatmulHandle
    m: Size = -1
    n: Size = -1
    k: Size = -1

    def plan(self, core: Core) -> None:
        own = object_of(core, self.matmul)
        job = own.job
        job.m, job.n = job.m if self.m < 0 else self.m, job.n if self.n < 0 else self.n
        job.k = job.k if self.k < 0 else self.k
        rewind(own)


@form_class
class GiveMatrix(LibraryForm):
    matmul: MatmulHandle
    tensor: Tensor
    is_transpose: bool = False


@routine
def _reachable(core: Core, own: Object, tensor: Tensor, part: int) -> Tensor:
    if tensor.memory == Memory.UB and core.kind == CoreKind.VECTOR:
        return service.send_up(core, tensor, own.job, part)
    return tensor


@routine
def _give(core: Core, op: GiveMatrix, matrix: Matrix, may_transpose: bool, part: int) -> None:
    own = object_of(core, op.matmul)
    if passes_over(core, own):
        return
    if op.is_transpose and not may_transpose:
        core.report(NOT_TRANSPOSABLE)
    matrix.hold(_reachable(core, own, op.tensor, part))
    matrix.transposed, matrix.is_local = op.is_transpose, op.tensor.memory != Memory.GM
    rewind(own)


def give_a(core: Core, op: GiveMatrix) -> None:
    own = object_of(core, op.matmul)
    _give(core, op, own.job.a, own.a_may_transpose, service.A_PART)


def give_b(core: Core, op: GiveMatrix) -> None:
    own = object_of(core, op.matmul)
    _give(core, op, own.job.b, own.b_may_transpose, service.B_PART)


@form_class
class GiveRow(LibraryForm):
    matmul: MatmulHandle
    tensor: Tensor


def give_bias(core: Core, op: GiveRow) -> None:
    own = object_of(core, op.matmul)
    if passes_over(core, own):
        return
    if own.may_add_bias:
        own.job.bias.hold(_reachable(core, own, op.tensor, service.BIAS_PART))
    else:
        core.report(BIAS_IGNORED)


@form_class
class DropBias:
    matmul: MatmulHandle

    def plan(self, core: Core) -> None:
        object_of(core, self.matmul).job.bias.given = False


@form_class
class GiveScales(GiveRow):
    def plan(self, core: Core) -> None:
        if self.tensor.memory == Memory.UB:
            core.fail(SCALES_IN_UB)
        object_of(core, self.matmul).job.scales.hold(self.tensor.reinterpret_cast(DType.uint64))


@form_class
class GiveWorkspace(GiveRow):
    def plan(self, core: Core) -> None:
        own = object_of(core, self.matmul)
        own.workspace.hold(self.tensor.reinterpret_cast(own.c_type.dtype))


@form_class
class GiveScale:
    matmul: MatmulHandle
    quant_scalar: int

    def plan(self, core: Core) -> None:
        job = object_of(core, self.matmul).job
        job.scale, job.has_scale, job.scales.given = self.quant_scalar, True, False


@form_class
class UseHf32:
    matmul: MatmulHandle
    enable_hf32: bool = False
    trans_mode: Annotated[int, Range(0, 1)] = 0

    def plan(self, core: Core) -> None:
        object_of(core, self.matmul).job.hf32 = 1 + self.trans_mode if self.enable_hf32 else 0


@form_class
class GiveCopiers:
    matmul: MatmulHandle
    of_a: int
    of_b: int
    context: int
    block: int
    """Not read. It keeps cores from being twins, since a copier may do anything."""

    def plan(self, core: Core) -> None:
        job = object_of(core, self.matmul).job
        job.a.copier, job.b.copier = self.of_a, self.of_b
        job.a.context = job.b.context = self.context


FOREIGN = Check(FaultKind.QUEUE_MISUSE, "this Matmul object was not made on this core")
TOO_MANY = Check(
    FaultKind.NOT_EMULATED,
    not_emulated("a kernel with over {a} Matmul objects").message,
    "use one object again, with another tiling",
)
SCALES_IN_UB = Check(
    FaultKind.NOT_EMULATED, not_emulated("Matmul with its scales in UB").message, "put them in GM"
)
NOT_TRANSPOSABLE = Check(
    FaultKind.UNREAD_FIELD,
    "the matrix is transposed, but its MatmulType does not allow that, so a chip may compute wrong",
    "set is_trans in its MatmulType",
    severity=Severity.WARNING,
)
BIAS_IGNORED = Check(
    FaultKind.UNREAD_FIELD,
    "the bias is not added, because isBias of the tiling is 0",
    "enable the bias in the tiling",
    severity=Severity.WARNING,
)
