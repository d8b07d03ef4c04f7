"""Builds a wheel that carries compiled objects for the built-in operators.

It runs each case, and keeps every object that the run needed, once for each common kind of CPU.
"""

import argparse
import io
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from multiprocessing import get_context
from pathlib import Path

from aicore_emu import cli
from aicore_emu.jit import host
from aicore_emu.jit.cache import SHIPPED, recording_units
from aicore_emu.machine.roster import compiled_shift

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ("aicore_emu", "kernels", "tilings", "README.md", "pyproject.toml", "setup.py")


def combinations(*choices: str) -> list[str]:
    """Each choice lists its alternatives between bars."""
    return [" ".join(each) for each in itertools.product(*(c.split("|") for c in choices))]


CASES = [
    *combinations(
        "dynamic_quant --soc",
        "910B|950",
        "--shape 4096,4096|--shape 4096,128|--shape 7,1001|--shape 64,65536",
        "--dtype float16|--dtype bfloat16",
        "|--asymmetric|--smooth",
    ),
    *combinations("dynamic_quant --soc 310P --shape", "4096,4096|4096,128|7,992"),
    "dynamic_quant --shape 4096,4096 --dst-dtype int4",
    "dynamic_quant --shape 4096,4096 --engine direct",
    *combinations("arange --start 0 --step 1 --end 100000 --dtype", "float32|float16|int32|int64"),
    *combinations("fixpipe_dequant --shape", "32,64|100,200"),
    *combinations(
        "layernorm_grad_beta --shape", "2,8,64|1,16,512", "--dtype float16|--dtype float32"
    ),
    *combinations(
        "quant_matmul --shape", "256,512,256|33,100,70", "|--pertoken-scale --out-dtype float16"
    ),
]


def choose_cpu(level: str) -> None:
    os.environ["NUMBA_CPU_NAME"], os.environ["NUMBA_CPU_FEATURES"] = host.LEVELS[level]
    host.cpu.cache_clear()
    host.level.cache_clear()


def compile_level(level: str, cases: list[str], shipped: Path) -> int:
    """Runs in a process of its own. Where this CPU lacks the level, the cases run on the lowest."""
    features = filter(None, host.LEVELS[level][1].split(","))
    can_run = all(host.has_feature(feature.removeprefix("+")) for feature in features)
    choose_cpu(level if can_run else [*host.LEVELS][-1])
    with recording_units() as units:
        compiled_shift()  # `run` never needs it, as it always has an observer
        for case in cases:
            print(f"{level}: run {case}", flush=True)
            with redirect_stdout(io.StringIO()) as report:
                if cli.main(["run", *case.split()]):
                    raise RuntimeError(f"`run {case}` failed\n{report.getvalue()}")
    choose_cpu(level)
    (shipped / level).mkdir(parents=True)
    for unit in units.values():
        (unit.find() or unit.compile()).write(unit.shipped_path(shipped, level))
    return len(units)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the wheel's folder")
    parser.add_argument("--cpu", action="append", choices=host.LEVELS, help="by default, all")
    parser.add_argument("--case", action="append", help="arguments of `run`, in place of ours")
    options = parser.parse_args()
    if SHIPPED.parents[2].joinpath("aicore_emu").resolve() != ROOT / "aicore_emu":
        parser.error(f"Python imports another aicore_emu; first run: pip install -e {ROOT}")
    if host.level() is None:
        parser.error("this CPU is of no kind that a wheel has objects for")
    with tempfile.TemporaryDirectory() as scratch:
        tree, unwanted = Path(scratch, "tree"), shutil.ignore_patterns("__pycache__")
        for source in (ROOT / name for name in SOURCES):
            if source.is_dir():
                shutil.copytree(source, tree / source.name, ignore=unwanted)
            else:
                shutil.copy(source, tree)
        shipped = tree / SHIPPED.relative_to(SHIPPED.parents[2])
        for level in dict.fromkeys(options.cpu or reversed(host.LEVELS)):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                count = process.submit(compile_level, level, options.case or CASES, shipped)
                print(f"{level}: {count.result()} objects", flush=True)
        pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", options.out, tree]
        sys.exit(subprocess.call(pip))


if __name__ == "__main__":
    main()
