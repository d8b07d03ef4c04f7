import numpy as np
import pytest

from aicore_emu.chips import PARTS, Family, soc
from aicore_emu.errors import EmulatorError


@pytest.mark.parametrize(
    ("name", "family", "cores", "cube_cores", "ub", "ub_physical", "l1", "l0c"),
    [
        ("Ascend910B1", Family.A2, 48, 24, 196352, 196608, 524032, 131072),
        ("Ascend910B4", Family.A2, 40, 20, 196352, 196608, 524032, 131072),
        ("Ascend910_9391", Family.A2, 48, 24, 196352, 196608, 524032, 131072),
        ("Ascend310P3", Family.P310, 8, 8, 262144, 262144, 1048576, 262144),
        ("Ascend950PR_9579", Family.A950, 56, 28, 253952, 253952, 524288, 262144),
    ],
)
def test_figures_are_those_of_the_host_api(
    name, family, cores, cube_cores, ub, ub_physical, l1, l0c
):
    chip = soc(name)
    assert (chip.name, chip.family) == (name, family)
    assert (chip.cores, chip.cube_cores) == (cores, cube_cores)
    assert (chip.ub_size, chip.ub_physical) == (ub, ub_physical)
    assert (chip.l1_size, chip.l0c_size) == (l1, l0c)


def test_every_part_is_found_under_its_own_name():
    for name, chip in PARTS.items():
        assert soc(name) is soc(name.upper()) is soc(name.removeprefix("Ascend")) is chip


@pytest.mark.parametrize(
    ("spelling", "part", "loose"),
    [
        (" ascend 910b3 ", "Ascend910B3", False),
        ("910b4_1", "Ascend910B4-1", False),
        ("Ascend910_9599", "Ascend950PR_9599", False),
        ("Ascend910B", "Ascend910B1", True),
        ("Atlas 800I A2", "Ascend910B1", True),
        ("313T", "Ascend910B3", True),
        ("910C", "Ascend910_9391", True),
        ("ASCEND910_95", "Ascend950PR_9589", True),
        ("Ascend950", "Ascend950PR_9589", True),
        ("Atlas 300I Duo", "Ascend310P3", True),
    ],
)
def test_spellings(spelling, part, loose):
    assert soc(spelling) == soc(part)
    assert (part in soc(spelling).note) == loose
    assert (part in soc(spelling, cores=2).note) == loose


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("910B9", "unknown chip '910B9' .did you mean Ascend910B"),
        ("", "unknown chip"),
        ("Atlas 200I/500 A2", "310B, which is not emulated"),
        ("Ascend910", "first-generation"),
        (910, "a chip is a name"),
    ],
)
def test_unknown_chips_are_refused(name, reason):
    with pytest.raises(EmulatorError, match=reason):
        soc(name)


def test_what_if_moves_the_dependent_figures():
    chip = soc("910B3", cores=np.int64(32), ub_size=131072, l1_size=None)
    assert (chip.cores, chip.cube_cores, type(chip.cores)) == (32, 16, int)
    assert (chip.ub_size, chip.ub_physical, chip.l1_size) == (131072, 131328, 524032)
    assert soc("910B3", cube_cores=4).cores == 8
    assert soc("310P3", cores=3).cube_cores == 3
    assert len({chip, soc(chip), soc("910B3")}) == 2


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"cores": 0}, "cores must be from 1 to 512"),
        ({"ub_size": 1 << 40}, "ub_size must be from"),
        ({"cores": 2.0}, "whole number"),
        ({"cores": True}, "whole number"),
        ({"ub": 4096}, "no ub to change"),
    ],
)
def test_bad_changes_are_refused(change, reason):
    with pytest.raises(EmulatorError, match=reason):
        soc(**change)
