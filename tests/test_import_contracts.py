"""The import contracts in pyproject.toml catch what they are meant to catch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("importlinter", reason="import-linter is in the `lint` extra")

ROOT = Path(__file__).parents[1]
FOLDERS = {"aicore_emu": "aicore_emu", "aicore_kernels": "kernels", "aicore_tilings": "tilings"}
CYCLES = {
    "aicore_emu.jit.compiler": "import {}",
    "aicore_kernels.dynamic_quant.arch35": "def later():\n    import {}",
    "aicore_tilings.arange": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import {}",
}
FORBIDDEN = {
    "aicore_emu.operators.planted": "aicore_emu.runtime.execute",
    "aicore_emu.checks.planted": "aicore_emu.timing.predict",
    "aicore_emu.isa.dma.planted": "aicore_emu.isa.vector.cast",
    "aicore_tilings.planted": "aicore_kernels.library",
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """What the linter says of a copy of the packages in which all of the above are planted."""
    copy = tmp_path_factory.mktemp("packages")
    for package, folder in FOLDERS.items():
        shutil.copytree(ROOT / folder, copy / package, ignore=shutil.ignore_patterns("__pycache__"))

    def plant(module, text):
        (copy / f"{module.replace('.', '/')}.py").write_text(text + "\n")

    for number, (package, statement) in enumerate(CYCLES.items()):
        first, second = f"{package}.planted_{number}a", f"{package}.planted_{number}b"
        plant(first, f"import {second}")
        plant(second, statement.format(first))
    for importer, imported in FORBIDDEN.items():
        plant(importer, f"import {imported}")

    linter = shutil.which("lint-imports", path=Path(sys.executable).parent) or "lint-imports"
    done = subprocess.run(
        [linter, "--no-cache", ROOT / "pyproject.toml"],
        cwd=copy,
        env=os.environ | {"PYTHONPATH": str(copy)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stdout + done.stderr
    return " ".join(done.stdout.split())


@pytest.mark.parametrize(("number", "package"), list(enumerate(CYCLES)))
def test_a_cycle_is_reported_even_if_lazy_or_only_for_types(report, number, package):
    first, second = f".planted_{number}a", f".planted_{number}b"
    assert f"No cycles are allowed in {package}." in report
    assert f"{first} -> {second}" in report or f"{second} -> {first}" in report


@pytest.mark.parametrize(("importer", "imported"), FORBIDDEN.items())
def test_an_import_upward_or_within_a_layer_is_reported(report, importer, imported):
    assert f"{importer} -> {imported}" in report
