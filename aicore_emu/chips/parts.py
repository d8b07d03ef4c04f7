"""The known parts. The figures are those of the vendor's platform files."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType

from aicore_emu.chips.chip import GIB, KIB, MIB, Chip, Family

HELD_BACK_ON_A2 = 256

_BUFFERS = {  # physical UB, L1 and L0C; BT; FB
    Family.A2: (192 * KIB, 512 * KIB, 128 * KIB, 1024, 2048),
    Family.P310: (256 * KIB, 1024 * KIB, 256 * KIB, 0, 0),
    Family.A950: (248 * KIB, 512 * KIB, 256 * KIB, 4096, 4096),
}

# Names after "Ascend"; cube cores; MHz; L2 in MiB; memory in GiB; its peak rate in GB/s.
# docs/chips.md says which rates are documented and which are inferred.
_ROWS: dict[Family, list[tuple[str, int, int, int, float, int]]] = {
    Family.A2: [
        ("910B1", 24, 1850, 192, 64, 1800),
        ("910B2", 24, 1800, 192, 64, 1800),
        ("910B2C", 24, 1800, 192, 0, 1800),
        ("910B3", 20, 1800, 192, 64, 1800),
        ("910B4", 20, 1500, 96, 32, 880),
        ("910B4-1", 20, 1500, 168, 32, 880),
        ("910_9391 910_9392", 24, 1850, 192, 64, 1800),
        ("910_9381 910_9382", 24, 1800, 192, 64, 1800),
        ("910_9372", 20, 1800, 192, 64, 1800),
        ("910_9362", 20, 1500, 168, 64, 1800),
        ("910_9363", 20, 1500, 168, 32, 880),
    ],
    Family.P310: [
        ("310P1", 10, 1060, 16, 24e9 / GIB, 252),
        ("310P3", 8, 1060, 16, 24e9 / GIB, 207),
        ("310P5", 8, 800, 16, 24e9 / GIB, 172),
        ("310P7", 8, 550, 16, 24e9 / GIB, 138),
    ],
    Family.A950: [
        ("950PR_950z", 4, 1650, 16, 24, 212),
        ("950PR_9579", 28, 1650, 128, 128, 1600),
        ("950PR_9589", 32, 1650, 128, 128, 1600),
        ("950PR_9599", 36, 1800, 128, 128, 1600),
        ("950PR_957b 950PR_957bx", 28, 1650, 112, 112, 1540),
        ("950PR_958b", 32, 1650, 112, 112, 1540),
        ("950PR_957c", 28, 1650, 112, 84, 1540),
        ("950PR_957d", 28, 1650, 96, 96, 1219),
        ("950DT_950x", 8, 1650, 32, 24, 1007),
        ("950DT_950y", 8, 1650, 32, 16, 742),
        ("950DT_9571", 28, 1650, 128, 144, 4240),
        ("950DT_9572", 28, 1650, 128, 96, 4240),
        ("950DT_9573", 28, 1650, 112, 126, 3710),
        ("950DT_9574", 28, 1650, 112, 84, 3710),
        ("950DT_9575", 28, 1650, 128, 96, 3233),
        ("950DT_9576", 28, 1650, 128, 64, 3233),
        ("950DT_9577", 28, 1650, 112, 84, 2862),
        ("950DT_9578", 28, 1650, 112, 56, 2862),
        ("950DT_9581 950DT_9581x", 32, 1650, 128, 144, 4240),
        ("950DT_9582 950DT_9582x", 32, 1650, 128, 96, 4240),
        ("950DT_9583", 32, 1650, 112, 126, 3710),
        ("950DT_9584", 32, 1650, 112, 84, 3710),
        ("950DT_9585", 32, 1650, 128, 96, 3233),
        ("950DT_9586", 32, 1650, 128, 64, 3233),
        ("950DT_9587", 32, 1650, 112, 84, 2862),
        ("950DT_9588", 32, 1650, 112, 56, 2862),
        ("950DT_9591 950DT_95A1", 36, 1800, 128, 144, 4240),
        ("950DT_9592 950DT_95A2", 36, 1800, 128, 96, 4240),
        ("950DT_9595", 36, 1800, 128, 96, 3233),
        ("950DT_9596", 36, 1800, 128, 64, 3233),
        ("350_354f", 14, 1650, 56, 56, 1431),
        ("350_355e", 16, 1650, 64, 64, 1643),
    ],
}


def _parts(family: Family) -> Iterator[Chip]:
    ub, l1, l0c, bt, fb = _BUFFERS[family]
    held_back = HELD_BACK_ON_A2 if family is Family.A2 else 0
    split = family is not Family.P310
    for names, cube_cores, mhz, l2, memory, rate in _ROWS[family]:
        for name in names.split():
            yield Chip(
                name=f"Ascend{name}",
                family=family,
                cores=2 * cube_cores if split else cube_cores,
                cube_cores=cube_cores,
                ub_size=ub - held_back,
                l1_size=l1 - held_back,
                l0a_size=64 * KIB,
                l0b_size=64 * KIB,
                l0c_size=l0c,
                bt_size=bt,
                fb_size=fb,
                held_back=held_back,
                frequency_mhz=mhz,
                l2_size=l2 * MIB,
                memory_size=round(memory * GIB),
                memory_bandwidth=rate * 10**9,
                # The 310P has no published total: 114 bytes a cycle for each core.
                l2_bandwidth=5200 * 10**9 if split else 114 * cube_cores * mhz * 10**6,
            )


PARTS: Mapping[str, Chip] = MappingProxyType(
    {chip.name: chip for family in Family for chip in _parts(family)}
)
"""Every known part, by its `SoC_version`."""

DEFAULT_PARTS: Mapping[Family, Chip] = MappingProxyType(
    {
        Family.A2: PARTS["Ascend910B1"],
        Family.P310: PARTS["Ascend310P3"],
        Family.A950: PARTS["Ascend950PR_9589"],
    }
)
"""The part that stands for each family."""
