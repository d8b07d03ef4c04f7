"""A chip, as `library/platform.cpp` reads it."""

import ctypes
import struct
from functools import lru_cache
from typing import NamedTuple

from aicore_emu.chips import Chip, Family
from aicore_emu.chips.chip import MIB

_UNSUPPORTED = 0xFFFFFFFF
_MOST_EXTRA_CORES = 8
_PLAIN_TYPES = "u8,s8,f16,u16,s16,f32,s32,u32"
_RESULT_TYPES = "f32,s32,f16"


class _Traits(NamedTuple):
    short_name: str
    core_name: str
    soc_version: int
    architecture: int
    register_bytes: int
    group_workspace: int
    l2_rate: int
    """Bytes a cycle for one core, as is the next."""
    memory_rate: int
    intrinsics: dict[str, str]
    """The dtypes of the instructions by which tilings tell chips apart."""


_TRAITS = {
    Family.A2: _Traits(
        *("Ascend910B", "AIC-C-220", 1, 2201, 0, MIB, 110, 32),
        {
            "mmad": "u32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,f16f16u2,u8,s8,f162f16,f162f32,"
            "f16u2,u8s8,h322f32,f32f32f32,f322f32",
            "data_move_l12bt": _PLAIN_TYPES,
            "data_move_out2l1_nd2nz": f"{_PLAIN_TYPES},bf16",
            "fix_pipe_l0c2out": _RESULT_TYPES,
        },
    ),
    Family.P310: _Traits(
        *("Ascend310P", "AIC-M-200", 2, 2002, 0, _UNSUPPORTED, 114, 17),
        {
            "mmad": "s32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,s32u8u2,f16f16u2,s32s4s4,u8,s8,"
            "f162f16,f162f32,f16u2,u8s8,b8u2,s4,u32u8u8",
            "data_move_l0c2ub": "f16,u16,s16,f32,s32,u32",
            "data_move_l12ub": _PLAIN_TYPES,
        },
    ),
    Family.A950: _Traits(
        *("Ascend950", "AIC-C-310", 4, 3510, 256, _UNSUPPORTED, 100, 31),
        {
            "mmad": "s8,f162f32,s4,bf162f32,f322f32,h322f32,s32s8s8,f16f16f16,f32f16f16,s32u8u2,"
            "f16f16u2,s32s4s4,e4m3e4m3,e4m3e5m2,e5m2e4m3,e5m2e5m2",
            "data_move_l12bt": f"{_PLAIN_TYPES},bf16",
            "data_move_l12ub": _PLAIN_TYPES,
            "data_move_out2l1_nd2nz": f"{_PLAIN_TYPES},bf16,hif8,f8",
            "fix_pipe_l0c2out": _RESULT_TYPES,
            "fix_pipe_l0c2ub": _RESULT_TYPES,
        },
    ),
}


class Platform(NamedTuple):
    chip: Chip
    packed: bytes

    @property
    def address(self) -> int:
        return ctypes.cast(ctypes.c_char_p(self.packed), ctypes.c_void_p).value or 0


@lru_cache(maxsize=1024)
def packed_platform(chip: Chip) -> Platform:
    traits = _TRAITS[chip.family]
    # The 310P has vector cores besides its AI cores: 8 beside 10, and 7 beside 8.
    extra_cores = 0 if chip.split_cores else min(chip.cores - 1, _MOST_EXTRA_CORES)
    figures = (
        *(traits.soc_version, traits.architecture, chip.cores, chip.cube_cores, extra_cores),
        *(traits.register_bytes, chip.system_workspace, traits.group_workspace),
        *(traits.l2_rate, traits.memory_rate, chip.held_back),
        *(chip.l0a_size, chip.l0b_size, chip.l0c_size, chip.l1_physical, chip.l2_size),
        *(chip.ub_physical, chip.memory_size, chip.fb_size, chip.bt_size),
    )
    entries = "".join(
        f"{section}\0{key}\0{value}\0"
        for section, values in _sections(chip, traits, extra_cores).items()
        for key, value in values.items()
    )
    return Platform(chip, struct.pack(f"{len(figures)}Q", *figures) + f"{entries}\0".encode())


def _sections(chip: Chip, traits: _Traits, extra_cores: int) -> dict[str, dict[str, object]]:
    """As in the vendor's platform files."""
    return {
        "version": {
            "SoC_version": chip.name,
            "Short_SoC_version": "Ascend910_93" if "910_93" in chip.name else traits.short_name,
            "AIC_version": traits.core_name,
            "NpuArch": traits.architecture,
        },
        "SoCInfo": {
            "ai_core_cnt": chip.cube_cores,
            "cube_core_cnt": chip.cube_cores,
            "vector_core_cnt": chip.cores if chip.split_cores else extra_cores,
            "memory_size": chip.memory_size,
            "l2_size": chip.l2_size,
        },
        "AICoreSpec": {
            "cube_freq": chip.frequency_mhz,
            "l0_a_size": chip.l0a_size,
            "l0_b_size": chip.l0b_size,
            "l0_c_size": chip.l0c_size,
            "l1_size": chip.l1_physical,
            "fb0_size": chip.fb_size,
            "bt_size": chip.bt_size,
            "ub_size": chip.ub_physical,
            "ubblock_size": 32,
        },
        "AICoreMemoryRates": {"l2_rate": traits.l2_rate, "ddr_rate": traits.memory_rate},
        "AICoreintrinsicDtypeMap": {
            f"Intrinsic_{name}": dtypes for name, dtypes in traits.intrinsics.items()
        },
    }
