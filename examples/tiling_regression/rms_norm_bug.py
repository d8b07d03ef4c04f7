"""A tiling for examples/rms_norm.py with a deliberate bug, for `explore` to find."""

from pathlib import Path
from typing import Any

import aicore_emu as ae

rms_norm = ae.find_operator(Path(__file__).parents[1] / "rms_norm.py")


def no_head_cores(soc: ae.Chip, params: Any) -> ae.Tiling:
    """Forgets the rows that are left over once each core has as many."""
    return rms_norm.strategies["head_and_tail"](soc, params).replace(headCoreNum=0)
