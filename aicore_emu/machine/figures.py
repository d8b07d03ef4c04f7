"""What a plan works out for its loop, the checks and the clock, beyond the bytes that it touches.

Only the figures of the present instruction are valid.
"""

from typing import Annotated

from aicore_emu.jit.structs import Struct, struct


@struct
class MmadFigures(Struct):
    m: int
    n: int
    k: int
    k_step: int
    """The elements of k that the cube takes in one step."""
    a_steps: int
    """Fractals from one group of A's rows to the next: 0 for a plain vector, and 1 for NZ."""
    start: int
    """What the product is added to."""
    a_access: int
    b_access: int
    start_access: int
    """The first access of each operand."""


@struct
class FixpipeFigures(Struct):
    elements: int
    rows: int
    columns: int
    pitch: int
    """The bytes between strips of L0C."""
    layout: int
    dst_access: int
    relu: int
    shifts: int
    """Whether the chip heeds the shift in a quantisation word."""


@struct
class FeatureMapFigures(Struct):
    height: int
    width: int
    top: int
    left: int
    """The padding."""
    stride_h: int
    stride_w: int
    dilation_h: int
    dilation_w: int
    filter_w: int
    taps: int
    across: int
    """Windows side by side."""
    windows: int
    all_blocks: int
    """The rows of the unrolled matrix, and the blocks in each."""
    first_row: int
    first_block: int
    rows: int
    blocks: int
    """The part of it that is loaded."""
    offset: int
    """Where the access to the map starts."""
    step_stride: int
    group_stride: int
    """In a transposed dst, the bytes to the next block along k, and to the next 16 rows."""


@struct
class VectorFunctionFigures(Struct):
    """Register operations. The first four are those of one step of 64 lanes."""

    plain: int
    """Loads and casts of 64 lanes a cycle are among them."""
    slow_casts: int
    """Of 32 lanes a cycle."""
    divisions: int
    stores: int
    per_line: int
    lines: int
    """A line is a row, or 64 columns from top to bottom."""


@struct
class PaddingFigures(Struct):
    left: int
    """Bytes."""
    gives_value: bool
    """Whether the padding and the filler come from the pad register."""
    from_bits: bool
    """Whether the padding value is given as its bits."""
    sets_register: bool


@struct
class GatherFigures(Struct):
    lowest: int
    """The lowest offset, where the access to src starts."""
    bad_lane: int
    """The first lane whose offset is bad, or -1."""
    base: int
    room: int
    """The bytes of src."""


@struct
class MergeFigures(Struct):
    access_of: Annotated[list[int], 4]
    """For each list, its access, or 0 if it has no records."""
    taken: Annotated[list[int], 5]
    heads: Annotated[list[int], 5]
    """For each access, the bytes merged so far, and the key of the next score."""


@struct
class L2HintFigures(Struct):
    tensor: int
    bypasses: int


@struct
class Figures(Struct):
    mmad: MmadFigures
    fixpipe: FixpipeFigures
    feature_map: FeatureMapFigures
    vector_function: VectorFunctionFigures
    padding: PaddingFigures
    gather: GatherFigures
    merge: MergeFigures
    l2_hint: L2HintFigures
    pattern: int
    """The lanes that GatherMask keeps of every eight; 0 where a tensor holds the pattern."""
    dst_start: int
    """Under `Overlap.IN_RUNS`, the address of dst."""
