"""Small sweeps, and the strategy files that they name."""

import json
import textwrap
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "tiling_regression"
QUICK = "sweep dynamic_quant --depth tiling --jobs 1 --out out.jsonl"


def rows(path="out.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write_rows(path, some):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in some))


def write_strategy(body="", path="mine.py", top=""):
    """`mine.py:tile`, in which `body` may change the vendor's `tiling`."""
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(
        f"import os, time\nimport aicore_emu as ae\n{top}\n"
        "def tile(soc, params):\n"
        "    tiling = ae.find_operator('dynamic_quant').strategies['vendor'](soc, params)\n"
        f"{textwrap.indent(textwrap.dedent(body), '    ')}\n"
        "    return tiling\n"
    )
    return f"{path}:tile"


def write_shapes(count, length=1000):
    Path("shapes.txt").write_text("".join(f"{n},{length}\n" for n in range(1, count + 1)))
