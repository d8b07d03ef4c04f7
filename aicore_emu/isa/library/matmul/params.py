"""What describes a Matmul object: its matrices, its options and its tiling."""

from aicore_emu.dtypes import DType, Named
from aicore_emu.jit.words import value_class
from aicore_emu.machine.hardware import TPosition


class CubeFormat(Named):
    """ND_ALIGN pads the rows of C to whole blocks, and VECTOR is an A of one row."""

    ND = 0
    NZ = 1
    ZN = 2
    ZZ = 3
    NN = 4
    ND_ALIGN = 5
    SCALAR = 6
    VECTOR = 7
    COLUMN_MAJOR = 8
    ROW_MAJOR = 0


class LayoutMode(Named):
    """How the matrices of a batch lie."""

    NONE = 0
    BSNGD = 1
    SBNGD = 2
    BNGS1S2 = 3
    NORMAL = 4


class Triangle(Named):
    """Which tiles of C are computed. Both triangles include the diagonal's."""

    WHOLE_MATRIX = 0
    UPPER = 1
    LOWER = 2


@value_class
class MatmulType:
    """`is_trans` allows a transposed matrix. Where A and B both have `ib_share`, the two vector
    cores of a block make each call together, and the product is computed once."""

    position: TPosition
    format: CubeFormat
    dtype: DType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE
    ib_share: bool = False


@value_class
class MatmulConfig:
    """The options that change results. With `cube_only`, the cube core of a mixed kernel makes
    the calls itself, as with MatmulImpl, and the vector cores pass over them."""

    cube_only: bool = False
    intrinsics_check: bool = False
    is_bias_batch: bool = True
    is_partial_output: bool = False
    is_enable_channel_split: bool = False
    enable_relu: bool = False
    triangle: Triangle = Triangle.WHOLE_MATRIX


@value_class
class CubeBlocks:
    """What TCubeTiling says of the cube's memories."""

    base_m: int
    base_n: int
    base_k: int
    depth_a1: int
    depth_b1: int
    step_m: int
    step_n: int
    step_ka: int
    step_kb: int
    iterate_order: int
    db_l0a: int
    db_l0b: int
    db_l0c: int


@value_class
class BatchAxes:
    b: int
    s: int
    n: int
    g: int
    d: int


@value_class
class CubeShapes:
    """The rest of TCubeTiling that a core reads."""

    m: int
    n: int
    ka: int
    kb: int
    single_m: int
    single_n: int
    single_k: int
    is_bias: int
    a_axes: BatchAxes
    b_axes: BatchAxes
    c_axes: BatchAxes
