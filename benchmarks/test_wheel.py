"""A first run from a release wheel, which carries compiled objects."""

import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from aicore_emu.jit import host
from installation import Installation

ROOT = Path(__file__).parents[1]
CASE = "dynamic_quant --shape 4096,4096"


@pytest.mark.skipif(host.level() is None, reason="no wheel has objects for this CPU")
def test_a_first_run_from_a_wheel(compare, tmp_path, tmp_path_factory):
    build = [sys.executable, ROOT / ".ci" / "build_wheel.py", "--out", tmp_path]
    subprocess.run([*build, "--cpu", host.level(), "--case", CASE], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")

    def first_run():
        with tempfile.TemporaryDirectory() as cache:
            report = installed.command(f"run {CASE}", AICORE_EMU_CACHE=cache)
            assert not list(Path(cache).glob("*.o")), "the wheel lacks an object"
        return report

    with (
        closing(
            Installation(tmp_path / "installed", tmp_path_factory.mktemp("wheel"))
        ) as installed,
        closing(Installation(ROOT, tmp_path_factory.mktemp("checkout"))) as checkout,
    ):
        compare(
            "`aicore-emu run` of DynamicQuant 4096x4096, the first from a wheel",
            first_run,
            "a warm run from a checkout",
            lambda: checkout.command(f"run {CASE}"),
            check=lambda *reports: all(each["ok"] and each["comparisons"] for each in reports),
        )
