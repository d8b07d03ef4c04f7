"""Three tilings from the vendor's sources: one core, former and tail cores, and equal cores."""

from collections.abc import Iterator

from aicore_emu.chips import Chip, Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import Tiling, align_down, align_up, ceil_div, vendor_differs
from aicore_tilings.arange.params import COMMON_DTYPES, Params
from aicore_tilings.arange.structs import (
    ArangeFormerTailTilingData,
    ArangeTilingData,
    RangeTilingDataFloat,
    RangeTilingDataInt,
)

BLOCK = 32
RANGE_GRAIN = 128
RANGE_WORKSPACE = 16 << 20

# The first two strategies use the same keys, so only the struct tells their tilings apart.
SINGLE_CORE_TEMPLATES = {0: "single_core_cast", 1: "single_core_float32"}
FORMER_TAIL_TEMPLATES = {0: "former_tail_cast", 1: "former_tail_float32"}
RANGE_KEYS = {
    DType.int32: 1001,
    DType.int64: 1002,
    DType.float32: 1003,
    DType.float16: 1004,
    DType.bfloat16: 1005,
}
RANGE_TEMPLATES = {key: f"range_{dtype}" for dtype, key in RANGE_KEYS.items()}


def default_strategy(soc: Chip, params: Params) -> str:
    """`vendor` where it serves."""
    if soc.family is Family.P310 and params.out_dtype in (DType.float16, DType.int64):
        return "range"  # the others need casts that this chip lacks
    serves = (
        params.out_dtype in COMMON_DTYPES
        and params.length < 2**32
        and vendor_ub_bytes(soc, params) <= soc.ub_physical
    )
    return "vendor" if serves else "former_tail"


def vendor(soc: Chip, params: Params) -> Tiling:
    """One core, in tiles of a tenth of UB."""
    _check_common_dtype("vendor", params)
    length, size = params.length, params.out_dtype.sizeof()
    if length >= 2**32:
        raise EmulatorError(
            f"the vendor's tiling counts elements in 32 bits, and {length} would wrap; "
            "use strategy former_tail or range"
        )
    unit = _unit_bytes(soc) // size
    data = ArangeTilingData(
        dtypeSize=size,
        totalNum=length,
        unitNum=unit,
        unitLoops=ceil_div(length, unit),
        tailNum=length % unit,
    )
    return Tiling(
        data,
        block_dim=1,
        tiling_key=int(params.out_dtype is DType.float32),
        templates=SINGLE_CORE_TEMPLATES,
        warnings=tuple(map(vendor_differs, _vendor_defects(soc, params, unit))),
    )


def vendor_ub_bytes(soc: Chip, params: Params) -> int:
    """What the vendor's single-core kernel allocates."""
    unit_bytes = _unit_bytes(soc)
    if params.out_dtype is DType.float32:
        return 5 * unit_bytes
    float32_table = align_up(4 * unit_bytes // params.out_dtype.sizeof(), BLOCK)
    return 2 * unit_bytes + 4 * float32_table + 3 * BLOCK


def _vendor_defects(soc: Chip, params: Params, unit: int) -> Iterator[str]:
    if (needed := vendor_ub_bytes(soc, params)) > soc.ub_physical:
        yield (
            f"the vendor's kernel asks for {needed} bytes of a {soc.ub_physical}-byte UB; "
            "strategy former_tail fits"
        )
    if unit % 8:
        yield (
            f"a tile of {unit} elements is not a multiple of 8, so each cast of the vendor's "
            "kernel overflows into its table of first values; here the table stays intact"
        )


def former_tail(soc: Chip, params: Params) -> Tiling:
    """Blocks of 32 bytes spread over all cores; the former cores take one more."""
    size = params.out_dtype.sizeof()
    unit, per_block = _unit_bytes(soc) // max(size, 4), BLOCK // size
    blocks = max(1, ceil_div(params.length, per_block))
    cores = min(soc.cores, blocks)
    tail_blocks, former_cores = divmod(blocks, cores)
    tail = tail_blocks * per_block
    former = tail + per_block if former_cores else 0
    data = ArangeFormerTailTilingData(
        dtypeSize=size,
        totalNum=params.length,
        unitNum=unit,
        coreNum=cores,
        formerNum=former_cores,
        formerLength=former,
        tailLength=tail,
        formerUnitLoops=ceil_div(former, unit),
        formerTailNum=former % unit,
        tailUnitLoops=ceil_div(tail, unit),
        tailTailNum=tail % unit,
    )
    key = int(params.out_dtype is DType.float32)
    return Tiling(data, block_dim=cores, tiling_key=key, templates=FORMER_TAIL_TEMPLATES)


def equal_cores(soc: Chip, params: Params) -> Tiling:
    """The strategy `range`: equal shares, and one last core with the rest."""
    _check_common_dtype("range", params)
    dtype, length = params.out_dtype, params.length
    buffers = 2 if not dtype.is_float else 3 if dtype is DType.float32 else 5
    most = align_down((soc.ub_size // 2 - 1024) // dtype.sizeof() // buffers, RANGE_GRAIN)
    if most < 1:
        raise EmulatorError(
            f"a UB of {soc.ub_size} bytes is too small for a tile of {RANGE_GRAIN} elements"
        )
    share = length if length <= RANGE_GRAIN else align_up(ceil_div(length, soc.cores), RANGE_GRAIN)
    cores = ceil_div(length, share) if length else 1
    start, step = params.scalars(DType.float32 if dtype.is_float else dtype)
    data = (RangeTilingDataFloat if dtype.is_float else RangeTilingDataInt)(
        usedCoreNum=cores,
        totalCoreNum=soc.cores,
        hardwareUbSize=soc.ub_size,
        totalElementNum=length,
        ubOneLoopNum=most,
        workspaceSize=RANGE_WORKSPACE,
        start=start.item(),
        delta=step.item(),
        **_tiles("PerCore", share, most),
        **_tiles("TailCore", length - (cores - 1) * share, most),
    )
    return Tiling(
        data,
        block_dim=cores,
        tiling_key=RANGE_KEYS[dtype],
        workspace=RANGE_WORKSPACE,
        templates=RANGE_TEMPLATES,
    )


def _tiles(core: str, share: int, most: int) -> dict[str, int]:
    tile, loops = min(share, most), ceil_div(share, most)
    return {
        f"numOf{core}": share,
        f"perOf{core}": tile,
        f"loopOf{core}": loops,
        f"tailOf{core}": share - tile * (loops - 1),
    }


def _unit_bytes(soc: Chip) -> int:
    return align_up(soc.ub_size // 10, BLOCK)


def _check_common_dtype(strategy: str, params: Params) -> None:
    if params.out_dtype not in COMMON_DTYPES:
        raise EmulatorError(f"strategy {strategy} has no {params.out_dtype}; former_tail has")
