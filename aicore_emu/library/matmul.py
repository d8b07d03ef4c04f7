"""Matmul's tiling. It keeps the documented constraints, and is not the vendor's choice."""

from collections.abc import Iterator
from dataclasses import dataclass

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling.arithmetic import align_down, align_up, ceil_div
from aicore_emu.tiling.library import TCubeTiling

Sizes = tuple[int, int, int]
"""Along m, n and k. One that is not positive is left to the tiling."""
FREE: Sizes = (-1, -1, -1)
_SIDE = 16
_LARGEST_BASE = 128, 256
_UNEVEN_COST = 1.5
"""A split that leaves a tail must be this much better, as many kernels handle none."""
_AXES = [f"{m}LayoutInfo{axis}" for m in "AB" for axis in "BSNGD"]
_AXES += [f"CLayoutInfo{axis}" for axis in ("B", "S1", "N", "G", "S2")]


@dataclass(frozen=True)
class MatmulProblem:
    """A product of m by k and k by n, and what its tiling must keep to."""

    shape: Sizes
    input_bits: int = 16
    cores: int = 1
    bias: bool = False
    transposed: tuple[bool, bool] = (False, False)
    """Of A and of B."""
    whole: tuple[int, int, int, int] = (-1, -1, -1, -1)
    """M, N, Ka and Kb of the matrices in GM, where the product is of a part of them."""
    single: Sizes = FREE
    """One core's part."""
    base: Sizes = FREE
    least_single: Sizes = FREE
    most_single: Sizes = FREE
    single_unit: Sizes = FREE
    splits_k: bool = False
    n_first: bool = False
    tile_bits_in_ub: int = 0
    """The bits of an element of C, if its tiles go to UB."""
    space: Sizes = FREE
    """The bytes of L1, L0C and UB that Matmul may use."""
    batch: int = 0
    batch_axes: tuple[int, ...] = (0,) * len(_AXES)
    """B, S, N, G and D of A, then of B and of C."""

    @property
    def per_block(self) -> int:
        return 256 // self.input_bits

    @property
    def units(self) -> Sizes:
        """What whole fractals, and whole transposed squares, make of each size."""
        square, (a_turned, b_turned) = max(self.per_block, _SIDE), self.transposed
        return square if a_turned else _SIDE, _SIDE if b_turned else square, square


def cube_tiling(soc: Chip, problem: MatmulProblem) -> TCubeTiling:
    """Raises `EmulatorError` if the problem has no valid tiling."""
    if min(problem.shape) <= 0 or problem.cores <= 0:
        raise EmulatorError(
            f"Matmul needs positive sizes and cores, not {problem.shape} on {problem.cores}"
        )
    if problem.input_bits not in (4, 8, 16, 32):
        raise EmulatorError(f"Matmul takes no inputs of {problem.input_bits} bits")
    l1, l0c, ub = (
        min(given, size) if given > 0 else size
        for given, size in zip(problem.space, (soc.l1_size, soc.l0c_size, soc.ub_size), strict=True)
    )
    single = min(_splits(problem), key=lambda sizes: _cost(problem, sizes))
    base_m, base_n = _tile(soc, problem, single, l0c, ub)
    rows, columns = align_up(base_m, problem.units[0]), align_up(base_n, problem.units[1])
    l1 -= 2 * (4 + 8) * columns  # two rows each of the bias and of Fixpipe's words
    base_k = _base_k(soc, problem, single[2], rows, columns, l1)
    a_block, b_block = (width * base_k * problem.input_bits // 8 for width in (rows, columns))
    blocks, fit = ceil_div(single[2], base_k), l1 // (a_block + b_block)
    step = blocks if blocks <= fit // 2 else max(fit // 2, 1)
    depth = step * min(fit // step, 2)
    sums = 4 * base_m * columns
    whole = zip(problem.whole, (*problem.shape, problem.shape[2]), strict=True)
    m, n, ka, kb = (given if given > 0 else size for given, size in whole)
    return TCubeTiling(
        usedCoreNum=min(_cores(problem.shape, single), problem.cores),
        M=m,
        N=n,
        Ka=ka,
        Kb=kb,
        singleCoreM=single[0],
        singleCoreN=single[1],
        singleCoreK=single[2],
        baseM=base_m,
        baseN=base_n,
        baseK=base_k,
        depthA1=depth,
        depthB1=depth,
        stepM=1,
        stepN=1,
        stepKa=step,
        stepKb=step,
        isBias=int(problem.bias),
        iterateOrder=int(problem.n_first),
        dbL0A=min(soc.l0a_size // a_block, 2),
        dbL0B=min(soc.l0b_size // b_block, 2),
        dbL0C=min(l0c // sums, 2),
        shareL1Size=depth * (a_block + b_block) + 4 * base_n * problem.bias,
        shareL0CSize=sums * min(l0c // sums, 2),
        batchM=1,
        batchN=1,
        singleBatchM=1,
        singleBatchN=1,
        BatchNum=problem.batch,
        **dict(zip(_AXES, problem.batch_axes, strict=True)),
    )


def _cores(shape: Sizes, single: Sizes) -> int:
    m, n, k = map(ceil_div, shape, single)
    return m * n * k


def _parts(problem: MatmulProblem, axis: int, cores: int) -> list[int]:
    """The sizes that one core's part may have along an axis, on at most so many cores."""
    size, least, most = (
        each[axis] for each in (problem.shape, problem.least_single, problem.most_single)
    )
    if problem.single[axis] > 0:
        return [min(problem.single[axis], size)]
    unit = max(problem.per_block, _SIDE, problem.base[axis] if axis < 2 else 0)
    unit = problem.single_unit[axis] if problem.single_unit[axis] > 0 else unit
    even = (max(ceil_div(size, count), least) for count in range(1, cores + 1))
    sizes = {min(align_up(part, unit), size) for part in even}
    return [part for part in sizes if most <= 0 or part <= most] or [most]


def _splits(problem: MatmulProblem) -> Iterator[Sizes]:
    """k is split only over cores that m and n leave idle."""
    for m in _parts(problem, 0, problem.cores):
        left = max(problem.cores // ceil_div(problem.shape[0], m), 1)
        for n in _parts(problem, 1, left):
            idle = left // ceil_div(problem.shape[1], n) if problem.splits_k else 1
            yield m, n, min(_parts(problem, 2, max(idle, 1)))


def _cost(problem: MatmulProblem, single: Sizes) -> tuple[float, ...]:
    """The most work of a core, then the least traffic. Of equals, m is split before n.

    Given tiles load the same however they are split, except that a narrow part keeps its B.
    """
    (m, n, _), (whole_m, whole_n, _) = single, problem.shape
    work = m * n * (_UNEVEN_COST if whole_m % m or whole_n % n else 1)
    traffic = n if min(problem.base[:2]) > 0 else m + n
    return max(_cores(problem.shape, single), problem.cores), work, traffic, m


def _dividing(size: int, most: int, unit: int) -> int:
    """A base of at least half of `most` that leaves no tail, or else the largest."""
    size, most = align_up(size, unit), max(align_down(most, unit), unit)
    if size <= most:
        return size
    return next(
        (base for base in range(most, most // 2 - 1, -unit) if base and not size % base), most
    )


def _tile(soc: Chip, problem: MatmulProblem, single: Sizes, l0c: int, ub: int) -> tuple[int, int]:
    (fixed_m, fixed_n, _), (unit_m, unit_n, _) = problem.base, problem.units
    if any(fixed > 0 and fixed % _SIDE for fixed in (fixed_m, fixed_n)):
        raise EmulatorError(f"baseM and baseN must be multiples of 16, not {problem.base[:2]}")
    elements = l0c // 4
    if problem.tile_bits_in_ub:  # a kernel takes a tile in, and has another for its result
        elements = min(elements, 4 * ub // problem.tile_bits_in_ub)
    most_m = min(_LARGEST_BASE[0], elements // max(fixed_n, unit_n))
    m = min(fixed_m, align_up(single[0], _SIDE))
    m = m if m > 0 else _dividing(single[0], most_m, unit_m)
    n = min(fixed_n, align_up(single[1], unit_n))
    n = n if n > 0 else _dividing(single[1], min(_LARGEST_BASE[1], elements // m), unit_n)
    if 4 * m * align_up(n, unit_n) > l0c:
        raise EmulatorError(f"a tile of {m} by {n} does not fit {l0c} B of L0C")
    if problem.bias and 4 * n > soc.bt_size > 0:
        raise EmulatorError(f"the bias of {n} columns does not fit a table of {soc.bt_size} B")
    return m, n


def _base_k(soc: Chip, problem: MatmulProblem, k: int, rows: int, columns: int, l1: int) -> int:
    """One that leaves room for two buffers everywhere, where there is such a one."""
    length = min(soc.l0a_size // rows, soc.l0b_size // columns, l1 // (rows + columns))
    most, unit, fixed = 8 * length // problem.input_bits, problem.units[2], problem.base[2]
    if most < unit:
        raise EmulatorError(f"blocks of {rows} rows and {columns} columns do not fit L0 and L1")
    if 0 < fixed <= most and fixed % unit == 0:
        return min(fixed, align_up(k, unit))
    return _dividing(k, most // 2, unit)


def for_host(soc: Chip, fields: tuple[list[int], ...]) -> tuple[bool, TCubeTiling]:
    """C++ gives the problem as lists, and is told of a failure by the first result."""
    values = (field[0] if len(field) == 1 else tuple(field) for field in fields)
    try:
        return True, cube_tiling(soc, MatmulProblem(*values))  # type: ignore[arg-type]
    except EmulatorError:
        return False, TCubeTiling()
