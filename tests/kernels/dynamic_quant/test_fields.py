"""Which tiling fields drive the kernels, and what a tiling of one's own is warned of."""

from dataclasses import replace

import aicore_emu as ae
from aicore_emu.runtime.execute import dry_run, never_read
from aicore_emu.runtime.results import LaunchOptions
from aicore_kernels.dynamic_quant import operator
from aicore_tilings.dynamic_quant import DynamicQuantTilingDataArch35
from support.operators import case_for, normal

CHANNEL = {"mode": "perchannel"}
CASES = [
    ("910B1", (3, 100), {}),
    ("910B1", (3, 30000), {"smooth": True, "groups": 2}),
    ("310P3", (25, 64), {}),
    ("310P3", (25, 8224), {}),
    ("950", (3, 2, 64), CHANNEL),
    ("950", (2, 700, 65), CHANNEL),
    ("950", (700, 64), CHANNEL),
    ("950", (3, 64), {"dst_dtype": "hifloat8"}),
]


def test_every_field_is_read_but_those_of_the_host():
    unread = set(DynamicQuantTilingDataArch35().to_dict())
    for chip, shape, options in CASES:
        case = case_for(operator, soc=ae.soc(chip, cores=2), shape=shape, **options)
        result, fields = dry_run(case, LaunchOptions(dry=True, python=True)), case.tiling.fields
        unread -= fields.keys() - never_read(result, fields)
    host_only = {"unused", "numTailCore", "alignType", "totalBlockNum", "nBaseSize", "nBaseLoopNum"}
    assert unread == host_only


def test_any_tiling_is_warned_once_of_a_defect_in_its_kernel():
    x = normal((1, 16448))
    vendors = ae.tile(operator, shape=x.shape)
    for tiling in (vendors, replace(vendors, warnings=())):
        (fault,) = ae.run(operator, {"x": x}, tiling=tiling, python=True).faults
        assert "elements 16384 to 16447" in fault.message
