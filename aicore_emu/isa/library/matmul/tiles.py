"""Which tile of C has each number, and where its elements go."""

from aicore_emu.isa.cube.fractals import padded
from aicore_emu.isa.library.matmul.params import Triangle
from aicore_emu.isa.library.matmul.state import Job
from aicore_emu.jit.primitives import cold
from aicore_emu.jit.words import value_class
from aicore_emu.tiling.arithmetic import align_up, ceil_div


@value_class
class Tile:
    row: int
    column: int
    m: int
    n: int
    k_first: int
    k_stop: int
    is_wanted: bool


@value_class
class Place:
    """Runs of elements in C."""

    offset: int
    runs: int
    length: int
    pitch: int

    @property
    def extent(self) -> int:
        return (self.runs - 1) * self.pitch + self.length


def _parts_of_k(job: Job) -> int:
    return ceil_div(job.k, job.blocks.base_k) if job.config.is_partial_output else 1


def count(job: Job) -> int:
    if min(job.m, job.n, job.k) <= 0:
        return 0
    blocks = job.blocks
    return ceil_div(job.m, blocks.base_m) * ceil_div(job.n, blocks.base_n) * _parts_of_k(job)


def _in_bands(number: int, along: int, across: int, step: int) -> tuple[int, int]:
    """The order runs along one axis, in bands that are `step` tiles wide."""
    first = number // (step * along) * step
    rest, width = number - first * along, min(step, across - first)
    return rest // width, first + rest % width


@cold
def numbered(job: Job, number: int) -> Tile:
    blocks, parts, triangle = job.blocks, _parts_of_k(job), job.config.triangle
    base_m, base_n = blocks.base_m, blocks.base_n
    rows, columns = ceil_div(job.m, base_m), ceil_div(job.n, base_n)
    if blocks.iterate_order == 1:
        column, row = _in_bands(number // parts, columns, rows, max(blocks.step_m, 1))
    else:
        row, column = _in_bands(number // parts, rows, columns, max(blocks.step_n, 1))
    k_first = number % parts * blocks.base_k
    k_stop = min(k_first + blocks.base_k, job.k) if parts > 1 else job.k
    left_out = row > column if triangle == Triangle.UPPER else row < column
    is_wanted = triangle == Triangle.WHOLE_MATRIX or not left_out
    row, column = row * base_m, column * base_n
    m, n = min(base_m, job.m - row), min(base_n, job.n - column)
    return Tile(row, column, m, n, k_first, k_stop, is_wanted)


def next_wanted(job: Job, number: int) -> int:
    """From that number on. It is the count if there is none."""
    total = count(job)
    while number < total and not numbered(job, number).is_wanted:
        number += 1
    return number


def place(job: Job, row: int, column: int, m: int, n: int, alone: bool) -> Place:
    """Of a part of C. One that is `alone` is a matrix of its own."""
    n, strip = align_up(n, job.column_unit), job.strip
    if strip == 0:
        pitch = n if alone else job.c.pitch
        return Place(0 if alone else row * pitch + column, m, n, pitch)
    rows = padded(m) if alone else job.c.pitch
    offset = 0 if alone else column * rows + row * strip
    return Place(offset, ceil_div(n, strip), m * strip, rows * strip)
