"""The Matmul class, as a kernel sees it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from aicore_emu.isa.common import rules
from aicore_emu.isa.library.calls import Body, body_variant
from aicore_emu.isa.library.matmul import batches, products, settings
from aicore_emu.isa.library.matmul.params import BatchAxes, CubeBlocks, CubeShapes
from aicore_emu.isa.library.matmul.settings import MatmulHandle
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.machine.forms import Call, Variant
from aicore_emu.machine.instruction import Constructed, Instruction, routine


def _call(
    name: str, ascend_c: str, summary: str, bodies: Mapping[type, Body], returns: Any = None
) -> Instruction[Any]:
    def decode(call: Call) -> Variant:
        rules.lacks_cube_unit(call)  # which refuses a kernel that has only vector cores
        return body_variant(type(call.op), bodies[type(call.op)], returns)

    return Instruction(name, ascend_c, summary, *bodies, decode=decode, returns=returns)


def _method(
    name: str, ascend_c: str, summary: str, bodies: Mapping[type, Body], returns: Any = None
) -> Instruction[Any]:
    return _call(f"Matmul.{name}", f"Matmul::{ascend_c}", summary, bodies, returns)


def _setter(name: str, ascend_c: str, summary: str, form: type) -> Instruction[None]:
    return Instruction(f"Matmul.{name}", f"Matmul::{ascend_c}", summary, form)


take_tiling = _setter("init", "Init", "Take a TCubeTiling", settings.TakeTiling)
give_copiers = _setter("copiers", "Matmul", "Use a MatmulCallBackFunc", settings.GiveCopiers)
connect = _call(
    "register_matmul",
    "REGIST_MATMUL_OBJ",
    "Have the cube core of a mixed kernel serve its vector cores",
    {products.Connect: products.connect},
    bool,
)
disconnect = _call(
    "release_matmul",
    "REGIST_MATMUL_OBJ",
    "Let the cube core go on",
    {products.Connect: products.disconnect},
)


@dataclass(frozen=True, init=False)
class Matmul(Constructed, MatmulHandle):
    """`Matmul(a, b, c, bias, matmul_config)`: C = A B + bias, for one core's part of C."""

    set_org_shape: ClassVar[Instruction[None]] = _setter(
        "set_org_shape", "SetOrgShape", "The whole matrices' sizes in GM", settings.WholeShape
    )
    set_single_shape: ClassVar[Instruction[None]] = _setter(
        "set_single_shape", "SetSingleShape", "The sizes of this core's part", settings.OwnShape
    )
    set_tail: ClassVar[Instruction[None]] = _setter(
        "set_tail", "SetTail", "As `set_single_shape`. -1 keeps a size", settings.OwnShape
    )
    set_tensor_a: ClassVar[Instruction[None]] = _method(
        "set_tensor_a", "SetTensorA", "A, in GM, UB or L1", {settings.GiveMatrix: settings.give_a}
    )
    set_tensor_b: ClassVar[Instruction[None]] = _method(
        "set_tensor_b", "SetTensorB", "B, in GM, UB or L1", {settings.GiveMatrix: settings.give_b}
    )
    set_bias: ClassVar[Instruction[None]] = _method(
        "set_bias", "SetBias", "A row to add to each of C", {settings.GiveRow: settings.give_bias}
    )
    disable_bias: ClassVar[Instruction[None]] = _setter(
        "disable_bias", "DisableBias", "Add no bias from now on", settings.DropBias
    )
    set_quant_scalar: ClassVar[Instruction[None]] = _setter(
        "set_quant_scalar", "SetQuantScalar", "Fixpipe's word for all of C", settings.GiveScale
    )
    set_quant_vector: ClassVar[Instruction[None]] = _setter(
        "set_quant_vector", "SetQuantVector", "Fixpipe's word for each column", settings.GiveScales
    )
    set_hf32: ClassVar[Instruction[None]] = _setter(
        "set_hf32", "SetHF32", "Round float32 inputs to HF32", settings.UseHf32
    )
    set_workspace: ClassVar[Instruction[None]] = _setter(
        "set_workspace", "SetWorkspace", "GM for results that run ahead", settings.GiveWorkspace
    )
    iterate: ClassVar[Instruction[bool]] = _method(
        "iterate",
        "Iterate",
        "Compute the next tile, if there is one. Without `sync`, start on all of them",
        {products.Iterate: products.iterate, products.IterateInto: products.iterate_into},
        bool,
    )
    get_tensor_c: ClassVar[Instruction[None]] = _method(
        "get_tensor_c",
        "GetTensorC",
        "Write the tile to its place in C, or sequentially as a matrix of its own",
        {products.TakeTile: products.take_tile},
    )
    get_workspace_c: ClassVar[Instruction[Tensor]] = _method(
        "get_workspace_c",
        "GetTensorC",
        "Wait for the next tile in the workspace",
        {products.OfObject: products.tile_in_workspace},
        Tensor,
    )
    wait_get_tensor_c: ClassVar[Instruction[None]] = _method(
        "wait_get_tensor_c",
        "WaitGetTensorC",
        "The vector pipe waits for a tile that was taken without `sync`",
        {products.OfObject: products.wait_for_tile},
    )
    iterate_all: ClassVar[Instruction[None]] = _method(
        "iterate_all",
        "IterateAll",
        "Compute and write every tile",
        {products.IterateAll: products.iterate_all},
    )
    wait_iterate_all: ClassVar[Instruction[None]] = _method(
        "wait_iterate_all",
        "WaitIterateAll",
        "Wait for a product or a batch that was started without `sync`",
        {products.OfObject: products.wait_for_job},
    )
    iterate_batch: ClassVar[Instruction[None]] = _method(
        "iterate_batch",
        "IterateBatch",
        "A batch of products. The operand with fewer matrices repeats each",
        {batches.IterateBatch: batches.iterate_batch},
    )
    iterate_n_batch: ClassVar[Instruction[None]] = _method(
        "iterate_n_batch",
        "IterateNBatch",
        "Several batches, into the workspace",
        {batches.IterateBatches: batches.iterate_batches},
    )
    get_batch_tensor_c: ClassVar[Instruction[None]] = _method(
        "get_batch_tensor_c",
        "GetBatchTensorC",
        "Copy the next batch from the workspace to UB",
        {batches.CopyBatch: batches.copy_batch},
    )
    get_workspace_batch: ClassVar[Instruction[Tensor]] = _method(
        "get_workspace_batch",
        "GetBatchTensorC",
        "Wait for the next batch in the workspace",
        {batches.TakeBatch: batches.batch_in_workspace},
        Tensor,
    )
    end: ClassVar[Instruction[None]] = _method(
        "end", "End", "Finish with the product", {products.OfObject: products.end}
    )

    @routine
    def init(self, tiling: Any) -> None:
        """Take a TCubeTiling."""
        t = tiling
        shapes = CubeShapes(
            t.M,
            t.N,
            t.Ka,
            t.Kb,
            t.singleCoreM,
            t.singleCoreN,
            t.singleCoreK,
            t.isBias,
            BatchAxes(
                t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD
            ),
            BatchAxes(
                t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD
            ),
            BatchAxes(
                t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2
            ),
        )
        blocks = CubeBlocks(
            t.baseM,
            t.baseN,
            t.baseK,
            t.depthA1,
            t.depthB1,
            t.stepM,
            t.stepN,
            t.stepKa,
            t.stepKb,
            t.iterateOrder,
            t.dbL0A,
            t.dbL0B,
            t.dbL0C,
        )
        take_tiling(self, shapes, blocks)


Matmul.create = Instruction[Any](
    "Matmul",
    "Matmul::Matmul",
    "An object that multiplies matrices on the cube",
    settings.NewMatmul,
    decode=settings.decode_new,
    returns=Matmul,
    dtypes=settings.INPUTS,
)


@routine
def register_matmul(pipe: Any, workspace: Any, matmul: Matmul, tiling: Any) -> None:
    """Give the object its tiling. In a mixed kernel the cube core then serves every object of its
    vector cores until they end, and afterwards passes over the kernel's calls of Matmul."""
    matmul.init(tiling)
    connect()
