import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

from aicore_emu import EmulatorError, TensorSpec
from aicore_emu.files.atomic import atomic_write
from aicore_emu.files.tensors import TensorSource, write_tensors

DTYPES = ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2", "int8", "uint64"]
FORMATS = ["npy", "npz", "safetensors", "bin"]
VALUES = np.arange(12).reshape(3, 4)


def read(text, spec=None):
    return TensorSource.parse(str(text)).read("x", spec)


@pytest.mark.parametrize("suffix", [*FORMATS, "NPZ"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_round_trip(tmp_path, suffix, dtype):
    array = VALUES.astype(dtype)
    write_tensors(tmp_path / f"t.{suffix}", {"x": array})
    back = read(tmp_path / f"t.{suffix}", TensorSpec((3, 4), dtype))
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, (3, 4), array.tobytes())


def test_numpy_alone_can_load_what_was_saved(tmp_path):
    write_tensors(tmp_path / "t.npz", {"y": VALUES.astype("float8_e5m2")})
    assert np.load(tmp_path / "t.npz")["y"].view(ml_dtypes.float8_e5m2)[0, 3] == 3


@pytest.mark.parametrize(
    "array",
    [np.asfortranarray(VALUES.astype("f2")), VALUES.astype(">f2"), VALUES.astype("bfloat16")],
)
def test_files_as_numpy_saves_them(tmp_path, array):
    np.save(tmp_path / "t.npy", array)
    back = read(tmp_path / "t.npy")
    assert back.flags.c_contiguous
    assert back.dtype.name == array.dtype.name
    assert back.astype(int).tolist() == VALUES.tolist()


def test_a_tensor_is_picked_by_its_name_or_the_inputs(tmp_path):
    path = tmp_path / "model.safetensors"
    safetensors.numpy.save_file({"x": VALUES, "layer.0:w": VALUES + 1}, path)
    assert read(path)[0, 0] == 0
    assert read(f"{path}:layer.0:w")[0, 0] == 1
    with pytest.raises(EmulatorError, match=r"has no tensor w; it holds layer\.0:w, x"):
        read(f"{path}:w")


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_truncation_is_refused(tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    write_tensors(path, {"x": VALUES.astype("f2")})
    whole = path.read_bytes()
    for length in range(0, len(whole), 3):
        path.write_bytes(whole[:length])
        with pytest.raises(EmulatorError, match=path.name):
            read(path, TensorSpec((3, 4), "f16"))


def test_objects_are_never_unpickled(tmp_path):
    np.save(tmp_path / "t.npy", np.array([{}], object))
    with pytest.raises(EmulatorError, match=r"not a \.npy file of numbers"):
        read(tmp_path / "t.npy")


def test_a_header_that_claims_too_much_is_refused(tmp_path):
    with (tmp_path / "t.npy").open("wb") as stream:
        header = {"descr": "<f2", "fortran_order": False, "shape": (2**30, 2**30)}
        np.lib.format.write_array_header_1_0(stream, header)
    with pytest.raises(EmulatorError, match="cannot read"):
        read(tmp_path / "t.npy")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def interrupted():
        with atomic_write(path) as stream:
            stream.write(b"new")
            raise KeyboardInterrupt

    path = tmp_path / "out.npz"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_follows_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with atomic_write(tmp_path / "link") as stream:
        stream.write(b"new")
    assert (tmp_path / "real").read_bytes() == b"new"
