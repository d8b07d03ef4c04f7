import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from aicore_emu import EmulatorError
from aicore_emu.files.atomic import atomic_write
from aicore_emu.files.tensors import TensorSource, write_tensors

CASE = "dynamic_quant --shape 8,50"


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    "line",
    [
        *(f"run {CASE} --save y= out.{form}" for form in ("npy", "npz", "safetensors", "bin")),
        *(f"tile {CASE} --save= out.{form}" for form in ("bin", "hex")),
        f"estimate {CASE} --trace= out.json",
        f"estimate {CASE} --pipe-csv= out.csv",
        f"sweep {CASE} --depth tiling --out= out.jsonl",
        f"sweep {CASE} --depth tiling --out r.jsonl --csv= out.csv",
    ],
)
def test_a_write_that_fails_at_its_last_byte_keeps_the_old_file(cli, line):
    path, line = Path(line.split()[-1]), line.replace("= ", "=")
    assert cli(line).status == 0
    size = path.stat().st_size
    path.write_bytes(b"old")
    with files_of_at_most(size - 1):
        outcome = cli(line)
    assert (outcome.status, path.read_bytes()) == (2, b"old")
    assert "File too large" in outcome.err
    assert not list(Path().glob(".*.part"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_report_that_is_redirected_to_a_full_disk(flags):
    with open("/dev/full", "wb") as full:
        command = [sys.executable, "-m", "aicore_emu", "ops", *flags]
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert ended.returncode == 2
    assert ended.stderr == "error: cannot write the standard output: No space left on device\n"


def test_a_writer_that_raises_half_way(tmp_path):
    def write():
        with atomic_write(tmp_path / "out") as stream:
            stream.write(b"half")
            raise ValueError("no such type")

    (tmp_path / "out").write_bytes(b"old")
    with pytest.raises(EmulatorError, match=r"cannot write .*out: no such type"):
        write()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_any_name_goes_into_an_archive(tmp_path):
    write_tensors(tmp_path / "a.npz", {"file": np.int8([1]), "allow_pickle": np.int8([2])})
    with np.load(tmp_path / "a.npz") as archive:
        assert {name: int(archive[name][0]) for name in archive} == {"file": 1, "allow_pickle": 2}


@pytest.mark.parametrize(("name", "save"), [("x.npy", np.save), ("x.npz", np.savez)])
def test_the_8_bit_float_that_numpy_cannot_load_is_named(tmp_path, name, save):
    save(tmp_path / name, np.ones(4, ml_dtypes.float8_e5m2))
    with pytest.raises(EmulatorError, match=r"float8_e5m2.*as \.safetensors"):
        TensorSource(tmp_path / name).read("x")
