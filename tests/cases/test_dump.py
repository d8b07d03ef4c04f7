import math
from dataclasses import dataclass

import pytest

import aicore_emu as ae
from aicore_emu.cases.dump import Dump
from aicore_emu.tiling import TilingData, uint32
from support.samples import cases, chip_of

QUANT = ae.find_operator("dynamic_quant")


def test_a_vendor_tiling_implies_its_own_case(tmp_path):
    seen = set()
    for row in cases("dynamic_quant_tiling"):
        if not row["ok"] or 0 in row["params"]["shape"]:
            continue
        chip, path = chip_of(row), tmp_path / "tiling.bin"
        path.write_bytes(QUANT.tiling_struct(chip, row["tiling_key"])(**row["fields"]).to_bytes())
        dump = Dump.read(QUANT, chip, path, row["tiling_key"])
        unsaid = {"dtype", "dst_dtype", "symmetric"} - dump.implied.keys()
        params = row["params"]
        case = dump.case({name: params[name] for name in unsaid & params.keys()}, {}, None)
        assert (case.params.rows, case.params.row_length) == (
            math.prod(params["shape"][:-1]),
            params["shape"][-1],
        )
        for name in ("template", "block_dim", "workspace"):
            assert getattr(case.tiling, name) == row[name], row
        vendor = dump.strategy_case(case.params, None).tiling
        assert (vendor, vendor.warnings) == (case.tiling, case.tiling.warnings), row
        seen.add(row["template"])
    assert len(seen) == 22


class Short(TilingData):
    count: uint32


class Long(Short):
    coreNum: uint32
    share: uint32


@dataclass(frozen=True)
class Count:
    count: int


SHARED_KEY = ae.Operator(
    name="shared_key",
    params=Count,
    inputs=(),
    outputs=("y",),
    tensors=lambda soc, params: {"y": ae.TensorSpec(params.count, ae.DType.int32)},
    strategies={
        "short": lambda soc, params: ae.Tiling(Short(count=params.count), block_dim=2),
        "long": lambda soc, params: ae.Tiling(Long(), block_dim=1, workspace=64),
    },
    kernel=None,
    tiling_struct=lambda soc, key: (Short, Long) if key == 0 else None,
    params_from_tiling=lambda soc, tiling: {"count": tiling.data.count},
)


@pytest.mark.parametrize(
    ("size", "name", "struct", "block_dim", "workspace"),
    [
        (8, None, Short, 2, 0),
        (12, None, Short, 2, 0),
        (24, None, Long, 5, 64),
        (24, "Short", Short, 2, 0),
    ],
)
def test_the_size_picks_among_a_keys_structs(size, name, struct, block_dim, workspace, tmp_path):
    path = tmp_path / "tiling.bin"
    path.write_bytes(Long(count=9, coreNum=5).to_bytes().ljust(size, b"\0")[:size])
    case = Dump.read(SHARED_KEY, ae.soc(), path, 0, struct=name).case({}, {}, None)
    assert (type(case.tiling.data), case.params.count) == (struct, 9)
    assert (case.tiling.block_dim, case.tiling.workspace) == (block_dim, workspace)
    with pytest.raises(ae.EmulatorError, match="no tiling key 1"):
        Dump.read(SHARED_KEY, ae.soc(), path, 1)
