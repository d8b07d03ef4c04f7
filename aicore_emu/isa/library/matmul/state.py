"""What a core remembers of its Matmul objects, and of the work that it does for them."""

import ctypes
from typing import Annotated

from aicore_emu.isa.library.matmul.params import BatchAxes, CubeBlocks, MatmulConfig, MatmulType
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit import words
from aicore_emu.jit.primitives import fill_bytes
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.letters import Letter
from aicore_emu.machine.state import MATMUL_WORDS, Core

MOST_OBJECTS = 12
MOST_PANELS = 16
STAGED_OBJECTS = 4
STAGED_PARTS = 1 + 3 * STAGED_OBJECTS
"""A vector core's share of the system workspace has one part for C, and three for each object."""


def _room_for(cls: type) -> int:
    return len(words.words(cls))


@struct
class Held(Struct):
    """A tensor, once it is given."""

    stored: Annotated[list[int], _room_for(Tensor)]
    given: bool

    @property
    def tensor(self) -> Tensor:
        tensor: Tensor = words.read(Tensor, address_of(self.stored))
        return tensor

    def hold(self, tensor: Tensor) -> None:
        words.write(address_of(self.stored), tensor)
        self.given = True


@struct
class Matrix(Held):
    pitch: int
    """In ND the elements of a row, and in NZ the rows of a strip."""
    copier: int
    context: int
    """The address of a C++ function that copies each block to L1, or 0; and its argument."""
    is_nz: bool
    transposed: bool
    is_local: bool
    """Then it is only the core's own part, not the whole matrix."""


@struct
class Job(Letter):
    """The tiles from `first` to `stop` of a product of m by k and k by n."""

    a: Matrix
    b: Matrix
    c: Matrix
    bias: Held
    scales: Held
    sums: Held
    """The kernel's own place in L0C."""
    scale: int
    m: int
    n: int
    k: int
    column_unit: int
    """The columns of a tile are rounded up to this."""
    strip: int
    """The columns in a strip of C, or 0 for ND."""
    stored_blocks: Annotated[list[int], _room_for(CubeBlocks)]
    stored_config: Annotated[list[int], _room_for(MatmulConfig)]
    first: int
    stop: int
    atomic: int
    hf32: int
    """0 leaves the core's mode; 1 rounds ties to even, and 2 away from zero."""
    owner: int
    site: int
    form: int
    has_scale: bool
    computes: bool
    accumulates: bool
    writes: bool
    sequential: bool
    """Each tile is written whole after the one before."""
    answers_each_tile: bool
    paired: bool
    is_last: bool
    """The sender needs the cube core no more."""

    @property
    def blocks(self) -> CubeBlocks:
        blocks: CubeBlocks = words.read(CubeBlocks, address_of(self.stored_blocks))
        return blocks

    @property
    def config(self) -> MatmulConfig:
        config: MatmulConfig = words.read(MatmulConfig, address_of(self.stored_config))
        return config


@struct
class Batches(Struct):
    """How the matrices of one operand follow each other."""

    layout: int
    stored_axes: Annotated[list[int], _room_for(BatchAxes)]

    @property
    def axes(self) -> BatchAxes:
        axes: BatchAxes = words.read(BatchAxes, address_of(self.stored_axes))
        return axes


@struct
class Object(Struct):
    job: Job
    """The settings so far, which each call completes and hands on."""
    key: int
    a_batches: Batches
    b_batches: Batches
    c_batches: Batches
    workspace: Held
    stored_c: Annotated[list[int], _room_for(MatmulType)]
    whole_m: int
    whole_n: int
    whole_ka: int
    whole_kb: int
    whole_nc: int
    next_tile: int
    last_tile: int
    taken: int
    """Of the workspace: the elements of the tiles so far, or the products of the batches."""
    batched: int
    """The products that are in the workspace."""
    answer: int
    """Which answer of the cube core ends the last job, or else comes before its first tile's."""
    a_may_transpose: bool
    b_may_transpose: bool
    may_add_bias: bool
    is_shared: bool
    has_tiling: bool
    has_tile: bool
    runs_ahead: bool

    @property
    def c_type(self) -> MatmulType:
        c_type: MatmulType = words.read(MatmulType, address_of(self.stored_c))
        return c_type


@struct
class Panels(Struct):
    """A ring of equal places in L1, and what each holds."""

    start: int
    size: int
    count: int
    depth: int
    """The elements along k of one panel."""
    pitch: int
    flag: int
    next: int
    marked: int
    """When its flag was last set. Times count the Mmads so far."""
    tags: Annotated[list[int], MOST_PANELS]
    used: Annotated[list[int], MOST_PANELS]


@struct
class Cube(Struct):
    """How the cube's memories are shared out at present."""

    l1: Held
    l0a: Held
    l0b: Held
    l0c: Held
    a: Panels
    b: Panels
    bias: Panels
    scales: Panels
    now: int
    signature: int
    step_k: int
    a_half: int
    b_half: int
    c_half: int
    """The bytes from one buffer of that L0 to the other, or 0 if it has one."""
    c_start: int
    owner: int
    """The object whose tile is in L0C."""
    has_scaled: bool


@struct
class Workshop(Struct):
    objects: Annotated[list[Object], MOST_OBJECTS]
    object_count: int
    cube: Cube
    inbox: Job
    partner: Job
    promised: int
    """On a vector core, the answers that its letters so far will get."""
    stagers: Annotated[list[int], STAGED_PARTS]
    """The `Job.owner` whose operand each part holds."""
    is_served: bool


_SIZE = ctypes.sizeof(Workshop)
assert _SIZE <= 8 * MATMUL_WORDS


def workshop(core: Core) -> Workshop:
    if not core.uses_matmul:
        core.uses_matmul = True
        fill_bytes(address_of(core.matmul), 0, _SIZE)
    return Workshop.at(address_of(core.matmul))
