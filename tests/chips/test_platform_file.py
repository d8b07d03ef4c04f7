import pytest

from aicore_emu.chips import Family, soc
from aicore_emu.errors import EmulatorError
from support.samples import shared

TEXT = """\
[version]
SoC_version=MyChip
Short_SoC_version=Ascend910B
[SoCInfo]
core_type_list=CubeCore,VectorCore
ai_core_cnt=6
cube_core_cnt=6
vector_core_cnt=12
memory_size=
[AICoreSpec]
cube_freq=1000
ub_size=131072
l1_size=262144
l0_a_size=32768
l0_b_size=16384
l0_c_size=65536
"""


def load(folder, text, encoding="utf-8"):
    path = folder / "chip.ini"
    path.write_bytes(text.encode(encoding))
    return soc(str(path))


def test_a_file_is_read_as_the_host_api_would(tmp_path):
    chip = load(tmp_path, TEXT)
    assert (chip.name, chip.family, chip.cores, chip.cube_cores) == ("MyChip", Family.A2, 12, 6)
    assert (chip.ub_size, chip.ub_physical, chip.l1_size) == (130816, 131072, 261888)
    assert (chip.l0a_size, chip.l0b_size, chip.memory_size) == (32768, 16384, 0)


def test_an_edit_is_seen(tmp_path):
    assert load(tmp_path, TEXT).cores == 12
    assert load(tmp_path, TEXT.replace("CubeCore,", "AICore,")).cores == 6


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TEXT.replace("\n", "\r\n"), "utf-8-sig"),
        ("# \u82af\u7247\nA title\n\n" + TEXT, "gbk"),
        (TEXT.replace("=", " = ").replace("ub_size", "UB_SIZE"), "utf-8"),
        (TEXT.replace("131072", "131072  # smaller"), "utf-8"),
        (TEXT + "ub_size=4096\n[version]\nNpuArch=3510\n", "utf-8"),
    ],
)
def test_other_ways_to_save_it_change_nothing(tmp_path, text, encoding):
    assert load(tmp_path, text, encoding) == load(tmp_path, TEXT)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("131072", "128K", "line 12: ub_size must be plain digits"),
        ("ub_size", "ub", r"\[AICoreSpec\] has no ub_size"),
        ("=12", "=0", "cores must be from 1"),
        ("Ascend910B", "Ascend310B", "not emulated"),
        ("[version]", "", "no SoC_version"),
        pytest.param("[version]", "#" * 2**20, "at most", id="huge"),
    ],
)
def test_bad_files_are_refused(tmp_path, old, new, reason):
    with pytest.raises(EmulatorError, match=f"chip.ini: .*{reason}"):
        load(tmp_path, TEXT.replace(old, new))


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(EmulatorError, match="cannot read"):
        soc(tmp_path / "none.ini")


@pytest.mark.parametrize("name", ["Ascend910B1", "Ascend910B4", "Ascend310P3", "Ascend950PR_9579"])
def test_the_table_agrees_with_the_vendors_files(name):
    assert soc(shared("samples/platform") / f"{name}.ini") == soc(name)
